version: 2
project_name: firecube
builds:
  - main: ./cmd/firecube
    env: [CGO_ENABLED=0]
    # The Dockerfile has the same flags and tags, and docs/internals/architecture.md gives their reasons.
    flags:
      - -trimpath
      - -gcflags=github.com/apache/arrow-go/v18/arrow/compute/...=-d=inlfuncswithclosures=0
      - -gcflags=github.com/aws/...=-d=inlfuncswithclosures=0
      - -gcflags=google.golang.org/...=-l
      - -gcflags=github.com/Azure...=-l
    tags: [arrow_json_stdlib, grpcnotrace]
    # --version comes from the build information, which Go fills in from the tag.
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README.md, CHANGELOG.md, docs/*]
    format_overrides:
      - goos: windows
        formats: [zip]
changelog:
  disable: true
release:
  github:
    owner: firecube
    name: firecube

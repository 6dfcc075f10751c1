# What CI needs beyond testdata/bench/environment.yml.
channels: [conda-forge]
dependencies:
  - golangci-lint
  - ruff
  - mypy
  - pytest
  - pytest-xdist
  - pip
  - setuptools
  - seaweedfs
  - opentelemetry-proto
  - intake>=2
  - pystac
  - jsonschema

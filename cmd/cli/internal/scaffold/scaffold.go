// Package scaffold writes the project of a new plugin. The project carries a copy
// of the SDK, so that it builds for someone who has only the binary.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/firecube/firecube"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external"
)

//go:embed projects
var projects embed.FS

// The choices for a Project.
var (
	Templates = []string{"zarr", "direct", "parquet", "transform"}
	Languages = []string{"go", "python"}
)

// Project says what to write.
type Project struct {
	Name, Template, Language string
}

// Package is the name of the Python package or the Go module, and of a Go plugin's executable.
func (p Project) Package() string { return "firecube-plugin-" + p.Name }

// Module is the name under which Python imports the plugin.
func (p Project) Module() string { return strings.ReplaceAll(p.Package(), "-", "_") }

// Commands test and install the plugin and ingest its sample, from the project's folder.
func (p Project) Commands() []string {
	ingest := map[string]string{
		"zarr":      p.Name + " -i sample -t out.zarr",
		"direct":    p.Name + " -i sample -t out.zarr",
		"parquet":   p.Name + " -i sample -t out.parquet",
		"transform": "netcdf -i sample -t out.zarr --transform " + p.Name,
	}[p.Template]
	if p.Language == "go" {
		return []string{
			"go test ./...", "go build -o bin/ ./cmd/...", `export FIRECUBE_PLUGIN_PATH="$PWD/bin"`,
			"firecube ingest " + ingest,
		}
	}
	return []string{"python -m pip install --editable .", "python -m pytest", "firecube ingest " + ingest}
}

// Check refuses a project that could not be built or found.
func (p Project) Check() error {
	if !regexp.MustCompile(`^[a-z]([a-z0-9_-]{0,62}[a-z0-9])?$`).MatchString(p.Name) {
		return fmt.Errorf("'%s' cannot name a plugin: "+
			"use up to 64 small letters, digits, _ and -, starting with a letter", p.Name)
	}
	if _, taken := ingestor.Lookup(p.Name); taken {
		return fmt.Errorf("'%s' is a built-in plugin; choose another name", p.Name)
	}
	if !slices.Contains(Templates, p.Template) {
		return fmt.Errorf("there is no template '%s'; choose one of %s", p.Template, strings.Join(Templates, ", "))
	}
	if !slices.Contains(Languages, p.Language) {
		return fmt.Errorf("there is no language '%s'; choose one of %s", p.Language, strings.Join(Languages, ", "))
	}
	return nil
}

// Create writes the project into a folder that is empty or new.
func (p Project) Create(folder string) error {
	if err := p.Check(); err != nil {
		return err
	}
	if entries, _ := os.ReadDir(folder); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose another --target-dir", folder)
	}
	out := files{}
	if err := errors.Join(out.addSample(p), out.addSDK(p), out.addSources(p)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(out)) {
		target := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(target, out[name], 0o666); err != nil {
			return err
		}
	}
	return nil
}

// files are contents by slash-separated name.
type files map[string][]byte

// copy adds all below a folder of source, but for tests.
func (f files) copy(to string, source fs.FS, folder string) error {
	return fs.WalkDir(source, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
			f[path.Join(to, strings.TrimPrefix(name, folder+"/"))], err = fs.ReadFile(source, name)
		}
		return err
	})
}

func (f files) addSample(p Project) error {
	switch p.Template {
	case "transform":
		return f.copy("sample", firecube.Files, "testdata/samples/netcdf")
	case "parquet":
		return f.copy("sample", projects, "projects/samples/readings")
	}
	return f.copy("sample", projects, "projects/samples/grids")
}

func (f files) addSDK(p Project) (err error) {
	if f["sdk/LICENSE"], err = firecube.Files.ReadFile("LICENSE"); err != nil {
		return err
	}
	if p.Language == "python" {
		return f.copy("sdk", external.PythonSDK(), ".")
	}
	module, missing := firecube.Files.ReadFile("go.mod")
	sums, err := firecube.Files.ReadFile("go.sum")
	if err = errors.Join(missing, err); err != nil {
		return err
	}
	head := regexp.MustCompile(`(?m)^go .*`).Find(module)
	requirements := fmt.Sprintf("%s\n\nrequire (\n%s)\n", head, linesOfSDKModules(module))
	f["sdk/go.mod"] = fmt.Appendf(nil, "module %s\n\n%s", sdkModule, requirements)
	f["go.mod"] = fmt.Appendf(nil, "module %s\n\n%s\nrequire %s v0.0.0\n\nreplace %[3]s => ./sdk\n",
		p.Package(), requirements, sdkModule)
	f["go.sum"] = sums
	return f.copy("sdk/ingestor", firecube.Files, "ingestor")
}

const sdkModule = "github.com/firecube/firecube"

// linesOfSDKModules picks from go.mod the modules that the SDK imports on any platform.
func linesOfSDKModules(module []byte) (picked []byte) {
	needed := []string{
		"github.com/agnivade/levenshtein", "github.com/apache/arrow-go/v18", "github.com/dustin/go-humanize",
		"github.com/goccy/go-json", "github.com/google/flatbuffers", "github.com/klauspost/compress",
		"github.com/klauspost/cpuid/v2", "github.com/pierrec/lz4/v4", "github.com/zeebo/xxh3",
		"golang.org/x/exp", "golang.org/x/sys",
	}
	for _, name := range needed {
		if line := regexp.MustCompile(`\t` + regexp.QuoteMeta(name) + ` \S+`).Find(module); line != nil {
			picked = fmt.Appendf(picked, "%s\n", line)
		}
	}
	return picked
}

func (f files) addSources(p Project) error {
	sources := map[string]string{
		"plugin.go": "go/" + p.Template + ".go", "plugin_test.go": "go/test.go",
		"cmd/" + p.Package() + "/main.go": "go/main.go",
	}
	if p.Language == "python" {
		sources = map[string]string{
			"src/" + p.Module() + "/__init__.py": "python/" + p.Template + ".py",
			"tests/test_plugin.py":               "python/test.py", "pyproject.toml": "python/pyproject.toml",
		}
	} else if p.Template == "zarr" || p.Template == "direct" {
		sources["grid.go"] = "go/grid.go"
	}
	sources["README.md"], sources[".gitignore"] = "README.md", "gitignore"
	for name, source := range sources {
		parsed, err := template.ParseFS(projects, "projects/"+source+".tmpl")
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if err := parsed.Execute(&text, p); err != nil {
			return err
		}
		f[name] = text.Bytes()
	}
	return nil
}

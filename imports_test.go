package firecube

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/firecube/firecube/"

var cloudSDKs = []string{
	"github.com/aws/...", "github.com/Azure/...", "google.golang.org/api/...", "cloud.google.com/...",
}

// importsOf returns what the packages below a folder import, but for tests and commands.
func importsOf(t *testing.T, root string) map[string][]string {
	imports := map[string][]string{}
	err := fs.WalkDir(os.DirFS("."), root, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		for i := 0; err == nil && file.Name.Name != "main" && i < len(file.Imports); i++ {
			imported, _ := strconv.Unquote(file.Imports[i].Path.Value)
			imports[path.Dir(name)] = append(imports[path.Dir(name)], imported)
		}
		return err
	})
	if err != nil || len(imports) == 0 {
		t.Fatalf("no imports below %s: %v", root, err)
	}
	return imports
}

// matches takes patterns as the go command does, where /... stands for a package and all below it.
func matches(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		tree, isTree := strings.CutSuffix(pattern, "/...")
		return name == tree || isTree && strings.HasPrefix(name, tree+"/")
	})
}

// forbid fails the test for each import of the packages that is refused. Our own are given without the module.
func forbid(t *testing.T, packages string, refused func(imported string, isOurs bool) bool) {
	t.Helper()
	for name, imports := range importsOf(t, strings.TrimSuffix(packages, "/...")) {
		for _, imported := range imports {
			if matches(name, []string{packages}) && refused(strings.CutPrefix(imported, module)) {
				t.Errorf("%s must not import %s", name, imported)
			}
		}
	}
}

func TestPluginsNeedOnlyTheSDK(t *testing.T) {
	forPlugins := []string{
		"ingestor", "ingestor/cf/...", "ingestor/geo/...", "ingestor/pieces", "products/...", "examples/...",
		"storage/zarr/...", "storage/codec/...",
	}
	engineOnly := []string{
		"github.com/prometheus/...", "go.opentelemetry.io/...", "github.com/spf13/cobra", "log",
	}
	engineOnly = append(engineOnly, cloudSDKs...)
	forServing := []string{"ingestor", "ingestor/host", "ingestor/external/internal/wire"}
	for packages, allowed := range map[string][]string{
		"ingestor":                        nil,
		"ingestor/cf/...":                 {"ingestor", "ingestor/cf/...", "ingestor/internal/seen"},
		"ingestor/geo/...":                {"ingestor", "ingestor/cf", "ingestor/geo/..."},
		"ingestor/pieces":                 {"ingestor"},
		"ingestor/host":                   {"ingestor", "ingestor/cf", "ingestor/pieces"},
		"ingestor/ingestortest":           {"ingestor", "ingestor/cf", "ingestor/host"},
		"ingestor/external/serve":         forServing,
		"ingestor/external/internal/wire": forServing,
		// The package storage is the interface alone, which storage/zarr reads through.
		// The product stac starts other products, for which it needs their host.
		"products/...": append(forPlugins, "storage", "storage/icechunk", "ingestor/host"),
		"examples/...": forPlugins,
	} {
		forbid(t, packages, func(imported string, isOurs bool) bool {
			if isOurs {
				return !matches(imported, allowed)
			}
			return matches(imported, engineOnly)
		})
	}
}

func TestImportsPointOneWay(t *testing.T) {
	// Products, templates and drivers register themselves, and only a program chooses among them.
	chosenByMain := []string{"cmd/...", "products/...", "templates/...", "storage/s3", "storage/blob"}
	engine := []string{"ingestor/engine/...", "ingestor/pipeline", "ingestor/external/..."}
	outputFormats := []string{"storage/zarr/...", "storage/codec/..."}
	engineItself := []string{"ingestor/engine", "ingestor/pipeline", "ingestor/external/..."}
	aboveStorage := []string{"cmd/...", "products/...", "templates/...", "chunkmanager/..."}
	programs := []string{"cmd/...", "products/...", "storage/s3", "storage/blob"}
	for packages, refused := range map[string][]string{
		"ingestor/...":        chosenByMain,
		"ingestor/engine/...": outputFormats,
		"chunkmanager/...":    slices.Concat(chosenByMain, engine, outputFormats),
		"storage/...":         slices.Concat(aboveStorage, engine),
		"storage/drivers":     chosenByMain,
		"templates/...":       slices.Concat(programs, engineItself),
		"templates/cube/...":  {"templates/table/..."},
		"templates/table/...": {"templates/cube/..."},
	} {
		forbid(t, packages, func(imported string, isOurs bool) bool { return isOurs && matches(imported, refused) })
	}
}

func TestOnlyDriversUseCloudSDKs(t *testing.T) {
	for _, packages := range []string{"chunkmanager/...", "ingestor/...", "templates/...", "storage", "storage/zarr/..."} {
		forbid(t, packages, func(imported string, _ bool) bool { return matches(imported, cloudSDKs) })
	}
}

func TestCubeStagesKnowOnlyEarlierOnes(t *testing.T) {
	const (
		model  = "templates/cube/model/..."
		change = "templates/cube/change/..."
		plan   = "templates/cube/plan/..."
		write  = "templates/cube/write/..."
		sink   = "templates/cube/sink/..."
	)
	// Zarr's metadata and codecs are plain values. Whatever else lies below storage reaches a store.
	storeless := []string{"storage/zarr/...", "storage/codec/..."}
	reachesStore := func(imported string) bool {
		return matches(imported, []string{"storage/..."}) && !matches(imported, storeless)
	}
	// The change set is all that the planner and the writer share.
	for stage, refused := range map[string][]string{
		model:  {change, plan, write, sink},
		change: {plan, write, sink},
		plan:   {write, sink},
		write:  {plan, sink},
		sink:   {plan},
	} {
		forbid(t, stage, func(imported string, isOurs bool) bool {
			return isOurs && (matches(imported, refused) || stage != sink && reachesStore(imported))
		})
	}
}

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

func TestImportsPointOneWay(t *testing.T) {
	forPlugins := []string{
		"ingestor", "ingestor/cf/...", "ingestor/geo", "ingestor/pieces", "products/...", "examples/...",
		"storage/zarr/...", "storage/codec/...",
	}
	engineOnly := []string{
		"github.com/prometheus/...", "go.opentelemetry.io/...", "github.com/aws/...", "gocloud.dev/...", "github.com/spf13/cobra", "log",
	}
	forServing := []string{"ingestor", "ingestor/host", "ingestor/external/internal/wire"}
	for _, rule := range []struct {
		packages string
		ours     []string
	}{
		{"ingestor", nil},
		{"ingestor/cf/...", []string{"ingestor", "ingestor/cf/..."}},
		{"ingestor/geo", []string{"ingestor", "ingestor/cf"}},
		{"ingestor/host", []string{"ingestor"}},
		{"ingestor/ingestortest", []string{"ingestor", "ingestor/cf", "ingestor/host"}},
		{"ingestor/external/serve", forServing},
		{"ingestor/external/internal/wire", forServing},
		// The package storage is the interface alone, which storage/zarr reads through.
		{"products/...", append(forPlugins, "storage")},
		{"examples/...", forPlugins},
	} {
		for name, imports := range importsOf(t, strings.TrimSuffix(rule.packages, "/...")) {
			for _, imported := range imports {
				own, isOurs := strings.CutPrefix(imported, module)
				if matches(name, []string{rule.packages}) && (isOurs && !matches(own, rule.ours) || matches(imported, engineOnly)) {
					t.Errorf("%s must not import %s", name, imported)
				}
			}
		}
	}
}

package firecube

import (
	"go/parser"
	"go/token"
	"io/fs"
	"strings"
	"testing"
)

func TestCopyOfTheSDKHasAllThatItImports(t *testing.T) {
	err := fs.WalkDir(Files, "ingestor", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range file.Imports {
			folder, isOurs := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "github.com/firecube/firecube/")
			if _, err := Files.ReadDir(folder); isOurs && err != nil {
				t.Errorf("%s imports %s, which sdk.go must embed too", name, folder)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

package cli

import (
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/cmd/cli/internal/optionflag"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

func TestNoOptionLosesItsFlag(t *testing.T) {
	meanTheSame := []string{"force-reingest", "dry-run"}
	walk(newRoot(&app{}), func(cmd *cobra.Command) {
		if cmd.Flags().Lookup("option") == nil {
			return
		}
		for _, part := range builtInSections() {
			for _, option := range part.options {
				name := optionflag.Name(option.Name)
				if cmd.Flag(name) != nil && !slices.Contains(meanTheSame, name) {
					t.Errorf("`%s` has its own --%s", cmd.CommandPath(), name)
				}
			}
		}
	})
}

// Where no reader is named, one flag serves all the options of its name.
func TestNamesakesReadTheirFlagAlike(t *testing.T) {
	shapes := map[string]string{}
	for _, part := range builtInSections() {
		for _, option := range part.options {
			shape := fmt.Sprint(option.Type, " of ", option.Element)
			if other, seen := shapes[option.Name]; seen && other != shape {
				t.Errorf("%s is both %s and %s", option.Name, other, shape)
			}
			shapes[option.Name] = shape
		}
	}
}

func TestMessagesAdviseOnlyFlagsThatExist(t *testing.T) {
	known := allFlags()
	for _, foreign := range []string{"editable", "x-s3", "xa-s3"} { // They are pip's, and the ends of buckets' names.
		known[foreign] = true
	}
	for _, folder := range []string{"chunkmanager", "cmd", "ingestor", "products", "storage", "templates"} {
		err := filepath.WalkDir(filepath.Join("../..", folder), func(path string, _ fs.DirEntry, err error) error {
			isSlurm := filepath.Base(path) == "slurm.go"
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || isSlurm {
				return err
			}
			for _, match := range flagName.FindAllStringSubmatch(stringsIn(t, path), -1) {
				if !known[match[1]] {
					t.Errorf("%s: no command has %s", path, match[0])
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func allFlags() map[string]bool {
	known := map[string]bool{"help": true}
	walk(newRoot(&app{}), func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { known[flag.Name] = true })
	})
	for _, part := range builtInSections() {
		for _, option := range part.options {
			known[optionflag.Name(option.Name)] = true
		}
	}
	for _, plugin := range ingestor.Plugins() {
		for _, option := range host.DescribeOptions(plugin.New()) {
			known[optionflag.Name(plugin.Name+"."+option.Name)] = true
		}
	}
	return known
}

// stringsIn returns the string literals of a Go file, each on its own line.
func stringsIn(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var source scanner.Scanner
	var literals strings.Builder
	source.Init(token.NewFileSet().AddFile(path, -1, len(text)), text, nil, 0)
	for {
		switch _, kind, literal := source.Scan(); kind {
		case token.EOF:
			return literals.String()
		case token.STRING:
			fmt.Fprintln(&literals, literal)
		}
	}
}

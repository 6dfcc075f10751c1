package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	_ "github.com/firecube/firecube/products/csv"
	_ "github.com/firecube/firecube/products/geotiff"
	_ "github.com/firecube/firecube/products/grib"
	_ "github.com/firecube/firecube/products/hdf4"
	_ "github.com/firecube/firecube/products/hdf5"
	_ "github.com/firecube/firecube/products/jpeg2000"
	_ "github.com/firecube/firecube/products/netcdf"
	_ "github.com/firecube/firecube/products/sentinel3frp"
	_ "github.com/firecube/firecube/products/stac"
	_ "github.com/firecube/firecube/products/zarr"
	_ "github.com/firecube/firecube/storage/blob"
	_ "github.com/firecube/firecube/storage/s3"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"firecube": Main}) }

func TestScripts(t *testing.T) {
	samples, err := filepath.Abs("../../testdata/samples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("SAMPLES", samples)
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "copytree": copyTree},
	})
}

// exits runs firecube and checks its exit code: exits CODE ARGS...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec("firecube", args[1:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}

// copyTree copies a folder's content: copytree FROM TO
func copyTree(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(args[0])))
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	walk(newRoot(&app{}), func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example of itself", cmd.CommandPath())
		}
	})
}

package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/table"
)

var update = flag.Bool("update", false, "rewrite the generated pages in docs/")

const generated = "<!-- Generated from the code by `go test ./cmd/cli -run Reference -update`. -->\n"

func TestReferencePagesFollowTheCode(t *testing.T) {
	for name, want := range map[string]string{"commands.md": commandsPage(), "options.md": optionsPage()} {
		path := "../../docs/reference/" + name
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s is out of date; run `go test ./cmd/cli -run Reference -update`", path)
		}
	}
}

func commandsPage() string {
	var page strings.Builder
	root := newRoot(&app{})
	fmt.Fprintf(&page, "%s# Commands\n\nExit codes: 0 for success, 1 for a failure or a refusal, 2 for a fault in the command line. "+
		"`firecube completion bash|zsh|fish|powershell` prints a script that completes commands, readers and option keys. Every command takes:\n\n```text\n%s```\n",
		generated, root.PersistentFlags().FlagUsages())
	walk(root, func(cmd *cobra.Command) {
		if cmd.HasSubCommands() && !cmd.HasAvailableLocalFlags() || cmd == root {
			return
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n```text\n%s\n\n%s\n", strings.TrimPrefix(cmd.CommandPath(), "firecube "),
			strings.TrimSuffix(cmp.Or(cmd.Long, cmd.Short), ".")+".", cmd.UseLine(), cmd.Example)
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			page.WriteString("\n" + flags)
		}
		page.WriteString("```\n")
	})
	return page.String()
}

var optionsIntroduction = strings.ReplaceAll(`Every option is a flag, with dashes for its underscores: ´time_step´ is ´--time-step 1d´.
´firecube ingest READER --help´ lists them by task.

| Type | As a flag |
|---|---|
| bool | ´--zarr-sharding´, or ´--zarr-compression=false´. It also takes yes, no, on, off, 1 and 0. |
| text | ´--where 'quality >= 4'´. A second, different value is refused. |
| list | ´--variables t2m,tp´, or the flag once for each value. |
| map | ´--units t2m=degC --units tp=mm´. Numbers may share a flag: ´--zarr-chunk-shape time=16,lat=128´. |
| map of maps | ´--attributes rain=units=mm --attributes rain=scale_factor=0.01´. ´derive´ and STAC's ´query´ take this form too. |
| by variable | ´combine´, ´resampling´, ´dtype´ and ´keepbits´ take one value for all variables, and pairs for the exceptions: ´--combine mean --combine tp=sum´. |
| of a transform, writer, hook or monitor | The plugin's name comes first: ´--transform subset --subset.ranges lat=40,60´. |

A list or a map may also be given whole, as JSON, and ´none´ clears either. In a map that takes values of any type, such as
attributes, a value that is valid JSON is read as JSON. So ´version=1.10´ is a number, and ´'version="1.10"'´ is text.
Among attributes, ´valid_range=0,100´ is a list of numbers, and ´units=1´ is text.

´--option KEY=VALUE´ sets any option too, with a map as JSON. It is the only way to a plugin's option that is named like one of the
command's own flags, and to keys that start with ´x_´. Any other unknown key is refused. Defaults go under
´[plugins.READER]´ in ´config.toml´.
`, "´", "`")

func optionsPage() string {
	var page strings.Builder
	page.WriteString(generated + "# Options\n\n" + optionsIntroduction)
	section := func(title, summary string, targets ...any) {
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n", title, strings.TrimSuffix(summary, "."))
		rows := optionRows(host.DescribeOptions(targets...))
		if len(rows) > 0 {
			page.WriteString("\n| Option | Type | Default | Meaning |\n|---|---|---|---|\n")
		}
		for _, row := range rows {
			for i, cell := range row {
				row[i] = strings.ReplaceAll(cell, "|", `\|`)
			}
			fmt.Fprintf(&page, "| `%s` | %s |\n", row[0], strings.Join(row[1:], " | "))
		}
	}
	section("Every run", "The engine's options", &engine.Options{}, &pipeline.Options{})
	section("Processing", "The options that change values, in the [order](processing.md) in which they apply",
		pipeline.StageOptions(nil))
	section("Zarr output", "For every cube, and the writers `generic_zarr` and `direct_zarr`", cube.New(nil))
	section("Parquet output", "For every table, and the writer `generic_parquet`", table.New(nil))
	for _, kind := range []ingestor.Kind{
		ingestor.KindProduct, ingestor.KindTransform, ingestor.KindMonitor, ingestor.KindMarkType, ingestor.KindMarkStore,
	} {
		for _, plugin := range ingestor.Plugins() {
			if plugin.Kind == kind {
				title := fmt.Sprintf("%s (%s)", plugin.Name, strings.ReplaceAll(kindName(kind), "_", " "))
				section(title, plugin.Summary, plugin.New())
			}
		}
	}
	return page.String()
}

package cli

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/cmd/cli/internal/columns"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/table"
)

// titleNote is the annotation of an option's flag that holds its section's title.
const titleNote = "title"

const (
	usualTitle   = "The usual flags"
	readingTitle = "Reading the files"
	valuesTitle  = "Changing values"
	cubeTitle    = "Storing a cube"
	tableTitle   = "Storing a table"
	pluginsTitle = "Plugins"
	runningTitle = "Running"
)

// usualFlags come first in the help, in this order.
var usualFlags = []string{
	"input-data", "target", "output-format", "resume", "watch", "dry-run", "variables", "columns", "bbox", "time-step",
}

// tasks are the groups of the help, in order. A flag that matches no pattern stays in its section.
var tasks = []struct{ title, patterns string }{
	{usualTitle, ""},
	{readingTitle, "path-pattern dims-from fill-values valid-range"},
	{"Finding the files", "input-* series-* incremental mark-* watch-*"},
	{"Time", "time-* combine prefer on-late deaccumulate keep-*"},
	{valuesTitle, ""},
	{cubeTitle, ""},
	{tableTitle, ""},
	{"Faults and checks", "on-* check-* validate-* force-reingest forget-settings"},
	{"Slot workers", "slot-*"},
	{pluginsTitle, "transform writer hook monitor"},
	{runningTitle, ""},
}

func outputTitle(format string) string {
	titles := map[string]string{cube.Format: cubeTitle, table.Format: tableTitle}
	return cmp.Or(titles[contract.PlainFormat(format)], runningTitle)
}

func titleOf(flag *pflag.Flag) string {
	if slices.Contains(usualFlags, flag.Name) {
		return usualTitle
	}
	own := cmp.Or(strings.Join(flag.Annotations[titleNote], ""), runningTitle)
	if own == readingTitle {
		return own
	}
	for _, task := range tasks {
		for pattern := range strings.FieldsSeq(task.patterns) {
			if matches, _ := path.Match(pattern, flag.Name); matches {
				return task.title
			}
		}
	}
	return own
}

// printGroupedUsage prints the usage of a command that takes options. product is "" if none is named.
func printGroupedUsage(cmd *cobra.Command, product string) error {
	groups := map[string][]*pflag.Flag{}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			groups[titleOf(flag)] = append(groups[titleOf(flag)], flag)
		}
	})
	slices.SortFunc(groups[usualTitle], func(a, b *pflag.Flag) int {
		return slices.Index(usualFlags, a.Name) - slices.Index(usualFlags, b.Name)
	})
	const pipedWidth = 120
	width := cmp.Or(terminalWidth(), pipedWidth)
	text := fmt.Sprintf("Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	for _, task := range tasks {
		if len(groups[task.title]) > 0 {
			text += fmt.Sprintf("\n%s:\n", task.title)
		}
		for _, flag := range groups[task.title] {
			text += flagUsage(flag, width)
		}
	}
	if product == "" {
		text += "\nEvery option is a flag too. `firecube ingest READER --help` lists a reader's.\n"
	}
	_, err := fmt.Fprint(cmd.OutOrStderr(), text)
	return err
}

// flagUsage gives a long flag a line of its own. pflag would narrow the text of all others to make room for it.
func flagUsage(flag *pflag.Flag, width int) string {
	const indent, leastWidth = 30, 20
	alone := pflag.NewFlagSet("", pflag.ContinueOnError)
	alone.AddFlag(flag)
	name, meaning, _ := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "   ")
	if flag.Shorthand == "" {
		name = "    " + name
	}
	name = "  " + name
	newLine := "\n" + strings.Repeat(" ", indent)
	gap := newLine
	if room := indent - len(name); room >= columns.Gap {
		gap = strings.Repeat(" ", room)
	}
	return name + gap + strings.Join(columns.Wrap(meaning, max(width-indent, leastWidth)), newLine) + "\n"
}

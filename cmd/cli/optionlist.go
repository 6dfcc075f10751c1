package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/columns"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
)

func (f *runFlags) showOptions(cmd *cobra.Command, product string) error {
	configurable, err := pipeline.Configurable(product, f.outputAs)
	if err != nil {
		return err
	}
	return printOptions(cmd, host.DescribeOptions(configurable...))
}

func printOptions(cmd *cobra.Command, options []host.Option) error {
	rows := append([][]string{{"OPTION", "TYPE", "DEFAULT", "MEANING"}}, optionRows(options)...)
	if width := terminalWidth(); width > 0 {
		rows = columns.Fit(rows, width, wholeCell)
	}
	return printTable(cmd, nil, rows)
}

func optionRows(options []host.Option) (rows [][]string) {
	for _, option := range options {
		if option.Required {
			option.Default = "(required)"
		}
		takes := cmp.Or(strings.Join(option.Choices, "|"), option.Type)
		rows = append(rows, []string{option.Name, takes, option.Default, option.Help})
	}
	return rows
}

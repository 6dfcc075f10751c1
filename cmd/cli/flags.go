package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/period"
)

func requiredFlag(cmd *cobra.Command, name, shorthand, usage string) *string {
	value := cmd.Flags().StringP(name, shorthand, "", usage)
	_ = cmd.MarkFlagRequired(name)
	return value
}

// choice is a flag with a few allowed values.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	*c.value = strings.ToLower(value)
	if !slices.Contains(c.allowed, *c.value) {
		return fmt.Errorf("want one of %s", strings.Join(c.allowed, ", "))
	}
	return nil
}

// addChoice adds a flag whose default is what value holds.
func addChoice(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	cmd.Flags().VarP(choice{value, allowed}, name, shorthand, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// addFormat adds -f/--format, whose default is the first of the formats.
func addFormat(cmd *cobra.Command, formats ...string) *string {
	format := formats[0]
	addChoice(cmd, &format, "format", "f", "how to print the result", formats...)
	return &format
}

// timeRange is a flag of the form FROM:TO, where either may be missing.
type timeRange struct{ period.Period }

func addTimeRange(cmd *cobra.Command) *timeRange {
	times := &timeRange{}
	cmd.Flags().Var(times, "time-range",
		"data times in ISO 8601, both included; a last day, month or year counts whole")
	return times
}

func (r *timeRange) Type() string { return "FROM:TO" }

func (r *timeRange) Set(text string) (err error) {
	r.Period, err = period.Parse(text)
	return err
}

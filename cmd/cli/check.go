package cli

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/check"
	"github.com/firecube/firecube/cmd/cli/internal/period"
	"github.com/firecube/firecube/ingestor/quality"
)

// The table of faults has only so many rows, each with so many files. JSON has all.
const (
	listedFaults = 50
	listedFiles  = 3
)

func checkCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check", Short: "Check that a product's data is recent, complete and plausible",
		Long: "Check that the data is good, where `validate` checks that it is whole. " +
			"A fault exits 1, with the steps and files at fault.\n" +
			"Without --last or --time-range, the values of the newest step are checked, " +
			"and the gaps of the whole series.",
		Example: "  firecube check -p cube.zarr --max-age 6h --max-missing 0.2 --range t2m=180:340 --no-gaps\n" +
			"  firecube check -p obs.parquet --max-missing temp=0.1 --time-range 2024-01:2024-03 --format json",
	}
	location, format, times, flags := addProduct(cmd), addFormat(cmd, "table", "json"), addTimeRange(cmd), cmd.Flags()
	var maxAge period.Age
	flags.Var(&maxAge, "max-age", "how old the newest data may be, such as 6h or 2d")
	maxMissing := flags.StringSlice("max-missing", nil,
		"the `SHARE` of values that may be missing, from 0 to 1; or NAME=SHARE for one variable (repeatable)")
	ranges := flags.StringSlice("range", nil,
		"where values must lie, as `NAME=LOW:HIGH`; an end may be left out (repeatable)")
	noGaps := flags.Bool("no-gaps", false, "no time may be missing from the series")
	last := flags.Int("last", 0, "check the newest `N` steps of a cube, or items of a table")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		rules, err := quality.Parse(*maxMissing, *ranges)
		switch {
		case err != nil:
			return usageError{err}
		case flags.Changed("last") && *last < 1, flags.Changed("max-age") && maxAge == 0:
			return usagef("--last and --max-age must be more than 0")
		case rules.IsEmpty() && maxAge == 0 && !*noGaps:
			return usagef("give a rule: --max-age, --max-missing, --range or --no-gaps")
		}
		manager, err := a.openData(cmd.Context(), *location)
		if err != nil {
			return err
		}
		result, err := check.Run(cmd.Context(), manager, check.Request{
			Values: rules, MaxAge: time.Duration(maxAge), Now: time.Now(), NoGaps: *noGaps,
			Last: *last, Period: times.Period,
		})
		product := manager.Store().URI()
		if err != nil {
			return fmt.Errorf("cannot check %s: %w", product, err)
		}
		return checkReport(product, result).print(cmd, *format)
	}
	return cmd
}

func checkReport(product string, result check.Result) report {
	r := report{json: struct {
		Product string `json:"product"`
		Passed  bool   `json:"passed"`
		check.Result
	}{product, len(result.Faults) == 0, result}}
	if len(result.Faults) == 0 {
		text := product + " passes."
		if result.Checked > 0 {
			text += " The values of " + count(result.Checked, result.Unit) + " were checked."
		}
		r.rows = [][]string{{text}}
		return r
	}
	r.fault = fmt.Errorf("%s has %s", product, count(len(result.Faults), "fault"))
	r.header = []string{"RULE", "VARIABLE", "TIME", "FILES", "PROBLEM"}
	for _, fault := range result.Faults[:min(len(result.Faults), listedFaults)] {
		when := fault.Time
		if fault.TimeEnd != "" && fault.TimeEnd != when {
			when += " to " + fault.TimeEnd
		}
		r.rows = append(r.rows, []string{fault.Rule, fault.Variable, when, spellFiles(fault.Files), fault.Problem})
	}
	if more := len(result.Faults) - listedFaults; more > 0 {
		r.footer = fmt.Sprintf("and %d more, which --format json lists", more)
	}
	return r
}

func spellFiles(uris []string) string {
	var names []string
	for _, uri := range uris[:min(len(uris), listedFiles)] {
		names = append(names, path.Base(uri))
	}
	if len(uris) > listedFiles {
		names = append(names, fmt.Sprintf("and %d more", len(uris)-listedFiles))
	}
	return strings.Join(names, " ")
}

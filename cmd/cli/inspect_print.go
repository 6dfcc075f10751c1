package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/columns"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
)

// How many of them are shown.
const (
	listedGaps = 10
	listedRuns = 5
	// mostVariables get a row each on a terminal. Any more are summed up in briefRows.
	mostVariables = 30
	briefRows     = 6
)

// How many lines a cell may take on a terminal.
const (
	briefCell = 2
	usualCell = 3
	wholeCell = math.MaxInt
)

// dispensableColumns are left out, in this order, where a terminal is too narrow for them.
var dispensableColumns = []string{"RATIO", "DESCRIPTION", "CHUNKS", "STORED", "TOOK"}

// reportPart is one table of a report.
type reportPart struct {
	inspect.Listing
	cellLines int
}

// printReport fits a report to the terminal. A pipe gets every row, each on one line.
func printReport(cmd *cobra.Command, report *inspect.Report) error {
	out, width := cmd.OutOrStdout(), terminalWidth()
	parts := []reportPart{
		{factsOf(report), usualCell}, {report.Contents(), usualCell}, {report.PresenceListing(), usualCell},
	}
	notes := report.Notes
	if width > 0 && len(report.Variables) > mostVariables {
		parts[1], parts[2] = briefly(report.Overview()), briefly(report.PresenceListing())
		notes = append(slices.Clone(notes), "To list every variable, add --format json or | less -S.")
	}
	if report.History != nil {
		parts = append(parts, reportPart{report.RunListing(listedRuns), usualCell})
		parts = append(parts, reportPart{report.FailureListing(), wholeCell})
	}
	fmt.Fprint(out, printable(report.URI))
	for _, part := range parts {
		if len(part.Rows) == 0 {
			continue
		}
		fmt.Fprintln(out)
		if err := printTable(cmd, nil, part.lines(width)); err != nil {
			return err
		}
	}
	for _, note := range notes {
		fmt.Fprintf(out, "\n%s\n", strings.Join(columns.Wrap(printable(note), cmp.Or(width, math.MaxInt)), "\n"))
	}
	if report.Command != "" { // It stays on one line, to be copied.
		fmt.Fprintf(out, "\nTo ingest it:\n  %s\n", report.Command)
	}
	return nil
}

func factsOf(report *inspect.Report) inspect.Listing {
	facts := report.Facts()
	if len(report.Dimensions) > 0 {
		facts = append(facts, []string{"Dimensions", report.SpellDimensions()})
	}
	for _, times := range report.Times {
		facts = append(facts, []string{"Time", times.Name + ": " + inspect.SpellCoverage(times)})
		for _, gap := range times.Longest(listedGaps) {
			text := fmt.Sprintf("between %s and %s: %s", gap.After, gap.Before, gap.Extent())
			facts = append(facts, []string{"  gap", text})
		}
		if more := len(times.Gaps) - listedGaps; more > 0 {
			facts = append(facts, []string{"", fmt.Sprintf("and %d more, which --format json lists", more)})
		}
	}
	return inspect.Listing{Rows: facts}
}

// briefly keeps the first rows of a listing, and counts the others.
func briefly(listing inspect.Listing) reportPart {
	if more := len(listing.Rows) - briefRows; more > 0 {
		last := make([]string, len(listing.Header))
		last[len(last)-1] = "and " + count(more, "more row")
		listing.Rows = append(listing.Rows[:briefRows], last)
	}
	return reportPart{listing, briefCell}
}

// lines returns the header and the rows. A width of 0 sets no bound.
func (p reportPart) lines(width int) (rows [][]string) {
	if p.Header != nil {
		rows = append(rows, strings.Split(strings.ToUpper(strings.Join(p.Header, "\t")), "\t"))
	}
	for _, row := range p.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if isInner := i > 0 && i < len(row)-1; isInner && row[0] != "" {
				cell = cmp.Or(cell, "-")
			}
			cells[i] = printable(cell)
		}
		rows = append(rows, cells)
	}
	if width == 0 {
		return rows
	}
	return columns.Fit(rows, width, p.cellLines, dispensableColumns...)
}

package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/columns"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
)

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func printLine(cmd *cobra.Command, format string, args ...any) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), printable(fmt.Sprintf(format, args...)))
	return err
}

var trailingSpaces = regexp.MustCompile(` +\n`)

// printTable aligns rows under a header, which may be nil.
func printTable(cmd *cobra.Command, header []string, rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, columns.Gap, ' ', 0)
	if header != nil {
		rows = append([][]string{header}, rows...)
	}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A builder takes everything.
	_, err := fmt.Fprint(cmd.OutOrStdout(), trailingSpaces.ReplaceAllString(text.String(), "\n"))
	return err
}

// printable keeps a file's text from moving the cursor or breaking a table.
func printable(text string) string {
	return telemetry.Escape(strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text))
}

// count spells a number of things, as in "1 item" and "2 batches".
func count[N int | int64](n N, thing string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(int(n), thing, ""))
}

// report is a command's result, for scripts and for people.
type report struct {
	json   any
	header []string
	rows   [][]string
	// footer is a line below the rows.
	footer string
	// fault is what the command found wrong, which makes it fail once the report is printed.
	fault error
}

// sentenceReport is a report that people get as one line.
func sentenceReport(json any, format string, args ...any) report {
	return report{json: json, rows: [][]string{{fmt.Sprintf(format, args...)}}}
}

// print prints the report, and then returns its fault.
func (r report) print(cmd *cobra.Command, format string) error {
	if format == "json" {
		return cmp.Or(printJSON(cmd, r.json), r.fault)
	}
	err := printTable(cmd, r.header, r.rows)
	if err == nil && r.footer != "" {
		err = printLine(cmd, "%s", r.footer)
	}
	return cmp.Or(err, r.fault)
}

// writeFile writes to a path or URI, or for none to standard output.
func (a *app) writeFile(cmd *cobra.Command, output string, text []byte) error {
	if output == "" {
		_, err := cmd.OutOrStdout().Write(text)
		return err
	}
	location, err := drivers.Parse(output)
	if err != nil {
		return err
	}
	if location.Type == drivers.Local {
		return os.WriteFile(location.Path, text, 0o666)
	}
	top := drivers.Location{Type: location.Type, Bucket: location.Bucket}
	bucket, err := drivers.OpenRemote(cmd.Context(), top, a.config.Storage)
	if err != nil {
		return err
	}
	return bucket.Put(cmd.Context(), location.Path, text)
}

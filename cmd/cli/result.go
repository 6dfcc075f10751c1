package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube"
)

// object is a JSON object that is only ever printed.
type object = map[string]any

func identity(r *engine.Result) object {
	return object{
		"schema_version": "v1", "run_id": r.RunID, "plugin": r.Plugin, "product": r.Product,
		"output_format": r.OutputFormat, "stored_at": r.Target, "failed": append([]chunkmanager.Failure{}, r.Failed...),
	}
}

// printResult prints a summary for a person, and JSON for anything else.
// python has the lines that open the result, and may be empty.
func printResult(cmd *cobra.Command, r *engine.Result, python []string) error {
	if isTerminal(os.Stdout) {
		text := summary(r)
		if len(python) > 0 {
			text += "\n\nOpen it in Python:\n" + strings.Join(python, "\n")
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), text)
		return err
	}
	pipeline := object{"rows_ingested": r.Rows}
	for _, measure := range r.Measures() {
		pipeline[measure.Key] = measure.Value
	}
	coverage := []object{}
	if r.TimeMin != "" {
		coverage = append(coverage, object{"time_min": r.TimeMin, "time_max": r.TimeMax})
	}
	stored := object{"path": r.Target, "control_root": logURI(r.Target), "files": r.Objects, "bytes": r.Bytes, "duration_s": r.Writing}
	report := identity(r)
	report["effects"] = effectsOf(r)
	if len(python) > 0 {
		report["python"] = strings.Join(python, "\n")
	}
	report["files"], report["bytes"], report["duration_s"] = r.Objects, r.Bytes, r.Total
	metrics := object{"storage": stored, "pipeline": pipeline, "count": r.Rows, "coverage": coverage, "storage_handled": true}
	if report["metrics"], pipeline["coverage"] = metrics, coverage; contract.PlainFormat(r.OutputFormat) == cube.Format {
		metrics["zarr"] = object{"coverage": coverage}
	}
	return printJSON(cmd, report)
}

func summary(r *engine.Result) string {
	text := outcome(r)
	for _, effect := range effectsOf(r) {
		text += "\n  " + printable(effect)
	}
	if r.TooOld > 0 {
		text += fmt.Sprintf("\n  %s left out as older than keep_last", count(r.TooOld, "item"))
	}
	if r.Outside > 0 {
		text += fmt.Sprintf("\n  %s left out as outside bbox", count(r.Outside, "item"))
	}
	if r.Absent > 0 {
		text += fmt.Sprintf("\n  %s of the series not there yet", count(r.Absent, "file"))
	}
	return text
}

func outcome(r *engine.Result) string {
	target := printable(strings.TrimPrefix(r.Target, "file://"))
	switch {
	case r.Items > 0:
	case len(r.Failed) > 0 || r.Skipped == 0:
		return fmt.Sprintf("Nothing was ingested into %s.", target)
	default:
		return fmt.Sprintf("Nothing new for %s: %s already ingested.", target, count(r.Skipped, "item"))
	}
	text := fmt.Sprintf("Ingested %s (%s) into %s in %.1f s.\n  %s, %s stored",
		count(r.Items, "item"), size(r.InputBytes), target, r.Total, count(r.Rows, rowName(r.OutputFormat)), size(r.Bytes))
	if r.TimeMin != "" {
		text += fmt.Sprintf(", from %s to %s", r.TimeMin, r.TimeMax)
	}
	if r.Masked > 0 {
		text += fmt.Sprintf("\n  %s outside a valid range stored as missing", count(r.Masked, "value"))
	}
	if r.Skipped > 0 {
		text += fmt.Sprintf("\n  %s skipped as already ingested", count(r.Skipped, "item"))
	}
	return text
}

// effectsOf says what a run does to stored data.
func effectsOf(r *engine.Result) []string {
	if r.Plan == nil {
		return []string{}
	}
	return append([]string{}, r.Plan.Effects...)
}

// failureOf is the error of a run that left items out.
func failureOf(r *engine.Result) error {
	first := r.Failed[0]
	if slices.ContainsFunc(r.Failed, func(failure chunkmanager.Failure) bool { return !failure.Held }) {
		return fmt.Errorf("%s failed, which --resume will try again; the first: %s", count(len(r.Failed), "item"), first.Error)
	}
	return fmt.Errorf("%s could not be stored yet; the first: %s", count(len(r.Failed), "item"), first.Error)
}

func rowName(format string) string {
	if contract.PlainFormat(format) == cube.Format {
		return "time step"
	}
	return "row"
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func printPlan(cmd *cobra.Command, r *engine.Result) error {
	if !isTerminal(os.Stdout) {
		report := identity(r)
		report["dry_run"], report["items"], report["skipped"], report["batches"] = true, r.PlannedItems, r.Skipped, len(r.Plan.Batches)
		report["absent"], report["too_old"], report["rows_deleted"] = r.Absent, r.TooOld, r.Deleted
		report["outside"] = r.Outside
		report["input_bytes"], report["data_bytes"] = r.PlannedInput, r.PlannedBytes
		report["time_min"], report["time_max"] = r.Plan.TimeMin, r.Plan.TimeMax
		report["variables"] = append([]contract.PlannedVariable{}, r.Plan.Variables...)
		report["effects"] = effectsOf(r)
		return printJSON(cmd, report)
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Would ingest %s (%s, holding %s of data) in %s, and skip %d.\n",
		count(r.PlannedItems, "item"), size(r.PlannedInput), size(r.PlannedBytes), count(len(r.Plan.Batches), "batch"), r.Skipped)
	if r.Outside > 0 {
		fmt.Fprintf(out, "Would leave out %s as outside bbox.\n", count(r.Outside, "item"))
	}
	if r.TooOld > 0 {
		fmt.Fprintf(out, "Would leave out %s as older than keep_last.\n", count(r.TooOld, "item"))
	}
	if r.Plan.TimeMin != "" {
		fmt.Fprintf(out, "Times from %s to %s.\n", r.Plan.TimeMin, r.Plan.TimeMax)
	}
	for _, effect := range effectsOf(r) {
		fmt.Fprintln(out, printable(effect))
	}
	var rows [][]string
	for _, v := range r.Plan.Variables {
		rows = append(rows, []string{v.Name, v.Type, strings.Join(v.Dims, ", "), shapeText(v.Shape), shapeText(v.Chunks)})
	}
	if len(rows) == 0 {
		return nil
	}
	return printTable(cmd, []string{"VARIABLE", "TYPE", "DIMENSIONS", "SHAPE", "CHUNKS"}, rows)
}

func shapeText(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", " x ")
}

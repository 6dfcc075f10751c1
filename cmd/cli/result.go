package cli

import (
	"fmt"
	"maps"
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

// withIdentity adds the keys that a run's result and its plan share.
func withIdentity(r *engine.Result, keys object) object {
	maps.Copy(keys, object{
		"schema_version": "v1", "run_id": r.RunID, "plugin": r.Plugin, "product": r.Product,
		"output_format": r.OutputFormat, "stored_at": r.Target,
		"failed": append([]chunkmanager.Failure{}, r.Failed...), "effects": effectsOf(r),
	})
	return keys
}

// printResult prints a summary for a person, and JSON for anything else.
// python has the lines that open the result, and may be empty.
func printResult(cmd *cobra.Command, r *engine.Result, python []string) error {
	if !isTerminal(os.Stdout) {
		return printJSON(cmd, resultObject(r, python))
	}
	text := summary(r)
	if len(python) > 0 {
		text += "\n\nOpen it in Python:\n" + strings.Join(python, "\n")
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), text)
	return err
}

// resultObject repeats some figures, under each of the keys that Python Firecube has for them.
func resultObject(r *engine.Result, python []string) object {
	coverage := []object{}
	if r.TimeMin != "" {
		coverage = append(coverage, object{"time_min": r.TimeMin, "time_max": r.TimeMax})
	}
	pipeline := object{"rows_ingested": r.Rows, "coverage": coverage}
	for _, measure := range r.Measures() {
		pipeline[measure.Key] = measure.Value
	}
	stored := object{
		"path": r.Target, "control_root": logURI(r.Target),
		"files": r.Objects, "bytes": r.Bytes, "duration_s": r.Writing,
	}
	metrics := object{
		"storage": stored, "pipeline": pipeline, "count": r.Rows, "coverage": coverage, "storage_handled": true,
	}
	if contract.PlainFormat(r.OutputFormat) == cube.Format {
		metrics["zarr"] = object{"coverage": coverage}
	}
	result := withIdentity(r, object{"files": r.Objects, "bytes": r.Bytes, "duration_s": r.Total, "metrics": metrics})
	if len(python) > 0 {
		result["python"] = strings.Join(python, "\n")
	}
	return result
}

func summary(r *engine.Result) string {
	text := outcome(r)
	for _, effect := range effectsOf(r) {
		text += "\n  " + printable(effect)
	}
	if r.TooOld > 0 {
		text += fmt.Sprintf("\n  %s left out as older than --keep-last", count(r.TooOld, "item"))
	}
	if r.Outside > 0 {
		text += fmt.Sprintf("\n  %s left out as outside --bbox", count(r.Outside, "item"))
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
	text := fmt.Sprintf("Ingested %s (%s) into %s in %.1f s.", count(r.Items, "item"), size(r.InputBytes), target, r.Total)
	text += fmt.Sprintf("\n  %s, %s stored", count(r.Rows, rowName(r.OutputFormat)), size(r.Bytes))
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

// itemsError is that of a run which left items out.
type itemsError struct {
	summary string
	// first is the cause for the first item. The log has that of each.
	first string
}

func (e itemsError) Error() string { return e.summary + "; the first: " + e.first }

func failureOf(r *engine.Result) error {
	items, first := count(len(r.Failed), "item"), r.Failed[0].Error
	if slices.ContainsFunc(r.Failed, func(failure chunkmanager.Failure) bool { return !failure.Held }) {
		return itemsError{items + " failed, which --resume will try again", first}
	}
	return itemsError{items + " could not be stored yet", first}
}

func rowName(format string) string {
	if contract.PlainFormat(format) == cube.Format {
		return "time step"
	}
	return "row"
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

func planObject(r *engine.Result) object {
	return withIdentity(r, object{
		"dry_run": true, "items": r.PlannedItems, "batches": len(r.Plan.Batches),
		"skipped": r.Skipped, "absent": r.Absent, "too_old": r.TooOld, "outside": r.Outside, "rows_deleted": r.Deleted,
		"input_bytes": r.PlannedInput, "data_bytes": r.PlannedBytes,
		"time_min": r.Plan.TimeMin, "time_max": r.Plan.TimeMax,
		"variables": append([]contract.PlannedVariable{}, r.Plan.Variables...),
	})
}

func printPlan(cmd *cobra.Command, r *engine.Result) error {
	if !isTerminal(os.Stdout) {
		return printJSON(cmd, planObject(r))
	}
	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Would ingest %s (%s, holding %s of data) in %s, and skip %d.\n", count(r.PlannedItems, "item"),
		size(r.PlannedInput), size(r.PlannedBytes), count(len(r.Plan.Batches), "batch"), r.Skipped)
	if r.Outside > 0 {
		fmt.Fprintf(out, "Would leave out %s as outside --bbox.\n", count(r.Outside, "item"))
	}
	if r.TooOld > 0 {
		fmt.Fprintf(out, "Would leave out %s as older than --keep-last.\n", count(r.TooOld, "item"))
	}
	if r.Plan.TimeMin != "" {
		fmt.Fprintf(out, "Times from %s to %s.\n", r.Plan.TimeMin, r.Plan.TimeMax)
	}
	for _, effect := range effectsOf(r) {
		fmt.Fprintln(out, printable(effect))
	}
	var rows [][]string
	for _, v := range r.Plan.Variables {
		dims := strings.Join(v.Dims, ", ")
		rows = append(rows, []string{v.Name, v.Type, dims, shapeText(v.Shape), shapeText(v.Chunks)})
	}
	if len(rows) == 0 {
		return nil
	}
	return printTable(cmd, []string{"VARIABLE", "TYPE", "DIMENSIONS", "SHAPE", "CHUNKS"}, rows)
}

func shapeText(shape []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", " x ")
}

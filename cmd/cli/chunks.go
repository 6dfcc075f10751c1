package cli

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/templates"
)

// onLog completes a command that works on a product's log and prints a report.
func onLog(a *app, cmd *cobra.Command, work func(*chunkmanager.Manager) (report, error)) *cobra.Command {
	product, format := addProduct(cmd), addFormat(cmd, "table", "json")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		manager, err := a.openProduct(cmd.Context(), *product)
		if err != nil {
			return err
		}
		result, err := work(manager)
		if err != nil {
			return err
		}
		return result.print(cmd, *format)
	}
	return cmd
}

func productName(m *chunkmanager.Manager) string { return path.Base(m.Store().URI()) }

func epochSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1e3 }

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func listSpansCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List a product's spans and cleanups",
		Example: "  firecube chunks list -p cube.zarr --time-range 2024-01-01:2024-01-31 --include-span -f json",
	}
	times := addTimeRange(cmd)
	limit := cmd.Flags().Int("limit", 0, "show only the last `N`")
	withItems := cmd.Flags().Bool("include-span", false, "name the items that each span still holds")
	return onLog(a, cmd, func(m *chunkmanager.Manager) (report, error) {
		spans := slices.DeleteFunc(slices.Clone(m.State().Spans), func(span chunkmanager.Span) bool { return !times.touches(span.Extent) })
		if *limit > 0 {
			spans = spans[max(0, len(spans)-*limit):]
		}
		return spanReport(m, spans, *withItems), nil
	})
}

func spanReport(m *chunkmanager.Manager, spans []chunkmanager.Span, withItems bool) report {
	held, plugins := map[string][]string{}, map[string]string{}
	for uri, item := range m.State().Items {
		held[item.Batch] = append(held[item.Batch], uri)
	}
	for _, run := range m.State().Runs {
		plugins[run.ID] = run.Plugin
	}
	records, result := []object{}, report{header: []string{"TYPE", "BATCH", "RUN", "COMMITTED", "ITEMS", "ROWS", "SIZE", "FROM", "TO"}}
	for _, span := range spans {
		kind, items := "span", slices.Sorted(slices.Values(held[span.Batch]))
		switch {
		case span.Cleanup != "":
			kind, items = "cleanup", nil
		case len(items) == 0:
			kind = "replaced"
		}
		record := object{
			"product": productName(m), "key": kind + "_" + span.Run + "_" + span.Batch, "type": kind, "size": span.Bytes, "size_mb": float64(span.Bytes) / (1 << 20),
			"timestamp": epochSeconds(span.Time), "datetime": timeText(span.Time), "items": len(items), "rows": span.Rows, "reason": span.Cleanup,
			"meta": object{"plugin": plugins[span.Run], "run_id": span.Run, "batch_id": span.Batch, "time_min": span.TimeMin, "time_max": span.TimeMax},
		}
		result.rows = append(result.rows, []string{
			kind, span.Batch, span.Run, timeText(span.Time), strconv.Itoa(len(items)), fmt.Sprint(span.Rows), size(span.Bytes), span.TimeMin, span.TimeMax,
		})
		if withItems {
			record["span"] = object{"items": append([]string{}, items...), "timestamps_written": span.Rows}
			for _, uri := range items {
				result.rows = append(result.rows, []string{"", "", uri})
			}
		}
		records = append(records, record)
	}
	result.json = records
	return result
}

// timeRange is a flag of the form FROM:TO, where either may be missing.
type timeRange struct{ from, to string }

func addTimeRange(cmd *cobra.Command) *timeRange {
	times := &timeRange{}
	cmd.Flags().Var(times, "time-range", "data times in ISO 8601, both included; a bare date covers its whole day")
	return times
}

func (r *timeRange) Type() string { return "FROM:TO" }

func (r *timeRange) String() string { return strings.Trim(r.from+":"+r.to, ":") }

func (r *timeRange) Set(text string) error {
	from, to, found := cf.SplitRange(text)
	if !found {
		return errors.New("want FROM:TO, as in 2024-01-01:2024-01-31T12:00")
	}
	// Only whole dates compare as text in every calendar.
	if day := len(time.DateOnly); min(len(from), len(to)) >= day && from[7] == '-' && to[7] == '-' && from[:day] > to[:day] {
		return fmt.Errorf("%s is after %s", from, to)
	}
	r.from, r.to = from, to
	return nil
}

// touches compares as text, which holds in every calendar.
func (r *timeRange) touches(e chunkmanager.Extent) bool {
	if r.from+r.to == "" {
		return true
	}
	from, to := strings.Replace(strings.TrimSuffix(r.from, "Z"), " ", "T", 1), strings.Replace(strings.TrimSuffix(r.to, "Z"), " ", "T", 1)
	return e.TimeMin != "" && e.TimeMax >= from && e.TimeMin[:min(len(to), len(e.TimeMin))] <= to
}

func deleteSpanCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete-span", Short: "Remove the data of a run, a batch or a time range", Args: cobra.NoArgs,
		Long: "Remove the data of a run, a batch or a time range. A cube's steps then read as missing and a\ntable's rows are gone. `ingest --resume` takes the items again.",
		Example: `  firecube chunks delete-span -p cube.zarr --time-range 2024-01-02:2024-01-03 --dry-run
  firecube chunks delete-span -p obs.parquet --batch-id 5f3a9c1e-0002 --yes-i-really-mean-it`,
	}
	var what templates.Deletion
	product, format, times := addProduct(cmd), addFormat(cmd, "table", "json"), addTimeRange(cmd)
	cmd.Flags().StringVar(&what.Run, "run-id", "", "what this `RUN` stored")
	cmd.Flags().StringVar(&what.Batch, "batch-id", "", "what this `BATCH` stored")
	cmd.MarkFlagsOneRequired("run-id", "batch-id", "time-range")
	dryRun := cmd.Flags().Bool("dry-run", false, "count, and remove nothing")
	addConfirmation(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if what.From, what.To = times.from, times.to; what.Run+what.Batch+what.From+what.To == "" {
			return usagef("the run or batch is empty, which would select everything; name one")
		}
		request, err := a.maintenance(cmd, *product, "")
		if err != nil {
			return err
		}
		removed, err := deleteSpan(cmd, request, what, *dryRun)
		if err != nil {
			return err
		}
		verb := "Removed"
		if *dryRun {
			verb = "Would remove"
		}
		return report{
			json: object{"product": request.Labels().Product, "dry_run": *dryRun, "rows": removed.Rows, "time_min": removed.TimeMin, "time_max": removed.TimeMax},
			rows: [][]string{{verb + " " + count(removed.Rows, rowName(request.Template.Format())) + "."}},
		}.print(cmd, *format)
	}
	return cmd
}

// deleteSpan counts, asks and then removes.
func deleteSpan(cmd *cobra.Command, request engine.Request, what templates.Deletion, dryRun bool) (removed chunkmanager.Extent, err error) {
	manager, err := chunkmanager.Open(cmd.Context(), request.Store)
	if err != nil {
		return removed, err
	}
	state := manager.State()
	if what.Run != "" && state.Run(what.Run) == nil {
		return removed, fmt.Errorf("the product has no run %q; `firecube chunks runs list` shows its runs", what.Run)
	}
	if what.Batch != "" && !slices.ContainsFunc(state.Spans, func(span chunkmanager.Span) bool { return span.Batch == what.Batch }) {
		return removed, fmt.Errorf("the product has no batch %q; `firecube chunks list` shows its batches", what.Batch)
	}
	request.Options.DryRun = true
	if removed, err = engine.Delete(cmd.Context(), request, what); err != nil || dryRun {
		return removed, err
	}
	// Even with no rows there may be work: items that gave none, or an earlier try that died.
	if removed.Rows == 0 && what.Run+what.Batch == "" && state.AtRest() {
		return removed, nil
	}
	if err := confirm(cmd, fmt.Sprintf("Remove %s from %s?", count(removed.Rows, rowName(state.Format)), request.Store.URI())); err != nil {
		return removed, err
	}
	request.Options.DryRun = false
	return engine.Delete(cmd.Context(), request, what)
}

package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

func deleteSpanCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete-span", Short: "Remove the data of a run, a batch or a time range",
		Long: "Remove the data of a run, a batch or a time range. A cube's steps then read as missing and a\n" +
			"table's rows are gone. `ingest --resume` takes the items again.",
		Example: `  firecube chunks delete-span -p cube.zarr --time-range 2024-01-02:2024-01-03 --dry-run
  firecube chunks delete-span -p obs.parquet --batch-id 5f3a9c1e-0002 --yes-i-really-mean-it`,
	}
	product, format, times := addProduct(cmd), addFormat(cmd, "table", "json"), addTimeRange(cmd)
	run := cmd.Flags().String("run-id", "", "what this `RUN` stored")
	batch := cmd.Flags().String("batch-id", "", "what this `BATCH` stored")
	cmd.MarkFlagsOneRequired("run-id", "batch-id", "time-range")
	dryRun := cmd.Flags().Bool("dry-run", false, "count, and remove nothing")
	addConfirmation(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		what := times.Deletion()
		what.Run, what.Batch = *run, *batch
		if what.Run+what.Batch == "" && times.IsAll() {
			return usagef("the run or batch is empty, which would select everything; name one")
		}
		manager, err := a.openProduct(cmd.Context(), *product)
		if err != nil {
			return err
		}
		request, err := a.maintenanceOf(cmd, manager, "")
		if err != nil {
			return err
		}
		removed, err := deleteSpan(cmd, manager.State(), request, what, *dryRun)
		if err != nil {
			return err
		}
		verb := "Removed"
		if *dryRun {
			verb = "Would remove"
		}
		details := object{
			"product":  request.Labels().Product,
			"dry_run":  *dryRun,
			"rows":     removed.Rows,
			"time_min": removed.TimeMin,
			"time_max": removed.TimeMax,
		}
		rows := count(removed.Rows, rowName(request.Template.Format()))
		return sentenceReport(details, "%s %s.", verb, rows).print(cmd, *format)
	}
	return cmd
}

// deleteSpan counts, asks and then removes.
func deleteSpan(
	cmd *cobra.Command, state *chunkmanager.State, request engine.Request, what contract.Deletion, dryRun bool,
) (removed chunkmanager.Extent, err error) {
	if what.Run != "" && state.Run(what.Run) == nil {
		return removed, fmt.Errorf("the product has no run %q; `firecube chunks runs list` shows its runs", what.Run)
	}
	isAsked := func(span chunkmanager.Span) bool { return span.Batch == what.Batch }
	if what.Batch != "" && !slices.ContainsFunc(state.Spans, isAsked) {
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
	question := fmt.Sprintf("Remove %s from %s?", count(removed.Rows, rowName(state.Format)), request.Store.URI())
	if err := confirm(cmd, question); err != nil {
		return removed, err
	}
	request.Options.DryRun = false
	return engine.Delete(cmd.Context(), request, what)
}

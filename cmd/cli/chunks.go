package cli

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube"
)

// onLog completes a command that works on a product's log and prints a report.
func onLog(a *app, cmd *cobra.Command, work func(*chunkmanager.Manager) (report, error)) *cobra.Command {
	product, format := addProduct(cmd), addFormat(cmd, "table", "json")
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

func logURI(product string) string { return product + "/" + chunkmanager.Folder }

func epochSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1e3 }

func timeText(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func listSpansCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List a product's spans and cleanups",
		Example: "  firecube chunks list -p cube.zarr --time-range 2024-01-01:2024-01-31 --include-span -f json",
	}
	times := addTimeRange(cmd)
	limit := cmd.Flags().Int("limit", 0, "show only the last `N`")
	withItems := cmd.Flags().Bool("include-span", false,
		"name the items that each span still holds, and in JSON their arrays and time indexes")
	return onLog(a, cmd, func(m *chunkmanager.Manager) (report, error) {
		isOutside := func(span chunkmanager.Span) bool { return !times.Touches(span.Extent) }
		spans := slices.DeleteFunc(slices.Clone(m.State().Spans), isOutside)
		if *limit > 0 {
			spans = spans[max(0, len(spans)-*limit):]
		}
		return spanReport(m, spans, *withItems)
	})
}

func spanReport(m *chunkmanager.Manager, spans []chunkmanager.Span, withItems bool) (report, error) {
	held, plugins, product := map[string][]string{}, map[string]string{}, productName(m)
	for uri, item := range m.State().Items {
		held[item.Batch] = append(held[item.Batch], uri)
	}
	var places map[string][]placement
	if withItems && contract.PlainFormat(m.State().Format) == cube.Format {
		description, err := cube.Describe(m.State())
		if err != nil {
			return report{}, err
		}
		places = placements(description.Cube, func(uri string) string { return m.State().Items[uri].Batch })
	}
	for _, run := range m.State().Runs {
		plugins[run.ID] = run.Plugin
	}
	records := []object{}
	result := report{header: []string{"TYPE", "BATCH", "RUN", "COMMITTED", "ITEMS", "ROWS", "SIZE", "FROM", "TO"}}
	for _, span := range spans {
		kind, items := "span", slices.Sorted(slices.Values(held[span.Batch]))
		switch {
		case span.Cleanup != "":
			kind, items = "cleanup", nil
		case len(items) == 0:
			kind = "replaced"
		}
		meta := object{
			"plugin":   plugins[span.Run],
			"run_id":   span.Run,
			"batch_id": span.Batch,
			"time_min": span.TimeMin,
			"time_max": span.TimeMax,
		}
		record := object{
			"product": product, "key": kind + "_" + span.Run + "_" + span.Batch, "type": kind,
			"size": span.Bytes, "size_mb": float64(span.Bytes) / (1 << 20),
			"timestamp": epochSeconds(span.Time), "datetime": timeText(span.Time), "items": len(items),
			"rows": span.Rows, "reason": span.Cleanup,
			"manifest": logURI(m.Store().URI()), "meta": meta,
		}
		result.rows = append(result.rows, []string{
			kind, span.Batch, span.Run, timeText(span.Time), strconv.Itoa(len(items)), fmt.Sprint(span.Rows),
			size(span.Bytes), span.TimeMin, span.TimeMax,
		})
		if withItems {
			detail := spanDetail{Items: append([]string{}, items...), Steps: span.Rows}
			if kind == "span" && len(places[span.Batch]) > 0 {
				detail.placement = &places[span.Batch][0]
				meta["group"], detail.Coverage = detail.Group, places[span.Batch]
			}
			record["span"] = detail
			for _, uri := range items {
				result.rows = append(result.rows, []string{"", "", uri})
			}
		}
		records = append(records, record)
	}
	result.json = records
	return result, nil
}

// spanDetail describes a cube's first time axis in its own keys, as Python Firecube does, and all in Coverage.
type spanDetail struct {
	Items []string `json:"items"`
	Steps int64    `json:"timestamps_written"`
	*placement
	Coverage []placement `json:"coverage,omitempty"`
}

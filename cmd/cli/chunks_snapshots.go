package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
)

func snapshotsCommand(a *app) *cobra.Command {
	status := &cobra.Command{
		Use:     "status",
		Short:   "Show how much of the log the snapshot covers",
		Example: "  firecube chunks snapshots status -p cube.zarr",
	}
	onLog(a, status, func(m *chunkmanager.Manager) (report, error) { return snapshotReport(status.Context(), m) })

	rebuild := &cobra.Command{
		Use:     "rebuild",
		Short:   "Read the whole log and write the snapshot anew",
		Example: "  firecube chunks snapshots rebuild -p cube.zarr",
	}
	onLog(a, rebuild, func(m *chunkmanager.Manager) (report, error) {
		if err := m.RebuildSnapshot(rebuild.Context()); err != nil {
			return report{}, err
		}
		return snapshotReport(rebuild.Context(), m)
	})
	const short = "Look at the snapshot, which runs write so that a long log opens quickly"
	return group("snapshots", short, status, rebuild)
}

func snapshotReport(ctx context.Context, m *chunkmanager.Manager) (report, error) {
	status, err := m.SnapshotStatus(ctx)
	record := object{
		"product":       productName(m),
		"exists":        status.Covered > 0,
		"generation":    status.Covered,
		"entries_after": status.Tail,
		"records":       status.Items,
	}
	age := "none"
	if status.Covered > 0 {
		age = time.Since(status.Written).Round(time.Second).String()
		record["age_seconds"], record["age_human"] = time.Since(status.Written).Seconds(), age
		record["completed_before"] = epochSeconds(status.Written)
		record["snapshot_path"] = m.Store().URI() + "/" + chunkmanager.SnapshotKey
	}
	return report{
		json:   record,
		header: []string{"AGE", "ENTRIES COVERED", "ENTRIES AFTER", "ITEMS"},
		rows:   [][]string{{age, fmt.Sprint(status.Covered), fmt.Sprint(status.Tail), fmt.Sprint(status.Items)}},
	}, err
}

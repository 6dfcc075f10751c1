package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
)

func listRunsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List a product's runs",
		Example: "  firecube chunks runs list -p cube.zarr --status failed",
	}
	var status string
	addChoice(cmd, &status, "status", "", "show only these", "started", "complete", "failed", "abandoned")
	return onLog(a, cmd, func(m *chunkmanager.Manager) (report, error) {
		// The log holds slot workers' runs lane by lane.
		byStart := func(a, b chunkmanager.RunRecord) int { return a.StartedAt.Compare(b.StartedAt) }
		runs := slices.SortedStableFunc(slices.Values(m.State().Runs), byStart)
		if status != "" {
			runs = slices.DeleteFunc(runs, func(run chunkmanager.RunRecord) bool { return string(run.Status) != status })
		}
		return runReport(cmd.Context(), m, runs)
	})
}

func runReport(ctx context.Context, m *chunkmanager.Manager, runs []chunkmanager.RunRecord) (result report, err error) {
	records := []object{}
	result.header = []string{"RUN", "STATUS", "DOMAIN", "STARTED", "UPDATED", "COMMITS", "ERROR"}
	for _, run := range runs {
		stale, shown := false, string(run.Status)
		if run.Status == chunkmanager.Started {
			if stale, err = m.Stale(ctx, run); err != nil {
				return result, err
			}
		}
		if stale {
			shown += " (dead)"
		}
		records = append(records, runObject(productName(m), run, stale))
		result.rows = append(result.rows, []string{
			run.ID, shown, run.Domain(), timeText(run.StartedAt), timeText(run.UpdatedAt),
			strconv.Itoa(run.Commits), run.Reason,
		})
	}
	result.json = records
	return result, nil
}

func runObject(product string, run chunkmanager.RunRecord, stale bool) object {
	record := object{
		"product": product, "run_id": run.ID, "status": run.Status, "stale": stale, "plugin": run.Plugin,
		"host": run.Owner.Host, "commits": run.Commits, "version": run.Version,
		"started_at": epochSeconds(run.StartedAt), "updated_at": epochSeconds(run.UpdatedAt),
		"completed_at": nil, "slot_range": nil, "slot_group": nil, "error": nil,
	}
	if run.Status != chunkmanager.Started {
		record["completed_at"] = epochSeconds(run.UpdatedAt)
	}
	if run.Slots != nil {
		record["slot_range"], record["slot_group"] = []int64{run.Slots.Start, run.Slots.End}, run.Slots.Group
	}
	if run.Reason != "" {
		record["error"] = run.Reason
	}
	return record
}

func listClaimsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the claims that runs hold",
		Example: "  firecube chunks claims list -p cube.zarr",
	}
	return onLog(a, cmd, func(m *chunkmanager.Manager) (report, error) {
		return claimReport(cmd.Context(), m, m.State().Claims())
	})
}

func claimReport(ctx context.Context, m *chunkmanager.Manager, runs []chunkmanager.RunRecord) (report, error) {
	records, result := []object{}, report{header: []string{"DOMAIN", "RUN", "HOST", "ACQUIRED", "HEARTBEAT", "STALE"}}
	for _, run := range runs {
		beat, err := m.LastHeartbeat(ctx, run)
		if err != nil {
			return result, err
		}
		stale, err := m.Stale(ctx, run)
		if err != nil {
			return result, err
		}
		records = append(records, object{
			"product": productName(m), "domain": run.Domain(), "owner_id": run.ID, "host": run.Owner.Host,
			"stale": stale, "claim_path": logURI(m.Store().URI()),
			"acquired_at": epochSeconds(run.StartedAt), "last_heartbeat_at": epochSeconds(beat),
			"heartbeat_interval_s": run.HeartbeatInterval().Seconds(), "stale_threshold_s": run.Lease.Seconds(),
		})
		result.rows = append(result.rows, []string{
			run.Domain(), run.ID, run.Owner.Host, timeText(run.StartedAt), timeText(beat), strconv.FormatBool(stale),
		})
	}
	result.json = records
	return result, nil
}

func abandonCommand(a *app) *cobra.Command {
	return releasing(a, "run-id", func(run chunkmanager.RunRecord) string { return run.ID }, &cobra.Command{
		Use: "abandon", Short: "End a run that has not ended; the next run cleans up after it",
		Example: `  firecube chunks runs abandon -p cube.zarr --all-stale --reason "node lost"`,
	})
}

func clearClaimsCommand(a *app) *cobra.Command {
	return releasing(a, "domain", func(run chunkmanager.RunRecord) string { return run.Domain() }, &cobra.Command{
		Use: "clear", Short: "Release a claim by abandoning its run",
		Example: "  firecube chunks claims clear -p cube.zarr --domain product --force",
	})
}

// releasing completes a command that abandons the runs whose key equals a flag, or all dead ones.
func releasing(a *app, flag string, key func(chunkmanager.RunRecord) string, cmd *cobra.Command) *cobra.Command {
	wanted := cmd.Flags().String(flag, "", "the "+strings.TrimSuffix(flag, "-id")+", as the list of claims shows it")
	allStale := cmd.Flags().Bool("all-stale", false, "every run that has died")
	force := cmd.Flags().Bool("force", false, "even if the run is alive, which then fails at its next write")
	reason := cmd.Flags().String("reason", "", "why, for the log")
	dryRun := cmd.Flags().Bool("dry-run", false, "list, and change nothing")
	cmd.MarkFlagsOneRequired(flag, "all-stale")
	cmd.MarkFlagsMutuallyExclusive(flag, "all-stale")
	addConfirmation(cmd)
	return onLog(a, cmd, func(m *chunkmanager.Manager) (report, error) {
		var runs []chunkmanager.RunRecord
		for _, run := range m.State().Claims() {
			switch stale, err := m.Stale(cmd.Context(), run); {
			case err != nil:
				return report{}, err
			case key(run) == *wanted && !stale && !*force:
				return report{}, fmt.Errorf("run %s on host %s is alive; stop it, or add --force",
					run.ID, run.Owner.Host)
			case key(run) == *wanted || *allStale && stale:
				runs = append(runs, run)
			}
		}
		if len(runs) == 0 && !*allStale {
			return report{}, fmt.Errorf("no claim has --%s %q; `firecube chunks claims list` shows them", flag, *wanted)
		}
		result, err := claimReport(cmd.Context(), m, runs)
		if err != nil || *dryRun || len(runs) == 0 {
			return result, err
		}
		if err := confirm(cmd, fmt.Sprintf("Abandon %s?", count(len(runs), "run"))); err != nil {
			return result, err
		}
		for _, run := range runs {
			if err := m.Abandon(cmd.Context(), run.ID, cmp.Or(*reason, "abandoned by hand")); err != nil {
				return result, err
			}
		}
		return result, nil
	})
}

package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/audit"
)

// listedProblems is how many the table shows; JSON has them all.
const listedProblems = 40

// addBudget adds the flags that bound a check of chunks.
func addBudget(cmd *cobra.Command) *audit.Scope {
	scope := &audit.Scope{OnTimeout: "warn"}
	cmd.Flags().Float64Var(&scope.Timeout, "timeout", 0, "stop checking chunks after this many seconds")
	cmd.Flags().Int64Var(&scope.MaxChunks, "max-chunks", 0,
		"read at most this many chunks or shards; the presence of the others is still checked")
	addChoice(cmd, &scope.OnTimeout, "on-timeout", "", "what to do when either budget runs out", "warn", "fail")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if err := scope.CheckBudget(); err != nil {
			return usagef("%v", err)
		}
		return nil
	}
	return scope
}

func zarrValidateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check a cube's metadata, times and chunks against its log",
		Long: "Check that the metadata and the time axis are as the log says, and that every chunk is present and has\n" +
			"its checksum. Damage exits 1 and names the items to ingest again. Nothing is changed.",
		Example: "  firecube zarr validate -p cube.zarr\n" +
			"  firecube zarr validate -p s3://bucket/cube.zarr --timeout 600 --format json",
	}
	location, format, scope := addProduct(cmd), addFormat(cmd, "table", "json"), addBudget(cmd)
	cmd.Flags().StringVarP(&scope.Group, "group", "g", "", "check only the chunks of this group or array")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request, err := a.maintenance(cmd, *location, cube.Format)
		if err != nil {
			return err
		}
		return engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) error {
			report, err := request.Template.(*cube.Template).Audit(m.Job, *scope)
			if err != nil {
				return err
			}
			if err := printAudit(cmd, *format, report); err != nil {
				return err
			}
			if !report.Valid {
				if err := checkAtRest(m.Job); err != nil {
					return fmt.Errorf("%s differs from its log (%s), but %w", report.Product, report.Summary(), err)
				}
			}
			return report.Verdict(m.Job.Context, *scope)
		})
	}
	return cmd
}

// checkAtRest keeps a run's unfinished work from being called damage.
func checkAtRest(job *contract.Job) error {
	now, err := chunkmanager.Open(job.Context, job.Store)
	if err != nil {
		return err
	}
	before, after := job.State(), now.State()
	if len(after.Runs) != len(before.Runs) || !before.AtRest() {
		return errors.New("a run was changing it; let that end, or finish it with `ingest --resume` if it died, " +
			"and validate again")
	}
	return nil
}

func printAudit(cmd *cobra.Command, format string, report *audit.Report) error {
	out := cmd.OutOrStdout()
	switch {
	case format == "json":
		return printJSON(cmd, report)
	case report.Valid && report.BudgetExceeded:
		return printLine(cmd, "No damage found in the part of %s that was checked: %s read.",
			report.Product, count(report.Processed, "chunk"))
	case report.Valid:
		return printLine(cmd, "%s is valid: %s of %s checked.",
			report.Product, count(report.Processed, "chunk"), count(len(report.Arrays), "array"))
	}
	var rows [][]string
	for _, problem := range report.Problems[:min(len(report.Problems), listedProblems)] {
		rows = append(rows, []string{problem.Key, problem.Times, problem.Problem})
	}
	err := printTable(cmd, []string{"KEY", "TIMES", "PROBLEM"}, rows)
	if hidden := len(report.Problems) - len(rows); hidden > 0 {
		fmt.Fprintf(out, "... and %d more, which --format json lists\n", hidden)
	}
	if len(report.Items) > 0 {
		fmt.Fprintln(out, "\nItems to ingest again:")
	}
	for _, item := range report.Items {
		fmt.Fprintln(out, " ", printable(item))
	}
	return err
}

package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/templates/table"
)

// tableCommand completes a command that works on one table and prints a report.
func (a *app) tableCommand(
	cmd *cobra.Command, work func(context.Context, engine.Request, *table.Template) (report, error),
) *cobra.Command {
	return a.maintains(cmd, table.Format, func(request engine.Request, _ []string) (report, error) {
		return work(cmd.Context(), request, request.Template.(*table.Template))
	})
}

func parquetValidateCommand(a *app) *cobra.Command {
	return a.tableCommand(&cobra.Command{
		Use:   "validate",
		Short: "Check every part of a table against its log",
		Long: "Check that every part is present and has its checksum, " +
			"and that no other Parquet file lies among them. Damage exits 1 and names the items that are affected.",
		Example: "  firecube parquet validate -p obs.parquet",
	}, validateTable)
}

func validateTable(ctx context.Context, request engine.Request, template *table.Template) (report, error) {
	started, product := time.Now(), request.Store.URI()
	var checked int
	var damages []table.Damage
	err := engine.Maintain(ctx, request, func(m *engine.Maintenance) (err error) {
		checked, damages, err = template.Check(m.Job)
		return err
	})
	details := object{
		"product": product, "valid": len(damages) == 0, "files_checked": checked,
		"invalid_files": append([]table.Damage{}, damages...), "duration_s": time.Since(started).Seconds(),
	}
	if len(damages) == 0 {
		return sentenceReport(details, "%s is valid: %s checked.", product, count(checked, "part")), err
	}
	result := damageReport(details, damages)
	result.fault = fmt.Errorf("%s is damaged in %s; %s", product, count(len(damages), "file"), table.RepairAdvice)
	return result, err
}

func damageReport(details object, damages []table.Damage) report {
	result := report{json: details, header: []string{"FILE", "FAULT", "ITEMS"}}
	for _, damage := range damages {
		result.rows = append(result.rows, []string{damage.Path, damage.Reason, strings.Join(damage.Items, " ")})
	}
	return result
}

func parquetConsolidateCommand(a *app) *cobra.Command {
	return a.tableCommand(&cobra.Command{
		Use:   "consolidate",
		Short: "Merge a table's small parts",
		Long: "Merge neighbouring small parts of each folder, in place. " +
			"Rows keep their order, and each item can still be replaced on its own.",
		Example: "  firecube parquet consolidate -p obs.parquet",
	}, consolidateTable)
}

func consolidateTable(ctx context.Context, request engine.Request, template *table.Template) (report, error) {
	started, product := time.Now(), request.Store.URI()
	var before, after int
	err := engine.Maintain(ctx, request, func(m *engine.Maintenance) error {
		run, err := m.Begin()
		if err == nil {
			before, after, err = template.Consolidate(m.Job, run)
		}
		return err
	})
	details := object{
		"status": "ok", "product": product, "parts_before": before, "parts_after": after,
		"duration_s": time.Since(started).Seconds(),
	}
	return sentenceReport(details, "%s had %s and now has %d.", product, count(before, "part"), after), err
}

func parquetRepairCommand(a *app) *cobra.Command {
	return a.tableCommand(&cobra.Command{
		Use:   "repair",
		Short: "Make a damaged table agree with its log",
		Long: "Finish the work of a run that died, forget missing parts, and move damaged and foreign files to " +
			table.AsideFolder + ". The next ingest with --resume brings back the rows of the items that are named.",
		Example: "  firecube parquet repair -p obs.parquet",
	}, repairTable)
}

func repairTable(ctx context.Context, request engine.Request, template *table.Template) (report, error) {
	request.Options.Force = true // A dead run is finished even if its staged parts are lost.
	template.Overrule()
	var damages []table.Damage
	err := engine.Maintain(ctx, request, func(m *engine.Maintenance) error {
		run, err := m.Begin()
		if err == nil {
			damages, err = template.Repair(m.Job, run)
		}
		return err
	})
	product := request.Store.URI()
	details := object{"product": product, "repaired_files": append([]table.Damage{}, damages...)}
	if len(damages) == 0 {
		return sentenceReport(details, "%s agrees with its log.", product), err
	}
	result := damageReport(details, damages)
	result.footer = fmt.Sprintf("What was left of these files is in %s/%s. Ingest the items with --resume.",
		product, table.AsideFolder)
	return result, err
}

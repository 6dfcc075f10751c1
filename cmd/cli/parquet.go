package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/templates/table"
)

type tableValidation struct {
	Product      string         `json:"product"`
	Valid        bool           `json:"valid"`
	FilesChecked int            `json:"files_checked"`
	InvalidFiles []table.Damage `json:"invalid_files"`
	Duration     float64        `json:"duration_s"`
}

// tableCommand completes a command that works on one table and prints a report.
func (a *app) tableCommand(cmd *cobra.Command, run func(cmd *cobra.Command, request engine.Request, format string) error) *cobra.Command {
	location, format := addProduct(cmd), addFormat(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request, err := a.maintenance(cmd, *location, table.Format)
		if err != nil {
			return err
		}
		return run(cmd, request, *format)
	}
	return cmd
}

func parquetValidateCommand(a *app) *cobra.Command {
	return a.tableCommand(&cobra.Command{
		Use:   "validate",
		Short: "Check every part of a table against its log",
		Long: "Check that every part is present and has its checksum, and that no other Parquet file lies among them. " +
			"Damage exits 1 and names the items that are affected.",
		Example: "  firecube parquet validate -p obs.parquet",
	}, validateTable)
}

func validateTable(cmd *cobra.Command, request engine.Request, format string) error {
	started, report := time.Now(), tableValidation{Product: request.Store.URI()}
	err := engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) (err error) {
		report.FilesChecked, report.InvalidFiles, err = request.Template.(*table.Template).Check(m.Job)
		return err
	})
	if err != nil {
		return err
	}
	report.Valid, report.Duration = len(report.InvalidFiles) == 0, time.Since(started).Seconds()
	if err := report.print(cmd, format); err != nil || report.Valid {
		return err
	}
	files := count(len(report.InvalidFiles), "file")
	return fmt.Errorf("%s is damaged in %s; %s", report.Product, files, table.RepairAdvice)
}

func (v tableValidation) print(cmd *cobra.Command, format string) error {
	if format == "json" {
		v.InvalidFiles = append([]table.Damage{}, v.InvalidFiles...)
		return printJSON(cmd, v)
	}
	if v.Valid {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s is valid: %s checked.\n", v.Product, count(v.FilesChecked, "part"))
		return err
	}
	return printDamages(cmd, v.InvalidFiles)
}

func printDamages(cmd *cobra.Command, damages []table.Damage) error {
	var rows [][]string
	for _, damage := range damages {
		rows = append(rows, []string{damage.Path, damage.Reason, strings.Join(damage.Items, " ")})
	}
	return printTable(cmd, []string{"FILE", "FAULT", "ITEMS"}, rows)
}

type consolidation struct {
	Status      string  `json:"status"`
	Product     string  `json:"product"`
	PartsBefore int     `json:"parts_before"`
	PartsAfter  int     `json:"parts_after"`
	Duration    float64 `json:"duration_s"`
}

func parquetConsolidateCommand(a *app) *cobra.Command {
	return a.tableCommand(&cobra.Command{
		Use:     "consolidate",
		Short:   "Merge a table's small parts",
		Long:    "Merge neighbouring small parts of each folder, in place. Rows keep their order, and each item can still be replaced on its own.",
		Example: "  firecube parquet consolidate -p obs.parquet",
	}, consolidateTable)
}

func consolidateTable(cmd *cobra.Command, request engine.Request, format string) error {
	started, report := time.Now(), consolidation{Status: "ok", Product: request.Store.URI()}
	err := engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) error {
		run, err := m.Begin()
		if err == nil {
			report.PartsBefore, report.PartsAfter, err = request.Template.(*table.Template).Consolidate(m.Job, run)
		}
		return err
	})
	if report.Duration = time.Since(started).Seconds(); err != nil {
		return err
	}
	if format == "json" {
		return printJSON(cmd, report)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s had %s and now has %d.\n", report.Product, count(report.PartsBefore, "part"), report.PartsAfter)
	return err
}

type tableRepair struct {
	Product       string         `json:"product"`
	RepairedFiles []table.Damage `json:"repaired_files"`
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

func repairTable(cmd *cobra.Command, request engine.Request, format string) error {
	request.Options.Force = true // a dead run is finished even if its staged parts are lost
	request.Template.(*table.Template).Overrule()
	var damages []table.Damage
	err := engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) error {
		run, err := m.Begin()
		if err == nil {
			damages, err = request.Template.(*table.Template).Repair(m.Job, run)
		}
		return err
	})
	product := request.Store.URI()
	switch {
	case err != nil:
		return err
	case format == "json":
		return printJSON(cmd, tableRepair{product, append([]table.Damage{}, damages...)})
	case len(damages) == 0:
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s agrees with its log.\n", product)
		return err
	}
	if err := printDamages(cmd, damages); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(),
		"What was left of these files is in %s/%s. Ingest the items with --resume.\n", product, table.AsideFolder)
	return err
}

package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/adopt"
)

type adoptionReport struct {
	Product string `json:"product"`
	// Status is adopted, adoptable (after a dry run) or already_adopted.
	Status string `json:"status"`
	*adopt.Adoption
}

func zarrAdoptCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt",
		Short: "Take over a cube that xarray or Python Firecube wrote, so that ingest appends to it",
		Long: "Check the cube and start a log that records its steps. " +
			"No data is rewritten but a time coordinate whose\n" +
			"units are too coarse. A cube that could not be kept right is refused, unchanged.",
		Example: "  firecube zarr adopt -p cube.zarr\n  firecube ingest netcdf -i ./new -t cube.zarr",
	}
	location, format, scope := addProduct(cmd), addFormat(cmd, "table", "json"), addBudget(cmd)
	home := cmd.Flags().StringP("group", "g", "", "the group that later files go into "+
		"(default: the root, the only group with times, or Python Firecube's default)")
	timeDim := cmd.Flags().String("time-dim", "", "the dimension to append along, if the CF conventions do not say")
	dryRun := cmd.Flags().Bool("dry-run", false, "check the cube and change nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := a.openStore(cmd.Context(), *location)
		if err != nil {
			return err
		}
		template := cube.New(nil).(*cube.Template)
		request := a.maintenanceRequest(cmd.Name(), template, store)
		if err := host.DecodeOptions(cmd.Name(), nil, &request.Options, template); err != nil {
			return err
		}
		template.TimeDim, template.Scope = *timeDim, *scope
		report := adoptionReport{Product: store.URI(), Status: "adopted"}
		err = engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) (err error) {
			begin := m.Adopt
			if *dryRun {
				begin, report.Status = nil, "adoptable"
			}
			report.Adoption, err = template.Adopt(m.Job, *home, begin)
			if report.Adoption == nil {
				report.Status = "already_adopted"
			}
			return err
		})
		if err != nil {
			return err
		}
		return sentenceReport(report, "%s", report.sentence()).print(cmd, *format)
	}
	return cmd
}

func (r adoptionReport) sentence() string {
	if r.Adoption == nil {
		return r.Product + " is a firecube product, and ingest appends to it."
	}
	steps := count(r.Rows, "step")
	if r.Rows > 0 {
		steps += " from " + r.TimeMin + " to " + r.TimeMax
	}
	text := fmt.Sprintf("%s is %s: %s, %s checked.", r.Product, r.Status, steps, count(r.Checked, "chunk"))
	if len(r.Rewritten) > 0 {
		text += " Finer units for: " + strings.Join(r.Rewritten, ", ") + "."
	}
	if r.Home != "" {
		text += " Later files go into the group " + r.Home + "."
	}
	return text
}

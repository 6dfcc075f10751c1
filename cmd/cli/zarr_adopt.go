package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/templates"
	"github.com/firecube/firecube/templates/cube"
)

func init() { addCommand("zarr", zarrAdoptCommand) }

type adoptionReport struct {
	Product string `json:"product"`
	// Status is adopted, adoptable (after a dry run) or unchanged.
	Status string `json:"status"`
	*cube.Adoption
}

func zarrAdoptCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt",
		Short: "Take over a cube that xarray or Python Firecube wrote, so that ingest appends to it",
		Long: "Check the cube and start a log that records its steps. No data is rewritten but a time coordinate whose\n" +
			"units are too coarse. A cube that could not be kept right is refused, unchanged.",
		Example: "  firecube zarr adopt -p cube.zarr\n  firecube ingest netcdf -i ./new -t cube.zarr",
		Args:    cobra.NoArgs,
	}
	location, format, scope := addProduct(cmd), addFormat(cmd, "table", "json"), addBudget(cmd)
	home := cmd.Flags().StringP("group", "g", "", "the group that later files go into (default: the root, the only group with times, or Python Firecube's default)")
	timeDim := cmd.Flags().String("time-dim", "", "the dimension to append along, if the CF conventions do not say")
	dryRun := cmd.Flags().Bool("dry-run", false, "check the cube and change nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := a.openStore(cmd.Context(), *location)
		if err != nil {
			return err
		}
		template := cube.New(nil).(*cube.Template)
		request := engine.Request{Plugin: ingestor.Plugin{Name: cmd.Name()}, Template: template, Store: store, Logger: a.logger, Progress: a.progress}
		if err := ingestor.DecodeOptions(cmd.Name(), nil, &request.Options, template); err != nil {
			return err
		}
		template.TimeDim, template.Scope = *timeDim, *scope
		report := adoptionReport{Product: store.URI()}
		err = engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) error { return report.adopt(m, template, *home, *dryRun) })
		if err != nil {
			return err
		}
		return report.print(cmd, *format)
	}
	return cmd
}

func (r *adoptionReport) adopt(m *engine.Maintenance, template *cube.Template, home string, dryRun bool) (err error) {
	state := m.Job.State()
	if state.Format != "" && !state.Adopting {
		if r.Status = "unchanged"; state.Format != templates.Zarr {
			return fmt.Errorf("%s holds %s output, and is no Zarr cube", r.Product, state.Format)
		}
		unfinished := func(run chunkmanager.RunRecord) bool { return run.Adopt }
		if !dryRun && slices.ContainsFunc(slices.Concat(state.Claims(), state.Unsettled()), unfinished) {
			r.Status = "adopted"
			_, err = m.Begin()
		}
		return err
	}
	if r.Adoption, err = template.Adopt(m.Job, home); err != nil {
		return fmt.Errorf("%s cannot be adopted: %w", r.Product, err)
	}
	if r.Status = "adoptable"; dryRun {
		return nil
	}
	run, err := m.Adopt()
	if err != nil {
		return err
	}
	if r.Status = "adopted"; !run.State().Adopting {
		return fmt.Errorf("another run has adopted %s meanwhile", r.Product)
	}
	return r.Commit(run)
}

func (r *adoptionReport) print(cmd *cobra.Command, format string) error {
	if format == "json" {
		return printJSON(cmd, r)
	}
	text := r.Product + " is a firecube product, and ingest appends to it."
	if r.Adoption != nil {
		text = fmt.Sprintf("%s is %s: %s from %s to %s, %s checked.", r.Product, r.Status, count(r.Rows, "step"), r.TimeMin, r.TimeMax, count(r.Checked, "chunk"))
		if len(r.Rewritten) > 0 {
			text += " Finer units for: " + strings.Join(r.Rewritten, ", ") + "."
		}
		if r.Home != "" {
			text += " Later files go into the group " + r.Home + "."
		}
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), printable(text))
	return err
}

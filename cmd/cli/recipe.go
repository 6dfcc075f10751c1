package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/recipe"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/telemetry"
)

func runCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run RECIPE",
		Short:   "Carry out a recipe: named inputs, transforms and named outputs",
		Example: "  firecube run recipe.yaml",
		Args:    cobra.ExactArgs(1),
	}
	metrics := addMetricsFlags(cmd)
	resume := cmd.Flags().Bool("resume", false, "treat mode append as resume, to finish a run that was cut short")
	dryRun := cmd.Flags().Bool("dry-run", false, "print each run's plan and write nothing")
	addConfirmation(cmd)
	cmd.SetFlagErrorFunc(explainRecipeFlag)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		outputs, err := a.loadRecipe(cmd, args[0])
		if err != nil {
			return err
		}
		for _, output := range outputs {
			for i := range output.Requests {
				o := &output.Requests[i].Options
				o.Resume = o.Resume || *resume && !o.Force
				o.DryRun = o.DryRun || *dryRun
			}
			if err := a.writeOutput(cmd, output, metrics); err != nil {
				return withRecipeAdvice(cmd, fmt.Errorf("%s: %w", output.Origin.Path, err))
			}
		}
		return nil
	}
	return cmd
}

func validateCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "validate RECIPE",
		Short:   "Report every fault of a recipe with its line, and write nothing",
		Example: "  firecube validate recipe.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			outputs, err := a.loadRecipe(cmd, args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is valid.\n", args[0])
			var rows [][]string
			for _, output := range outputs {
				for _, run := range output.Runs {
					row := []string{output.Name, run.Output.Name, output.Mode, run.Input.Label, run.Input.Name}
					rows = append(rows, row)
				}
			}
			return printTable(cmd, []string{"OUTPUT", "FORMAT", "MODE", "INPUT", "READER"}, rows)
		},
	}
}

func (a *app) loadRecipe(cmd *cobra.Command, path string) ([]recipe.Output, error) {
	outputs, err := recipe.Load(path, a.config)
	if err != nil {
		return nil, usageError{withRecipeAdvice(cmd, err)}
	}
	for _, output := range outputs {
		format := output.Requests[0].Template.Format()
		if a.misnamesTable(cmd.Context(), format, output.Target) {
			return nil, usagef("%s:%d: %s: the path is named like a cube, but the output is a table; "+
				"use a name such as table.parquet", path, output.Origin.Line, output.Origin.Path)
		}
		if a.misnamesCube(cmd.Context(), format, output.Target) {
			return nil, usagef("%s:%d: %s: the path is named like a table, but the output is a cube; "+
				"use `format: parquet`, or a name such as cube.zarr", path, output.Origin.Line, output.Origin.Path)
		}
	}
	return outputs, nil
}

// writeOutput carries out an output's runs. A cube's range is replaced by writing first and
// removing what is left of the old data last, so that a failure loses nothing.
func (a *app) writeOutput(cmd *cobra.Command, output recipe.Output, metrics *telemetry.Settings) error {
	store, err := a.openStore(cmd.Context(), output.Target)
	if err != nil {
		return err
	}
	var written []string
	for _, request := range output.Requests {
		request.Store, request.Logger, request.Progress = store, a.logger, a.progress
		confined := &recipe.Confined{Template: request.Template}
		if output.Replace != nil {
			confined.Range, request.Template = *output.Replace, confined.AsTemplate()
		}
		if err := a.ingest(cmd, request, metrics); err != nil {
			return err
		}
		if confined.Run != "" {
			written = append(written, confined.Run)
		}
	}
	if len(written) == 0 {
		return nil
	}
	last := output.Requests[len(output.Requests)-1]
	request := engine.Request{
		Plugin: ingestor.Plugin{Name: "replace_where"}, Template: last.Template, Options: last.Options,
		Store: store, Storage: last.Storage, Logger: a.logger,
	}
	older := output.Replace.Deletion()
	older.Spare = written
	removed, err := engine.Delete(cmd.Context(), request, older)
	if err != nil {
		return fmt.Errorf("the new data is stored, but older data in replace_where is still there; "+
			"run the recipe again: %w", err)
	}
	a.logger.Info("removed the older data in replace_where", "steps", removed.Rows)
	return nil
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/ingestor/recipe"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates"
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
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		outputs, err := a.loadRecipe(args[0])
		if err != nil {
			return err
		}
		for _, output := range outputs {
			for i := range output.requests {
				o := &output.requests[i].Options
				o.Resume, o.DryRun = o.Resume || *resume && !o.Force, o.DryRun || *dryRun
			}
			if err := a.writeOutput(cmd, output, metrics); err != nil {
				return fmt.Errorf("%s: %w", output.Origin.Path, err)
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
			outputs, err := a.loadRecipe(args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s is valid.\n", args[0])
			var rows [][]string
			for _, output := range outputs {
				for _, run := range output.Runs {
					rows = append(rows, []string{output.Name, run.Output.Name, output.Mode, run.Input.Label, run.Input.Name})
				}
			}
			return printTable(cmd, []string{"OUTPUT", "FORMAT", "MODE", "INPUT", "PRODUCT"}, rows)
		},
	}
}

// recipeOutput is an output with a request for each of its runs.
type recipeOutput struct {
	recipe.Output
	requests []engine.Request
}

func (a *app) loadRecipe(path string) (outputs []recipeOutput, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, recipe.MaxSize+1))
	if err != nil {
		return nil, err
	}
	parsed, faults := recipe.Parse(text)
	for _, output := range parsed {
		built := recipeOutput{Output: output}
		built.Target = cmp.Or(output.Target, filepath.Join(path+".state", url.PathEscape(output.Name)))
		for _, spec := range output.Runs {
			request, err := a.builder().Build(spec)
			o := &request.Options
			o.Resume = o.Resume || output.Mode == recipe.Resume
			o.Force = o.Force || output.Mode == recipe.Overwrite || output.Replace != nil
			built.requests, faults = append(built.requests, request), errors.Join(faults, err, built.check(spec, request))
		}
		outputs = append(outputs, built)
	}
	return outputs, listFaults(path, faults)
}

// check finds the faults that show only once the plugins are known.
func (o recipeOutput) check(spec pipeline.Spec, request engine.Request) (faults error) {
	add := func(origin pipeline.Origin, key, message string) {
		faults = errors.Join(faults, origin.Blame(&ingestor.OptionError{Key: key, Message: message}))
	}
	_, ownItems := request.Product.(ingestor.Discoverer)
	if request.Product != nil && !ownItems && len(request.Inputs) == 0 {
		add(spec.Input.Origin, "path", "'path' is missing")
	}
	for _, location := range request.Inputs {
		if _, err := drivers.Parse(location); err != nil && !ownItems {
			add(spec.Input.Origin, "path", err.Error())
		}
	}
	if _, err := drivers.Parse(o.Target); err != nil {
		add(o.Origin, "path", err.Error())
	}
	if request.Options.Incremental && len(o.Runs) > 1 {
		add(o.Origin, "incremental", "an incremental output has one mark, so it takes one input; use mode resume")
	}
	if _, deletes := request.Template.(templates.Deleter); o.Replace != nil && request.Template != nil && !deletes {
		add(o.Origin, "replace_where", "replace_where is for cubes and Parquet datasets; firecube cannot remove what a plugin wrote")
	}
	if o.Replace != nil && (request.Options.Resume || request.Options.Incremental) {
		add(o.Origin, "replace_where", "replace_where writes the whole range anew, so it does not go with resume or incremental")
	}
	if o.Replace != nil && request.Template != nil && request.Template.Format() == templates.Parquet && (len(o.Runs) > 1 || request.Options.OnError == "skip") {
		add(o.Origin, "replace_where", "a table's range is replaced in one commit, so replace_where takes one input, whose path may be a list, and no on_error=skip")
	}
	return faults
}

// listFaults makes one error of all, in the order of their lines. Runs that share a part report it once.
func listFaults(path string, joined error) error {
	var faults []*pipeline.Fault
	for _, err := range pipeline.Split(joined) {
		fault, placed := errors.AsType[*pipeline.Fault](err)
		if !placed {
			fault = &pipeline.Fault{Line: 1, Err: err}
		}
		if !slices.ContainsFunc(faults, func(seen *pipeline.Fault) bool { return seen.Line == fault.Line && seen.Error() == fault.Error() }) {
			faults = append(faults, fault)
		}
	}
	if len(faults) == 0 {
		return nil
	}
	slices.SortStableFunc(faults, func(a, b *pipeline.Fault) int { return a.Line - b.Line })
	var lines strings.Builder
	for _, fault := range faults {
		fmt.Fprintf(&lines, "\n%s:%d: %v", path, fault.Line, fault)
	}
	return usagef("the recipe has %s%s", count(len(faults), "fault"), lines.String())
}

// writeOutput carries out an output's runs. A cube's range is replaced by writing first and
// removing what is left of the old data last, so that a failure loses nothing.
func (a *app) writeOutput(cmd *cobra.Command, output recipeOutput, metrics *telemetry.Settings) error {
	store, err := a.openStore(cmd.Context(), output.Target)
	if err != nil {
		return err
	}
	var written []string
	for _, request := range output.requests {
		request.Store, request.Logger, request.Progress = store, a.logger, a.progress
		confined := &recipe.Confined{Template: request.Template}
		if output.Replace != nil {
			confined.Range, request.Template = *output.Replace, confined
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
	last := output.requests[len(output.requests)-1]
	request := engine.Request{
		Plugin: ingestor.Plugin{Name: "replace_where"}, Template: last.Template, Options: last.Options, Store: store, Logger: a.logger,
	}
	removed, err := engine.Delete(cmd.Context(), request, templates.Deletion{From: output.Replace.From, To: output.Replace.To, Spare: written})
	if err != nil {
		return fmt.Errorf("the new data is stored, but older data in replace_where is still there; run the recipe again: %w", err)
	}
	a.logger.Info("removed the older data in replace_where", "steps", removed.Rows)
	return nil
}

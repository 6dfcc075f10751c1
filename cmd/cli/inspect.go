package cli

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/cmd/cli/internal/page"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/source"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/storage/memory"
)

func inspectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect PRODUCT|FILE",
		Short: "Show what a cube, a dataset or a source file holds",
		Long: "Show a product's variables or columns, sizes, time coverage and recent runs. " +
			"For a source file or folder,\n" +
			"show what it holds and the command that ingests it. Only a bounded sample is read, and nothing is changed.",
		Example: `  firecube inspect cube.zarr
  firecube inspect s3://bucket/cube.zarr --html cube.html
  firecube inspect ./files/sst_20240101.nc`,
		Args: cobra.ExactArgs(1),
	}
	format, reading := addFormat(cmd, "table", "json"), &runFlags{}
	html := cmd.Flags().String("html", "",
		"also write a product's maps, coverage and runs to this `FILE`, as one self-contained page")
	as := cmd.Flags().String("as", "", "read a source with this `READER` (default the one that knows its format)")
	cmd.Flags().StringArrayVar(&reading.options, "option", nil,
		"an ingest option with which to read a source, as `KEY=VALUE` (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx, location := cmd.Context(), args[0]
		var report *inspect.Report
		switch isProduct := *as == "" && a.isProduct(ctx, location); {
		case isProduct && len(reading.options) > 0:
			return usagef("options are for source files, and this is a product")
		case isProduct:
			report, err = a.measureProduct(cmd, location, *html)
		default:
			if report, err = a.describeSource(ctx, location, *as, reading); err == nil && *html != "" {
				return usagef("--html is for cubes and datasets; make one first, with: %s", report.Command)
			}
		}
		if err != nil {
			return err
		}
		if *format == "json" {
			return printJSON(cmd, report)
		}
		return printReport(cmd, report)
	}
	return cmd
}

// isProduct leaves a location that cannot be reached to the source, which then gives the reason.
func (a *app) isProduct(ctx context.Context, location string) bool {
	store, err := a.openStore(ctx, location)
	if err != nil {
		return false
	}
	_, noLog := store.Stat(ctx, chunkmanager.FirstEntryKey)
	if noLog != nil {
		_, noLog = store.Stat(ctx, chunkmanager.RestoringKey)
	}
	return noLog == nil
}

func (a *app) openReport(ctx context.Context, location string) (*inspect.Report, error) {
	manager, err := a.openData(ctx, location)
	if err != nil {
		return nil, err
	}
	return inspect.Open(ctx, manager)
}

func (a *app) measureProduct(cmd *cobra.Command, location, html string) (*inspect.Report, error) {
	ctx := cmd.Context()
	report, err := a.openReport(ctx, location)
	if err != nil {
		return nil, err
	}
	if err := report.Measure(ctx); err != nil || html == "" {
		return report, err
	}
	var text bytes.Buffer
	if err := page.Write(ctx, &text, report); err != nil {
		return nil, err
	}
	return report, a.writeFile(cmd, html, text.Bytes())
}

func (a *app) describeSource(ctx context.Context, location, product string, flags *runFlags) (*inspect.Report, error) {
	options, err := flags.values(nil)
	if err != nil {
		return nil, err
	}
	files := source.New(a.config.Storage, os.TempDir())
	query, notes, err := inspect.CompleteSeries(ctx, files, location, options)
	if err == nil && product == "" {
		product, err = inspect.ChooseProduct(ctx, files, query)
	}
	_ = files.Close()
	if err != nil {
		return nil, err
	}
	build := func(format string, options map[string]any) (engine.Request, error) {
		values := map[string]any{}
		maps.Copy(values, a.config.Plugins[product])
		maps.Copy(values, options)
		spec, err := pipeline.FromOptions(product, values)
		if err != nil {
			return engine.Request{}, err
		}
		spec.Input.Paths, spec.Output.Name = query.Inputs, cmp.Or(spec.Output.Name, format)
		request, err := pipeline.Build(spec, a.config)
		request.Store, request.Options.DryRun, request.Sample = memory.New(), true, query.Sample
		return request, err
	}
	described := inspect.Source{
		Location: location, Product: product, Options: options, Spell: ingestWords(product), Build: build,
	}
	report, err := described.Describe(ctx)
	if err == nil {
		report.Notes = append(notes, report.Notes...)
	}
	return report, err
}

package cli

import (
	"cmp"
	"context"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/catalog"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates/cube"
)

func intakeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "intake",
		Short:   "Write an Intake catalogue of a cube or dataset",
		Example: "  firecube catalog intake -p s3://bucket/cube.zarr -o catalog.yaml",
		// Python Firecube's scripts name the plugin, which the product makes needless.
		Args: cobra.MaximumNArgs(1),
	}
	a.writesCatalog(cmd, func(ctx context.Context, report *inspect.Report, entry catalog.Entry) ([]byte, error) {
		if entry.Repository != nil && len(a.virtualPrefixes(ctx, report.URI)) > 0 {
			a.logger.Warn("Intake does not follow the references of a virtual cube, so it cannot read these values; " +
				"give readers the Python lines that the ingest prints, or copy the cube with `firecube ingest zarr`")
		}
		return catalog.Intake(report, entry)
	})
	return cmd
}

func stacCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "stac",
		Short:   "Write a STAC Collection of a cube or dataset",
		Example: "  firecube catalog stac -p s3://bucket/cube.zarr -o collection.json --license CC-BY-4.0",
	}
	license := cmd.Flags().String("license", "other", "the data's licence, as an SPDX identifier")
	a.writesCatalog(cmd, func(ctx context.Context, report *inspect.Report, entry catalog.Entry) ([]byte, error) {
		return catalog.STAC(ctx, report, entry, *license)
	})
	return cmd
}

// describer returns the text of a catalogue.
type describer func(context.Context, *inspect.Report, catalog.Entry) ([]byte, error)

// writesCatalog gives a command the flags and the work that all catalogues share.
func (a *app) writesCatalog(cmd *cobra.Command, describe describer) {
	location, flags := addProduct(cmd), cmd.Flags()
	output := flags.StringP("output", "o", "", "the file to write: a path or URI (default standard output)")
	id := flags.String("collection-id", "",
		"the product's name in the catalogue (default its own, without the extension)")
	url := flags.String("url", "", "where clients find the product, if not where it is read from now")
	bare := flags.Bool("no-storage-options", false, "leave out the S3 endpoint and region")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		report, err := a.openReport(ctx, *location)
		if err != nil {
			return err
		}
		published, err := drivers.Parse(cmp.Or(*url, report.URI))
		if err != nil {
			return usageError{err}
		}
		stem := strings.TrimSuffix(report.Name, path.Ext(report.Name))
		entry := catalog.Entry{ID: cmp.Or(*id, stem, report.Name), URL: published.URI()}
		var config drivers.Config
		if published.Type == drivers.Local {
			entry.URL = published.Path
		} else if published.Type == "s3" && !*bare {
			config = withAWSVariables(a.config.Storage)
			entry.StorageOptions = catalog.StorageOptions(config)
		}
		if report.Format == cube.IcechunkFormat {
			entry.Repository = new(catalog.RepositoryAt(published, config))
		}
		text, err := describe(ctx, report, entry)
		if err != nil {
			return err
		}
		return a.writeFile(cmd, *output, text)
	}
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/templates/custom"
)

// addProduct adds the required flag -p/--product. It also answers to
// -n/--product-name, as Python Firecube's chunks commands have it.
func addProduct(cmd *cobra.Command) *string {
	location := cmd.Flags().StringP("product", "p", "", "the cube or dataset: a path or URI")
	alias := &pflag.Flag{Name: "product-name", Shorthand: "n", Value: cmd.Flag("product").Value, Hidden: true}
	cmd.Flags().AddFlag(alias)
	others := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case *location == "":
			return fmt.Errorf("give the cube or dataset with -p, as in -p %s", append(args, "cube.zarr")[0])
		case others != nil:
			return others(cmd, args)
		case len(args) > 0:
			return fmt.Errorf("'%s' belongs to no flag", args[0])
		}
		return nil
	}
	return location
}

func (a *app) openStore(ctx context.Context, location string) (storage.Store, error) {
	return drivers.Open(ctx, location, a.config.Storage)
}

// openProduct reads the log of an existing product.
func (a *app) openProduct(ctx context.Context, location string) (*chunkmanager.Manager, error) {
	store, err := a.openStore(ctx, location)
	if err != nil {
		return nil, err
	}
	manager, err := chunkmanager.Open(ctx, store)
	if err != nil {
		return nil, err
	}
	if err := manager.CheckRestored(ctx); err != nil {
		return nil, err
	}
	if state := manager.State(); state.Format == "" || state.Adopting {
		return nil, fmt.Errorf("%s is not a firecube product; check the path or, "+
			"for a Zarr cube written by another tool, run `firecube zarr adopt -p`", store.URI())
	}
	return manager, nil
}

// maintains completes a command that works on one product of a format, or of any for "", and prints a report.
func (a *app) maintains(
	cmd *cobra.Command, format string, work func(request engine.Request, args []string) (report, error),
) *cobra.Command {
	location, printAs := addProduct(cmd), addFormat(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, err := a.maintenance(cmd, *location, format)
		if err != nil {
			return err
		}
		request.Options.DryRun, _ = cmd.Flags().GetBool("dry-run") // Not every command has the flag.
		result, err := work(request, args)
		if err != nil {
			return err
		}
		return result.print(cmd, *printAs)
	}
	return cmd
}

// maintenance returns the request with which a command works on an existing
// product, through engine.Maintain. format is the one that it needs, or "" for any.
func (a *app) maintenance(cmd *cobra.Command, location, format string) (engine.Request, error) {
	manager, err := a.openProduct(cmd.Context(), location)
	if err != nil {
		return engine.Request{}, err
	}
	return a.maintenanceOf(cmd, manager, format)
}

func (a *app) maintenanceOf(cmd *cobra.Command, manager *chunkmanager.Manager, format string) (engine.Request, error) {
	stored := manager.State().Format
	template := pipeline.NewTemplate(stored, nil)
	fits := format == "" || contract.PlainFormat(stored) == format
	if !fits || template == nil {
		return engine.Request{}, fmt.Errorf("%s holds %s output, which `%s` is not for",
			manager.Store().URI(), stored, cmd.CommandPath())
	}
	request := a.maintenanceRequest(cmd.Name(), template, manager.Store())
	return request, host.DecodeOptions(cmd.Name(), nil, &request.Options, request.Template)
}

// maintenanceRequest is that of a run with no inputs. It needs their settings all the same, to read a virtual cube.
func (a *app) maintenanceRequest(name string, template contract.Template, store storage.Store) engine.Request {
	return engine.Request{
		Plugin: ingestor.Plugin{Name: name}, Template: template, Store: store, Storage: a.config.Storage,
		Logger: a.logger, Progress: a.progress,
	}
}

// withAWSVariables spells out what the AWS library would take from the environment, for a client elsewhere.
func withAWSVariables(config drivers.Config) drivers.Config {
	config.Endpoint = cmp.Or(config.Endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	config.Region = cmp.Or(config.Region, os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	return config
}

// openData is openProduct for the commands that need a cube or a table.
func (a *app) openData(ctx context.Context, location string) (*chunkmanager.Manager, error) {
	manager, err := a.openProduct(ctx, location)
	if err == nil && manager.State().Format == custom.Format {
		return nil, fmt.Errorf("%s holds the log of a plugin's own output, and this command is for cubes and tables",
			manager.Store().URI())
	}
	return manager, err
}

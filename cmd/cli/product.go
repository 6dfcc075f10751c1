package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/chunkmanager"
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

// openData is openProduct for the commands that need a cube or a table.
func (a *app) openData(ctx context.Context, location string) (*chunkmanager.Manager, error) {
	manager, err := a.openProduct(ctx, location)
	if err == nil && manager.State().Format == custom.Format {
		return nil, fmt.Errorf("%s holds the log of a plugin's own output, and this command is for cubes and tables",
			manager.Store().URI())
	}
	return manager, err
}

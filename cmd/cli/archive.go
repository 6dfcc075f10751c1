package cli

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/cmd/cli/internal/archive"
	"github.com/firecube/firecube/ingestor/engine"
)

func archiveCreateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create",
		Short: "Pack a cube or dataset, with its log, into one zip file",
		Long: "Pack a cube or dataset, as it stood between two runs, into one zip file. " +
			"zarr-python opens a cube in it in place.",
		Example: "  firecube archive create -s cube.zarr -a cube.zip",
		Args:    cobra.NoArgs,
	}
	source := requiredFlag(cmd, "source", "s", "the cube or dataset: a path or URI")
	location := requiredFlag(cmd, "archive", "a", "the zip file to write: a path or URI")
	overwrite := cmd.Flags().Bool("overwrite", false, "replace the zip file if it exists")
	wait := cmd.Flags().Duration("wait", 10*time.Minute, "how long to wait for a run that is writing the product")
	allowGap := cmd.Flags().Bool("allow-log-gap", false, "pack a product whose log lacks entries, as it is")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		manager, err := a.openData(ctx, *source)
		if err != nil {
			return archive.ExplainGap(err)
		}
		file, err := archive.Locate(ctx, *location, a.config.Storage)
		if err != nil {
			return err
		}
		if strings.HasPrefix(file.Location.URI(), manager.Store().URI()+"/") {
			return usagef("the archive cannot lie inside the product; give -a another path")
		}
		if exists, err := file.Exists(ctx); err != nil {
			return err
		} else if exists && !*overwrite {
			return fmt.Errorf("%s exists; choose another name, or add --overwrite", file.Location.URI())
		}
		request, err := a.maintenanceOf(cmd, manager, "")
		if err != nil {
			return err
		}
		product := archive.Source{
			Manager: manager, Publisher: engine.Publisher(request), Logger: a.logger,
			Wait: *wait, AllowGap: *allowGap, Memory: archiveMemory(),
		}
		summary, err := archive.Create(ctx, product, file)
		if err != nil {
			return err
		}
		return printMoved(cmd, "Packed", summary, file.Location.URI())
	}
	return cmd
}

func archiveRestoreCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore",
		Short:   "Unpack an archive into a product that goes on where the original stood",
		Long:    "Unpack an archive into an empty target. If that is interrupted, run the same command again.",
		Example: "  firecube archive restore -a cube.zip -t s3://bucket/cube.zarr",
		Args:    cobra.NoArgs,
	}
	location := requiredFlag(cmd, "archive", "a", "the zip file to read: a path or URI")
	target := requiredFlag(cmd, "target", "t", "the new cube or dataset: a path or URI")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		file, err := archive.Locate(cmd.Context(), *location, a.config.Storage)
		if err != nil {
			return err
		}
		store, err := a.openStore(cmd.Context(), *target)
		if err != nil {
			return err
		}
		summary, err := archive.Restore(cmd.Context(), file, store, archiveMemory())
		if err != nil {
			return err
		}
		return printMoved(cmd, "Restored", summary, store.URI())
	}
	return cmd
}

// archiveMemory is the memory limit of a run with default options.
func archiveMemory() int64 { return engine.DefaultMemory(runtime.GOMAXPROCS(0)) }

func printMoved(cmd *cobra.Command, verb string, summary archive.Summary, uri string) error {
	return printLine(cmd, "%s %s (%s) into %s", verb, count(summary.Objects, "object"), size(summary.Bytes), uri)
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
	"github.com/firecube/firecube/storage"
)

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

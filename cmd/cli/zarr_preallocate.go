package cli

import (
	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/templates/cube"
)

// cubeRequest is request for a command that only works on cubes.
func (f *runFlags) cubeRequest(a *app, cmd *cobra.Command, name string) (engine.Request, *cube.Template, error) {
	request, err := f.request(a, cmd, name)
	template, isCube := request.Template.(*cube.Template)
	if err == nil && !isCube {
		err = usagef("slots are for Zarr cubes, and %s writes %s output", name, request.Template.Format())
	}
	return request, template, err
}

func zarrPreallocateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preallocate READER",
		Short: "Create a whole cube's metadata and coordinates, for slot workers to fill",
		Long: "Reads the header of every input, fixes the variables and their types, and writes the time axis and\n" +
			"the static arrays. Running it again is harmless; " +
			"with more inputs or a later --time-end it extends the cube.",
		Example: "  firecube zarr preallocate netcdf -i ./files -t cube.zarr \\\n" +
			"    --time-start 2024-01-01 --time-end 2024-12-31T23:45 --time-step 15min",
	}
	flags := addRunFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, template, err := flags.cubeRequest(a, cmd, args[0])
		if err != nil {
			return err
		}
		if !hasInputs(request) {
			return usagef("give the inputs with -i; their headers say what the cube holds")
		}
		var groups map[string]int
		err = engine.Maintain(cmd.Context(), request, func(m *engine.Maintenance) error {
			items, err := m.Discover()
			if err == nil {
				groups, err = template.Preallocate(m.Job, items, m.Begin)
			}
			return err
		})
		if err != nil {
			return err
		}
		return printJSON(cmd, object{
			"status": "ok", "plugin": request.Plugin.Name, "product": request.Labels().Product,
			"target": request.Store.URI(), "groups": groups,
		})
	}
	return cmd
}

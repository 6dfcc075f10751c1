package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/pipeline"
)

// runFlags are the flags of the commands that read a product's items into a target.
type runFlags struct {
	inputs, filters, options          []string
	target, name, writeMode, outputAs string
}

// addRunFlags adds them to a command whose one argument is the product.
func addRunFlags(cmd *cobra.Command) *runFlags {
	f := &runFlags{writeMode: engine.Direct}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.inputs, "input-data", "i", nil, "a `FILE`, folder or glob, as a path or URI (repeatable)")
	flags.StringArrayVar(&f.filters, "input-filters", nil,
		"a `GLOB` that inputs must match, or with a leading ! must not (repeatable)")
	flags.StringVarP(&f.target, "target", "t", "", "the cube or dataset to write: a `PATH` or URI")
	flags.StringVarP(&f.name, "product-name", "n", "", "the name in logs and metrics (default the target's)")
	flags.StringArrayVar(&f.options, "option", nil,
		"any option, as `KEY=VALUE` with underscores in the key (repeatable)")
	addChoice(cmd, &f.writeMode, "write-mode", "w", "staged builds each batch in the workspace, then uploads it",
		engine.Direct, engine.Staged)
	addChoice(cmd, &f.outputAs, "output-format", "", "what to write (default the reader's own)", pipeline.Formats()...)
	cmd.Args = oneReader
	addCompletions(cmd, f)
	return f
}

func oneReader(_ *cobra.Command, args []string) error {
	for _, arg := range args {
		if slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(arg)) {
			return fmt.Errorf("'%s' belongs to no flag; give a switch alone, or its value after an equals sign, "+
				"as in --zarr-compression=false", arg)
		}
	}
	if len(args) != 1 || strings.ContainsAny(args[0], "./") {
		return fmt.Errorf("name one reader (%s), and give each input with its own -i "+
			"(quote a glob, so that the shell leaves it whole)", strings.Join(productNames(), ", "))
	}
	return nil
}

// request turns the flags into a run of the named product.
func (f *runFlags) request(a *app, cmd *cobra.Command, name string) (engine.Request, error) {
	values, err := f.values(a.config.Plugins[name])
	if err != nil {
		return engine.Request{}, err
	}
	spec, err := pipeline.FromOptions(name, values)
	if err != nil {
		return engine.Request{}, err
	}
	if spec.Output.Name != "" && f.outputAs != "" {
		return engine.Request{}, usagef("the writer %s decides the format; leave out --output-format", spec.Output.Name)
	}
	spec.Input.Paths, spec.Input.Filters = f.inputs, f.filters
	spec.Output.Name = cmp.Or(spec.Output.Name, f.outputAs)
	request, err := a.buildFor(cmd.Context(), spec, f.target)
	if err != nil {
		return request, err
	}
	if f.target == "" {
		return request, usagef("give the cube or dataset to write with -t")
	}
	if a.misnamesCube(cmd.Context(), request.Template.Format(), f.target) {
		return request, usagef("the target is named like a table, but the output is a cube; " +
			"use --output-format parquet, or a name such as cube.zarr")
	}
	if a.misnamesTable(cmd.Context(), request.Template.Format(), f.target) {
		return request, usagef("the target is named like a cube, but the output is a table; " +
			"use a name such as table.parquet")
	}
	request.Name, request.WriteMode, request.Logger, request.Progress = f.name, f.writeMode, a.logger, a.progress
	request.Store, err = a.openStore(cmd.Context(), f.target)
	return request, err
}

// values are the options given, over the config file's.
func (f *runFlags) values(defaults map[string]any) (map[string]any, error) {
	values := map[string]any{}
	maps.Copy(values, defaults)
	for i, option := range f.options {
		key, value, found := strings.Cut(option, "=")
		if !found { // it is not quoted, in case it is a secret
			return nil, usagef("--option number %d has no '='; write --option KEY=VALUE", i+1)
		}
		values[strings.TrimSpace(key)] = value
	}
	return values, nil
}

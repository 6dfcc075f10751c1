package cli

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/templates"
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
	flags.StringArrayVarP(&f.inputs, "input-data", "i", nil, "a file, folder or glob, as a path or URI (repeatable)")
	flags.StringArrayVar(&f.filters, "input-filters", nil, "a glob that inputs must match, or with a leading ! must not (repeatable)")
	flags.StringVarP(&f.target, "target", "t", "", "the cube or dataset to write: a path or URI")
	flags.StringVarP(&f.name, "product-name", "n", "", "the name in logs and metrics (default the target's)")
	flags.StringArrayVar(&f.options, "option", nil, "an option, as `KEY=VALUE`; ingest --show-options lists the keys (repeatable)")
	addChoice(cmd, &f.writeMode, "write-mode", "w", "staged builds each batch in the workspace, then uploads it", engine.Direct, engine.Staged)
	addChoice(cmd, &f.outputAs, "output-format", "", "what to write (default the product's own)", templates.Zarr, templates.Parquet)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one product (%s) and give inputs with -i; got %d arguments (quote a glob, so that the shell leaves it whole)", strings.Join(productNames(), ", "), len(args))
		}
		return nil
	}
	addCompletions(cmd, f)
	return f
}

// instantiate builds a product and its template, and returns them with all that takes options.
func (f *runFlags) instantiate(name string) (request *engine.Request, configurable []any, err error) {
	plugin, err := external.Resolve(name)
	if err != nil {
		return nil, nil, err
	}
	if plugin.Kind != ingestor.KindProduct {
		return nil, nil, usagef("%s is a %s, not a product; `firecube plugins list` shows both", name, plugin.Kind)
	}
	request = &engine.Request{Plugin: plugin, Product: plugin.New()}
	if request.Template, err = templateFor(request.Product, name, f.outputAs); err != nil {
		return nil, nil, err
	}
	return request, []any{request.Product, request.Template, &request.Options}, nil
}

func templateFor(product any, name, format string) (templates.Template, error) {
	var formats []string
	switch product.(type) {
	case ingestor.DirectProduct:
		formats = []string{templates.Zarr}
	case ingestor.DatasetProduct:
		formats = []string{templates.Zarr, templates.Parquet}
	case ingestor.TableProduct:
		formats = []string{templates.Parquet}
	case ingestor.BatchProduct:
		formats = []string{templates.Custom}
	default:
		return nil, fmt.Errorf("the product %s has none of the methods Dataset, Writes, Table and ProcessBatch", name)
	}
	for _, possible := range formats {
		if format == "" || format == possible {
			return newTemplate[possible](product), nil
		}
	}
	return nil, usagef("the product %s writes %s output, not %s; leave out --output-format", name, formats[0], format)
}

// request turns the flags into a run of the named product.
func (f *runFlags) request(a *app, cmd *cobra.Command, name string) (engine.Request, error) {
	request, configurable, err := f.instantiate(name)
	if err != nil {
		return engine.Request{}, err
	}
	if request.Values, err = f.values(a.config.Plugins[name]); err != nil {
		return engine.Request{}, err
	}
	if err := decodeOptions(name, request.Values, configurable...); err != nil {
		return engine.Request{}, err
	}
	if f.target == "" {
		return engine.Request{}, usagef("give the cube or dataset to write with -t")
	}
	request.Inputs, request.Filters, request.Name, request.WriteMode = f.inputs, f.filters, f.name, f.writeMode
	request.Storage, request.Logger, request.Progress = a.config.Storage, a.logger, a.progress
	request.Store, err = a.openStore(cmd.Context(), f.target)
	return *request, err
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

// decodeOptions sets options, once their secrets are masked. Keys that start
// with x_ are the user's own, for plugins to read from Context.Options.
func decodeOptions(owner string, values map[string]any, targets ...any) error {
	declared := map[string]bool{}
	for _, option := range ingestor.DescribeOptions(targets...) {
		declared[option.Name] = option.Secret
	}
	checked := map[string]any{}
	for key, value := range values {
		if secret, known := declared[key]; secret || !known && soundsSecret(key) {
			telemetry.AddSecrets(fmt.Sprint(value))
		}
		if !strings.HasPrefix(key, "x_") {
			checked[key] = value
		}
	}
	return ingestor.DecodeOptions(owner, checked, targets...)
}

func soundsSecret(key string) bool {
	key = strings.ToLower(key)
	for _, word := range []string{"secret", "token", "password", "passwd", "credential", "api_key", "apikey", "access_key"} {
		if strings.Contains(key, word) {
			return true
		}
	}
	return false
}

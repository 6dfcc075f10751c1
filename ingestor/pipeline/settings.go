package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/telemetry"
)

// configure shares out the input's and the output's settings. A key that is a
// template's or the engine's may stand in either; the output's value wins.
func (b *building) configure(spec Spec, product, writer any) {
	request := &b.request
	shared := []any{&request.Options}
	if request.Template != nil {
		shared = append(shared, request.Template)
	}
	input, output := spec.Input.Step, b.withDefaults(spec.Output)
	request.Values = maps.Clone(input.Params)
	common := map[string]any{}
	owners := map[string]Step{}
	for _, part := range []struct {
		step   Step
		plugin any
	}{{input, product}, {output, writer}} {
		own := part.step
		own.Params = maps.Clone(own.Params)
		for _, key := range optionNames(shared...) {
			value, given := own.Params[key]
			declared := slices.Contains(optionNames(part.plugin), key)
			if given && (!declared || part.step.Name == input.Name) {
				common[key], request.Values[key], owners[key] = value, value, own
			}
			if !declared {
				delete(own.Params, key)
			}
		}
		own.Origin.Keys = append(optionNames(shared...), own.Origin.Keys...)
		if part.plugin != nil {
			b.fail(own, decode(own, part.plugin))
		} else if request.Template != nil && own.Name == output.Name && writer == nil {
			b.fail(own, decode(own, &templateKeys{}))
		}
	}
	for _, err := range Split(decode(Step{Name: input.Name, Params: common}, shared...)) {
		owner := output
		if option, ok := errors.AsType[*ingestor.OptionError](err); ok && owners[option.Key].Params != nil {
			owner = owners[option.Key]
		}
		b.fail(owner, err)
	}
}

// templateKeys refuses what is left of an output's settings once the template has its own.
type templateKeys struct {
	Format string `option:"format"`
}

func optionNames(targets ...any) (names []string) {
	for _, option := range ingestor.DescribeOptions(targets...) {
		names = append(names, option.Name)
	}
	return names
}

// hints adds names to those that a typo is compared with.
type hints []string

func (h hints) Configure(map[string]any) error { return nil }

func (h hints) Options() (options []ingestor.Option) {
	for _, name := range h {
		options = append(options, ingestor.Option{Name: name})
	}
	return options
}

// decode sets options, once their secrets are masked. Keys that start with x_ are
// the user's own, for plugins to read from Context.Options.
func decode(step Step, targets ...any) error {
	options := ingestor.DescribeOptions(targets...)
	maskSecrets(step.Params, options)
	if len(targets) == 1 && declaresNothing(targets[0]) {
		return nil
	}
	checked := maps.Clone(step.Params)
	maps.DeleteFunc(checked, func(key string, _ any) bool {
		return strings.HasPrefix(key, "x_") && !slices.Contains(optionNames(targets...), key)
	})
	if len(options) > 0 && len(step.Origin.Keys) > 0 {
		targets = append(targets, hints(step.Origin.Keys))
	}
	return ingestor.DecodeOptions(step.Name, checked, targets...)
}

func maskSecrets(values map[string]any, declared []ingestor.Option) {
	for key, value := range values {
		i := slices.IndexFunc(declared, func(option ingestor.Option) bool { return option.Name == key })
		if value != nil && (i >= 0 && declared[i].Secret || soundsSecret(key)) {
			telemetry.AddSecrets(fmt.Sprint(value))
		}
	}
}

func soundsSecret(key string) bool {
	words := []string{"secret", "token", "password", "passwd", "credential", "api_key", "apikey", "access_key"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(key), word) })
}

func declaresNothing(plugin any) bool {
	_, dynamic := plugin.(ingestor.Configurable)
	return !dynamic && len(ingestor.DescribeOptions(plugin)) == 0
}

// withParams shows a plugin that declares no settings its own in Context.Options,
// as it would see them in a process of its own.
func withParams(plugin any, params map[string]any) any {
	if len(params) == 0 || !declaresNothing(plugin) {
		return plugin
	}
	return &undeclared{plugin, params}
}

// undeclared has the methods of every kind, and is used as its plugin's.
type undeclared struct {
	plugin any
	params map[string]any
}

type paramsContext struct {
	ingestor.Context
	params map[string]any
}

func (c paramsContext) Options() map[string]any {
	options := map[string]any{}
	maps.Copy(options, c.Context.Options())
	maps.Copy(options, c.params)
	return options
}

func (u *undeclared) in(ctx ingestor.Context) ingestor.Context { return paramsContext{ctx, u.params} }

func (u *undeclared) Start(ctx ingestor.Context) error { return ingestor.Start(u.in(ctx), u.plugin) }

func (u *undeclared) Close() error { return ingestor.Close(u.plugin) }

func (u *undeclared) Transform(ctx ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return u.plugin.(ingestor.Transform).Transform(u.in(ctx), in)
}

func (u *undeclared) Write(ctx ingestor.Context, batch ingestor.Batch, read func(ingestor.Item) (ingestor.Data, error)) (ingestor.PipelineResult, error) {
	return u.plugin.(ingestor.Writer).Write(u.in(ctx), batch, read)
}

func (u *undeclared) Notify(ctx ingestor.Context, event ingestor.Event) error {
	return u.plugin.(ingestor.Monitor).Notify(u.in(ctx), event)
}

func (u *undeclared) Hook(ctx ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	return u.plugin.(ingestor.Hook).Hook(u.in(ctx), event)
}

func (u *undeclared) Mark(ctx ingestor.Context, item ingestor.Item) (string, error) {
	return u.plugin.(ingestor.MarkType).Mark(u.in(ctx), item)
}

func (u *undeclared) LoadMark(ctx ingestor.Context) (string, error) {
	return u.plugin.(ingestor.MarkStore).LoadMark(u.in(ctx))
}

func (u *undeclared) SaveMark(ctx ingestor.Context, mark string) error {
	return u.plugin.(ingestor.MarkStore).SaveMark(u.in(ctx), mark)
}

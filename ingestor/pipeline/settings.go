package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/settings"
	"github.com/firecube/firecube/ingestor/telemetry"
)

// configure shares out the input's and the output's settings. A key of the template
// or the engine may stand in either; the output's value wins.
func (b *building) configure(spec Spec, product, writer any) {
	request := &b.request
	shared := []any{&request.Options}
	if request.Template != nil {
		shared = append(shared, request.Template)
	}
	keys := optionNames(shared...)
	input, output := spec.Input.Step, spec.Output
	if writer == nil && request.Template != nil {
		writer = &templateKeys{}
	}
	input, output = b.refuseForeign(input, product, keys), b.refuseForeign(output, writer, keys)
	others := slices.Concat(keys, optionNames(listed(b.labelling), listed(b.staging)), series.Keys(spec.Input.Paths))
	b.decodeOwn(input, product, others)
	b.decodeOwn(output, writer, keys)

	request.Values = maps.Clone(input.Params)
	common, writers := map[string]any{}, optionNames(writer)
	for _, key := range keys {
		if value, given := output.Params[key]; given && !slices.Contains(writers, key) {
			request.Values[key] = value
		}
		common[key] = request.Values[key]
	}
	for _, err := range Split(decode(Step{Name: input.Name, Params: common}, shared...)) {
		owner := output
		option, isOption := errors.AsType[*host.OptionError](err)
		if isOption && output.Params[option.Key] == nil && input.Params[option.Key] != nil {
			owner = input
		}
		b.fail(owner, err)
	}
}

// refuseForeign explains the settings that only another output format has, and returns the step without them.
func (b *building) refuseForeign(step Step, plugin any, shared []string) Step {
	own := optionNames(plugin)
	if b.request.Template == nil || len(own) == 0 {
		return step
	}
	step.Params = maps.Clone(step.Params)
	for _, format := range Formats() {
		for _, key := range optionNames(NewTemplate(format, nil)) {
			if _, given := step.Params[key]; given && !slices.Contains(own, key) && !slices.Contains(shared, key) {
				message := fmt.Sprintf("'%s' is a setting of %s output, and this is %s output; leave it out",
					key, format, b.request.Template.Format())
				b.fail(step, &host.OptionError{Key: key, Message: message})
				delete(step.Params, key)
			}
		}
	}
	return step
}

// decodeOwn gives a plugin those of a step's settings that are not only the engine's or the template's.
func (b *building) decodeOwn(step Step, plugin any, shared []string) {
	if plugin == nil {
		return
	}
	own := optionNames(plugin)
	step.Params = maps.Clone(step.Params)
	maps.DeleteFunc(step.Params, func(key string, _ any) bool {
		return slices.Contains(shared, key) && !slices.Contains(own, key)
	})
	step.Origin.Keys = slices.Concat(shared, step.Origin.Keys)
	b.fail(step, decode(step, plugin))
}

// templateKeys refuses what is left of an output's settings once the template has its own.
type templateKeys struct {
	Format string `option:"format"`
}

func optionNames(targets ...any) (names []string) {
	for _, option := range host.DescribeOptions(targets...) {
		names = append(names, option.Name)
	}
	return names
}

// listed shows options that are decoded elsewhere.
type listed []host.Option

func (l listed) Configure(map[string]any) error { return nil }

func (l listed) Options() []host.Option { return l }

// hints adds names to those that a typo is compared with.
func hints(names []string) (options listed) {
	for _, name := range names {
		options = append(options, host.Option{Name: name})
	}
	return options
}

// decode sets options, once their secrets are masked. Keys that start with x_ are
// the user's own, for plugins to read from Context.Options.
func decode(step Step, targets ...any) error {
	options := host.DescribeOptions(targets...)
	maskSecrets(step.Params, options)
	if len(targets) == 1 && host.DeclaresNoOptions(targets[0]) {
		return nil
	}
	checked := maps.Clone(step.Params)
	maps.DeleteFunc(checked, func(key string, _ any) bool {
		return strings.HasPrefix(key, "x_") && !slices.Contains(optionNames(targets...), key)
	})
	if len(options) > 0 && len(step.Origin.Keys) > 0 {
		targets = append(targets, hints(step.Origin.Keys))
	}
	err := host.DecodeOptions(step.Name, checked, targets...)
	for _, part := range Split(err) {
		fault, isOption := errors.AsType[*host.OptionError](part)
		if isOption && fault.Missing && step.Origin.Path == "" {
			fault.Message += "; give it with " + settings.Flag(step.Origin.Prefix+fault.Key)
		}
	}
	return err
}

func maskSecrets(values map[string]any, declared []host.Option) {
	for key, value := range values {
		isItsSecret := func(option host.Option) bool { return option.Name == key && option.Secret }
		telemetry.AddSetting(key, value, slices.ContainsFunc(declared, isItsSecret))
	}
}

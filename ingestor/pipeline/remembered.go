package pipeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/settings"
	"github.com/firecube/firecube/ingestor/telemetry"
)

// onKey is the key, beside a transform's own settings, of the data that it is limited to.
const onKey = "(on)"

// note records those of the given options that shape values, each under its name after a prefix.
func (b *building) note(prefix string, options []host.Option, given map[string]any, untagged host.Shapes) {
	for _, option := range options {
		key, shapes := prefix+option.Name, cmp.Or(option.Shapes, untagged)
		if option.Secret || shapes == host.ShapesNothing {
			continue
		}
		b.shaping = append(b.shaping, key)
		if given[option.Name] == nil {
			continue
		}
		value := option.Normalize(given[option.Name])
		b.settings.Given[key] = true
		if value != "" && !telemetry.HoldsSecret(value) {
			b.settings.Values[key] = settings.Setting{Shapes: shapes, Value: value}
		}
	}
}

// noteTransform records a transform's settings. One that declares none may use any that it is given.
func (b *building) noteTransform(name string, step Step, instance any, label string) {
	options := host.DescribeOptions(instance)
	if len(options) == 0 {
		for key := range step.Params {
			options = append(options, host.Option{Name: key, Type: "text"})
		}
	}
	b.note(name+".", options, step.Params, host.ShapesValues)
	on := map[string]any{onKey: step.On}
	if slices.Equal(step.On, []string{label}) { // the input may have another name next time
		on[onKey] = "none"
	}
	b.note(name+".", []host.Option{{Name: onKey, Type: "list"}}, on, host.ShapesValues)
}

// noteRun records all but the transforms' own settings, once the options are set.
func (b *building) noteRun(spec Spec, product any) {
	b.note("", host.DescribeOptions(product, b.request.Template), b.request.Values, host.ShapesNothing)
	b.note("", b.labelling, b.request.Values, host.ShapesNothing)
	b.note("", b.staging, b.request.Values, host.ShapesValues)
	if len(spec.Transforms) > 0 || spec.NoTransforms {
		list := host.Option{Name: settings.TransformKey, Type: "list"}
		b.note("", []host.Option{list}, map[string]any{list.Name: stepNames(spec.Transforms)}, host.ShapesValues)
	}
	s := &b.settings
	s.Product, s.Sole = b.request.Plugin.Name, spec.Sole
	switch name := b.request.Options.InputName; {
	case name == settings.Unnamed:
	case name != "":
		s.Input = name
	case spec.Input.Origin.Path != "":
		s.Input, s.FromRecipe = spec.Input.Label, true
	}
}

// stepNames tells the steps of one plugin apart, as in rename and rename#2.
func stepNames(steps []Step) []string {
	names, counts := []string{}, map[string]int{}
	for _, step := range steps {
		name := step.Name
		if counts[name]++; counts[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, counts[name])
		}
		names = append(names, name)
	}
	return names
}

// amend builds the product and its transforms anew with remembered settings, and sets those of the template.
func (b *building) amend(spec Spec, writer any, completion settings.Completion) (engine.Amended, error) {
	spec, err := b.completed(spec, completion)
	if err != nil {
		return engine.Amended{}, err
	}
	again := newBuilding(b.config)
	again.request = b.request
	product, transforms := again.addSource(&spec)
	transforms.flattenWith(b.request.Template)
	if writer != nil { // it has its settings, and may be running
		writer = hints(optionNames(writer))
	}
	again.configure(spec, product, writer)
	again.addGate(spec)
	again.checkOneTime(spec.Input.Step, transforms.labeller)
	again.noteRun(spec, product)
	if err := errors.Join(again.faults...); err != nil {
		return engine.Amended{}, err
	}
	if _, remembered := completion.Values[settings.TransformKey]; remembered {
		transforms.join(b.selects())
	}
	if selection := completion.Spell(settings.Selects); selection != "" {
		again.product = reportingEmpty(again.product, selection)
	}
	return engine.Amended{Product: again.product, Values: again.request.Values, Settings: again.settings.Set}, nil
}

// selects reports whether the user gave a selection.
func (b *building) selects() bool {
	given := slices.Collect(maps.Values(b.settings.Values))
	return slices.ContainsFunc(given, func(s settings.Setting) bool { return settings.Selects(s.Shapes) })
}

// completed returns the spec with remembered settings. Whoever can write to a product can
// write its log, so the log can set no other option and start no other program.
func (b *building) completed(spec Spec, completion settings.Completion) (Spec, error) {
	spec.Transforms = slices.Clone(spec.Transforms)
	if list, remembered := completion.Values[settings.TransformKey]; remembered {
		var names []string
		if err := json.Unmarshal([]byte(list.Value), &names); err != nil {
			return spec, err
		}
		for _, name := range names {
			name, _, _ = strings.Cut(name, "#")
			if _, compiledIn := ingestor.Lookup(name); !compiledIn {
				return spec, fmt.Errorf("the plugin '%s' is started only if you name it; add --transform %s, "+
					"or those steps to the recipe", name, strings.Join(names, ","))
			}
			spec.Transforms = append(spec.Transforms, Step{Name: name})
		}
		if spec.Input.Origin.Path == "" { // a step may be limited to the input by its name in a recipe
			spec.Input.Label = cmp.Or(completion.Input, spec.Input.Label)
		}
	}
	names := stepNames(spec.Transforms)
	for key, setting := range completion.Values {
		name, own, ofTransform := strings.Cut(key, ".")
		value := cmp.Or(setting.Value, "none")
		switch i := slices.Index(names, name); {
		case ofTransform && i >= 0 && own == onKey:
			if err := json.Unmarshal([]byte(value), &spec.Transforms[i].On); err != nil {
				return spec, err
			}
		case ofTransform && i >= 0 && b.mayRemember(spec.Transforms[i], key):
			spec.Transforms[i].Params = with(spec.Transforms[i].Params, own, value)
		case !ofTransform && key != settings.TransformKey && slices.Contains(b.shaping, key):
			spec.Input.Params = with(spec.Input.Params, key, value)
		}
	}
	return spec, nil
}

// mayRemember reports whether the log may give a transform the setting of a key.
func (b *building) mayRemember(step Step, key string) bool {
	plugin, compiledIn := ingestor.Lookup(step.Name)
	options := b.declared[step.Name]
	if compiledIn {
		options = host.DescribeOptions(plugin.New())
	}
	_, name, _ := strings.Cut(key, ".")
	return !slices.ContainsFunc(options, func(option host.Option) bool {
		return option.Name == name && (option.Secret || option.Shapes == host.ShapesNothing)
	})
}

func with(params map[string]any, key string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, params)
	changed[key] = value
	return changed
}

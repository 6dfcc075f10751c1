package pipeline

import (
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/transforms"
	"github.com/firecube/firecube/ingestor/settings"
)

// StageOptions lists the options of the built-in stages in their order, but for those that a product has itself.
func StageOptions(product any) host.Configurable {
	var all listed
	taken := optionNames(product)
	for _, built := range transforms.Stages {
		for _, option := range host.DescribeOptions(built.New()) {
			if !slices.Contains(taken, option.Name) && !slices.Contains(built.Borrows, option.Name) {
				option.Required = false // it is so only where the stage is named as a transform
				all, taken = append(all, option), append(taken, option.Name)
			}
		}
	}
	return all
}

// addStages adds the built-in stages that plain options ask for, behind the run's transforms.
func (b *building) addStages(spec *Spec, product any, c *chain) {
	b.staging, c.request = StageOptions(product).Options(), &b.request
	given := gatherInInput(spec, optionNames(listed(b.staging)))
	steps := stagesAskedFor(given)
	b.lendOptions(*spec, steps)
	for _, step := range steps {
		step.Origin = Origin{Path: spec.Input.Origin.Path, Line: spec.Input.Origin.Line, Lines: spec.Input.Origin.Lines}
		_, instance := b.instantiate(step, ingestor.KindTransform)
		abilities := b.setUp(step, ingestor.KindTransform, instance)
		var flags []string
		for _, key := range slices.Sorted(maps.Keys(step.Params)) {
			flags = append(flags, settings.Flag(key))
		}
		c.stages = append(c.stages, stage{name: strings.Join(flags, " and "), transform: abilities, isPlain: true})
	}
	c.readInputs()
	if line := historyOf(*spec, slices.Concat(spec.Transforms, steps)); line != "" {
		c.stages = append(c.stages, stage{name: "history", transform: host.AbilitiesOf(transforms.History(line))})
	}
}

// lendOptions gives the steps of stages those of the cube's options that they borrow, and records them.
func (b *building) lendOptions(spec Spec, steps []Step) {
	for _, built := range transforms.Stages {
		lent := map[string]any{}
		if i := slices.IndexFunc(steps, func(step Step) bool { return step.Name == built.Name }); i >= 0 {
			lent = steps[i].Params
		}
		for _, option := range host.DescribeOptions(built.New()) {
			if !slices.Contains(built.Borrows, option.Name) {
				continue
			}
			for _, params := range []map[string]any{spec.Input.Params, spec.Output.Params} {
				value, found := params[option.Name]
				if found { // also where only the product's memory asks for the stage, which must not override it
					b.settings.Given[option.Name] = true
				}
				if found && len(lent) > 0 {
					lent[option.Name] = value
				}
			}
			b.note("", []host.Option{option}, lent, host.ShapesValues)
		}
	}
}

// gatherInInput moves some settings from a template's output to the input, and returns those that are set.
func gatherInInput(spec *Spec, keys []string) (given map[string]any) {
	input, output := &spec.Input.Step, &spec.Output
	_, isTemplate := FormatOf(output.Name)
	given = map[string]any{}
	for _, key := range keys {
		if value, found := output.Params[key]; found && isTemplate {
			input.Params, output.Params = with(input.Params, key, value), maps.Clone(output.Params)
			delete(output.Params, key)
			lines := map[string]int{}
			maps.Copy(lines, input.Origin.Lines)
			lines[key], input.Origin.Lines = output.Origin.Lines[key], lines
		}
		switch value := input.Params[key]; value {
		case nil:
		case "", "none": // the user asks for none, whatever the product remembers
			input.Params = with(input.Params, key, "")
		default:
			given[key] = value
		}
	}
	return given
}

// stagesAskedFor shares settings out among the stages, and returns those that get any.
func stagesAskedFor(given map[string]any) (steps []Step) {
	for _, built := range slices.Backward(transforms.Stages) {
		step, isAskedFor := Step{Name: built.Name, Params: map[string]any{}}, false
		for _, key := range optionNames(built.New()) {
			if value, found := given[key]; found {
				step.Params[key] = value
				isAskedFor = isAskedFor || !slices.Contains(built.Takes, key)
			}
		}
		if isAskedFor {
			steps = slices.Insert(steps, 0, step)
			maps.DeleteFunc(given, func(key string, _ any) bool { return slices.Contains(built.Takes, key) })
		}
	}
	return steps
}

// readInputs has the product read what expressions need even if it is not selected, and drops it after the last one.
func (c *chain) readInputs() {
	var inputs, results []string
	last := -1
	for i, s := range c.stages {
		if s.transform.Computes != nil {
			read, made := s.transform.Computes()
			inputs, results, last = append(inputs, read...), append(results, made...), i
		}
	}
	if last < 0 || c.product == nil || c.product.KeepInputs == nil {
		return
	}
	dropper := &transforms.InputDropper{Results: results, IsDropped: c.product.KeepInputs(inputs, results)}
	c.stages = slices.Insert(c.stages, last+1, stage{name: "select", transform: host.AbilitiesOf(dropper)})
}

// combiningKeys are the cube's options that change values, as the stages do.
var combiningKeys = []string{"time_bin", "combine"}

// historyOf spells what the built-in stages among some steps do, and then what the cube does.
func historyOf(spec Spec, steps []Step) string {
	var words []string
	say := func(option host.Option, value any) {
		if value == nil || option.Secret || option.Shapes == host.ShapesNothing {
			return
		}
		if spelled := option.Normalize(value); spelled != "" {
			words = append(words, settings.Pair(option.Name, spelled))
		}
	}
	for _, step := range steps {
		i := slices.IndexFunc(transforms.Stages, func(s transforms.Stage) bool { return s.Name == step.Name })
		if i >= 0 {
			for _, option := range host.DescribeOptions(transforms.Stages[i].New()) {
				say(option, step.Params[option.Name])
			}
		}
	}
	for _, key := range combiningKeys {
		value, found := spec.Output.Params[key]
		if !found {
			value = spec.Input.Params[key]
		}
		say(host.Option{Name: key, Type: "text"}, value)
	}
	return strings.Join(words, "; ")
}

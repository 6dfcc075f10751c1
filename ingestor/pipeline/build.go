package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/marks"
	_ "github.com/firecube/firecube/ingestor/internal/monitors" // built in
	"github.com/firecube/firecube/ingestor/settings"
)

// building goes on past a fault, so that all are reported at once.
type building struct {
	config  *config.Config
	request engine.Request
	// product has the transforms behind it. It is nil after a fault.
	product *host.Abilities
	faults  []error

	// settings are those that shape values, and shaping has the keys of all options that would.
	settings settings.Run
	shaping  []string
	// declared are the options of the run's transforms, by plugin.
	declared map[string][]host.Option
	// labelling are the options with which the input's items are labelled.
	labelling []host.Option
	// staging are the options of the built-in stages.
	staging []host.Option
}

func newBuilding(c *config.Config) *building {
	b := &building{config: c, declared: map[string][]host.Option{}}
	b.settings.Values, b.settings.Given = map[string]settings.Setting{}, map[string]bool{}
	return b
}

// Build returns a request that lacks only its target, and has written and started nothing.
func Build(spec Spec, c *config.Config) (engine.Request, error) {
	run := newBuilding(c)
	request := &run.request
	request.Inputs, request.Filters, request.Storage = spec.Input.Paths, spec.Input.Filters, c.Storage
	product, transforms := run.addSource(&spec)
	if _, isTemplate := FormatOf(spec.Output.Name); !isTemplate {
		spec.Output = run.withDefaults(spec.Output)
	}
	writer := run.addTemplate(spec)
	transforms.flattenWith(request.Template)
	run.configure(spec, product, writer)
	run.addGate(spec)
	run.checkOneTime(spec.Input.Step, transforms.labeller)
	run.noteRun(spec, product)
	request.Settings = new(run.settings)
	request.Amend = func(c settings.Completion) (engine.Amended, error) { return run.amend(spec, writer, c) }
	for _, step := range spec.Hooks {
		request.Hooks = append(request.Hooks, run.create(step, ingestor.KindHook))
	}
	for _, step := range spec.Monitors {
		request.Monitors = append(request.Monitors, run.create(step, ingestor.KindMonitor))
	}
	run.addMarks(spec)
	return run.request, errors.Join(run.faults...)
}

// Configurable returns all that takes options in a plain run of a product, with none set.
func Configurable(name, format string) ([]any, error) {
	run := &building{}
	spec := Spec{Input: Input{Step: Step{Name: name}}, Output: Step{Name: format}}
	product := run.addProduct(spec.Input.Step)
	run.addTemplate(spec)
	all := []any{product, run.request.Template, &run.request.Options, &Options{}, StageOptions(product)}
	return all, errors.Join(run.faults...)
}

// addSource adds the product and its transforms. It returns the product's instance, as addProduct does.
func (b *building) addSource(spec *Spec) (instance any, transforms *chain) {
	spec.Input.Step = b.withDefaults(spec.Input.Step)
	instance = b.addProduct(spec.Input.Step)
	labeller := b.addLabels(spec.Input.Step, instance)
	transforms = &chain{product: b.product, labeller: labeller, label: spec.Input.Label, take: spec.Take}
	if len(spec.Transforms) > 0 {
		b.addTransforms(*spec, transforms)
	}
	b.addStages(spec, instance, transforms)
	if len(transforms.stages) > 0 && b.needData(spec.Input.Step, b.product, transforms.stages[0].user()) {
		b.product = transforms.asProduct()
	}
	if b.product != nil {
		b.request.Product = b.product
	}
	return instance, transforms
}

// addProduct returns the instance, which has yet to be given its options, or nil after a fault.
func (b *building) addProduct(step Step) (instance any) {
	if b.request.Plugin, instance = b.instantiate(step, ingestor.KindProduct); instance != nil {
		b.product = host.AbilitiesOf(instance)
	}
	return instance
}

func (b *building) fail(step Step, err error) { b.faults = append(b.faults, step.Origin.Blame(err)) }

func (b *building) refuse(step Step, format string, args ...any) {
	b.fail(step, &host.OptionError{Message: fmt.Sprintf(format, args...)})
}

func (b *building) withDefaults(step Step) Step {
	params := map[string]any{}
	maps.Copy(params, b.config.Plugins[step.Name])
	maps.Copy(params, step.Params)
	step.Params = params
	return step
}

// instantiate returns a nil instance after a fault.
func (b *building) instantiate(step Step, kind ingestor.Kind) (ingestor.Plugin, any) {
	maskSecrets(step.Params, nil)
	if step.Name == "" { // the recipe has been told
		return ingestor.Plugin{}, nil
	}
	plugin, err := external.Resolve(step.Name)
	if err != nil {
		step.Origin.Line = cmp.Or(step.Origin.Lines["format"], step.Origin.Line)
		b.fail(step, err)
		return plugin, nil
	}
	if plugin.Kind == ingestor.KindProduct && kind == ingestor.KindWriter {
		formats := strings.Join(Formats(), ", ")
		b.refuse(step, "firecube reads %s and does not write it; an output is %s or a writer", step.Name, formats)
		return plugin, nil
	}
	if plugin.Kind != kind {
		b.refuse(step, "%s is a %s, not a %s; `firecube plugins list` shows both", step.Name, plugin.Kind, kind)
		return plugin, nil
	}
	return plugin, plugin.New()
}

// create returns the abilities of a plugin with its settings. After a fault it can do nothing.
func (b *building) create(step Step, kind ingestor.Kind) *host.Abilities {
	step = b.withDefaults(step)
	_, instance := b.instantiate(step, kind)
	return b.setUp(step, kind, instance)
}

func (b *building) setUp(step Step, kind ingestor.Kind, instance any) *host.Abilities {
	if instance == nil {
		return host.None()
	}
	abilities := abilitiesWith(instance, step.Params)
	if !abilities.Is(kind) {
		b.refuse(step, "%s lacks the methods of a %s", step.Name, kind)
		return host.None()
	}
	b.fail(step, decode(step, instance))
	return abilities
}

func (b *building) addTransforms(spec Spec, c *chain) {
	for i, name := range stepNames(spec.Transforms) {
		step := b.withDefaults(spec.Transforms[i])
		_, instance := b.instantiate(step, ingestor.KindTransform)
		abilities := b.setUp(step, ingestor.KindTransform, instance)
		c.stages = append(c.stages, stage{name: step.Name, on: step.On, transform: abilities})
		b.declared[step.Name] = host.DescribeOptions(instance)
		b.noteTransform(name, step, instance, c.label)
	}
	for _, input := range spec.Sides {
		input.Step = b.withDefaults(input.Step)
		plugin, instance := b.instantiate(input.Step, ingestor.KindProduct)
		if instance == nil {
			continue
		}
		product := host.AbilitiesOf(instance)
		b.fail(input.Step, decode(input.Step, instance))
		b.needData(input.Step, product, "a transform")
		c.sides = append(c.sides, &side{Input: input, plugin: plugin, product: product, request: &b.request})
	}
}

// needData reports whether a product gives datasets or tables. A nil one has been refused already.
func (b *building) needData(step Step, product *host.Abilities, user string) bool {
	if product != nil && product.Read == nil {
		b.refuse(step, "%s needs datasets or tables, which the reader %s does not give", user, step.Name)
	}
	return product != nil && product.Read != nil
}

func (b *building) addMarks(spec Spec) {
	request := &b.request
	if !request.Options.Incremental {
		for _, step := range []Step{spec.MarkType, spec.MarkStore} {
			if step.Name != "" {
				b.refuse(step, "the mark plugin %s needs --incremental", step.Name)
			}
		}
		return
	}
	spec.MarkType.Name = cmp.Or(spec.MarkType.Name, marks.DefaultType)
	request.Mark, request.MarkName = b.create(spec.MarkType, ingestor.KindMarkType), spec.MarkType.Name
	peers := host.Peers{Product: b.product, MarkType: request.MarkName}
	request.Mark.Join(peers)
	switch spec.MarkStore.Name {
	case "":
	case marks.LogStore: // the engine keeps the mark itself, so there are only settings to refuse
		step := b.withDefaults(spec.MarkStore)
		_, instance := b.instantiate(step, ingestor.KindMarkStore)
		b.fail(step, decode(step, instance))
	default:
		request.MarkStore = b.create(spec.MarkStore, ingestor.KindMarkStore)
		request.MarkStore.Join(peers)
	}
}

package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/internal/marks"
	_ "github.com/firecube/firecube/ingestor/internal/monitors" // built in
	_ "github.com/firecube/firecube/ingestor/internal/transforms"
	"github.com/firecube/firecube/templates/custom"
	"github.com/firecube/firecube/templates/table"
)

// building goes on past a fault, so that all are reported at once.
type building struct {
	config  *config.Config
	request engine.Request
	faults  []error
}

// Build returns a request that lacks only its target, and has written and started nothing.
func Build(spec Spec, c *config.Config) (engine.Request, error) {
	run := &building{config: c}
	request := &run.request
	request.Inputs, request.Filters, request.Storage = spec.Input.Paths, spec.Input.Filters, c.Storage
	spec.Input.Step = run.withDefaults(spec.Input.Step)
	request.Plugin, request.Product = run.instantiate(spec.Input.Step, ingestor.KindProduct)
	product := request.Product
	transforms := &chain{product: product, label: spec.Input.Label, take: spec.Take}
	if len(spec.Transforms) > 0 {
		run.addTransforms(spec, transforms)
	}
	if _, isTemplate := FormatOf(spec.Output.Name); !isTemplate {
		spec.Output = run.withDefaults(spec.Output)
	}
	writer := run.addTemplate(spec)
	transforms.output, _ = request.Template.(*table.Template)
	run.configure(spec, product, writer)
	for _, step := range spec.Hooks {
		request.Hooks = append(request.Hooks, create[ingestor.Hook](run, step, ingestor.KindHook))
	}
	for _, step := range spec.Monitors {
		request.Monitors = append(request.Monitors, create[ingestor.Monitor](run, step, ingestor.KindMonitor))
	}
	run.addMarks(spec)
	return run.request, errors.Join(run.faults...)
}

// Configurable returns all that takes options in a plain run of a product, with none set.
func Configurable(product, format string) ([]any, error) {
	run := &building{}
	spec := Spec{Input: Input{Step: Step{Name: product}}, Output: Step{Name: format}}
	_, run.request.Product = run.instantiate(spec.Input.Step, ingestor.KindProduct)
	run.addTemplate(spec)
	return []any{run.request.Product, run.request.Template, &run.request.Options, &Options{}}, errors.Join(run.faults...)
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
		b.refuse(step, "firecube reads %s and does not write it; an output is zarr, parquet or a writer", step.Name)
		return plugin, nil
	}
	if plugin.Kind != kind {
		b.refuse(step, "%s is a %s, not a %s; `firecube plugins list` shows both", step.Name, plugin.Kind, kind)
		return plugin, nil
	}
	return plugin, plugin.New()
}

// create returns a plugin with its settings, or nil after a fault.
func create[T any](b *building, step Step, kind ingestor.Kind) (plugin T) {
	step = b.withDefaults(step)
	_, instance := b.instantiate(step, kind)
	if instance == nil {
		return plugin
	}
	if _, ok := instance.(T); !ok {
		b.refuse(step, "%s lacks the methods of a %s", step.Name, kind)
		return plugin
	}
	b.fail(step, decode(step, instance))
	return withParams(instance, step.Params).(T)
}

func (b *building) addTransforms(spec Spec, c *chain) {
	for _, step := range spec.Transforms {
		c.stages = append(c.stages, stage{step.Name, step.On, create[ingestor.Transform](b, step, ingestor.KindTransform)})
	}
	for _, input := range spec.Sides {
		input.Step = b.withDefaults(input.Step)
		if plugin, product := b.instantiate(input.Step, ingestor.KindProduct); product != nil {
			b.fail(input.Step, decode(input.Step, product))
			b.needData(input.Step, product, "a transform")
			c.sides = append(c.sides, &side{Input: input, plugin: plugin, product: product, storage: b.config.Storage})
		}
	}
	if b.needData(spec.Input.Step, c.product, "a transform") {
		b.request.Product = c.asProduct()
	}
}

func (b *building) needData(step Step, product any, user string) bool {
	switch product.(type) {
	case ingestor.DatasetProduct, ingestor.TableProduct:
		return true
	case nil:
	default:
		b.refuse(step, "%s needs datasets or tables, which the product %s does not give", user, step.Name)
	}
	return false
}

// addTemplate returns the writer, if the output is one that is not a template.
func (b *building) addTemplate(spec Spec) (writer any) {
	request, output := &b.request, spec.Output
	format, isTemplate := FormatOf(output.Name)
	if !isTemplate {
		if _, writer = b.instantiate(output, ingestor.KindWriter); writer == nil {
			return nil
		}
		if _, ok := writer.(ingestor.Writer); !ok {
			b.refuse(output, "%s lacks the methods of a writer", output.Name)
			return nil
		}
		b.needData(spec.Input.Step, request.Product, "a writer")
		request.Template = custom.NewWriter(request.Product, withParams(writer, output.Params).(ingestor.Writer))
		return writer
	}
	if request.Product != nil {
		possible := formatsFor(request.Product)
		if len(possible) == 0 {
			b.refuse(spec.Input.Step, "the product %s has none of the methods Dataset, Writes, Table and ProcessBatch", spec.Input.Name)
			return nil
		}
		if format = cmp.Or(format, possible[0]); !slices.Contains(possible, format) {
			b.refuse(output, "the product %s writes %s output, not %s", spec.Input.Name, possible[0], format)
			return nil
		}
	}
	request.Template = NewTemplate(format, request.Product)
	return nil
}

// formatsFor puts the product's own format first.
func formatsFor(product any) []string {
	switch product := product.(type) {
	case interface{ formats() []string }:
		return product.formats()
	case ingestor.DirectProduct:
		return []string{contract.Zarr}
	case ingestor.DatasetProduct:
		return []string{contract.Zarr, contract.Parquet}
	case ingestor.TableProduct:
		return []string{contract.Parquet}
	case ingestor.BatchProduct:
		return []string{contract.Custom}
	}
	return nil
}

func (b *building) addMarks(spec Spec) {
	request := &b.request
	if !request.Options.Incremental {
		for _, step := range []Step{spec.MarkType, spec.MarkStore} {
			if step.Name != "" {
				b.refuse(step, "the mark plugin %s needs incremental=true", step.Name)
			}
		}
		return
	}
	spec.MarkType.Name = cmp.Or(spec.MarkType.Name, marks.DefaultType)
	request.Mark, request.MarkName = create[ingestor.MarkType](b, spec.MarkType, ingestor.KindMarkType), spec.MarkType.Name
	if mark, ok := request.Mark.(interface{ UseProduct(any) }); ok {
		mark.UseProduct(request.Product)
	}
	if spec.MarkStore.Name == marks.LogStore {
		create[any](b, spec.MarkStore, ingestor.KindMarkStore)
		return
	}
	request.MarkStore = create[ingestor.MarkStore](b, spec.MarkStore, ingestor.KindMarkStore)
	if store, ok := request.MarkStore.(interface{ UseMarkType(string) }); ok {
		store.UseMarkType(request.MarkName)
	}
}

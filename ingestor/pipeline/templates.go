package pipeline

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
)

// NewTemplate returns the template of an output format, or nil if there is none.
// For work on what is stored already, the product is nil.
func NewTemplate(format string, product any) contract.Template {
	if output, found := contract.OutputNamed(format); found {
		return output.New(product)
	}
	return nil
}

// FormatOf returns the output format that a name stands for, and false if it is
// another writer's. No name is no format, which leaves the choice to the product.
func FormatOf(name string) (format string, isTemplate bool) {
	if output, found := contract.OutputNamed(name); found {
		return output.Format, true
	}
	return name, name == ""
}

// Formats lists the output formats that a user can ask for, in the order of the content that they are for.
func Formats() (names []string) {
	for _, content := range []host.Content{host.Datasets, host.Writes, host.Tables} {
		for _, output := range contract.Outputs() {
			if slices.Contains(output.DefaultFor, content) && !slices.Contains(names, output.Format) {
				names = append(names, output.Format)
			}
		}
	}
	for _, output := range contract.Outputs() {
		if output.VariantOf != "" && !slices.Contains(names, output.Format) {
			names = append(names, output.Format)
		}
	}
	return names
}

// addTemplate returns the writer, if the output is one that is not a template.
func (b *building) addTemplate(spec Spec) (writer any) {
	if _, isTemplate := FormatOf(spec.Output.Name); !isTemplate {
		return b.addWriter(spec)
	}
	if b.product == nil { // its fault is reported, and the output's settings can still be checked
		b.request.Template = NewTemplate(spec.Output.Name, nil)
		return nil
	}
	gives, product := b.product.Gives, spec.Input.Name
	if len(gives) == 0 {
		b.refuse(spec.Input.Step,
			"the reader %s has none of the methods Dataset, Writes, Table and ProcessBatch", product)
		return nil
	}
	own, hasOwn := contract.FindOutput(func(o contract.Output) bool { return slices.Contains(o.DefaultFor, gives[0]) })
	if !hasOwn {
		b.refuse(spec.Input.Step,
			"the reader %s gives %s, and this program has no template for that", product, gives[0])
		return nil
	}
	output, named := contract.OutputNamed(spec.Output.Name)
	if !named {
		output = own
	}
	if !output.Takes(gives) {
		b.refuse(spec.Output, "the reader %s writes %s output, not %s", product, own.Format, output.Format)
		return nil
	}
	b.request.Template, b.request.FormatGiven = output.New(b.product), named
	return nil
}

func (b *building) addWriter(spec Spec) (writer any) {
	step := spec.Output
	if _, writer = b.instantiate(step, ingestor.KindWriter); writer == nil {
		return nil
	}
	abilities := abilitiesWith(writer, step.Params)
	if !abilities.Is(ingestor.KindWriter) {
		b.refuse(step, "%s lacks the methods of a writer", step.Name)
		return nil
	}
	output, found := contract.FindOutput(func(o contract.Output) bool { return o.NewForWriter != nil })
	if !found {
		b.refuse(step, "this program has no template for writers such as %s", step.Name)
		return nil
	}
	b.needData(spec.Input.Step, b.product, "a writer")
	b.request.Template = output.NewForWriter(b.product, abilities)
	return writer
}

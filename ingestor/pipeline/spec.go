// Package pipeline puts a run together from the names and settings of its plugins,
// whether they come from the command line or from a recipe.
package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/labels"
	"github.com/firecube/firecube/ingestor/settings"
)

// Step is a plugin and its settings.
type Step struct {
	Name   string
	Params map[string]any
	// On limits a transform to the data of those names.
	On     []string
	Origin Origin
}

// Origin is where a step stands in a recipe. It has no Path for the command line.
type Origin struct {
	Path string
	Line int
	// Lines are those of the settings. A setting of line 0 has been reported already.
	Lines map[string]int
	// Keys are those that the recipe reads itself, which a typo may have meant.
	Keys []string
	// Prefix is what comes before the keys of a step on the command line, such as "rename.".
	Prefix string
}

// Input is a product and what it reads.
type Input struct {
	Step
	// Label names the items' data for transforms.
	Label          string
	Paths, Filters []string
}

// Spec is one run. The settings of the template and the engine may be the Input's or the Output's.
type Spec struct {
	Input Input
	// Sides are inputs of one item each, which transforms get beside every item of Input.
	Sides      []Input
	Transforms []Step
	// NoTransforms says that the user asked for none, and did not just leave them out.
	NoTransforms bool
	// Sole says that no other input of a recipe goes to the output.
	Sole bool
	// Output names a format or a writer; with no name it is the product's own format.
	Output Step
	// Take is the name of the result to write, if the transforms give one of that name.
	Take                string
	Hooks, Monitors     []Step
	MarkType, MarkStore Step
}

// Fault is something wrong in a recipe.
type Fault struct {
	Line int
	Path string
	Err  error
}

func (f *Fault) Error() string {
	if f.Path == "" {
		return f.Err.Error()
	}
	return f.Path + ": " + f.Err.Error()
}

func (f *Fault) Unwrap() error { return f.Err }

// Split returns the errors that were joined into one.
func Split(err error) (all []error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			all = append(all, Split(part)...)
		}
	} else if err != nil {
		all = []error{err}
	}
	return all
}

// Blame makes each part of an error a Fault, on the line of its setting.
func (o Origin) Blame(err error) error {
	if o.Path == "" {
		return err
	}
	var blamed []error
	for _, part := range Split(err) {
		line := o.Line
		if option, ok := errors.AsType[*host.OptionError](part); ok {
			// A plugin's own check starts its message with the setting.
			key, _, _ := strings.Cut(option.Message, ":")
			if at, known := o.Lines[cmp.Or(option.Key, key)]; known {
				line = at
			}
		}
		if line > 0 {
			blamed = append(blamed, &Fault{line, o.Path, part})
		}
	}
	return errors.Join(blamed...)
}

// Options are those with which the command line puts a run together.
type Options struct {
	pluginOptions
	labels.Options
}

// pluginOptions add plugins to a run.
type pluginOptions struct {
	Transforms []string `option:"transform" help:"Transforms to apply, in order. A plugin's own settings are given as NAME.KEY=VALUE."`
	Writer     string   `option:"writer" help:"A writer to send the data to. The target then holds only the log."`
	Hooks      []string `option:"hook" help:"Hooks to run."`
	Monitors   []string `option:"monitor" help:"Monitors to tell of the run."`
	MarkType   string   `option:"mark_type" help:"What an incremental run goes by. The default is modification_time."`
	MarkStore  string   `option:"mark_store" help:"Where an incremental run keeps its mark. The default is log."`
}

// FromOptions reads a run from the command line's options.
func FromOptions(product string, values map[string]any) (Spec, error) {
	var o pluginOptions
	rest, own := maps.Clone(values), map[string]any{}
	for _, option := range host.DescribeOptions(&o) {
		own[option.Name] = rest[option.Name]
		delete(rest, option.Name)
	}
	if err := host.DecodeOptions(product, own, &o); err != nil {
		return Spec{}, err
	}
	step := func(name string) Step {
		params := map[string]any{}
		for key, value := range values {
			if setting, isOwn := strings.CutPrefix(key, name+"."); isOwn {
				params[setting] = value
				delete(rest, key)
			}
		}
		return Step{Name: name, Params: params, Origin: Origin{Prefix: name + "."}}
	}
	steps := func(names []string) (all []Step) {
		for _, name := range names {
			all = append(all, step(name))
		}
		return all
	}
	spec := Spec{
		Transforms: steps(o.Transforms), Hooks: steps(o.Hooks), Monitors: steps(o.Monitors),
		Output: step(o.Writer), MarkType: step(o.MarkType), MarkStore: step(o.MarkStore),
		NoTransforms: own[settings.TransformKey] != nil && len(o.Transforms) == 0,
	}
	for _, key := range slices.Sorted(maps.Keys(rest)) {
		name, _, dotted := strings.Cut(key, ".")
		if plugin, known := ingestor.Lookup(name); dotted && known && plugin.Kind != ingestor.KindProduct {
			needed := settings.Flags(string(plugin.Kind), name)
			return spec, &host.OptionError{Key: key, Message: fmt.Sprintf("'%s' needs %s", key, needed)}
		}
	}
	keys := slices.Sorted(maps.Keys(own))
	spec.Input = Input{Step: Step{Name: product, Params: rest, Origin: Origin{Keys: keys}}, Label: "data"}
	return spec, nil
}

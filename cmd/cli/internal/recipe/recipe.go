// Package recipe reads a recipe file into the runs that it stands for: one for each
// pair of an output and an input that feeds it. docs/reference/recipes.md describes the format.
package recipe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/period"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pipeline"
)

const (
	modeAppend    = "append"
	modeResume    = "resume"
	modeOverwrite = "overwrite"
)

// Output is one of a recipe's outputs, with the runs that write it, in order.
type Output struct {
	Name string
	// Target holds the log and, unless a writer takes it, the data.
	Target  string
	Mode    string
	Replace *period.Period
	Runs    []pipeline.Spec
	// Requests are the runs, built. They lack only their store.
	Requests []engine.Request
	Origin   pipeline.Origin
}

// parse returns as much of a recipe as makes sense, and a fault for all that
// does not. The plugins' own settings are checked when a run is built.
func parse(text []byte) ([]Output, faultList) {
	p := &parser{}
	root, weight := readYAML(text, &p.faultList)
	if root == nil || !p.isMap(root, "", "inputs and outputs") {
		return nil, p.faultList
	}
	p.checkKeys(root, "", "a recipe", "inputs", "transform", "outputs", "hooks", "monitors", "name", "description")
	for _, f := range p.section(root, "inputs") {
		p.readInput(f)
	}
	outputs := p.section(root, "outputs")
	p.shared.Transforms = p.steps(root.get("transform"), "transform", "on")
	p.shared.Hooks = p.steps(root.get("hooks"), "hooks")
	p.shared.Monitors = p.steps(root.get("monitors"), "monitors")
	var all []Output
	runs := 0
	for _, f := range outputs {
		output := p.readOutput(f)
		all = append(all, output)
		runs += len(output.Runs)
		if runs*weight > maxWeight {
			p.add(f.line, "", "the recipe is too large for its %d or more pairs of an input and an output; "+
				"list files under one input's path, or split it", runs)
			return nil, p.faultList
		}
	}
	p.checkWiring(all)
	return all, p.faultList
}

type parser struct {
	faultList
	inputs []pipeline.Input
	shared pipeline.Spec
}

func (p *parser) isMap(n *node, path, content string) bool {
	if !n.isMap {
		p.add(n.line, path, "want %s, each as `key: value`", content)
	}
	return n.isMap
}

// checkKeys lets through keys that start with x- or x_, under which a recipe keeps its anchors.
func (p *parser) checkKeys(n *node, path, what string, known ...string) {
	for _, f := range n.fields {
		if !slices.Contains(known, f.key) && !strings.HasPrefix(f.key, "x-") && !strings.HasPrefix(f.key, "x_") {
			p.add(f.line, path, "'%s' is not a key of %s%s", f.key, what, ingestor.DidYouMean(f.key, known))
		}
	}
}

func (p *parser) section(root *node, key string) (entries []field) {
	section := root.get(key)
	if section.isNull() || section.isMap && len(section.fields) == 0 {
		p.add(root.line, "", "the recipe has no %s", key)
		return nil
	}
	if section.isMap && section.get("format") != nil && !section.get("format").isMap {
		p.add(section.line, key, "each of the %s needs a name, with its format and settings indented below it", key)
		return nil
	}
	if p.isMap(section, key, key+" by name") {
		for _, f := range section.fields {
			if p.isMap(f.value, key+"."+f.key, "a format and settings") {
				entries = append(entries, f)
			}
		}
	}
	return entries
}

func (p *parser) text(n *node, path, key string) string {
	value := n.get(key)
	if value.isNull() || value.unset {
		return ""
	}
	if value.isList || value.isMap {
		p.add(value.line, path, "%s: want one value", key)
		return ""
	}
	return fmt.Sprint(value.scalar)
}

// texts takes one value or a list.
func (p *parser) texts(n *node, path, key string) (all []string) {
	value := n.get(key)
	if value.isNull() {
		return nil
	}
	for _, element := range value.elements() {
		if element.scalar == nil || element.scalar == "" && !element.unset {
			p.add(element.line, path, "%s: want a value or a list of values", key)
		}
		all = append(all, fmt.Sprint(element.scalar))
	}
	return all
}

func (p *parser) required(n *node, line int, path, key string) string {
	text := p.text(n, path, key)
	if value := n.get(key); value.isNull() || value.scalar == "" && !value.unset {
		p.add(line, path, "'%s' is missing", key)
	}
	return text
}

// settings makes a step of a map's fields, but for those that the recipe reads itself.
func settings(name string, n *node, line int, path string, own ...string) pipeline.Step {
	origin := pipeline.Origin{Path: path, Line: line, Lines: map[string]int{}, Keys: own}
	step := pipeline.Step{Name: name, Params: map[string]any{}, Origin: origin}
	for _, f := range n.fields {
		origin.Lines[f.key] = f.line
		if f.value.unset { // Line 0 says that its fault is reported already.
			origin.Lines[f.key] = 0
		}
		if !slices.Contains(own, f.key) {
			step.Params[f.key] = f.value.plain()
		}
	}
	return step
}

// steps reads one step or a list. A step is `type` and `params`, or just its type.
func (p *parser) steps(n *node, path string, more ...string) (all []pipeline.Step) {
	if n.isNull() {
		return nil
	}
	if len(n.list) > maxSteps {
		p.add(n.line, path, "want at most %d steps", maxSteps)
		return nil
	}
	for i, element := range n.elements() {
		at := path
		if n.isList {
			at = fmt.Sprintf("%s[%d]", path, i)
		}
		if element.scalar != nil {
			element = &node{line: element.line, isMap: true, fields: []field{{"type", element.line, element}}}
		}
		if !p.isMap(element, at, "type and params") {
			continue
		}
		keys := append([]string{"type", "params"}, more...)
		p.checkKeys(element, at, "a step, whose settings go under params", keys...)
		params := element.get("params")
		if params.isNull() || !p.isMap(params, at, "params") {
			params = &node{}
		}
		step := settings(p.required(element, element.line, at, "type"), params, element.line, at)
		step.On = p.texts(element, at, "on")
		all = append(all, step)
	}
	return all
}

func (p *parser) step(n *node, path string) pipeline.Step {
	all := p.steps(n, path)
	if len(all) > 1 {
		p.add(n.line, path, "want one, not a list")
	}
	return append(all, pipeline.Step{})[0]
}

// format takes NetCDF for netcdf and Zarr for zarr.
func (p *parser) format(f field, path string) string {
	name := p.required(f.value, f.line, path, "format")
	lower := strings.ToLower(name)
	_, isTemplate := pipeline.FormatOf(lower)
	if _, builtIn := ingestor.Lookup(lower); builtIn || isTemplate {
		return lower
	}
	return name
}

func (p *parser) readInput(f field) {
	path := "inputs." + f.key
	input := pipeline.Input{
		Step:  settings(p.format(f, path), f.value, f.line, path, "format", "path", "input_filters", "side"),
		Label: f.key, Paths: p.texts(f.value, path, "path"), Filters: p.texts(f.value, path, "input_filters"),
	}
	var flags struct {
		Side bool `option:"side"`
	}
	if side := p.text(f.value, path, "side"); side != "" {
		if err := host.DecodeOptions(path, map[string]any{"side": side}, &flags); err != nil {
			p.add(f.value.get("side").line, path, "%v", err)
		}
	}
	if flags.Side {
		p.shared.Sides = append(p.shared.Sides, input)
	} else {
		p.inputs = append(p.inputs, input)
	}
}

func (p *parser) readOutput(f field) Output {
	n, path := f.value, "outputs."+f.key
	format := p.format(f, path)
	output := Output{Name: f.key, Mode: p.mode(n, path)}
	own := []string{"format", "mode", "replace_where", "from", "mark_type", "mark_store"}
	if _, isTemplate := pipeline.FormatOf(format); isTemplate {
		output.Target, own = p.required(n, f.line, path, "path"), append(own, "path")
	} else {
		output.Target, own = p.text(n, path, "state"), append(own, "state")
	}
	spec := p.shared
	spec.Take, spec.Output = f.key, settings(format, n, f.line, path, own...)
	spec.MarkType = p.step(n.get("mark_type"), path+".mark_type")
	spec.MarkStore = p.step(n.get("mark_store"), path+".mark_store")
	output.Origin = spec.Output.Origin
	if where := n.get("replace_where"); !where.isNull() && !where.unset {
		if replaced, err := readPeriod(where); err != nil {
			p.add(where.line, path, "replace_where: %v", err)
		} else {
			output.Replace = &replaced
		}
	}
	inputs := p.feeding(f, path)
	spec.Sole = len(inputs) == 1
	for _, spec.Input = range inputs {
		output.Runs = append(output.Runs, spec)
	}
	return output
}

func (p *parser) mode(n *node, path string) string {
	mode := cmp.Or(strings.ToLower(p.text(n, path, "mode")), modeAppend)
	if modes := []string{modeAppend, modeResume, modeOverwrite}; !slices.Contains(modes, mode) {
		p.add(n.get("mode").line, path, "'%s' is not a mode (append, resume or overwrite)%s",
			mode, ingestor.DidYouMean(mode, modes))
	}
	return mode
}

func labels(inputs []pipeline.Input) (all []string) {
	for _, input := range inputs {
		all = append(all, input.Label)
	}
	return all
}

// feeding returns the inputs that `from` names, or else the one of the output's name, or else all.
func (p *parser) feeding(output field, path string) (inputs []pipeline.Input) {
	known, names := labels(p.inputs), p.texts(output.value, path, "from")
	if names == nil && slices.Contains(known, output.key) {
		names = []string{output.key}
	}
	for _, name := range names {
		if i := slices.Index(known, name); i < 0 {
			p.add(output.value.get("from").line, path, "from: '%s' is no input, or is a side input%s",
				name, ingestor.DidYouMean(name, known))
		} else if !slices.Contains(labels(inputs), name) {
			inputs = append(inputs, p.inputs[i])
		}
	}
	if len(inputs) == 0 {
		return p.inputs
	}
	return inputs
}

// checkWiring finds the parts that no data would pass through.
func (p *parser) checkWiring(outputs []Output) {
	names, used := append(labels(p.inputs), labels(p.shared.Sides)...), map[string]bool{}
	for _, output := range outputs {
		names = append(names, output.Name)
		for _, run := range output.Runs {
			used[run.Input.Label] = true
		}
	}
	for _, input := range p.inputs {
		if len(outputs) > 0 && !used[input.Label] {
			p.add(input.Origin.Line, input.Origin.Path, "no output takes this input; name it in an output's `from`")
		}
	}
	for _, side := range p.shared.Sides {
		if len(p.shared.Transforms) == 0 || len(p.inputs) == 0 {
			p.add(side.Origin.Line, side.Origin.Path,
				"a side input needs a transform to read it, and an input that is not one")
		}
	}
	for _, step := range p.shared.Transforms {
		for _, name := range step.On {
			if !slices.Contains(names, name) {
				p.add(step.Origin.Line, step.Origin.Path, "on: '%s' is neither an input nor an output%s",
					name, ingestor.DidYouMean(name, names))
			}
		}
	}
}

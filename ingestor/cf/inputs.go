package cf

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// AttrInputOnly marks a variable that a selection leaves out, and that is there only for expressions to read.
// FieldInputOnly is the same key for a column. Whoever asked for such inputs removes them after use.
const (
	AttrInputOnly  = "firecube_input_only"
	FieldInputOnly = "ARROW:firecube:input_only"
)

// PixelTimes is an input that stands for whichever variables say when each pixel or scan line was seen.
const PixelTimes = "the times of pixels"

// IsTimeOffset reports whether a variable counts time from that of its item, as GHRSST's sst_dtime does.
func IsTimeOffset(v *ingestor.Variable) bool {
	_, isDuration := ParseStep(v.Attrs.Text("units"))
	return isDuration && strings.HasSuffix(v.Name, "dtime")
}

// KeepInputs makes Apply keep the inputs of the run's expressions, and lets the options name their results.
// It returns what tells the results that drop_variables names.
func (s *Selection) KeepInputs(inputs, results []string) (isDropped func(result string) bool) {
	s.inputs, s.results = inputs, results
	return func(result string) bool { return slices.Contains(s.DropVariables, result) }
}

// Inputs returns the names that Apply keeps for expressions, for a product that has to know before it reads.
func (s *Selection) Inputs() []string {
	return slices.DeleteFunc(slices.Clone(s.inputs), func(name string) bool { return name == PixelTimes })
}

// inputsIn returns the paths of the variables that an expression may mean, in any group.
func (s *Selection) inputsIn(tree *selectionTree, top string) []string {
	return slices.DeleteFunc(slices.Clone(tree.paths), func(p string) bool {
		return !slices.ContainsFunc(s.inputs, func(name string) bool {
			return p == path.Join(top, name) || isInReach(p, top) && path.Base(p) == name
		})
	})
}

// keepInputs adds the inputs to what is kept. Their coordinates stay for good, since results have them too.
func (s *Selection) keepInputs(tree *selectionTree, top string, inputs []string) {
	if slices.Contains(s.inputs, PixelTimes) {
		inputs = append(inputs, tree.timesAlong(top, inputs)...)
	}
	tree.inputOnly = map[string]bool{}
	for _, p := range inputs {
		tree.inputOnly[p] = !tree.kept[p]
	}
	for _, p := range inputs {
		tree.keep(p)
		for _, referred := range tree.referredBy(p) {
			tree.inputOnly[referred] = tree.inputOnly[referred] && matchesAny(s.DropVariables, referred)
		}
	}
	if len(inputs) > 0 {
		tree.keepTimes(top, nil)
	}
	maps.DeleteFunc(tree.kept, func(p string, _ bool) bool {
		return !tree.inputOnly[p] && matchesAny(s.DropVariables, p)
	})
}

// timesAlong returns the paths of the times that are left out, but lie along the kept variables or some inputs.
func (t *selectionTree) timesAlong(top string, inputs []string) (paths []string) {
	isOther := func(dim string) bool {
		has := func(input string) bool { return slices.Contains(t.variables[input].Dims, dim) }
		return !t.keptDims[dim] && !slices.ContainsFunc(inputs, has)
	}
	for _, p := range t.paths {
		v := t.variables[p]
		isAlong := len(v.Dims) > 0 && !slices.ContainsFunc(v.Dims, isOther) && !slices.Contains(v.Dims, v.Name)
		if !t.kept[p] && isInReach(p, top) && isAlong && v.Unsupported == nil && (IsTime(v) || IsTimeOffset(v)) {
			paths = append(paths, p)
		}
	}
	return paths
}

func markedInputOnly(v *ingestor.Variable) *ingestor.Variable {
	marked := *v
	marked.Attrs = ingestor.Attrs{AttrInputOnly: "true"}
	maps.Copy(marked.Attrs, v.Attrs)
	return &marked
}

package cf

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// referringAttrs name the other variables that a variable makes no sense without.
var referringAttrs = [...]string{
	"coordinates", "bounds", "climatology", "grid_mapping", "formula_terms", "quantization",
}

// selectionTree is a dataset by absolute path, with the variables kept so far.
type selectionTree struct {
	groups     map[string]*ingestor.Dataset
	variables  map[string]*ingestor.Variable
	paths      []string // of the variables, in the dataset's order
	kept       map[string]bool
	keptDims   map[string]bool
	keptGroups map[string]bool
	// inputOnly are those of the kept variables that only expressions need.
	inputOnly map[string]bool
}

func indexTree(root *ingestor.Dataset) *selectionTree {
	t := &selectionTree{
		groups: map[string]*ingestor.Dataset{}, variables: map[string]*ingestor.Variable{},
		kept: map[string]bool{}, keptDims: map[string]bool{}, keptGroups: map[string]bool{},
	}
	for at, group := range root.Walk("/") {
		t.groups[at] = group
		for _, v := range group.Variables {
			p := path.Join(at, v.Name)
			t.variables[p], t.paths = v, append(t.paths, p)
		}
	}
	return t
}

// keep marks a variable and all that it refers to.
func (t *selectionTree) keep(p string) {
	v := t.variables[p]
	if v == nil || t.kept[p] {
		return
	}
	t.kept[p] = true
	for _, dim := range v.Dims {
		t.keptDims[dim] = true
	}
	for _, referred := range t.referredBy(p) {
		t.keep(referred)
	}
}

// referredBy returns the paths of a variable's coordinates, and of what its attributes name.
func (t *selectionTree) referredBy(p string) (paths []string) {
	v := t.variables[p]
	for _, dim := range v.Dims {
		paths = append(paths, t.resolve(path.Dir(p), dim))
	}
	for _, attr := range referringAttrs {
		for word := range strings.FieldsSeq(v.Attrs.Text(attr)) {
			paths = append(paths, t.resolve(path.Dir(p), strings.TrimSuffix(word, ":")))
		}
	}
	return paths
}

// resolve finds a name in a group or else in the nearest one above (CF 2.7).
func (t *selectionTree) resolve(group, name string) string {
	if path.IsAbs(name) {
		return name
	}
	for group != "/" && t.variables[path.Join(group, name)] == nil {
		group = path.Dir(group)
	}
	return path.Join(group, name)
}

// keepTimes marks the time variables that nothing has to refer to.
func (t *selectionTree) keepTimes(top string, named []string) {
	for _, name := range named {
		t.keep(t.resolve(top, name))
	}
	t.keep(t.resolve(top, t.groups[top].Time))
	for _, p := range t.paths {
		v := t.variables[p]
		alongKept := len(v.Dims) == 0 || len(v.Dims) == 1 && t.keptDims[v.Dims[0]]
		isStatedTime := v.Attrs.Text("standard_name") == "time" || v.Attrs.Text("axis") == "T"
		isTime := isStatedTime || strings.EqualFold(v.Name, "time")
		if alongKept && isTime && isInReach(p, top) {
			t.keep(p)
		}
	}
}

// keepOwner marks the variable or group at a path, for the sake of its attributes.
func (t *selectionTree) keepOwner(p string) {
	t.keep(p)
	t.keptGroups[p] = true
}

// prune copies a group with what is kept of it. A group that held only
// attributes stays; one that lost all its variables goes.
func (t *selectionTree) prune(at string) *ingestor.Dataset {
	source := t.groups[at]
	group := &ingestor.Dataset{Name: source.Name, Attrs: source.Attrs, Time: source.Time}
	for _, v := range source.Variables {
		if p := path.Join(at, v.Name); t.inputOnly[p] {
			group.Variables = append(group.Variables, markedInputOnly(v))
		} else if t.kept[p] {
			group.Variables = append(group.Variables, v)
		}
	}
	for _, child := range source.Groups {
		p := path.Join(at, child.Name)
		pruned := t.prune(p)
		if t.keptGroups[p] || !isEmpty(pruned) || isEmpty(child) {
			group.Groups = append(group.Groups, pruned)
		}
	}
	return group
}

func isEmpty(group *ingestor.Dataset) bool { return len(group.Variables)+len(group.Groups) == 0 }

// inheritVariables brings into a new root the kept variables from outside it.
func (t *selectionTree) inheritVariables(root *ingestor.Dataset, top string) {
	for _, p := range slices.Backward(t.paths) { // the nearest group first
		if v := t.variables[p]; t.kept[p] && !isBelow(p, top) && root.Variable(v.Name) == nil {
			if t.inputOnly[p] {
				v = markedInputOnly(v)
			}
			root.Variables = append(root.Variables, v)
		}
	}
}

// inheritAttribute gives a new root an attribute that it lacks, from the nearest group above it.
func (t *selectionTree) inheritAttribute(root *ingestor.Dataset, top, attr string) {
	for at := top; at != "/" && root.Attrs[attr] == nil; {
		at = path.Dir(at)
		if value, found := t.groups[at].Attrs[attr]; found {
			attrs := ingestor.Attrs{attr: value}
			maps.Copy(attrs, root.Attrs)
			root.Attrs = attrs
		}
	}
}

// HoldsData reports whether a dataset has any variable but coordinates, their bounds and grid mappings.
func HoldsData(dataset *ingestor.Dataset) bool {
	tree := indexTree(dataset)
	describes := func(v *ingestor.Variable) bool {
		return IsCoordinate(v) || len(v.Dims) <= 1 && IsTime(v) || v.Attrs["grid_mapping_name"] != nil
	}
	for _, p := range tree.paths {
		if describes(tree.variables[p]) {
			tree.keep(p)
		}
	}
	return len(tree.kept) < len(tree.paths)
}

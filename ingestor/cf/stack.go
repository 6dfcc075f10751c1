package cf

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

const (
	// GroupDim is the dimension along which the groups that match a pattern are stacked, and its coordinate.
	GroupDim = "group"
	// AttrInUse marks a variable of booleans that are false where a group was padded to the length of the longest.
	// Only datasets that are bound for a table have such variables. The table has no rows for the padding.
	AttrInUse = "firecube_in_use"

	// UnnamedPrefix starts the names that NetCDF makes up for dimensions, anew in each group.
	UnnamedPrefix = "phony_dim_"
)

// IsStacked reports whether a dataset was made of the groups that match a pattern.
func IsStacked(root *ingestor.Dataset) bool {
	v := root.Variable(GroupDim)
	return v != nil && v.Attrs.Text("long_name") == groupDescription
}

const groupDescription = "group of the source file"

// layer is one of the groups that are stacked.
type layer struct {
	label string
	*selectionTree
}

// stackedDim is a dimension with its length in each layer, or absent where nothing has shown that.
type stackedDim struct {
	name, nameInFile string
	lengths          []int
}

const absent = -1

type stacking struct {
	layers []layer
	// mayPad allows layers of different lengths.
	mayPad bool
	dims   []*stackedDim
	root   *ingestor.Dataset
}

// stack joins the layers' variables along GroupDim. Its advice repeats the variables that are dropped already.
func stack(layers []layer, mayPad bool, dropped []string) (*ingestor.Dataset, error) {
	root := &ingestor.Dataset{Attrs: agreedAttrs(layers, "/"), Time: layers[0].groups["/"].Time}
	s := &stacking{layers: layers, mayPad: mayPad, root: root}
	var labels, paths []string
	listed, coordinates := map[string]bool{}, map[string]bool{}
	for _, l := range layers {
		labels = append(labels, l.label)
		for _, p := range l.paths {
			if !listed[p] {
				listed[p], paths = true, append(paths, p)
			}
			coordinates[p] = coordinates[p] || IsTime(l.variables[p])
			for _, referred := range l.referredBy(p) {
				coordinates[referred] = true
			}
		}
	}
	attrs := ingestor.Attrs{"long_name": groupDescription, ingestor.AttrLabels: ingestor.Unordered}
	s.root.Variables = append(s.root.Variables,
		ingestor.NewTextVariable(GroupDim, []string{GroupDim}, []int{len(labels)}, labels, attrs))

	// All lengths must be known before any variable is judged by them.
	dims := make([][]*stackedDim, len(paths))
	for i, p := range paths {
		dims[i] = s.dimsOf(p)
	}
	var unfit []string
	var cause error
	for i, p := range paths {
		if err := s.check(p, dims[i]); err != nil {
			unfit, cause = append(unfit, p[1:]), cmp.Or(cause, err)
		} else if err := s.add(p, dims[i], coordinates[p]); err != nil {
			return nil, err
		}
	}
	if cause != nil {
		return nil, fmt.Errorf("%w; read one group at a time, or leave out what differs with --drop-variables %s",
			cause, strings.Join(slices.Concat(dropped, unfit), ","))
	}
	return s.root, s.markPadding()
}

// agreedAttrs returns the attributes of a group that all the layers that have it agree on.
func agreedAttrs(layers []layer, at string) (attrs ingestor.Attrs) {
	for _, l := range layers {
		group := l.groups[at]
		if group == nil {
			continue
		}
		if attrs == nil {
			attrs = maps.Clone(group.Attrs)
		}
		maps.DeleteFunc(attrs, func(name string, value any) bool {
			return fmt.Sprint(value) != fmt.Sprint(group.Attrs[name])
		})
	}
	return attrs
}

// sources returns the variable at a path in each layer, with nil where there is none, and the first that there is.
func (s *stacking) sources(p string) (all []*ingestor.Variable, first *ingestor.Variable) {
	for _, l := range s.layers {
		all = append(all, l.variables[p])
	}
	return all, cmp.Or(all...)
}

func (s *stacking) dimsOf(p string) (dims []*stackedDim) {
	sources, first := s.sources(p)
	for d, name := range first.Dims {
		lengths := slices.Repeat([]int{absent}, len(sources))
		for i, v := range sources {
			if v != nil && d < len(v.Shape) {
				lengths[i] = v.Shape[d]
			}
		}
		dims = append(dims, s.dimLike(s.scopedName(p, name), lengths, dims))
	}
	return dims
}

// scopedName gives a dimension the path of its coordinate, where that lies in a subgroup.
// A table has one set of names, and two subgroups may each have a dimension of their own by one name.
func (s *stacking) scopedName(p, dim string) string {
	for _, l := range s.layers {
		coordinate := l.resolve(path.Dir(p), dim)
		if v := l.variables[coordinate]; s.mayPad && v != nil && slices.Equal(v.Dims, []string{dim}) {
			return coordinate[1:]
		}
	}
	return dim
}

// dimLike finds or makes the dimension of a name that has these lengths.
// Unnamed dimensions are known by their lengths alone, though one variable cannot have the same one twice.
func (s *stacking) dimLike(name string, lengths []int, taken []*stackedDim) *stackedDim {
	isUnnamed := strings.HasPrefix(name, UnnamedPrefix)
	if isUnnamed {
		name = UnnamedPrefix
	}
	namesakes := 0
	for _, dim := range s.dims {
		if dim.nameInFile != name {
			continue
		}
		namesakes++
		isTaken := isUnnamed && slices.Contains(taken, dim)
		if !isTaken && dim.adopt(lengths) {
			return dim
		}
	}
	dim := &stackedDim{name: name, nameInFile: name, lengths: lengths}
	if isUnnamed {
		dim.name = fmt.Sprint(name, namesakes)
	} else if namesakes > 0 {
		dim.name = fmt.Sprint(name, "_", namesakes+1)
	}
	s.dims = append(s.dims, dim)
	return dim
}

// adopt adds to what is known of a dimension's lengths, and reports false if they contradict it.
func (d *stackedDim) adopt(lengths []int) bool {
	for i, length := range lengths {
		if length != absent && d.lengths[i] != absent && length != d.lengths[i] {
			return false
		}
	}
	for i, length := range lengths {
		d.lengths[i] = max(d.lengths[i], length)
	}
	return true
}

// check refuses a variable whose values cannot share one array.
func (s *stacking) check(p string, dims []*stackedDim) error {
	sources, first := s.sources(p)
	if p == "/"+GroupDim || slices.Contains(first.Dims, GroupDim) {
		return fmt.Errorf("%s uses the name '%s', which is needed for the groups", p[1:], GroupDim)
	}
	canBeMissing := first.Type == ingestor.String || EncodingOf(first.Type, first.Attrs).Fill() != nil
	for i, v := range sources {
		label := s.layers[i].label
		isPadding := s.mayPad && slices.ContainsFunc(dims, func(dim *stackedDim) bool { return dim.lengths[i] <= 0 })
		switch {
		case v == nil && !canBeMissing && !isPadding:
			return fmt.Errorf("%s lacks %s, which has no fill value", label, p[1:])
		case v == nil:
		case len(v.Dims) != len(first.Dims):
			return fmt.Errorf("%s has other dimensions in %s", p[1:], label)
		case differenceInMeaning(first, v) != "":
			return fmt.Errorf("%s has another %s in %s", p[1:], differenceInMeaning(first, v), label)
		}
	}
	return nil
}

// add stacks a variable. A coordinate that all layers agree on is added as it is.
func (s *stacking) add(p string, dims []*stackedDim, isCoordinate bool) error {
	sources, first := s.sources(p)
	v := *first
	v.Dims, v.Shape = nil, nil
	for _, dim := range dims {
		v.Dims, v.Shape = append(v.Dims, dim.name), append(v.Shape, slices.Max(dim.lengths))
	}
	group := s.groupAt(path.Dir(p))
	group.Variables = append(group.Variables, &v)

	// A table repeats shared values anyway, so it has no need to compare them.
	if isCoordinate && !s.mayPad {
		if isShared, err := allSame(sources); err != nil || isShared {
			return err
		}
		if IsCoordinate(first) {
			return needsTable("have different values of " + p[1:])
		}
	}
	v.Dims, v.Shape = slices.Insert(v.Dims, 0, GroupDim), slices.Insert(v.Shape, 0, len(sources))
	v.Chunks, v.ChunkOffset = nil, nil
	if first.Chunks != nil {
		v.Chunks = slices.Insert(slices.Clone(first.Chunks), 0, 1)
	}
	if v.Type == ingestor.String {
		v.Text = stackedText(sources)
	} else {
		v.Data = stackedData{sources, v.Type.Size(), EncodingOf(v.Type, v.Attrs).Fill()}
	}
	return nil
}

func needsTable(reason string) error {
	return fmt.Errorf("the groups %s, so a cube cannot stack them; make a table with --output-format parquet", reason)
}

func allSame(variables []*ingestor.Variable) (bool, error) {
	variables = slices.DeleteFunc(slices.Clone(variables), func(v *ingestor.Variable) bool { return v == nil })
	for _, v := range variables[1:] {
		if same, err := SameValues(variables[0], v); !same {
			return false, err
		}
	}
	return true, nil
}

func (s *stacking) groupAt(at string) *ingestor.Dataset {
	if at == "/" {
		return s.root
	}
	parent, name := s.groupAt(path.Dir(at)), path.Base(at)
	for _, child := range parent.Groups {
		if child.Name == name {
			return child
		}
	}
	child := &ingestor.Dataset{Name: name, Attrs: agreedAttrs(s.layers, at)}
	parent.Groups = append(parent.Groups, child)
	return child
}

// markPadding adds a variable with AttrInUse for each dimension along which some layers are shorter.
func (s *stacking) markPadding() error {
	for i, dim := range s.dims {
		longest := slices.Max(dim.lengths)
		isShort := func(length int) bool { return length < longest && (s.mayPad || length != absent) }
		if !slices.ContainsFunc(dim.lengths, isShort) {
			continue
		}
		if !s.mayPad {
			return needsTable("differ in the length of " + dim.name)
		}
		s.root.Variables = append(s.root.Variables, &ingestor.Variable{
			Name: path.Base(dim.name) + fmt.Sprint("_in_use_", i),
			Dims: []string{GroupDim, dim.name}, Shape: []int{len(dim.lengths), longest},
			Type: ingestor.Bool, Attrs: ingestor.Attrs{AttrInUse: "true"}, Data: ingestor.ReaderFunc(dim.readInUse),
		})
	}
	return nil
}

package netcdf

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// merger puts each file in the first part that it does not contradict. The first part is the root.
// Each other is a group, named after the file that began it.
type merger struct {
	root  *ingestor.Dataset
	parts []*part
}

// part is the files that fit together.
type part struct {
	group     *ingestor.Dataset
	lengths   map[string]int
	variables map[string]*ingestor.Variable
	// nested are the dimensions in the files' own groups, which inherit all that the part has.
	nested []dimension
	// disputed are the dimensions whose names an earlier part uses for something else.
	disputed []string
}

type dimension struct {
	name   string
	length int
}

// contradiction is what a file and a part mean different things by.
type contradiction struct {
	found bool
	dims  []string
}

func (m *merger) add(name string, file *ingestor.Dataset) error {
	var home *part
	var disputed []string
	for i, p := range m.parts {
		against, err := p.compare(file)
		if err != nil {
			return err
		}
		switch {
		case home != nil: // of two parts, the later one gives way
			p.disputed = append(p.disputed, against.dims...)
		case !against.found && (i == 0 || p.sharesDim(file)):
			home = p
		default:
			disputed = append(disputed, against.dims...)
		}
	}
	if home == nil {
		var err error
		if home, err = m.newPart(name); err != nil {
			return err
		}
	}
	home.disputed = append(home.disputed, disputed...)
	home.take(file)
	return nil
}

func (m *merger) newPart(name string) (*part, error) {
	p := &part{group: m.root, lengths: map[string]int{}, variables: map[string]*ingestor.Variable{}}
	if len(m.parts) > 0 {
		if hasGroup(m.root, name) {
			return nil, fmt.Errorf("it does not fit the other files, and the name %s for a group of its own is taken; "+
				"leave one of the files out with --input-filters", name)
		}
		p.group = &ingestor.Dataset{Name: name, Attrs: ingestor.Attrs{}}
		m.root.Groups = append(m.root.Groups, p.group)
	}
	m.parts = append(m.parts, p)
	return p, nil
}

// renameDisputed adds its part's name to each disputed dimension. It comes last, as any file may start a dispute.
func (m *merger) renameDisputed() {
	for _, p := range m.parts {
		for _, group := range p.group.Walk("") {
			for _, v := range group.Variables {
				p.renameDims(v)
			}
		}
	}
}

func (p *part) renameDims(v *ingestor.Variable) {
	isCoordinate := cf.IsCoordinate(v)
	for d, dim := range v.Dims {
		if slices.Contains(p.disputed, dim) {
			v.Dims[d] = dim + "_" + p.group.Name
		}
	}
	if isCoordinate {
		v.Name = v.Dims[0]
	}
}

func hasGroup(parent *ingestor.Dataset, name string) bool {
	return slices.ContainsFunc(parent.Groups, func(child *ingestor.Dataset) bool { return child.Name == name })
}

func lengthsIn(file *ingestor.Dataset) map[string]int {
	lengths := map[string]int{}
	for _, v := range file.Variables {
		for d, dim := range v.Dims {
			lengths[dim] = v.Shape[d]
		}
	}
	return lengths
}

// nestedIn lists the dimensions that only a file's groups have. Two groups may use one name for two lengths.
func nestedIn(file *ingestor.Dataset) (dims []dimension) {
	atTop := lengthsIn(file)
	for _, group := range file.Walk("") {
		for name, length := range lengthsIn(group) {
			if _, isAtTop := atTop[name]; !isAtTop {
				dims = append(dims, dimension{name, length})
			}
		}
	}
	return dims
}

// otherLengths returns the names of the dimensions that have another length in the map.
func otherLengths(dims []dimension, lengths map[string]int) (names []string) {
	for _, dim := range dims {
		if length, isShared := lengths[dim.name]; isShared && length != dim.length {
			names = append(names, dim.name)
		}
	}
	return names
}

func (p *part) sharesDim(file *ingestor.Dataset) bool {
	for dim := range lengthsIn(file) {
		if _, isShared := p.lengths[dim]; isShared {
			return true
		}
	}
	return false
}

func (p *part) compare(file *ingestor.Dataset) (against contradiction, err error) {
	lengths, dims := lengthsIn(file), nestedIn(file)
	for name, length := range lengths {
		dims = append(dims, dimension{name, length})
	}
	against.dims = slices.Concat(otherLengths(dims, p.lengths), otherLengths(p.nested, lengths))
	against.found = len(against.dims) > 0
	for _, child := range file.Groups {
		against.found = against.found || hasGroup(p.group, child.Name)
	}
	var unlike, alike []string
	for _, v := range file.Variables {
		own := p.variables[v.Name]
		if own == nil {
			continue
		}
		if !slices.Equal(own.Dims, v.Dims) {
			against.found = true
			continue
		}
		isSame, err := sameValues(own, v)
		switch {
		case err != nil:
			return against, fmt.Errorf("%s: %w", v.Name, err)
		case !isSame:
			against.found = true
			unlike = append(unlike, v.Dims...)
		case cf.IsCoordinate(v):
			alike = append(alike, v.Name)
		}
	}
	// A dimension may have one length in both by chance. Only an equal coordinate shows that it is the same one.
	for _, dim := range unlike {
		if !slices.Contains(alike, dim) {
			against.dims = append(against.dims, dim)
		}
	}
	return against, nil
}

// sameValues is false for two empty lists, which do not show that they are lists of the same things.
func sameValues(a, b *ingestor.Variable) (bool, error) {
	if slices.Contains(b.Shape, 0) {
		return false, nil
	}
	return cf.SameValues(a, b)
}

// take adds what a file has and the part lacks.
func (p *part) take(file *ingestor.Dataset) {
	maps.Copy(p.lengths, lengthsIn(file))
	p.nested = append(p.nested, nestedIn(file)...)
	for name, value := range file.Attrs {
		if _, isSet := p.group.Attrs[name]; !isSet {
			p.group.Attrs[name] = value
		}
	}
	for _, v := range file.Variables {
		if p.variables[v.Name] == nil {
			p.variables[v.Name] = v
			p.group.Variables = append(p.group.Variables, v)
		}
	}
	p.group.Groups = append(p.group.Groups, file.Groups...)
}

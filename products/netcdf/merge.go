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
	group *ingestor.Dataset
	// lengths and variables go by the names in the files.
	lengths   map[string]int
	variables map[string]*ingestor.Variable
	// renamed has the dimensions whose names an earlier part uses for something else.
	renamed map[string]string
}

// contradiction is what a file and a part mean different things by.
type contradiction struct {
	found bool
	dims  []string
}

func (m *merger) add(name string, file *ingestor.Dataset) error {
	renamed := map[string]string{}
	for i, p := range m.parts {
		against, err := p.compare(file)
		if err != nil {
			return err
		}
		if !against.found && (i == 0 || p.sharesDim(file)) {
			p.take(file)
			return nil
		}
		for _, dim := range against.dims {
			renamed[dim] = dim + "_" + name
		}
	}
	p := &part{m.root, map[string]int{}, map[string]*ingestor.Variable{}, renamed}
	if len(m.parts) > 0 {
		if hasGroup(m.root, name) {
			return fmt.Errorf("it does not fit the other files, and the name %s for a group of its own is taken; "+
				"leave one of the files out with --input-filters", name)
		}
		p.group = &ingestor.Dataset{Name: name, Attrs: ingestor.Attrs{}}
		m.root.Groups = append(m.root.Groups, p.group)
	}
	m.parts = append(m.parts, p)
	p.take(file)
	return nil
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

func (p *part) sharesDim(file *ingestor.Dataset) bool {
	for dim := range lengthsIn(file) {
		if _, isShared := p.lengths[dim]; isShared {
			return true
		}
	}
	return false
}

func (p *part) compare(file *ingestor.Dataset) (against contradiction, err error) {
	for dim, length := range lengthsIn(file) {
		if own, isShared := p.lengths[dim]; isShared && own != length {
			against.found, against.dims = true, append(against.dims, dim)
		}
	}
	for _, child := range file.Groups {
		against.found = against.found || hasGroup(p.group, child.Name)
	}
	var unlike, alike []string
	for _, v := range file.Variables {
		own := p.variables[v.Name]
		if own == nil {
			continue
		}
		// Two lists with nothing in them do not show that they are lists of the same things.
		same := slices.Equal(own.Dims, v.Dims) && !slices.Contains(v.Shape, 0)
		if same {
			if same, err = cf.SameValues(own, v); err != nil {
				return against, fmt.Errorf("%s: %w", v.Name, err)
			}
		}
		if same && slices.Equal(v.Dims, []string{v.Name}) {
			alike = append(alike, v.Name)
		}
		if against.found = against.found || !same; !same && slices.Equal(own.Dims, v.Dims) {
			unlike = append(unlike, v.Dims...)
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

// take adds what a file has and the part lacks.
func (p *part) take(file *ingestor.Dataset) {
	maps.Copy(p.lengths, lengthsIn(file))
	for name, value := range file.Attrs {
		if _, isSet := p.group.Attrs[name]; !isSet {
			p.group.Attrs[name] = value
		}
	}
	for _, v := range file.Variables {
		if p.variables[v.Name] == nil {
			p.variables[v.Name], p.group.Variables = v, append(p.group.Variables, p.withOwnDims(v))
		}
	}
	for _, child := range file.Groups {
		for _, group := range child.Walk("") {
			for i, v := range group.Variables {
				group.Variables[i] = p.withOwnDims(v)
			}
		}
		p.group.Groups = append(p.group.Groups, child)
	}
}

func (p *part) withOwnDims(v *ingestor.Variable) *ingestor.Variable {
	own := *v
	own.Dims = slices.Clone(v.Dims)
	for d, dim := range v.Dims {
		if name, isRenamed := p.renamed[dim]; isRenamed {
			own.Dims[d] = name
		}
	}
	if slices.Equal(v.Dims, []string{v.Name}) {
		own.Name = own.Dims[0]
	}
	return &own
}

package cube

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/view"
)

// schema is what the cube and the items so far agree on.
type schema struct {
	axes  []axis
	specs []spec
	ids   map[string]int
	// sizes are the lengths of each group's dimensions; that of time is static.
	sizes map[dimension]int
	// shared says that a copy of the schema may still be needed as it is.
	shared bool
}

type dimension struct{ group, name string }

// spec is what an array must be. Its dims and shape leave out time.
type spec struct {
	path        string
	dims        []string
	shape       []int
	axis, along int
	role        intake.Role
	meaning     meaning.Meaning
	mapping     ingestor.Attrs
	// form is that of the stored or first values, and joined holds those of all items.
	form, joined view.Form
	// origin brought a new array, in the variable sample.
	origin *entry
	sample *intake.Variable
	// parts are the values of a static array.
	parts []reference
}

func (s *spec) timed() bool { return s.axis != static }

// own makes the schema safe to change.
func (s *schema) own() {
	if s.shared {
		*s = schema{slices.Clone(s.axes), slices.Clone(s.specs), maps.Clone(s.ids), maps.Clone(s.sizes), false}
	}
}

func (s *schema) edit(id int) *spec {
	s.own()
	return &s.specs[id]
}

// begin starts from the stored cube.
func (p *plan) begin(t *Template, headers []*intake.Header) error {
	base := p.base()
	p.schema = schema{axes: slices.Clone(base.Axes), ids: map[string]int{}, sizes: map[dimension]int{}}
	for _, a := range base.Arrays {
		s := spec{
			path: a.Path, dims: withoutTime(a.Zarr.Dims, a.Along), shape: a.step().Shape, axis: a.Axis, along: a.Along,
			role: a.Role, meaning: a.meaning(), mapping: ingestor.Attrs(a.Zarr.Attrs), form: a.form, joined: a.form,
		}
		for _, stored := range a.Parts {
			s.parts = append(s.parts, reference{part: stored})
		}
		if err := p.add(s); err != nil {
			return err
		}
	}
	// Axes are settled first, because a regular one starts at the earliest time of all.
	for _, h := range headers {
		for _, own := range h.Axes {
			if !slices.ContainsFunc(p.axes, func(a axis) bool { return a.Group == own.Group }) {
				p.axes = append(p.axes, axis{Group: own.Group, Dim: own.Dim, Calendar: own.Calendar, Array: static})
			}
		}
	}
	return p.regulate(t, headers)
}

func (s *schema) add(added spec) error {
	s.own()
	s.ids[added.path] = len(s.specs)
	s.specs = append(s.specs, added)
	return s.claimDims(&added)
}

// claimDims refuses two lengths for one dimension of a group, which xarray cannot open.
func (s *schema) claimDims(of *spec) error {
	group, _ := zarr.Split(of.path)
	dims, shape := of.dims, of.shape
	if of.timed() {
		dims, shape = withTime(dims, 0, s.axes[of.axis].Dim), withTime(shape, 0, static)
	}
	for d, name := range dims {
		switch size, known := s.sizes[dimension{group, name}]; {
		case !known:
			s.sizes[dimension{group, name}] = shape[d]
		case size != shape[d] && min(size, shape[d]) == static:
			return fmt.Errorf("%s is the time dimension of some variables and not of others, such as %s; set time_dim, or make each file one step with time_from", name, of.path)
		case size != shape[d]:
			return otherGrid(fmt.Sprintf("dimension %s of %s", name, of.path), shape[d], size)
		}
	}
	return nil
}

func otherGrid(what string, size, cube int) error {
	return fmt.Errorf("%s differs from the cube (%d values, cube has %d); ingest it into another target", what, size, cube)
}

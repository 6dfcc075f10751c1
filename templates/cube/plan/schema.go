package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// schema is what the cube and the items so far agree on.
type schema struct {
	axes []model.Axis
	// paths lists the arrays in the cube's order, and specs describes each.
	paths []string
	specs map[string]*spec
	// sizes are the lengths of each group's dimensions; that of time is model.Static.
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
	// renewed says that the meaning is that of the run's items alone.
	renewed bool
	// mapping holds the attributes of a grid mapping.
	mapping ingestor.Attrs
	// form is that of the stored or first values, and joined holds those of all items.
	form, joined view.Form
	// origin brought a new array, in the variable sample.
	origin *entry
	sample *intake.Variable
	// parts are the values of a static array.
	parts   []staticPart
	foreign bool
	private bool
	model.Combining
	// grows says that one of its dimensions is a line. line is that whose coordinate it is, or nil.
	grows bool
	line  *growth.Line
}

func (s *spec) timed() bool { return s.axis != model.Static }

// own makes the schema safe to change.
func (s *schema) own() {
	if s.shared {
		*s = schema{s.axes, slices.Clone(s.paths), maps.Clone(s.specs), maps.Clone(s.sizes), false}
	}
}

// edit returns a spec that may be changed.
func (s *schema) edit(path string) *spec {
	s.own()
	s.specs[path] = new(*s.specs[path])
	return s.specs[path]
}

func (s *schema) add(added *spec) error {
	s.own()
	s.paths, s.specs[added.path] = append(s.paths, added.path), added
	return s.claimDims(added)
}

// timeSpec returns the coordinate of an axis, or nil.
func (s *schema) timeSpec(axis int) *spec {
	for _, path := range s.paths {
		if found := s.specs[path]; found.role == intake.Time && found.axis == axis {
			return found
		}
	}
	return nil
}

// axisOf returns the axis of a group, or -1.
func (s *schema) axisOf(group string) int {
	return slices.IndexFunc(s.axes, func(a model.Axis) bool { return a.Group == group })
}

// begin starts the schema from the stored cube.
func (p *planner) begin() error {
	p.base = p.withoutReplacedArrays()
	if err := p.splitScalars(); err != nil {
		return err
	}
	p.schema = schema{axes: slices.Clone(p.base.Axes), specs: map[string]*spec{}, sizes: map[dimension]int{}}
	for _, a := range p.base.Arrays {
		stored := &spec{
			path: a.Path, dims: model.WithoutTime(a.Zarr.Dims, a.Along), shape: p.lines.shapeOf(a),
			axis: a.Axis, along: a.Along, role: a.Role, foreign: a.Foreign, grows: p.lines.of(a) != nil,
			meaning: a.Meaning(), mapping: a.Attrs(), form: a.Form(), joined: a.Form(),
			private: a.Private, Combining: a.Combining,
		}
		for _, part := range a.Parts {
			for _, box := range p.lines.movedBoxes(a, part.Box) {
				part.Box = box
				stored.parts = append(stored.parts, staticPart{Part: part})
			}
		}
		if old := p.renamed[a.Path]; old != nil {
			p.copyRenamed(stored, old)
		}
		if line := p.lines[a.Path]; line != nil && line.Order != growth.Padded {
			p.showLabels(stored, a)
		}
		if err := p.add(stored); err != nil {
			return err
		}
	}
	// Axes are settled first, because a regular one starts at the earliest time of all.
	for _, h := range p.Headers {
		for _, own := range h.Axes {
			if p.axisOf(own.Group) < 0 {
				p.axes = append(p.axes, model.Axis{Group: own.Group, Dim: own.Dim, Calendar: own.Calendar})
			}
		}
	}
	return p.regulate()
}

// withoutReplacedArrays lets the one item of a cube with no time axis create its arrays
// anew, in any shape. The arrays that it lacks stay, and with them the grid that they lie on.
func (p *planner) withoutReplacedArrays() *model.Cube {
	replaces := p.Force || p.OnOverlap == contract.OverlapReplace
	isTimeless := len(p.Cube.Axes) == 0 && len(p.Cube.Arrays) > 0
	if !isTimeless || !replaces || len(p.Headers) != 1 || !p.isOnlyItem(p.Headers[0]) {
		return p.Cube
	}
	brought := map[string]bool{}
	for _, v := range p.Headers[0].Variables {
		brought[v.Path] = true
	}
	isOtherData := func(a *model.Array) bool { return !a.Role.IsGrid() && !brought[a.Path] }
	keepsData := slices.ContainsFunc(p.Cube.Arrays, isOtherData)
	layout := p.Cube.Layout
	layout.Arrays = slices.DeleteFunc(slices.Clone(layout.Arrays), func(a *model.Array) bool {
		return !keepsData || brought[a.Path] && !a.Role.IsGrid()
	})
	layout.Groups = maps.Clone(layout.Groups)
	maps.DeleteFunc(layout.Groups, func(group string, _ zarr.Attrs) bool {
		within := func(a *model.Array) bool { return strings.HasPrefix(a.Path, group+"/") }
		return slices.Contains(p.Headers[0].Groups, group) || !slices.ContainsFunc(layout.Arrays, within)
	})
	base, _ := p.Cube.Next(layout, nil)
	return base
}

func (p *planner) isOnlyItem(h *intake.Header) bool {
	records := p.Records.State.Items
	return len(h.Labels) == 0 && len(records) == 1 && records[h.Item.URI] != nil || len(h.Axes) > 0
}

// claimDims refuses two lengths for one dimension of a group, which xarray cannot open.
func (s *schema) claimDims(of *spec) error {
	group, _ := zarr.Split(of.path)
	dims, shape := of.dims, of.shape
	if of.timed() {
		dims, shape = model.WithTime(dims, 0, s.axes[of.axis].Dim), model.WithTime(shape, 0, model.Static)
	}
	for d, name := range dims {
		switch size, known := s.sizes[dimension{group, name}]; {
		case !known:
			s.sizes[dimension{group, name}] = shape[d]
		case size == shape[d] || name == "": // another tool's array may have unnamed dimensions
		case size == model.Static || shape[d] == model.Static:
			return fmt.Errorf("%s is the time dimension of some variables and not of others, such as %s; "+
				"set --time-dim, or make each file one step with --time-from", name, of.path)
		default:
			return otherLength{fmt.Sprintf("dimension %s of %s", name, of.path), name, shape[d], size}
		}
	}
	return nil
}

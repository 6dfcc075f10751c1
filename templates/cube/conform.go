package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// conform finds the place of each of an item's variables. axes are the cube's numbers of the item's.
func (p *plan) conform(e *entry, axes []int) error {
	e.fit = &fit{supplies: map[int][]supply{}}
	if p.bringsNothing(e.Header) {
		return nil
	}
	orders, err := p.align(e)
	if err != nil {
		return err
	}
	var held []int
	for _, v := range e.Variables {
		id, err := p.specFor(e, v, axes)
		if err != nil {
			return e.refuse("%w", err)
		}
		if v.Role == intake.Time {
			e.supplies[id], held = []supply{{Variable: v}}, append(held, id)
			continue
		}
		s, err := p.specs[id].supply(v, orders)
		if err == nil {
			err = p.agree(e, id, v, axes)
		}
		if err != nil {
			return e.refuse("%w", err)
		}
		if v.Box != nil && v.Box.Len() == 0 {
			continue
		}
		if !p.specs[id].timed() {
			if err := p.compareStatic(e, id, &s, axes); err != nil {
				return err
			}
		}
		e.supplies[id], held = append(e.supplies[id], s), append(held, id)
		if v.Box != nil && v.Timed {
			if e.boxes == nil {
				e.boxes = map[int][]ingestor.Region{}
			}
			e.boxes[id] = append(e.boxes[id], s.box)
		}
	}
	e.arrays = timeline.NumbersOf(held)
	return nil
}

// bringsNothing reports whether an item has no step and no new variable. Its writer
// may have stopped before the coordinates, so they are not held against it.
func (p *plan) bringsNothing(h *intake.Header) bool {
	hasSteps := func(a intake.Axis) bool { return len(a.Times) > 0 }
	isNew := func(v *intake.Variable) bool { _, known := p.ids[v.Path]; return !known }
	return len(h.Axes) > 0 && !slices.ContainsFunc(h.Axes, hasSteps) && !slices.ContainsFunc(h.Variables, isNew)
}

// specFor returns the array that a variable goes into, which it adds if need be.
func (p *plan) specFor(e *entry, v *intake.Variable, axes []int) (int, error) {
	if v.Role == intake.Time && p.axes[axes[v.Axis]].Array != static {
		return p.axes[axes[v.Axis]].Array, nil
	}
	if id, known := p.ids[v.Path]; known {
		if v.Role == intake.Time || p.specs[id].role == intake.Time {
			return 0, fmt.Errorf("%s is the time axis of only one of the item and the cube; set time_dim or time_from as for the cube", v.Path)
		}
		return id, nil
	}
	added := spec{
		path: v.Path, dims: withoutTime(v.Dims, v.Along), shape: wholeStep(v), axis: static, along: static,
		role: v.Role, meaning: v.Meaning, mapping: v.Mapping, form: v.Form, joined: v.Form, origin: e, sample: v,
	}
	if v.Timed {
		added.axis, added.along = axes[v.Axis], max(v.Along, 0)
	}
	if p.own(); v.Role == intake.Time {
		p.axes[added.axis].Array = len(p.specs)
	}
	return len(p.specs), p.add(added)
}

// wholeStep is the shape of one step of the array that a variable is all or part of.
func wholeStep(v *intake.Variable) []int {
	if v.Box != nil {
		return v.Whole
	}
	return withoutTime(v.Shape, v.Along)
}

// supply matches a variable's dimensions to the array's by name.
func (s *spec) supply(v *intake.Variable, orders alignment) (supply, error) {
	own, shape := withoutTime(v.Dims, v.Along), wholeStep(v)
	placed := supply{Variable: v, box: ingestor.Whole(s.shape), mapping: make(view.Mapping, len(s.dims))}
	unused := slices.Clone(own)
	if last := len(own) - 1; s.role.IsBounds() && last >= 0 && len(own) == len(s.dims) && !slices.Contains(own, s.dims[last]) {
		unused[last] = s.dims[last] // each tool has its own name for a cell's corners
	}
	for d, name := range s.dims {
		i := slices.Index(unused, name)
		if i < 0 || len(own) != len(s.dims) {
			break
		}
		if shape[i] != s.shape[d] {
			return placed, otherGrid(fmt.Sprintf("dimension %s of %s", name, v.Path), shape[i], s.shape[d])
		}
		placed.mapping[d], unused[i] = orders.of(v.Path, name, shape[i]), "\x00"
		if placed.mapping[d].Source = i; v.Along != static && i >= v.Along {
			placed.mapping[d].Source++
		}
		if v.Box != nil {
			placed.mapping[d].Offset, placed.box.Start[d], placed.box.Shape[d] = -v.Box.Start[i], v.Box.Start[i], v.Box.Shape[i]
		}
	}
	if len(own) != len(s.dims) || slices.ContainsFunc(unused, func(name string) bool { return name != "\x00" }) {
		return placed, fmt.Errorf("%s has the dimensions %v beside time, but the cube's has %v; ingest it into another target", v.Path, own, s.dims)
	}
	return placed, nil
}

// agree checks what a variable's values mean, and widens the array or gives it time if need be.
func (p *plan) agree(e *entry, id int, v *intake.Variable, axes []int) error {
	s := &p.specs[id]
	mapping, err := meaning.JoinMappings(s.mapping, v.Mapping, v.Path)
	if err != nil {
		return err
	}
	if len(mapping) > len(s.mapping) {
		s = p.edit(id)
		s.mapping = mapping
	}
	if s.role == intake.GridMapping {
		return nil
	}
	joined, err := s.joined.Join(v.Form)
	if err != nil {
		return fmt.Errorf("%s %w; ingest it into another target", v.Path, err)
	}
	means := s.meaning
	if s.role != intake.Bounds { // they take theirs from the coordinate
		if means, err = means.Join(v.Meaning, v.Path); err != nil {
			return err
		}
	}
	if joined != s.joined || !means.Equal(s.meaning) {
		s = p.edit(id)
		s.joined, s.meaning = joined, means
	}
	switch {
	case v.Timed && !s.timed() && (v.Along != static || !s.role.IsGrid()):
		return p.giveTime(id, axes[v.Axis], max(v.Along, 0))
	case v.Timed && s.axis != axes[v.Axis], s.timed() && !slices.Contains(axes, s.axis):
		return fmt.Errorf("%s does not lie along the same time axis as the cube's; set time_dim or time_from as for the cube", v.Path)
	}
	return nil
}

func (p *plan) giveTime(id, axis, along int) error {
	s := p.edit(id)
	s.axis, s.along, s.role, s.parts = axis, along, intake.Data, nil
	return p.claimDims(s)
}

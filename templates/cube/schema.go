package cube

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/timeline"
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

// enter fits an item to the schema, or leaves the schema as it was.
func (p *plan) enter(h *intake.Header) (err error) {
	e := &entry{Header: h, reader: p.reader, steps: make([]intake.Steps, len(p.axes))}
	if err := p.checkDepth(h); err != nil {
		return e.refuse("%w", err)
	}
	axes := make([]int, len(h.Axes))
	for i, own := range h.Axes {
		axes[i] = slices.IndexFunc(p.axes, func(a axis) bool { return a.Group == own.Group })
		if e.steps[axes[i]], err = p.place(own, axes[i]); err != nil {
			return e.refuse("%w", err)
		}
	}
	if wanted, err := p.narrow(e); err != nil || !wanted {
		return err
	}
	if err := p.checkGrown(e); err != nil {
		return err
	}
	if last := len(p.entries) - 1; last >= 0 && slices.EqualFunc(h.Variables, p.entries[last].Variables, (*intake.Variable).Equal) {
		e.fit = p.entries[last].fit
	} else {
		saved := p.schema
		p.shared = true
		if err := p.conform(e, axes); err != nil {
			p.schema = saved
			return err
		}
	}
	e.holder = &timeline.Holder{URI: h.Item.URI, Name: h.Item.Name, Arrays: e.arrays, Boxes: e.boxes}
	p.entries = append(p.entries, e)
	return nil
}

// checkDepth refuses an item whose steps would grow groups beside a cube at the root, or the reverse.
func (p *plan) checkDepth(h *intake.Header) error {
	atRoot := func(a axis) bool { return a.Group == "" && a.Array != static }
	started := slices.ContainsFunc(p.axes, func(a axis) bool { return a.Array != static })
	if !started || slices.ContainsFunc(p.axes, atRoot) == (h.Axes[0].Group == "") {
		return nil
	}
	item, cube := "in groups", "at the root"
	if h.Axes[0].Group == "" {
		item, cube = cube, item
	}
	return fmt.Errorf("its variables lie %s, but the cube's lie %s; select the same ones as before, or ingest it into another target", item, cube)
}

// checkGrown refuses a changed item that has lost stored times, unless the user asked
// for replacement. A watch passes on changed items, since their writer may only have paused.
func (p *plan) checkGrown(e *entry) error {
	if !p.stale[e.Item.URI] || p.job.Force || p.job.OnOverlap == templates.OverlapReplace || p.job.Slots != nil || p.allocating {
		return nil
	}
	holdings, err := p.current.held(p.job.State().Items[e.Item.URI])
	for _, holding := range holdings {
		for x, axis := range p.axes {
			if lost := holding.On(x).Without(e.times(x).Has); len(lost) > 0 {
				return e.refuse("it was replaced by a file without the stored time %s; give each file a name of its own, "+
					"or choose with --option on_overlap=keep or on_overlap=replace", axis.Calendar.Format(lost[0]))
			}
		}
	}
	return err
}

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

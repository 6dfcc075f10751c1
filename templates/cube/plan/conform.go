package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// conform finds the place of each of an item's variables. axes are the cube's numbers of the item's.
func (p *planner) conform(e *entry, axes []int) error {
	parts := map[string][]ingestor.Region{}
	e.fit = &fit{footprint: model.NewFootprint(parts)}
	if p.bringsNothing(e) {
		for _, v := range e.Variables {
			parts[v.Path] = []ingestor.Region{ingestor.Whole(p.specs[v.Path].shape)}
		}
		return nil
	}
	orders, err := p.align(e)
	if err != nil {
		return err
	}
	variables, err := p.withOutputs(e.Header)
	if err != nil {
		return e.refuse("%w", err)
	}
	for _, v := range p.withOwnScalars(variables) {
		supplies, err := p.suppliesFor(e, v, axes, orders)
		if err != nil {
			return p.refuseMisfit(e, err)
		}
		if v.Box != nil && v.Box.Len() == 0 {
			continue
		}
		if combining, _ := p.combiningOf(v); combining.Beside == "" {
			e.countCropped(p.sourceVariable(v), supplies)
		}
		for _, s := range supplies {
			if array := p.specs[s.array]; !array.timed() && array.IsCombined() {
				p.holdPart(s)
			} else if !array.timed() && !v.Labelled {
				if err := p.compareStatic(e, &s, axes); err != nil {
					return err
				}
			}
			e.supplies, parts[s.array] = append(e.supplies, s), append(parts[s.array], s.part)
		}
	}
	return nil
}

// countCropped notes the values of a variable that its supplies leave out.
func (e *entry) countCropped(v *intake.Variable, supplies []supply) {
	if len(e.Labels) == 0 || v.Role != intake.Data {
		return
	}
	all := ingestor.Whole(v.Shape).Len()
	step := ingestor.Whole(model.WithoutTime(v.Shape, v.Along)).Len()
	for _, s := range supplies {
		e.cropped -= s.part.Len() * (all / max(step, 1))
	}
	e.cropped += all
}

// bringsNothing reports whether an item has no step and no new variable. Its writer
// may have stopped before the coordinates, so they are not held against it.
func (p *planner) bringsNothing(e *entry) bool {
	isNew := func(v *intake.Variable) bool { return p.specs[v.Path] == nil }
	return len(e.Axes) > 0 && !e.hasSteps() && !slices.ContainsFunc(e.Variables, isNew)
}

// suppliesFor places a variable in its array, and checks that the two agree.
func (p *planner) suppliesFor(e *entry, v *intake.Variable, axes []int, orders alignment) ([]supply, error) {
	s, err := p.specFor(e, v, axes)
	if err != nil {
		return nil, err
	}
	if v.Role == intake.Time {
		p.shareNotes(s, v)
		return []supply{{Variable: v, array: s.path, part: ingestor.Whole(s.shape)}}, nil
	}
	placed, err := p.supplies(s, e, v, orders)
	if err != nil {
		return nil, err
	}
	return placed, p.agree(s, v, axes)
}

// specFor returns the array that a variable goes into, which it adds if need be.
func (p *planner) specFor(e *entry, v *intake.Variable, axes []int) (*spec, error) {
	if v.Role == intake.Time {
		if known := p.timeSpec(axes[v.Axis]); known != nil {
			return known, nil
		}
	}
	switch known := p.specs[v.Path]; {
	case known == nil:
	case known.foreign:
		return nil, fmt.Errorf("another tool has added an array %s to the cube; "+
			"remove that array, or leave the variable out with --drop-variables %[1]s", v.Path)
	case v.Role == intake.Time || known.role == intake.Time:
		return nil, fmt.Errorf("%s is the time axis of only one of the item and the cube; "+
			"set --time-dim or --time-from as for the cube", v.Path)
	default:
		return known, p.checkCombining(known, v)
	}
	dims, shape := stepOf(v)
	added := &spec{
		path: v.Path, dims: dims, shape: slices.Clone(shape), axis: model.Static, along: model.Static, role: v.Role,
		meaning: v.Meaning, mapping: v.Mapping, form: v.Form, joined: v.Form, origin: e, sample: v,
	}
	added.Combining, added.private = p.combiningOf(v)
	added.private = added.private || v.Private
	for d, dim := range dims {
		if labels := e.LabelsAlong(v.Path, dim, shape[d]); labels != nil {
			added.shape[d], added.grows = len(p.lines[labels.Path].Labels), true
		}
	}
	if v.Labelled {
		p.showLabels(added, nil)
	}
	if v.Timed {
		added.axis, added.along = axes[v.Axis], alongOf(v)
	}
	return added, p.add(added)
}

// stepOf describes one step of the array that a variable would be alone.
func stepOf(v *intake.Variable) (dims []string, shape []int) {
	dims, shape = model.WithoutTime(v.Dims, v.Along), model.WithoutTime(v.Shape, v.Along)
	if v.Box != nil {
		shape = v.Whole
	}
	if len(v.Gains) == 0 {
		return dims, shape
	}
	return slices.Concat(v.Gains, dims), slices.Concat(slices.Repeat([]int{1}, len(v.Gains)), shape)
}

// alongOf is the time dimension of that array.
func alongOf(v *intake.Variable) int {
	if v.Along <= 0 {
		return 0
	}
	return len(v.Gains) + v.Along
}

// supplies matches a variable's dimensions to the array's by name. Labels that lie apart make more than one.
func (p *planner) supplies(s *spec, e *entry, v *intake.Variable, orders alignment) ([]supply, error) {
	own, shape := stepOf(v)
	matches := s.matchDims(own)
	if matches == nil {
		return nil, fmt.Errorf("%s has the dimensions %v beside time, but the cube's has %v; "+
			"ingest it into another target", v.Path, own, s.dims)
	}
	placed := supply{Variable: v, array: s.path, part: ingestor.Whole(s.shape), mapping: make(view.Mapping, len(s.dims))}
	runs := make([][]growth.Run, len(s.dims))
	for d, i := range matches {
		length := shape[i]
		if labels := e.LabelsAlong(v.Path, own[i], length); labels != nil {
			line := p.lines[labels.Path]
			length, runs[d] = len(line.Labels), append([]growth.Run{}, line.Places[labels].Runs...)
		}
		if length != s.shape[d] {
			return nil, otherLength{fmt.Sprintf("dimension %s of %s", s.dims[d], v.Path), s.dims[d], shape[i], s.shape[d]}
		}
		placed.mapping[d] = orders.of(v.Path, s.dims[d], shape[i])
		placed.mapping[d].Source = sourceOf(v, i)
		if v.Box != nil {
			placed.mapping[d].Offset = -v.Box.Start[i]
			placed.part.Start[d], placed.part.Shape[d] = v.Box.Start[i], v.Box.Shape[i]
		}
	}
	return spread(placed, runs), nil
}

// sourceOf returns the variable's dimension for one of its stepOf.
func sourceOf(v *intake.Variable, i int) int {
	i -= len(v.Gains)
	switch {
	case i < 0:
		return view.Repeat
	case v.Along != model.Static && i >= v.Along:
		return i + 1
	}
	return i
}

// matchDims returns, for each of the array's dimensions, the one of a variable's that has its name.
// It returns nil if they are not the same dimensions.
func (s *spec) matchDims(own []string) []int {
	if len(own) != len(s.dims) {
		return nil
	}
	own = slices.Clone(own)
	if last := len(own) - 1; s.role.IsBounds() && last >= 0 && !slices.Contains(own, s.dims[last]) {
		own[last] = s.dims[last] // each tool has its own name for a cell's corners
	}
	matches := make([]int, len(own))
	for d, name := range s.dims {
		matches[d] = slices.Index(own, name)
		if matches[d] < 0 {
			return nil
		}
		own[matches[d]] = "\x00" // a variable may have a dimension twice
	}
	return matches
}

// agree checks what a variable's values mean, and widens the array or gives it time if need be.
func (p *planner) agree(s *spec, v *intake.Variable, axes []int) error {
	mapping, err := meaning.JoinMappings(s.mapping, v.Mapping, v.Path)
	if err != nil {
		return err
	}
	if len(mapping) > len(s.mapping) {
		s = p.edit(s.path)
		s.mapping = mapping
	}
	if s.role == intake.GridMapping {
		return nil
	}
	joined, err := s.joined.Join(v.Form)
	if err != nil {
		return fmt.Errorf("%s %w; ingest it into another target", v.Path, err)
	}
	if err := p.checkReferredForm(s, v); err != nil {
		return err
	}
	own := p.meaningOf(v, s)
	means := s.meaning.WithNotesSharedBy(own)
	if s.role == intake.Coordinate { // its values are compared, so units that only some items state hold for all
		means, own = means.WithUnitsOf(own), own.WithUnitsOf(means)
	}
	if s.role != intake.Bounds { // they take theirs from the coordinate
		if means, err = means.Join(own, v.Path); err != nil {
			return err
		}
	}
	if joined != s.joined || !means.Equal(s.meaning) {
		s = p.edit(s.path)
		s.joined, s.meaning = joined, means
	}
	switch {
	case v.Timed && !s.timed() && (v.Along != model.Static || !s.role.IsGrid() || s.grows):
		return p.giveTime(s.path, axes[v.Axis], alongOf(v))
	case v.Timed && s.axis != axes[v.Axis], s.timed() && !slices.Contains(axes, s.axis):
		return fmt.Errorf("%s does not lie along the same time axis as the cube's; "+
			"set --time-dim or --time-from as for the cube", v.Path)
	}
	return nil
}

func (p *planner) giveTime(path string, axis, along int) error {
	s := p.edit(path)
	s.axis, s.along, s.role, s.parts = axis, along, intake.Data, nil
	return p.claimDims(s)
}

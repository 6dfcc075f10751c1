package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// realizer turns the schema into the layout of the final cube, whose timelines are known.
type realizer struct {
	*planner
	final    *model.Cube
	earliest ranking
	// readsItems is set once some array takes its attributes from an item, or the grid grows.
	readsItems bool
	// sparse has the arrays to which some item brings sparse values.
	sparse map[string]bool
}

// realize gives the final cube its arrays and groups, and returns the writes of the static arrays.
func (p *planner) realize(final *model.Cube) (map[string][]change.Write, error) {
	r := &realizer{planner: p, final: final, earliest: p.rankHolders(final), readsItems: p.lines.grow()}
	r.sparse = p.sparseArrays()
	if err := r.chooseOptions(); err != nil {
		return nil, err
	}
	if err := r.choosePyramid(); err != nil {
		return nil, err
	}
	if err := r.shareSteps(); err != nil {
		return nil, err
	}
	layout, statics := final.Layout, map[string][]change.Write{}
	for _, path := range p.paths {
		a, err := r.array(p.specs[path])
		if err != nil {
			return nil, err
		}
		layout.Arrays = append(layout.Arrays, a)
		if statics[path], err = r.staticWrites(a); err != nil {
			return nil, err
		}
	}
	var err error
	if layout.Groups, err = r.groups(); err != nil {
		return nil, err
	}
	final.SetLayout(layout)
	return statics, r.georeference(statics)
}

// chooseOptions takes the user's layout for a new cube, and otherwise the cube's own.
func (r *realizer) chooseOptions() error {
	r.final.Options = r.Cube.Options
	switch {
	case !model.Exists(r.Records.State):
		r.final.Options = r.Layout
	case len(r.base.Arrays) == 0:
		r.final.Options = r.final.Options.WithShapes(r.Layout)
	}
	var dims []string
	for dim := range r.sizes {
		dims = append(dims, dim.name)
	}
	if len(r.axes) > 0 {
		dims = append(dims, "time")
	}
	slices.Sort(dims)
	return r.Layout.CheckDims(dims)
}

// formOf is the form that an array must have, gaps aside.
func (r *realizer) formOf(s *spec) view.Form {
	switch {
	case s.role == intake.Time:
		precision := r.final.Timelines[s.axis].Precision()
		if s.origin == nil && s.form.Counts(precision) {
			return s.form
		}
		return view.Clock(r.axes[s.axis].Calendar, precision)
	case s.line != nil:
		return s.parts[0].source.Form
	case s.role == intake.TimeBounds && s.origin != nil:
		return s.joined.Wide()
	case s.timed():
		return s.joined
	}
	return s.form
}

// array describes an array of the final cube.
func (r *realizer) array(s *spec) (*model.Array, error) {
	old := r.base.Array(s.path)
	if s.foreign {
		return old.InPlace().WithStep(s.shape), nil
	}
	form := r.formOf(s)
	attrs, err := r.attrsOf(s, form)
	if err != nil {
		return nil, err
	}
	a := &model.Array{Path: s.path, Role: s.role, Axis: s.axis, Along: s.along, Private: s.private, Combining: s.Combining}
	a.Sparse = r.sparse[s.path] || old != nil && old.Sparse
	for _, part := range s.parts {
		if !part.overlays {
			a.Parts = append(a.Parts, part.Part)
		}
	}
	if s.line != nil {
		a.Labels = s.line.Labels
	} else if old != nil && !s.timed() {
		a.Labels = old.Labels
	}
	if old != nil && old.Axis == s.axis {
		a.StandIn, a.StoresGaps = old.StandIn && (form == old.Form() || form.IsTime()), old.StoresGaps
		a.Refers, a.TakesMode = old.Refers, old.TakesMode
		a = a.WithZarr(old.Zarr).WithStep(s.shape)
		if form == old.Form() {
			return a.WithAttrs(attrs), nil
		}
	} else if a.Zarr, err = r.shapeOf(s); err != nil {
		return nil, err
	}
	deflated := s.sample != nil && s.sample.Deflated && s.sample.Form == form
	a = r.referring(a.Encoded(form, attrs, r.final.Options, deflated), s)
	if _, err := a.Zarr.Chain(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return a, nil
}

package cube

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// realize turns the schema into the layout of the final cube.
func (p *plan) realize(t *Template) error {
	final := p.final
	switch final.Options = p.current.Options; {
	case p.current.state.Documents[layoutDocument] == nil:
		final.Options = t.Options
	case len(p.base().Arrays) == 0:
		final.Options = final.Options.WithShapes(t.Options)
	}
	dims := []string{}
	for dim := range maps.Keys(p.sizes) {
		dims = append(dims, dim.name)
	}
	if len(p.axes) > 0 {
		dims = append(dims, "time")
	}
	if err := t.CheckDims(slices.Sorted(slices.Values(dims))); err != nil {
		return err
	}
	if err := p.shareSteps(); err != nil {
		return err
	}
	earliest := p.earliestHolders()
	for id := range p.specs {
		a, err := p.realizeArray(id, earliest.first(func(h *timeline.Holder) bool { return h.Arrays.Has(id) }))
		if err != nil {
			return err
		}
		final.Arrays = append(final.Arrays, a)
	}
	return p.realizeGroups(earliest)
}

// formOf is the form that an array must have, gaps aside.
func (p *plan) formOf(id int) view.Form {
	switch s := &p.specs[id]; {
	case s.role == intake.Time:
		step := clockStep(p.final.steps[s.axis])
		if s.origin == nil && s.form.Counts(step) {
			return s.form
		}
		return view.Clock(p.axes[s.axis].Calendar, step)
	case s.role == intake.TimeBounds && s.origin != nil:
		return s.joined.Wide()
	case s.timed():
		return s.joined
	default:
		return s.form
	}
}

// clockStep is microseconds, which reach far enough for any record, unless a time needs nanoseconds.
func clockStep(steps timeline.Timeline) time.Duration {
	if slices.ContainsFunc(steps, func(s timeline.Step) bool { return s.Time.Nanos%1000 != 0 }) {
		return time.Nanosecond
	}
	return time.Microsecond
}

// realizeArray describes an array, with the attributes of source unless that is nil.
func (p *plan) realizeArray(id int, source *entry) (*array, error) {
	s, form := &p.specs[id], p.formOf(id)
	a := array{Path: s.path, Role: s.role, Axis: s.axis, Along: s.along}
	for _, r := range s.parts {
		a.Parts = append(a.Parts, r.part)
	}
	attrs, err := p.attrsOf(id, form, source)
	if err != nil {
		return nil, err
	}
	if attrs, err = p.stated(s, form, attrs); err != nil {
		return nil, err
	}
	var old *array
	if id < len(p.base().Arrays) {
		old = p.base().Arrays[id]
	}
	if old != nil && old.Axis == s.axis {
		kept := *old.Zarr
		a.StandIn = old.StandIn && (form == old.form || form.IsTime())
		if a.Zarr, a.form, kept.Attrs = &kept, old.form, zarr.Attrs(attrs); form == old.form {
			return &a, nil
		}
	} else if a.Zarr, err = p.shapeOf(id, form); err != nil {
		return nil, err
	}
	realized := a.encoded(form, attrs, p.final.Options, s.sample != nil && s.sample.Deflated && s.sample.Form == form)
	if _, err := realized.Zarr.Chain(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return realized, nil
}

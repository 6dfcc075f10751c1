package cube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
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

// ranking is the holders of the final cube by their first times.
type ranking struct {
	holders []*timeline.Holder
	fresh   map[*timeline.Holder]*entry
}

// first returns the earliest holder that passes a test, if it is one of the run's items.
func (r ranking) first(test func(*timeline.Holder) bool) *entry {
	if i := slices.IndexFunc(r.holders, test); i >= 0 {
		return r.fresh[r.holders[i]]
	}
	return nil
}

func (p *plan) earliestHolders() ranking {
	if p.job.Slots != nil { // a worker changes no attribute
		return ranking{}
	}
	r, starts := ranking{fresh: byHolder(p.entries)}, map[*timeline.Holder]timeline.Step{}
	for _, steps := range p.final.steps {
		for i, step := range steps {
			if i > 0 && step.Crew == steps[i-1].Crew {
				continue
			}
			for _, holder := range step.Crew.Holders() {
				if start, seen := starts[holder]; !seen {
					starts[holder], r.holders = step, append(r.holders, holder)
				} else if step.Time.Compare(start.Time) < 0 {
					starts[holder] = step
				}
			}
		}
	}
	slices.SortStableFunc(r.holders, func(a, b *timeline.Holder) int {
		return cmp.Or(starts[a].Time.Compare(starts[b].Time), strings.Compare(a.Name, b.Name))
	})
	return r
}

// realizeGroups gives each group the attributes of the earliest item with arrays in it.
func (p *plan) realizeGroups(earliest ranking) error {
	groups := map[string]zarr.Attrs{}
	maps.Copy(groups, p.base().Groups)
	done := map[string]bool{}
	for _, e := range p.entries {
		for _, group := range e.Groups {
			if done[group] {
				continue
			}
			done[group] = true
			source := earliest.first(p.inGroup(group))
			if _, stored := groups[group]; source == nil && stored {
				continue
			}
			if source == nil || !slices.Contains(source.Groups, group) {
				source = e
			}
			attrs, err := p.reader.GroupAttrs(source.Header, group)
			if err != nil {
				return err
			}
			groups[group] = zarr.Attrs(attrs)
		}
	}
	p.final.Groups = groups
	return nil
}

// inGroup tests whether a holder has arrays in or below a group. All have those of a group without any.
func (p *plan) inGroup(group string) func(*timeline.Holder) bool {
	var ids []int
	for id, s := range p.specs {
		if strings.HasPrefix(s.path, group+"/") {
			ids = append(ids, id)
		}
	}
	return func(h *timeline.Holder) bool { return ids == nil || slices.ContainsFunc(ids, h.Arrays.Has) }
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

// clockAttrs are the attributes of a time coordinate, which has no missing values.
func clockAttrs(form view.Form, kind ingestor.DataType, source ingestor.Attrs) ingestor.Attrs {
	attrs := form.Attrs(kind, source)
	delete(attrs, "_FillValue")
	if !view.FormOf(kind, source).IsTime() { // the bounds of dates such as 20240131 would be read in the new units
		delete(attrs, "bounds")
		delete(attrs, "climatology")
	}
	return attrs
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

// stated turns one item's attributes into those that hold for all.
func (p *plan) stated(s *spec, form view.Form, attrs ingestor.Attrs) (ingestor.Attrs, error) {
	if s.role == intake.GridMapping {
		return meaning.JoinMappings(attrs, s.mapping, s.path)
	}
	if !s.timed() {
		return attrs, nil
	}
	means := s.meaning
	if p.allocating {
		means.Ranges = means.Ranges.WithoutActual()
	}
	return means.State(form, attrs), nil
}

func (p *plan) attrsOf(id int, form view.Form, source *entry) (attrs ingestor.Attrs, err error) {
	s := &p.specs[id]
	from, v := s.form, s.sample
	// A static array keeps the packing that it was stored with, and so the attributes that state it.
	// A grid mapping keeps them too, since they may state the direction of the stored coordinates.
	if source != nil && s.role != intake.GridMapping && (s.timed() || source.supplies[id][0].Form == form || form == form.Wide()) {
		v = source.supplies[id][0].Variable
	} else {
		source = s.origin
	}
	kind := from.Type
	if source == nil {
		attrs = ingestor.Attrs(p.base().Arrays[id].Zarr.Attrs)
	} else if attrs, kind, err = p.reader.Attrs(source.Header, v); err != nil {
		return nil, err
	} else {
		from = v.Form
	}
	switch {
	case from == form && (s.role != intake.Time || source == nil):
		return attrs, nil
	case s.role == intake.Time:
		return clockAttrs(form, kind, attrs), nil
	}
	return form.Attrs(kind, attrs), nil
}

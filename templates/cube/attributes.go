package cube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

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

// attrsOf returns the attributes of source, or else the array's own, as they must be in a form.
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

// stated turns one item's attributes into those that hold for all.
func (p *plan) stated(s *spec, form view.Form, attrs ingestor.Attrs) (ingestor.Attrs, error) {
	if s.role == intake.GridMapping {
		return meaning.JoinMappings(attrs, s.mapping, s.path)
	}
	if len(p.axes) > 0 { // an item with no axis is converted as it is
		attrs = meaning.Openable(form, attrs)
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

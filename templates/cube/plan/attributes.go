package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// ranking is the holders of the final cube by their first times. Attributes are
// those of the earliest, so that they do not depend on the order of arrival.
type ranking struct {
	holders []*model.Holder
	entries map[string]*entry
}

// first returns the earliest holder that passes a test, if the run brings its values.
func (r ranking) first(test func(*model.Holder) bool) *entry {
	if i := slices.IndexFunc(r.holders, test); i >= 0 && r.holders[i].Origin == model.Current {
		return r.entries[r.holders[i].URI]
	}
	return nil
}

func (p *planner) rankHolders(final *model.Cube) ranking {
	if p.Share != nil { // a worker changes no attribute
		return ranking{}
	}
	r, starts := ranking{entries: make(map[string]*entry, len(p.entries))}, map[*model.Holder]cf.Time{}
	for _, e := range p.entries {
		r.entries[e.Item.URI] = e
	}
	for _, steps := range final.Timelines {
		for step := range steps.Distinct(steps.Whole()) {
			for _, holder := range step.Holders() {
				if start, seen := starts[holder]; !seen {
					starts[holder], r.holders = step.Time, append(r.holders, holder)
				} else if step.Time.Compare(start) < 0 {
					starts[holder] = step.Time
				}
			}
		}
	}
	slices.SortStableFunc(r.holders, func(a, b *model.Holder) int {
		return cmp.Or(starts[a].Compare(starts[b]), strings.Compare(a.Name, b.Name))
	})
	return r
}

// groups gives each group the attributes of the earliest item with arrays in it.
func (r *realizer) groups() (map[string]zarr.Attrs, error) {
	groups := map[string]zarr.Attrs{}
	maps.Copy(groups, r.base.Groups)
	done := map[string]bool{}
	for _, e := range r.entries {
		for _, group := range e.Groups {
			if done[group] {
				continue
			}
			done[group] = true
			source := r.earliest.first(r.inGroup(group))
			if _, stored := groups[group]; source == nil && stored {
				continue
			}
			if source == nil || !slices.Contains(source.Groups, group) {
				source = e
			}
			attrs, err := r.Items.GroupAttrs(source.Header, group)
			if err != nil {
				return nil, err
			}
			groups[group], r.readsItems = zarr.Attrs(attrs), true
		}
	}
	return groups, nil
}

// inGroup tests whether a holder has arrays in or below a group. All have those of a group without any.
func (r *realizer) inGroup(group string) func(*model.Holder) bool {
	within := func(path string) bool { return strings.HasPrefix(path, group+"/") }
	empty := !slices.ContainsFunc(r.paths, within)
	return func(h *model.Holder) bool { return empty || h.HasAny(within) }
}

// attrsOf returns an array's attributes, as they must be in a form and as they hold for all items.
func (r *realizer) attrsOf(s *spec, form view.Form) (attrs ingestor.Attrs, err error) {
	from, kind := s.form, s.form.Type
	source, v := r.attributeSource(s, form)
	if source == nil {
		attrs = r.base.Array(s.path).Attrs()
	} else {
		if attrs, kind, err = r.attrsIn(source.Header, v); err != nil {
			return nil, err
		}
		from, r.readsItems = v.Form, true
	}
	switch {
	case s.role == intake.Time && (from != form || source != nil):
		attrs = model.TimeAttrs(form, kind, attrs)
	case from != form:
		attrs = form.Attrs(kind, attrs)
	}
	return r.stated(s, form, r.withBinBounds(s, r.namingOwnScalars(s.path, attrs)))
}

// attributeSource returns the item and the variable whose attributes an array takes, or nil if it keeps its own.
func (r *realizer) attributeSource(s *spec, form view.Form) (*entry, *intake.Variable) {
	if r.isAdopted(s) {
		return nil, nil
	}
	// A grid mapping keeps its attributes, since they may state the direction of the stored coordinates.
	if earliest := r.earliest.first(func(h *model.Holder) bool { return h.Has(s.path) }); earliest != nil {
		supply, found := earliest.supplyOf(s.path)
		// A static array keeps the packing that it was stored with, and so the attributes that state it.
		if found && s.role != intake.GridMapping && (s.timed() || supply.Form == form || form == form.Wide()) {
			return earliest, supply.Variable
		}
	}
	return s.origin, s.sample
}

// stated turns one item's attributes into those that hold for all.
func (r *realizer) stated(s *spec, form view.Form, attrs ingestor.Attrs) (ingestor.Attrs, error) {
	if s.role == intake.GridMapping {
		return meaning.JoinMappings(attrs, s.mapping, s.path)
	}
	if len(r.axes) > 0 { // an item with no axis is converted as it is
		attrs = meaning.Openable(form, attrs)
	}
	means := s.meaning
	if r.Preallocate && s.timed() {
		means.Ranges = means.Ranges.WithoutActual()
	}
	return stateFor(s.role, means, form, attrs), nil
}

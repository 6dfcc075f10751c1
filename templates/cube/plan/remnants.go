package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// Where sparse items overlap, the cube does not record which of them gave a cell its value. So the values
// of one cannot be taken out there while the other's stay. A change that would leave such remnants is refused.

// sparseArrays returns the arrays to which the entries bring sparse values.
func (p *planner) sparseArrays() map[string]bool {
	sparse := map[string]bool{}
	for _, e := range p.entries {
		for _, s := range e.supplies {
			if s.Sparse {
				sparse[s.array] = true
			}
		}
	}
	return sparse
}

// layeredArrays returns the sparse arrays that keep no account of what each item has given.
func layeredArrays(cube *model.Cube) []*model.Array {
	return slices.DeleteFunc(slices.Clone(cube.Arrays), func(a *model.Array) bool { return !a.Sparse || a.IsCombined() })
}

// commonParts returns where two holders both have values of an array.
func commonParts(a, b *model.Holder, path string) (common []ingestor.Region) {
	for _, own := range a.Parts(path) {
		for _, theirs := range b.Parts(path) {
			if model.Meet(own, theirs) {
				common = append(common, own.Intersect(theirs))
			}
		}
	}
	return common
}

// checkRemnants refuses to delete an item's steps where another item overlaps them and stays.
func (d *deletion) checkRemnants(after *model.Cube) error {
	for _, a := range layeredArrays(d.before) {
		if !a.Timed() || d.Cutoff != nil { // keep_last takes whole steps
			continue
		}
		line := after.Timeline(a.Axis)
		for _, gone := range d.deleted {
			for _, time := range gone.On(a.Axis) {
				holders := line.StepOf(time).Holders()
				overlaps := func(other *model.Holder) bool { return commonParts(gone.Holder, other, a.Path) != nil }
				if i := slices.IndexFunc(holders, overlaps); i >= 0 {
					return fmt.Errorf("%s overlaps %s at %s, and the cube cannot tell their values of %s apart there; "+
						"if you have the files to keep, delete the whole step by its time, and ingest them with --resume",
						gone.Name, holders[i].Name, d.before.Axes[a.Axis].Calendar.Format(time), a.Path)
				}
			}
		}
	}
	return nil
}

// remnantSearch looks for what the earlier versions of a run's items would leave behind.
type remnantSearch struct {
	*planner
	// forced has the entries whose stored values are all given up, by URI.
	forced map[string]*entry
	// statics are all holders of a cube with no time axis.
	statics []*model.Holder
}

// checkRemnants refuses a changed item whose earlier values could show through its new ones.
func (p *planner) checkRemnants() error {
	replaces := p.Force && p.OnOverlap != contract.OverlapKeep || p.OnOverlap == contract.OverlapReplace
	arrays := layeredArrays(p.base)
	if !replaces || len(arrays) == 0 {
		return nil
	}
	search, err := p.newRemnantSearch()
	if err != nil {
		return err
	}
	for _, e := range p.entries {
		if p.Records.State.Items[e.Item.URI] == nil || e.unchanged || e.grew() {
			continue
		}
		if err := p.skip(search.check(e, arrays)); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) newRemnantSearch() (search *remnantSearch, err error) {
	search = &remnantSearch{planner: p, forced: map[string]*entry{}}
	for _, e := range p.entries {
		if p.Force {
			search.forced[e.Item.URI] = e
		}
	}
	if len(p.axes) == 0 {
		search.statics, err = p.Records.AllHolders()
	}
	return search, err
}

func (s *remnantSearch) check(e *entry, arrays []*model.Array) error {
	held, err := s.Records.Holdings(e.Item.URI)
	if err != nil {
		return err
	}
	_, attached := held.Split(model.Detached)
	for _, a := range arrays {
		if !e.footprint.Has(a.Path) {
			continue
		}
		for _, holding := range attached {
			if err := s.checkHolding(e, holding, a); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *remnantSearch) checkHolding(e *entry, holding model.Holding, a *model.Array) error {
	if !a.Timed() {
		return s.checkStep(e, holding.Holder, a, s.statics, 0)
	}
	line := s.Cube.Timeline(a.Axis)
	for _, time := range holding.On(a.Axis) {
		step, isStored := line.Find(time)
		isReplaced := e.hasTime(a.Axis, time) || s.Force && !e.rolling.isPast(a.Axis, time)
		isOwnShare := s.Share == nil || s.Share.Has(a.Axis, time)
		if !isStored || !isReplaced || !isOwnShare || s.axes[a.Axis].Lacks(e.record.Missing, time) {
			continue
		}
		if err := s.checkStep(e, holding.Holder, a, line.At(step).Holders(), step); err != nil {
			return err
		}
	}
	return nil
}

func (s *remnantSearch) checkStep(e *entry, own *model.Holder, a *model.Array, holders []*model.Holder, step int) error {
	for _, other := range holders {
		common := commonParts(own, other, a.Path)
		if other.URI == own.URI || common == nil {
			continue
		}
		if again := s.forced[other.URI]; again != nil && again.footprint.Has(a.Path) && other.Origin != model.Detached {
			s.atomic = true // in two commits, each would keep the other's earlier values
			continue
		}
		covered, err := s.covers(e, a, common, step)
		if err != nil {
			return err
		}
		if !covered {
			return e.refuse("it has changed, and its earlier values of %s cannot be told from those of %s where "+
				"the two overlap; give it and all files that overlap it in one run with --force-reingest. If they are "+
				"gone, --force-reingest --on-overlap keep keeps the stored values wherever it now has none",
				a.Path, other.Name)
		}
	}
	return nil
}

// covers reports whether an entry has a value wherever the cube has one, within some parts of a stored step.
func (s *remnantSearch) covers(e *entry, a *model.Array, parts []ingestor.Region, step int) (bool, error) {
	stored := a.View(s.Stored, a.Along, 0)
	for _, part := range parts {
		box := a.Box(part, model.StepRange{From: step, To: step + 1})
		uncovered := []ingestor.Region{box}
		for _, own := range s.valuesOf(e, a, step) {
			if !model.Meet(own.box, box) {
				continue
			}
			if covers, err := view.Covers(stored, own.View, own.box.Intersect(box)); !covers {
				return false, ignoreDamage(err)
			}
			uncovered = model.Subtract(uncovered, own.box)
		}
		if len(uncovered) > 0 {
			return false, nil
		}
	}
	return true, nil
}

// ignoreDamage lets lost values count as uncovered, since forcing all of their files is the way out of both.
func ignoreDamage(err error) error {
	if model.IsDamage(err) {
		return nil
	}
	return err
}

// valuesOf returns what an entry has of an array at a stored step.
func (s *remnantSearch) valuesOf(e *entry, a *model.Array, step int) (values []shown) {
	steps := model.StepRange{From: step, To: step + 1}
	for _, own := range e.supplies {
		switch {
		case own.array != a.Path:
		case !a.Timed():
			values = append(values, shown{own.part, e.once(own, s.Items)})
		case e.hasTime(a.Axis, s.Cube.Timeline(a.Axis).At(step).Time):
			for _, write := range e.writes(own, own.part, a.Axis, s.Cube.Timeline(a.Axis), steps) {
				values = append(values, shown{a.Box(write.Part, steps), write.View(s.Items, a.Along)})
			}
		}
	}
	return values
}

package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// overlap is a stretch of steps at which an entry and a stored or an earlier item have boxes in common.
type overlap struct {
	model.Stretch
	entry *entry
	// own is the entry's holder, and other that of the other item.
	own, other *model.Holder
	// rival is the other item, unless it is stored.
	rival  *entry
	shared []sharedPart
	// differing lists, by step, the shared parts whose values differ.
	differing map[int][]int
	// empty lists, by step, those of them in which the other item has nothing but missing values.
	empty map[int][]int
	// onlyFills says that the entry differs only where the other has missing values.
	onlyFills bool
	// superseded says that the other's values lay in the entry's own file, and have gone with its earlier version.
	superseded bool
	err        error
}

// sharedPart is a part of an array's step that two items have values for.
type sharedPart struct {
	supply supply
	part   ingestor.Region
	// layered says that both items keep it, and a missing value yields to the other's.
	layered bool
}

// withItself reports whether the other item is the entry's own earlier version.
func (o *overlap) withItself() bool { return o.other.URI == o.own.URI }

// settleOverlaps decides the boxes for which two items have different values.
// Items that agree, or that hold different variables or parts, share a step.
func (p *planner) settleOverlaps() error {
	for axis := range p.axes {
		if p.onlyAppends(axis) {
			continue
		}
		var edits model.TimelineEdits
		entries := make(map[*model.Holder]*entry, len(p.entries))
		for _, e := range p.entries {
			edits.Join(e.offer[0].Holder, e.offer[0].On(axis))
			entries[e.offer[0].Holder] = e
		}
		stored := p.Cube.Timeline(axis)
		joined, changed := stored.Apply(edits)
		overlaps, err := p.compareAll(axis, joined, joined.Stretches(changed, stored), entries)
		if err == nil {
			err = p.judge(axis, joined, overlaps)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// onlyAppends reports whether each entry begins after all that is before it.
func (p *planner) onlyAppends(axis int) bool {
	end := p.Cube.Timeline(axis).Last()
	for _, e := range p.entries {
		if times := e.times(axis); len(times) > 0 {
			if times[0].Compare(end) <= 0 {
				return false
			}
			end = times.Last()
		}
	}
	return true
}

// compareAll first compares each entry with only one of the holders that have the very same part.
// Where all of those agree, so do all pairs. Only the other stretches have every pair compared.
func (p *planner) compareAll(
	axis int, joined model.Timeline, stretches []model.Stretch, entries map[*model.Holder]*entry,
) (disputed []overlap, err error) {
	for _, everyPair := range []bool{false, true} {
		var overlaps []overlap
		abridged := map[int]bool{}
		for _, stretch := range stretches {
			pairs := &pairing{planner: p, axis: axis, stretch: stretch, entries: entries, everyPair: everyPair}
			overlaps = append(overlaps, pairs.overlaps()...)
			if pairs.abridged {
				abridged[stretch.From] = true
			}
		}
		err := p.Parallel(len(overlaps), func(_, i int) error {
			overlaps[i].err = p.compare(joined, &overlaps[i])
			return nil
		})
		if err != nil {
			return nil, err
		}
		stretches = nil
		for _, o := range overlaps {
			switch {
			case o.err == nil && len(o.differing) == 0:
			case !abridged[o.From]:
				disputed = append(disputed, o)
			case len(stretches) == 0 || stretches[len(stretches)-1].From != o.From:
				stretches = append(stretches, o.Stretch)
			}
		}
	}
	slices.SortStableFunc(disputed, func(a, b overlap) int { return cmp.Or(a.From-b.From, p.turnOf(&a)-p.turnOf(&b)) })
	return disputed, nil
}

// needsComparing is false for an item's own values where it overwrites them or is known to have the same.
func (p *planner) needsComparing(e *entry, other *model.Holder) bool {
	attached := other.URI == e.Item.URI && other.Origin != model.Detached
	return !attached || !p.Force && !e.grew() && !e.unchanged
}

// shown is values over a box, at the positions of the joined timeline.
type shown struct {
	box ingestor.Region
	view.View
}

// compare finds the steps at which each shared part differs.
func (p *planner) compare(joined model.Timeline, o *overlap) error {
	if p.preference(o) != 0 {
		o.disputeAll()
		return nil
	}
	o.differing, o.empty, o.onlyFills = map[int][]int{}, map[int][]int{}, o.withItself()
	for i, shared := range o.shared {
		steps, occupied, err := p.differingSteps(joined, o, shared)
		o.superseded = o.superseded || model.IsDamage(err) && o.withItself() && p.Cube.Options.IsVirtual()
		if model.IsDamage(err) && (p.Force || o.superseded) { // the stored values are lost, so the item brings them
			steps, occupied, err = nil, map[int]bool{}, nil
			for step := o.From; step < o.To; step++ {
				steps, occupied[step] = append(steps, step), true
			}
		}
		if err != nil {
			return err
		}
		for _, step := range steps {
			if slices.Contains(o.differing[step], i) {
				continue
			}
			o.differing[step] = append(o.differing[step], i)
			if !occupied[step] {
				o.empty[step] = append(o.empty[step], i)
			}
		}
	}
	return nil
}

// differingSteps also says at which of them the other item has any value in the part.
func (p *planner) differingSteps(joined model.Timeline, o *overlap, shared sharedPart) (
	steps []int, occupied map[int]bool, err error,
) {
	if shared.supply.Placeholder { // its inputs are compared in its place
		return nil, nil, nil
	}
	spec := p.specs[shared.supply.array]
	show := func(e *entry, s supply) (all []shown) {
		for _, write := range e.writes(s, s.part.Intersect(shared.part), spec.axis, joined, o.StepRange) {
			all = append(all, shown{model.BoxOf(write.Part, spec.along, write.Steps), write.View(p.Items, spec.along)})
		}
		return all
	}
	var theirs []shown
	if o.rival == nil {
		stored := p.base.Array(spec.path).View(p.Stored, spec.along, o.Shift())
		theirs = []shown{{model.BoxOf(shared.part, spec.along, o.StepRange), stored}}
	} else {
		for _, s := range o.rival.supplies {
			if s.array == spec.path && model.Meet(s.part, shared.part) {
				theirs = append(theirs, show(o.rival, s)...)
			}
		}
	}
	for _, own := range o.toCompare(show(o.entry, shared.supply), spec, joined) {
		for _, other := range theirs {
			both := own.box.Intersect(other.box)
			own.Sparse = shared.layered
			differences, err := view.Differences(own.View, other.View, both, spec.along, false)
			if err == nil && len(differences) > 0 && o.onlyFills {
				o.onlyFills, err = view.OnlyFills(other.View, own.View, both)
			}
			if err != nil {
				return nil, nil, err
			}
			for step := range differences {
				steps = append(steps, step)
			}
		}
	}
	if len(steps) == 0 {
		return nil, nil, nil
	}
	disputed := model.BoxOf(shared.part, spec.along, model.StepRange{From: slices.Min(steps), To: slices.Max(steps) + 1})
	occupied = map[int]bool{}
	for _, other := range theirs {
		found, err := other.StepsWithValues(other.box.Intersect(disputed), spec.along)
		if err != nil {
			return nil, nil, err
		}
		maps.Copy(occupied, found)
	}
	return steps, occupied, nil
}

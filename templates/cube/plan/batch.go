package plan

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// course is what all batches of a plan have in common.
type course struct {
	// masked are the arrays whose stored values become missing where they are outside their valid range.
	masked map[string]bool
	Options
	items Reader
	axes  []model.Axis
	// layout is that of the final cube. The first batch brings it in, with the values of static arrays.
	layout       model.Layout
	statics      map[string][]change.Write
	contributing map[*entry]*contributor
	// start and end are the final cube's coverage.
	start, end model.Coverage
	// anew are the stored arrays that the first batch replaces whole.
	anew map[string]bool
	// By axis: the new slots, the times of the plan's items, and those of items that are still to come.
	slots, planned, awaited []timeline.Times
	hasValues               model.HasValues
}

// Batch is the items of one commit.
type Batch struct {
	*course
	entries     []*entry
	first, last bool
	// prepared is the change set of a batch that has no items.
	prepared *change.Set
}

func (p *planner) setCourse() (*course, error) {
	c := &course{Options: p.Options, items: p.Items, axes: p.axes, anew: map[string]bool{}, hasValues: p.hasValues()}
	c.contributing = p.contributing
	for _, a := range p.Cube.Arrays {
		c.anew[a.Path] = p.base.Array(a.Path) == nil
	}
	for axis := range p.axes {
		slots, err := p.newSlots(axis)
		if err != nil {
			return nil, err
		}
		var planned timeline.Times
		if p.axes[axis].Grid == nil { // on a regular axis they are among the slots
			planned = timesOf(p.entries, axis).After(p.Cube.Timeline(axis).Last())
		}
		c.slots = append(c.slots, slots)
		c.planned = append(c.planned, planned)
		c.awaited = append(c.awaited, p.awaited(axis))
	}
	return c, nil
}

// Items lists the batch's items.
func (b *Batch) Items() []*ingestor.Item {
	items := make([]*ingestor.Item, len(b.entries))
	for i, e := range b.entries {
		items[i] = e.Item
	}
	return items
}

// Bytes is about the size of the values that the batch stores.
func (b *Batch) Bytes() (total int64) {
	for _, e := range b.entries {
		total += e.bytes()
	}
	return total
}

// Changes returns the batch's change set, given the cube with all batches before it.
func (b *Batch) Changes(before *model.Cube, records *model.Records, stored model.Values) (*change.Set, error) {
	if b.prepared != nil {
		return b.prepared, nil
	}
	before = before.WithoutLevels()
	d, err := b.draft(before, records)
	if err != nil {
		return nil, err
	}
	layout := before.Layout
	if b.first {
		layout = b.layout
	}
	after, changed := d.cube(layout)
	d.provideForGaps(after, changed, b.items, stored)
	d.followCoverage(after)
	var awaited model.Awaited
	after.Awaited, awaited = b.awaitedAfter(after)
	set := d.set(after, changed)
	set.Items, set.Awaited = d.records(), awaited
	for i, e := range b.entries {
		set.Items[i].Record.Fingerprints = b.fingerprints(e, after)
	}
	d.addWrites(set, b.Options)
	b.addStatics(set)
	return set, b.addFolds(set)
}

func (b *Batch) draft(before *model.Cube, records *model.Records) (*draft, error) {
	d := &draft{before: before, share: b.Share, entries: b.entries, returning: map[*entry]handover{}}
	if b.first {
		d.anew, d.masked = b.anew, b.masked
	}
	losses := b.lossesByURI()
	for _, e := range b.entries {
		held, err := records.Held(e.Item.URI)
		if err != nil {
			return nil, err
		}
		if len(held) > 0 || b.Share != nil {
			d.returning[e] = b.ingesting(e, held, losses[e.Item.URI])
		}
		delete(losses, e.Item.URI)
	}
	for _, uri := range slices.Sorted(maps.Keys(losses)) {
		holdings, err := records.Holdings(uri)
		if err != nil {
			return nil, err
		}
		h := handoverOf(records.State.Items[uri])
		h.recorded = b.without(holdings, losses[uri], h.stored.Run == b.Run)
		h.before = before.WithoutMissing(holdings, h.missing)
		h.after = before.WithoutMissing(h.recorded, h.missing)
		h.kept = h.after
		d.handovers = append(d.handovers, h)
	}
	for axis := range b.axes {
		d.slots = append(d.slots, b.slotsFor(axis, before.Timeline(axis)))
	}
	return d, nil
}

// slotsFor returns the times that the batch reserves. They include every time of a later
// item that lies before the batch's last, so that no later batch or run has to move a step.
func (b *Batch) slotsFor(axis int, stored model.Timeline) timeline.Times {
	own, slots := timesOf(b.entries, axis), b.slots[axis]
	end := contract.Later(own.Last(), stored.Last())
	if b.last {
		end = contract.Later(end, slots.Last())
	}
	if !b.first {
		slots = slots.After(stored.Last())
	}
	coming := func(times timeline.Times) timeline.Times {
		return times.After(stored.Last()).Until(end).Without(own.Has)
	}
	// Most entries yield no time, and listing the offered ones would copy a long axis.
	var yielded timeline.Times
	if slices.ContainsFunc(b.entries, func(e *entry) bool { return len(e.offer.On(axis)) < len(e.times(axis)) }) {
		yielded = own.After(stored.Last()).Without(offeredTimes(b.entries, axis).Has)
	}
	return timeline.Union(slots.Until(end), coming(b.planned[axis]), coming(b.awaited[axis]), yielded)
}

// awaitedAfter returns what the log awaits once the batch is committed, and what it should if the run dies before that.
func (b *Batch) awaitedAfter(after *model.Cube) (committed, interrupted model.Awaited) {
	if b.Share != nil || !b.first && !b.last {
		return after.Awaited, interrupted
	}
	byGroup := func(lists []timeline.Times, past *model.Cube) map[string]timeline.Times {
		groups := map[string]timeline.Times{}
		for axis, times := range lists {
			times = times.After(past.Timeline(axis).Last())
			if len(times) > 0 && b.axes[axis].Grid == nil {
				groups[b.axes[axis].Group] = times
			}
		}
		return groups
	}
	committed.Others = byGroup(b.awaited, after)
	if !b.last {
		committed.Run, committed.Planned = b.Run, byGroup(b.planned, after)
	}
	if nothing := (&model.Cube{}); b.first {
		interrupted = model.Awaited{Run: b.Run, Planned: byGroup(b.planned, nothing), Others: byGroup(b.awaited, nothing)}
	}
	return committed, interrupted
}

func (b *Batch) addStatics(set *change.Set) {
	for _, a := range set.Arrays {
		if b.first && !a.Timed() {
			a.Writes = b.statics[a.Path]
		}
	}
}

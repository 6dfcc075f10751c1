package plan

import (
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// draft is a change set that is being worked out: who holds what afterwards.
// The boxes to clear and to write follow from that.
type draft struct {
	before *model.Cube
	// entries are the items that are ingested. Most are new, and will hold just what they offer.
	entries []*entry
	// returning has the handovers of the other entries, and handovers those of the items that are not ingested.
	returning map[*entry]handover
	handovers []handover
	// slots are the times that each axis reserves.
	slots []timeline.Times
	share *model.Share
	// anew are the stored arrays whose values are all given up.
	anew map[string]bool
	// masked are those that give up the values outside their valid range.
	masked map[string]bool
	// listsLacking has gaps looked for even in the arrays that can show them.
	listsLacking bool
	// byURI has the entries, once one has been looked for.
	byURI map[string]*entry
}

// allHandovers yields those of the entries, and then the others.
func (d *draft) allHandovers(yield func(handover) bool) {
	for _, e := range d.entries {
		h, returns := d.returning[e]
		if !returns {
			h = handover{after: e.offer, recorded: e.offer, entry: e}
		}
		if !yield(h) {
			return
		}
	}
	slices.Values(d.handovers)(yield)
}

// heldBefore reports whether any of the items held values.
func (d *draft) heldBefore() bool {
	for h := range d.allHandovers {
		if len(h.before) > 0 {
			return true
		}
	}
	return false
}

// stored returns the array whose values the one at a path takes over, or nil.
func (d *draft) stored(path string) *model.Array {
	if d.anew[path] {
		return nil
	}
	if d.masked[path] {
		return d.before.Array(path).Masked()
	}
	return d.before.Array(path)
}

// ingested returns the entry that brings a holder's values, or nil.
func (d *draft) ingested(holder *model.Holder) *entry {
	if holder.Origin != model.Current {
		return nil
	}
	if d.byURI == nil {
		d.byURI = make(map[string]*entry, len(d.entries))
		for _, e := range d.entries {
			d.byURI[e.Item.URI] = e
		}
	}
	return d.byURI[holder.URI]
}

// edits takes the items from one set of holdings to another, within the share.
func (d *draft) edits(axes int, holdings func(h handover) (from, to model.Holdings)) []model.TimelineEdits {
	edits := make([]model.TimelineEdits, axes)
	for h := range d.allHandovers {
		from, to := holdings(h)
		if d.share != nil {
			from, to = from.Only(d.share.Has), to.Only(d.share.Has)
		}
		for axis := range edits {
			edits[axis].Leave(h.uri(), from.On(axis))
			for _, holding := range to {
				edits[axis].Join(holding.Holder, holding.On(axis))
			}
		}
	}
	return edits
}

// cube returns the cube after the change, and the steps of each axis that differ.
func (d *draft) cube(layout model.Layout) (*model.Cube, []model.StepRange) {
	edits := d.edits(len(layout.Axes), func(h handover) (from, to model.Holdings) { return h.before, h.after })
	for axis, times := range d.slots {
		edits[axis].Reserve(times)
	}
	return d.before.Next(layout, edits)
}

// surviving returns the cube's timelines with only the holdings whose stored values stay.
func (d *draft) surviving(after *model.Cube) *model.Cube {
	if !d.heldBefore() {
		return d.before
	}
	edits := d.edits(len(after.Axes), func(h handover) (from, to model.Holdings) { return h.after, h.kept })
	surviving, _ := after.Next(after.Layout, edits)
	return surviving
}

// set returns the change set without its writes.
func (d *draft) set(after *model.Cube, changed []model.StepRange) *change.Set {
	set := &change.Set{Before: d.before, After: after, Changed: changed}
	for _, a := range after.Arrays {
		next := change.NewArray(after, a, d.stored(a.Path))
		set.Arrays = append(set.Arrays, next)
		if a.Timed() && next.Pads {
			changed[a.Axis] = model.StepRange{To: after.Lengths[a.Axis]}
		}
	}
	if surviving := d.surviving(after); surviving != d.before {
		for axis := range d.before.Axes {
			d.addClears(set, axis, surviving.Timelines[axis])
		}
	}
	for axis := range after.Axes {
		set.Extent.Add(ExtentOf(after.Axes[axis], offeredTimes(d.entries, axis)))
	}
	return set
}

// ExtentOf counts some times of an axis.
func ExtentOf(axis model.Axis, times timeline.Times) chunkmanager.Extent {
	if len(times) == 0 {
		return chunkmanager.Extent{}
	}
	spell := axis.Calendar.Format
	return chunkmanager.Extent{Rows: int64(len(times)), TimeMin: spell(times[0]), TimeMax: spell(times.Last())}
}

// addClears adds what was held and does not survive.
func (d *draft) addClears(set *change.Set, axis int, surviving model.Timeline) {
	for _, stretch := range surviving.Stretches(set.Changed[axis], d.before.Timelines[axis]) {
		if slices.Equal(stretch.Now.Holders(), stretch.Then.Holders()) {
			continue
		}
		afterwards := set.After.Timelines[axis].Stretches(stretch.StepRange, model.Timeline{})
		for _, a := range set.Arrays {
			if a.Axis != axis || a.Role.IsDerived() || a.IsCombined() && len(d.entries) > 0 { // a fold has its own clears
				continue
			}
			held, kept := model.PartsOf(stretch.Then.Holders(), a.Path), model.PartsOf(stretch.Now.Holders(), a.Path)
			ceasing := model.Subtract(held, kept...)
			for _, next := range afterwards {
				a.Clears = appendClears(a.Clears, ceasing, next, a.Path)
			}
		}
	}
}

func appendClears(clears []change.Clear, ceasing []ingestor.Region, next model.Stretch, path string) []change.Clear {
	withdrawn := model.Subtract(ceasing, model.PartsOf(next.Now.Holders(), path)...)
	for _, part := range withdrawn {
		clears = append(clears, change.Clear{Steps: next.StepRange, Part: part, Withdrawn: true})
	}
	for _, part := range model.Subtract(ceasing, withdrawn...) {
		clears = append(clears, change.Clear{Steps: next.StepRange, Part: part})
	}
	return clears
}

// records are those of all items whose holdings change.
func (d *draft) records() []change.Item {
	items := make([]change.Item, 0, len(d.entries)+len(d.handovers))
	for h := range d.allHandovers {
		items = append(items, h.item())
	}
	return items
}

package plan

import (
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// handover is how the holdings of one item change in a commit.
//
// Say that latest.nc had t2m and tp for days 1 to 3. It now has days 3 to 5, and the run selects only t2m.
//
//   - Attached holdings are all that are not Detached. They still answer to the file, so Force may withdraw them.
//     Before the commit that is both variables on days 1 to 3.
//   - Retained holdings are attached, but the run did not bring them: tp on day 3.
//   - Detached holdings are at times that the file has rolled on from: both variables on days 1 and 2.
//   - Leftovers are what the item goes on holding without offering it: the Retained and the Detached together.
//   - Kept holdings are those whose stored values are not cleared: the leftovers, and also t2m on day 3
//     unless the run overwrites it.
type handover struct {
	// before is what it held, and kept the part of that whose stored values stay.
	before, kept model.Holdings
	// after is what it holds from now on.
	after model.Holdings
	// recorded is after with the steps that are missing, as its new record has them.
	recorded model.Holdings
	missing  []chunkmanager.Lack
	// entry brings its values if it is ingested. Otherwise stored is its record so far.
	entry  *entry
	stored *chunkmanager.Item
}

// handoverOf begins that of a stored item which is not ingested.
func handoverOf(record *chunkmanager.Item) handover {
	return handover{stored: record, missing: record.Missing}
}

func (h *handover) uri() string {
	if h.entry != nil {
		return h.entry.Item.URI
	}
	return h.stored.URI
}

// item is the new record. It is large, and so is made only for a batch.
func (h *handover) item() change.Item {
	item := change.Item{Holdings: h.recorded}
	if h.entry != nil {
		item.Record = chunkmanager.Record(*h.entry.Item)
	} else {
		item.Record = *h.stored
	}
	item.Record.Missing = h.missing
	return item
}

// valuesTest returns a model.HasValues, given the role and the axis of each array.
func valuesTest(describe func(path string) (role intake.Role, axis int, known bool)) model.HasValues {
	return func(footprint *model.Footprint, axis int) bool {
		return footprint.HasAny(func(path string) bool {
			role, own, known := describe(path)
			return known && !role.IsDerived() && !role.IsGrid() && (own == axis || own == model.Static)
		})
	}
}

func (p *planner) hasValues() model.HasValues {
	type traits struct {
		role intake.Role
		axis int
	}
	arrays := make(map[string]traits, len(p.specs)) // the specs would keep their entries in memory
	for path, s := range p.specs {
		arrays[path] = traits{s.role, s.axis}
	}
	return valuesTest(func(path string) (intake.Role, int, bool) {
		found, known := arrays[path]
		return found.role, found.axis, known
	})
}

// joinCuts makes one cut of those that differ only in their times, so that a long holding is gone through once.
func joinCuts(cuts []model.Cut) (joined []model.Cut) {
	var times [][]timeline.Times
	for _, cut := range cuts {
		alike := func(other model.Cut) bool {
			return other.Axis == cut.Axis && other.Footprint.ID() == cut.Footprint.ID()
		}
		at := slices.IndexFunc(joined, alike)
		if at < 0 {
			at, joined, times = len(joined), append(joined, cut), append(times, nil)
		}
		times[at] = append(times[at], cut.Times)
	}
	for at := range joined {
		joined[at].Times = timeline.Union(times[at]...)
	}
	return joined
}

// losses are the cuts in one stored item's holdings.
type losses struct{ attached, detached []model.Cut }

func (b *Batch) lossesByURI() map[string]*losses {
	all := map[string]*losses{}
	for _, e := range b.entries {
		for _, taken := range e.takes {
			if all[taken.uri] == nil {
				all[taken.uri] = &losses{}
			}
			if lost := all[taken.uri]; taken.detached {
				lost.detached = append(lost.detached, taken.Cut)
			} else {
				lost.attached = append(lost.attached, taken.Cut)
			}
		}
	}
	return all
}

// without applies an item's losses. They were judged against the version that the run found.
// If an earlier batch has ingested the item since, its new values were judged on their own and stay.
func (c *course) without(holdings model.Holdings, lost *losses, ingestedSince bool) model.Holdings {
	if lost == nil {
		return holdings
	}
	current, earlier := holdings.Split(model.Current)
	detached, retained := earlier.Split(model.Detached)
	for _, cut := range joinCuts(lost.attached) {
		retained = retained.Without(cut, c.hasValues)
		if ingestedSince {
			detached = detached.Without(cut, c.hasValues)
		} else {
			current = current.Without(cut, c.hasValues)
		}
	}
	for _, cut := range joinCuts(lost.detached) {
		detached = detached.Without(cut, c.hasValues)
	}
	return slices.Concat(current, retained, detached).Merged()
}

// ingesting returns the handover of an entry, given what it held and what it loses to the batch's items.
func (c *course) ingesting(e *entry, held model.Holdings, lost *losses) handover {
	h := handover{before: held, after: e.offer, entry: e}
	offered := e.offer
	if c.Share != nil { // the record is that of the whole item, whichever worker writes it last
		elsewhere := e.whole().Only(func(axis int, time cf.Time) bool { return !c.Share.Has(axis, time) })
		offered = append(slices.Clone(offered), elsewhere).Merged()
		for number, axis := range c.axes {
			h.missing = append(h.missing, axis.Missing(e.times(number), elsewhere.On(number).Has)...)
		}
	}
	h.recorded = offered
	if len(held) == 0 {
		return h
	}
	detached, attached := c.without(held, lost, false).Split(model.Detached)
	attached = c.withoutOverwritten(attached, e)
	h.kept = slices.Concat(attached, detached)
	leftovers := slices.Concat(c.leftovers(attached, offered, e), detached)
	h.after, h.recorded = slices.Concat(e.offer, leftovers).Merged(), slices.Concat(offered, leftovers).Merged()
	return h
}

// withoutOverwritten drops the values that an item replaces with no comparison. Force takes
// all that it stored of the arrays that it brings, and so withdraws the steps that it no longer has,
// unless it has rolled on from them.
func (c *course) withoutOverwritten(attached model.Holdings, e *entry) model.Holdings {
	switch {
	case c.Force:
		for _, holding := range attached {
			overwritten := holding.Only(func(axis int, time cf.Time) bool { return !e.rolling.isPast(axis, time) })
			attached = c.minus(attached, overwritten, holding.Footprint.Only(e.footprint.Has))
		}
	case e.grew():
		attached = c.minus(attached, e.whole(), e.footprint)
	}
	return attached
}

// minus cuts a footprint out of some holdings at the times of another holding.
func (c *course) minus(holdings model.Holdings, at model.Holding, footprint *model.Footprint) model.Holdings {
	for axis, times := range at.Times {
		holdings = holdings.Without(model.Cut{Axis: axis, Times: times, Footprint: footprint}, c.hasValues)
	}
	return holdings
}

// leftovers are the values of an earlier version that the new one does not offer. They stay in the cube.
func (c *course) leftovers(attached, offered model.Holdings, e *entry) (leftovers model.Holdings) {
	for _, holding := range offered {
		attached = c.minus(attached, holding, holding.Footprint)
	}
	stays := func(axis int, time cf.Time) bool {
		return e.hasTime(axis, time) || c.Force && !e.rolling.isPast(axis, time)
	}
	rolledOff := func(axis int, time cf.Time) bool { return !stays(axis, time) }
	for _, holding := range attached {
		leftovers = append(leftovers, holding.Only(stays).As(model.Retained), holding.Only(rolledOff).As(model.Detached))
	}
	return leftovers
}

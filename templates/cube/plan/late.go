package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// holdLate leaves out the items that would move published steps. A reader that has
// the cube open asks for steps by position, and would get other times' values.
func (p *planner) holdLate() error {
	if p.InsertLate {
		return nil
	}
	for _, e := range p.entries {
		if reason := p.lateness(e); reason != nil {
			p.hold(e.Item, reason)
		}
	}
	return nil
}

func (p *planner) hold(item *ingestor.Item, reason error) {
	p.plan.Held = append(p.plan.Held, &ingestor.ItemError{Item: *item, Err: reason})
	p.leftOut[item.URI] = true
}

// lateness says why an item is late, or is nil.
func (p *planner) lateness(e *entry) error {
	for number, stored := range p.Cube.Timelines {
		late := slices.IndexFunc(e.times(number), stored.Displaces)
		if late < 0 {
			continue
		}
		axis, prevention := p.axes[number], "--time-step"
		if p.Cube.Axes[number].Grid != nil {
			prevention = "an earlier --time-start"
		}
		return fmt.Errorf("it is held, because its time %s belongs before stored steps, and moving them would show "+
			"an open client other times' values; while no client has the cube open, run with --resume --on-late insert, "+
			"and for a regular series add %s, which keeps a slot for each file to come",
			axis.Calendar.Format(e.times(number)[late]), prevention)
	}
	return nil
}

// deferPastSettling leaves out the items that would make one late that is still being written.
func (p *planner) deferPastSettling() error {
	if p.InsertLate || len(p.Settling) == 0 {
		return nil
	}
	for axis := range p.axes {
		stored := p.Cube.Timeline(axis)
		if p.axes[axis].Grid != nil && stored.Len() > 0 {
			continue // every later time has its slot
		}
		limit := p.settlingFrom(axis)
		for _, e := range p.entries {
			added := e.times(axis).After(stored.Last())
			if len(added) == 0 || added.Last().Compare(limit) <= 0 && !p.followsUndated(e) {
				continue
			}
			if added[0].Compare(limit) < 0 {
				limit = added[0] // this item must not be made late in turn
			}
			if !p.leftOut[e.Item.URI] {
				p.leftOut[e.Item.URI] = true
				p.plan.Deferred = append(p.plan.Deferred, *e.Item)
			}
		}
	}
	return nil
}

// settlingFrom is the earliest time on an axis of an item that is still being written.
// An item that is late already is not waited for.
func (p *planner) settlingFrom(axis int) cf.Time {
	earliest := never
	for _, h := range p.Settling {
		times := p.timesOn(h, axis)
		isLate := slices.ContainsFunc(times, p.Cube.Timeline(axis).Displaces)
		if len(times) > 0 && !isLate && times[0].Compare(earliest) < 0 {
			earliest = times[0]
		}
	}
	return earliest
}

// followsUndated goes by name where an unfinished item's time cannot be read yet.
func (p *planner) followsUndated(e *entry) bool {
	for _, h := range p.Settling {
		if firstTime(h) == never && h.Item.URI < e.Item.URI {
			return true
		}
	}
	return false
}

// awaited returns the times past the end of an axis that items outside the plan are coming for.
func (p *planner) awaited(axis int) timeline.Times {
	if p.Share != nil || p.axes[axis].Grid != nil {
		return nil
	}
	lists := []timeline.Times{p.Cube.Awaited.For(p.Run, p.axes[axis].Group)}
	for _, h := range p.Skipped {
		lists = append(lists, p.timesOn(h, axis))
	}
	return timeline.Union(lists...).After(p.Cube.Timeline(axis).Last())
}

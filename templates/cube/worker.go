package cube

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

const preallocateAgain = "run `firecube zarr preallocate` with all inputs first"

var errNoSlots = errors.New("the cube has no slots; " + preallocateAgain)

// slotUnit is the number of steps that every range of an axis must be a multiple of.
func (l *layout) slotUnit(axis int) int {
	unit := 1
	for _, a := range l.Arrays {
		if a.Axis == axis && a.Role != intake.Time {
			common, rest := unit, a.row()
			for rest != 0 {
				common, rest = rest, common%rest
			}
			unit = min(unit/common*a.row(), timeline.MaxSteps)
		}
	}
	return unit
}

// slotAxis returns the axis that a range is on. "/" names the root among several.
func (l *layout) slotAxis(slots *chunkmanager.Range) (int, error) {
	if len(l.Axes) == 0 {
		return 0, errNoSlots
	}
	if slots.Group == "" && len(l.Axes) == 1 {
		return 0, nil
	}
	var names []string
	for x, axis := range l.Axes {
		if slots.Group == axis.slotGroup() {
			return x, nil
		}
		names = append(names, axis.slotGroup())
	}
	return 0, fmt.Errorf("--slot-group must name a group with a time axis: %s", strings.Join(names, ", "))
}

// slotGroup is never empty, since an empty group in a claim stands for all of them.
func (a axis) slotGroup() string {
	if a.Group == "" {
		return "/"
	}
	return a.Group
}

// outsideOf tests whether a time of an axis is left to other workers.
func (c *cube) outsideOf(slots *chunkmanager.Range, axis int) func(cf.Time) bool {
	if slots == nil {
		return func(cf.Time) bool { return false }
	}
	own, _ := c.slotAxis(slots) // SlotScope has checked it
	return func(t cf.Time) bool {
		at, _ := c.line(axis).Find(t)
		return axis != own || int64(at) < slots.Start || int64(at) >= slots.End
	}
}

func (p *plan) outside(axis int) func(cf.Time) bool { return p.current.outsideOf(p.job.Slots, axis) }

// SlotScope checks a worker's range, and says from the log which items have steps in it.
func (t *Template) SlotScope(job *contract.Job) (func(*chunkmanager.Item) chunkmanager.Scope, error) {
	c, err := load(job.State())
	if err != nil {
		return nil, err
	}
	x, err := c.slotAxis(job.Slots)
	if err != nil {
		return nil, err
	}
	if err := c.checkRange(x, int(job.Slots.Start), int(job.Slots.End)); err != nil {
		return nil, err
	}
	outside := c.outsideOf(job.Slots, x)
	return func(record *chunkmanager.Item) chunkmanager.Scope {
		holdings, _ := timeline.Holdings(record) // load has read them all
		scope := chunkmanager.Elsewhere
		for _, holding := range holdings {
			for _, time := range holding.On(x).Without(outside) {
				if timeline.Lacks(record.Missing, c.Axes[x].Group, time) {
					return chunkmanager.Due
				}
				scope = chunkmanager.Stored
			}
		}
		return scope
	}, nil
}

// checkRange refuses a range that shares a stored object with another. It may reach past the end.
func (c *cube) checkRange(axis, start, end int) error {
	unit, steps := c.slotUnit(axis), c.steps[axis]
	switch {
	case start >= len(steps):
		return fmt.Errorf("slots %d-%d are past the end of the axis, which has %d", start, end, len(steps))
	case start%unit != 0 || end%unit != 0 && end < len(steps):
		from := min((start+unit/2)/unit*unit, (len(steps)-1)/unit*unit)
		to := min(max((end+unit/2)/unit*unit, from+unit), len(steps))
		return fmt.Errorf("slots %d-%d split a chunk or shard, which span %d steps; the nearest valid range is --slot-start %d --slot-end %d", start, end, unit, from, to)
	case slices.ContainsFunc(steps[start:min(end, len(steps))], func(s timeline.Step) bool { return !s.Reserved }):
		return fmt.Errorf("steps %d-%d are not all slots; %s", start, end, preallocateAgain)
	}
	return nil
}

// narrow leaves a worker's entry with the steps of its range, and reports whether the worker wants it.
func (p *plan) narrow(e *entry) (bool, error) {
	if p.job.Slots == nil {
		return true, nil
	}
	wanted := p.job.State().Items[e.Item.URI] != nil
	e.elsewhere = make([]timeline.Times, len(e.steps))
	for x := range e.steps {
		outside := p.outside(x)
		for _, t := range e.times(x) {
			if _, found := p.current.line(x).Find(t); !found {
				return false, e.refuse("its time %s is not one of the cube's slots; %s", p.axes[x].Calendar.Format(t), preallocateAgain)
			}
			if outside(t) {
				e.elsewhere[x] = append(e.elsewhere[x], t)
			}
		}
		e.drop(x, outside)
		wanted = wanted || len(e.times(x)) > 0
	}
	return wanted, nil
}

// checkWorker refuses a worker's plan that would change the metadata.
func (p *plan) checkWorker() error {
	if p.job.Slots == nil {
		return nil
	}
	for id, a := range p.target.Arrays {
		change := ""
		switch stored := p.current.Arrays; {
		case id >= len(stored):
			change = "add"
		case a.Axis == stored[id].Axis && !a.keepsObjectsOf(stored[id]):
			change = "widen"
		case a.Axis != stored[id].Axis || a.timed() && !p.specs[id].meaning.StatedBy(stored[id].meaning()) ||
			slices.ContainsFunc(p.specs[id].parts, func(r reference) bool { return r.entry != nil }):
			change = "change"
		default:
			continue
		}
		return fmt.Errorf("these items would %s the variable %s, which a slot worker cannot do; %s", change, a.Path, preallocateAgain)
	}
	// Which gaps remain for a while depends on where batches end, and only a wider type could show them.
	p.atomic = slices.ContainsFunc(p.target.Arrays, func(a *array) bool { return a.timed() && !a.Role.IsDerived() && !a.showsGaps() && !a.StandIn })
	return nil
}

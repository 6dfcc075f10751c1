package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/regular"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// regulate applies the slot options to every axis.
func (p *planner) regulate() (err error) {
	p.looseSlots = make([]timeline.Times, len(p.axes))
	for number := range p.axes {
		axis, stored := &p.axes[number], p.Cube.Timeline(number)
		axis.Tolerance = cmp.Or(p.Slots.TimeTolerance, axis.Tolerance)
		if axis.Grid != nil || !p.Slots.TimeStep.IsZero() {
			axis.Grid, err = p.gridFor(*axis, stored)
		} else if p.Slots.TimeStart+p.Slots.TimeEnd != "" {
			err = errors.New("--time-start and --time-end need --time-step")
		} else if axis.Tolerance != 0 {
			p.looseSlots[number] = slices.Collect(stored.Slots())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gridFor returns the grid that a regular axis has after the run.
func (p *planner) gridFor(axis model.Axis, stored model.Timeline) (*regular.Grid, error) {
	fitted := regular.Axis{Grid: axis.Grid, Calendar: axis.Calendar, Tolerance: axis.Tolerance, Binned: p.binsTimes()}
	if !axis.Grid.IsSettled() {
		fitted.Stored, fitted.Incoming = stored.Times(), p.incoming(axis.Group)
	}
	return p.slotsIn(axis.Calendar).Grid(fitted)
}

// gainsGrid reports whether the run makes a stored axis regular.
func (p *planner) gainsGrid() bool {
	for number, stored := range p.Cube.Axes {
		if stored.Grid == nil && p.axes[number].Grid != nil && p.Share == nil {
			return true
		}
	}
	return false
}

// incoming returns the times that the items have for the axis of a group, as they have them.
func (p *planner) incoming(group string) timeline.Times {
	var lists []timeline.Times
	for _, h := range p.Headers {
		for _, own := range h.Axes {
			if own.Group == group {
				lists = append(lists, p.binnedTimes(own))
			}
		}
	}
	return timeline.Union(lists...)
}

// place returns an item's times as an axis of the cube has them.
func (p *planner) place(own intake.Axis, number int) (intake.Steps, error) {
	axis := p.axes[number]
	if !sameDates(own, axis.Calendar) {
		return own.Steps, fmt.Errorf("its times are in the %s calendar, but the cube's are in the %s calendar; "+
			"ingest it into another target", own.Calendar, axis.Calendar)
	}
	if p.binsTimes() {
		own.Steps = binned(own.Steps, p.Combine.TimeBin, axis.Calendar)
	}
	if axis.Grid == nil && axis.Tolerance == 0 {
		return own.Steps, nil
	}
	times := make(timeline.Times, len(own.Times))
	for i, time := range own.Times {
		var err error
		if axis.Grid == nil {
			times[i] = regular.Nearest(time, p.looseSlots[number], axis.Tolerance)
		} else if times[i], err = axis.Grid.In(axis.Calendar).Slot(time, axis.Tolerance); err != nil {
			return own.Steps, err
		}
		if i > 0 && times[i] == times[i-1] {
			return own.Steps, fmt.Errorf("two of its times fall into the slot %s; lower --time-tolerance",
				axis.Calendar.Format(times[i]))
		}
	}
	if !slices.Equal(times, own.Times) { // a long list is not kept twice
		own.Times = times
	}
	return own.Steps, nil
}

func sameDates(own intake.Axis, calendar cf.Calendar) bool {
	return calendar.Compatible(own.Calendar) &&
		(len(own.Times) == 0 || calendar.Date(own.Times[0]) == own.Calendar.Date(own.Times[0]))
}

// timesOn returns the times that any item would have on an axis, or none if they do not fit it.
func (p *planner) timesOn(h *intake.Header, axis int) timeline.Times {
	for _, own := range h.Axes {
		if own.Group != p.axes[axis].Group {
			continue
		}
		if placed, err := p.place(own, axis); err == nil {
			return placed.Times
		}
	}
	return nil
}

// timesOf returns all times that some entries have on an axis.
func timesOf(entries []*entry, axis int) timeline.Times {
	return unionOver(entries, func(e *entry) timeline.Times { return e.times(axis) })
}

// offeredTimes leaves out of timesOf what the entries have yielded to others.
func offeredTimes(entries []*entry, axis int) timeline.Times {
	return unionOver(entries, func(e *entry) timeline.Times { return e.offer.On(axis) })
}

func unionOver(entries []*entry, timesOf func(*entry) timeline.Times) timeline.Times {
	var lists []timeline.Times
	for _, e := range entries {
		// The members and tiles of one time come one after another.
		if times := timesOf(e); len(lists) == 0 || !slices.Equal(times, lists[len(lists)-1]) {
			lists = append(lists, times)
		}
	}
	return timeline.Union(lists...)
}

// skippedStart returns the times of bad items that belong before all others of a new regular axis.
// The axis must begin with them, or the items would be late once they are mended. A misdated one does not count.
func (p *planner) skippedStart(number int, incoming timeline.Times) timeline.Times {
	axis := p.axes[number]
	if len(incoming) == 0 || p.Cube.Timeline(number).Len() > 0 {
		return nil
	}
	var lists []timeline.Times
	for _, h := range p.Skipped {
		lists = append(lists, p.timesOn(h, number).Before(incoming[0]))
	}
	slots := axis.Grid.In(axis.Calendar)
	return timeline.Union(lists...).Only(func(t cf.Time) bool { return slots.Between(t, incoming[0]) <= plausibleGap })
}

// newSlots returns the times that an axis gains as slots: all of a regular axis, and those that are preallocated.
func (p *planner) newSlots(number int) (_ timeline.Times, err error) {
	axis, stored := p.axes[number], p.Cube.Timeline(number)
	if p.Share != nil || axis.Grid == nil && !p.Preallocate {
		return nil, nil
	}
	times := timesOf(p.entries, number)
	if axis.Grid == nil {
		times = timeline.Union(stored.Times(), times)
	} else {
		times, err = axis.Grid.In(axis.Calendar).Covering(stored.Ends(), times, p.skippedStart(number, times))
	}
	if err != nil {
		return nil, err
	}
	times = times.Without(func(time cf.Time) bool { return stored.StepOf(time).Slot })
	if late := slices.IndexFunc(times, stored.Displaces); late >= 0 && !p.InsertLate {
		return nil, fmt.Errorf("a slot for %s would move the cube's later steps under an open client; "+
			"while no client has the cube open, add --on-late insert", axis.Calendar.Format(times[late]))
	}
	return times, nil
}

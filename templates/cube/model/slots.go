package model

import (
	"errors"
	"fmt"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// PreallocateAgain is the way out for whatever a slot worker cannot do.
const PreallocateAgain = "run `firecube zarr preallocate` with all inputs first"

// ErrNoSlots refuses slot work on a cube with no time axis.
var ErrNoSlots = errors.New("the cube has no slots; " + PreallocateAgain)

// Share is the slots that one slot worker may write. A nil Share is the whole cube.
type Share struct {
	Axis int
	StepRange
	// first and last are the times of its first and last slot.
	first, last cf.Time
}

// Has reports whether a time of an axis is within the share.
func (s *Share) Has(axis int, time cf.Time) bool {
	return s == nil || axis == s.Axis && time.Compare(s.first) >= 0 && time.Compare(s.last) <= 0
}

// ShareOf checks a claim's slots. They may reach past the end, but not split a stored object.
func (c *Cube) ShareOf(claimed *chunkmanager.SlotRange) (*Share, error) {
	if claimed == nil {
		return nil, nil
	}
	axis, err := c.slotAxis(claimed.Group)
	if err != nil {
		return nil, err
	}
	start, end := int(claimed.Start), int(claimed.End)
	unit, steps := c.SlotUnit(axis), c.Timelines[axis]
	if start >= steps.Len() {
		return nil, fmt.Errorf("slots %d-%d are past the end of the axis, which has %d", start, end, steps.Len())
	}
	if start%unit != 0 || end%unit != 0 && end < steps.Len() {
		from := min((start+unit/2)/unit*unit, (steps.Len()-1)/unit*unit)
		to := min(max((end+unit/2)/unit*unit, from+unit), steps.Len())
		return nil, fmt.Errorf("slots %d-%d split a chunk or shard, which span %d steps; "+
			"the nearest valid range is --slot-start %d --slot-end %d", start, end, unit, from, to)
	}
	own := StepRange{start, end}.Intersect(steps.Whole())
	areSlots := own.Len() > 0
	for s := range steps.segmentsIn(own) {
		areSlots = areSlots && s.slot
	}
	if !areSlots {
		return nil, fmt.Errorf("steps %d-%d are not all slots; %s", start, end, PreallocateAgain)
	}
	return &Share{Axis: axis, StepRange: own, first: steps.At(own.From).Time, last: steps.At(own.To - 1).Time}, nil
}

// SlotUnit is the number of steps that every share of an axis must be a multiple of.
func (l *Layout) SlotUnit(axis int) int {
	unit := 1
	for _, a := range l.Arrays {
		if a.Axis == axis && a.Role != intake.Time && !a.Foreign {
			unit = min(leastCommonMultiple(unit, a.RowSteps()), timeline.MaxSteps)
		}
	}
	return unit
}

func leastCommonMultiple(a, b int) int {
	divisor, rest := a, b
	for rest != 0 {
		divisor, rest = rest, divisor%rest
	}
	return a / divisor * b
}

// slotAxis returns the axis that a claim names. With one axis it need not name any.
func (l *Layout) slotAxis(group string) (int, error) {
	if len(l.Axes) == 0 {
		return 0, ErrNoSlots
	}
	if group == "" && len(l.Axes) == 1 {
		return 0, nil
	}
	var names []string
	for number, axis := range l.Axes {
		if group == axis.SlotGroup() {
			return number, nil
		}
		names = append(names, axis.SlotGroup())
	}
	return 0, fmt.Errorf("--slot-group must name a group with a time axis: %s", strings.Join(names, ", "))
}

// SlotGroup is the axis's name in a claim. The root's is "/", since an empty name stands for all groups.
func (a Axis) SlotGroup() string {
	if a.Group == "" {
		return "/"
	}
	return a.Group
}

package regular

import (
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Grid is a regular axis as the log records it. Its times are in microseconds since 1970.
type Grid struct {
	Step Step `json:"step"`
	// Origin is one of its slots.
	Origin int64  `json:"origin"`
	Anchor Anchor `json:"anchor,omitempty"`
	// First and Last bound it, where the user gave them. An open end follows the data.
	First *int64 `json:"first,omitempty"`
	Last  *int64 `json:"last,omitempty"`
}

// IsSettled reports whether no time can change where the slots lie. The grid may be nil.
func (g *Grid) IsSettled() bool { return g != nil && g.Step.Months == 0 }

// Slots is a grid in a calendar.
type Slots struct {
	Grid
	calendar cf.Calendar
}

// In returns the grid's slots in a calendar.
func (g *Grid) In(calendar cf.Calendar) Slots { return Slots{*g, calendar} }

func fromMicros(micros int64) cf.Time {
	return cf.Time{Seconds: micros / 1e6}.Add(time.Duration(micros%1e6) * time.Microsecond)
}

// at is the time of the slot that is a number of steps after the origin.
func (g Slots) at(number int64) int64 {
	if g.Step.Months > 0 {
		return g.monthSlot(number)
	}
	return g.Origin + number*g.Step.Length.Micros()
}

// floor is the number of the last slot that is not after a time.
func (g Slots) floor(micros int64) int64 {
	if g.Step.Months > 0 {
		return g.monthFloor(micros)
	}
	return floorDiv(micros-g.Origin, g.Step.Length.Micros())
}

func (g Slots) nearest(micros int64) int64 {
	number := g.floor(micros)
	before, after := g.at(number), g.at(number+1)
	if micros-before < after-micros {
		return before
	}
	return after
}

func (g Slots) spell(micros int64) string { return g.calendar.Format(fromMicros(micros)) }

// Has reports whether a time is on the grid, its bounds aside.
func (g Slots) Has(t cf.Time) bool { return g.at(g.floor(timeline.Micros(t))) == timeline.Micros(t) }

// Axis is what a grid is fitted to.
type Axis struct {
	// Grid is nil if the axis has none yet.
	Grid      *Grid
	Calendar  cf.Calendar
	Tolerance Duration
	// Binned says that its times are the starts of their periods.
	Binned bool
	// Stored are the times of its steps, and Incoming those of the input. A settled grid needs neither.
	Stored, Incoming timeline.Times
}

// Grid returns an axis's stored grid or a new one, which the options may extend and never shorten.
func (o Options) Grid(axis Axis) (*Grid, error) {
	first, err := parseBound("time_start", o.TimeStart, axis.Calendar)
	if err != nil {
		return nil, err
	}
	last, err := parseBound("time_end", o.TimeEnd, axis.Calendar)
	if err != nil {
		return nil, err
	}
	g := o.unbounded(axis, first)
	if g.Step.Months > 0 {
		first, last = g.monthBounds(first, last)
	}
	switch {
	case !o.TimeStep.IsZero() && o.TimeStep != g.Step:
		return nil, fmt.Errorf("time_step=%s contradicts the cube, whose slots are %s apart; leave the option out",
			o.TimeStep, g.Step)
	case first != nil && !g.Has(fromMicros(*first)):
		return nil, fmt.Errorf("time_start=%s is not on the cube's axis; the slot before it is %s",
			o.TimeStart, g.spell(g.at(g.floor(*first))))
	case first != nil && last != nil && *last < *first:
		return nil, fmt.Errorf("time_end=%s is before --time-start %s; give a later end", o.TimeEnd, o.TimeStart)
	case 2*axis.Tolerance.Micros() > g.Step.Shortest():
		return nil, fmt.Errorf("time_tolerance=%s is more than half of --time-step %s; give a smaller one",
			axis.Tolerance, g.Step)
	}
	if axis.Grid == nil {
		if off := axis.Stored.Without(g.Has); len(off) > 0 {
			return nil, fmt.Errorf("time_step=%s: the cube holds %s, which is not on that axis; leave the option out",
				g.Step, axis.Calendar.Format(off[0]))
		}
	}
	if first != nil && (g.First == nil || *first < *g.First) {
		g.First = first
	}
	if last != nil && (g.Last == nil || *last > *g.Last) {
		g.Last = new(g.at(g.floor(*last)))
	}
	return &g.Grid, nil
}

// unbounded chooses the step, the origin and the anchor.
func (o Options) unbounded(axis Axis, first *int64) Slots {
	g := Slots{Grid{Step: o.TimeStep}, axis.Calendar}
	var earliest int64
	if len(axis.Stored) > 0 {
		earliest = timeline.Micros(axis.Stored[0])
	} else if len(axis.Incoming) > 0 {
		earliest = timeline.Micros(axis.Incoming[0])
	}
	switch {
	case axis.Grid != nil:
		g.Grid = *axis.Grid
	case first != nil && !g.datedOtherwise(axis, *first, earliest):
		g.Origin = *first
	case g.Step.Months > 0 || distance(g.nearest(earliest), earliest) > axis.Tolerance.Micros():
		g.Origin = earliest // otherwise the slots are on round times
	}
	if g.Step.Months > 0 && !axis.Binned {
		g.Anchor = g.anchorFor(axis.Stored, axis.Incoming, axis.Grid == nil)
	}
	return g
}

func parseBound(option, text string, calendar cf.Calendar) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	t, err := calendar.Parse(text)
	if err == nil && !timeline.Countable(t) {
		err = errors.New("it is too far from 1970")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", option, err)
	}
	return new(timeline.Micros(t)), nil
}

func distance(a, b int64) int64 { return max(a-b, b-a) }

// Slot returns the slot of a time.
func (g Slots) Slot(t cf.Time, tolerance Duration) (cf.Time, error) {
	at := timeline.Micros(t)
	slot := g.nearest(at)
	switch {
	case distance(at, slot) > tolerance.Micros():
		return t, fmt.Errorf("its time %s is off the axis, whose nearest slot is %s; "+
			"allow for that with --time-tolerance", g.spell(at), g.spell(slot))
	case g.First != nil && slot < *g.First:
		return t, fmt.Errorf("its time %s is before the axis, which starts at %s; extend it with an earlier --time-start "+
			"and, while no client has the cube open, --on-late insert", g.spell(at), g.spell(*g.First))
	case g.Last != nil && slot > *g.Last:
		return t, fmt.Errorf("its time %s is after the axis, which ends at %s; extend it with a later --time-end",
			g.spell(at), g.spell(*g.Last))
	}
	return fromMicros(slot), nil
}

// Nearest returns the one of some slots that is within the tolerance of a time, or else that time.
func Nearest(t cf.Time, slots timeline.Times, tolerance Duration) cf.Time {
	next, _ := slots.Find(t)
	best, least := t, tolerance.Micros()+1
	for _, slot := range slots[max(next-1, 0):min(next+1, len(slots))] {
		if apart := distance(timeline.Micros(t), timeline.Micros(slot)); apart < least {
			best, least = slot, apart
		}
	}
	return best
}

// Between counts the slots that lie between two of them.
func (g Slots) Between(earlier, later cf.Time) int64 {
	return g.floor(timeline.Micros(later)) - g.floor(timeline.Micros(earlier)) - 1
}

// Bounds returns the ends that the user gave.
func (g Slots) Bounds() (bounds timeline.Times) {
	for _, bound := range []*int64{g.First, g.Last} {
		if bound != nil {
			bounds = timeline.Union(bounds, timeline.Times{fromMicros(*bound)})
		}
	}
	return bounds
}

// Covering lists the slots within the grid's bounds and between some times.
func (g Slots) Covering(lists ...timeline.Times) (timeline.Times, error) {
	ends := g.Bounds()
	for _, times := range lists {
		if len(times) > 0 {
			ends = timeline.Union(ends, times[:1], times[len(times)-1:])
		}
	}
	if len(ends) == 0 {
		return nil, nil
	}
	first, last := g.floor(timeline.Micros(ends[0])), g.floor(timeline.Micros(ends.Last()))
	if last-first >= timeline.MaxSteps {
		return nil, fmt.Errorf("time_step=%s gives more than the limit of %d slots; give a longer step",
			g.Step, timeline.MaxSteps)
	}
	slots := make(timeline.Times, 0, last-first+1)
	for number := first; number <= last; number++ {
		slots = append(slots, fromMicros(g.at(number)))
	}
	return slots, nil
}

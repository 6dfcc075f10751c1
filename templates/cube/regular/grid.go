package regular

import (
	"errors"
	"fmt"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Grid is a regular axis. Its times are in microseconds since 1970.
type Grid struct {
	Step Step `json:"step"`
	// Origin is one of its slots.
	Origin int64 `json:"origin"`
	// First and Last bound it, where the user gave them. An open end follows the data.
	First *int64 `json:"first,omitempty"`
	Last  *int64 `json:"last,omitempty"`
}

func fromMicros(micros int64) cf.Time {
	return cf.Time{Seconds: micros / 1e6}.Add(time.Duration(micros%1e6) * time.Microsecond)
}

// floor is the last slot that is not after a time.
func (g *Grid) floor(micros int64) int64 {
	step := g.Step.micros()
	return micros - ((micros-g.Origin)%step+step)%step
}

func (g *Grid) nearest(micros int64) int64 { return g.floor(micros + g.Step.micros()/2) }

// Has reports whether a time is on the grid, its bounds aside.
func (g *Grid) Has(t cf.Time) bool { return g.floor(timeline.Micros(t)) == timeline.Micros(t) }

// Grid returns an axis's stored grid or a new one, which the options may extend and never shorten.
func (o Options) Grid(stored *Grid, calendar cf.Calendar, tolerance Step, earliest cf.Time) (*Grid, error) {
	first, err := parseBound("time_start", o.TimeStart, calendar)
	if err != nil {
		return nil, err
	}
	last, err := parseBound("time_end", o.TimeEnd, calendar)
	if err != nil {
		return nil, err
	}
	g := &Grid{Step: o.TimeStep}
	switch at := timeline.Micros(earliest); {
	case stored != nil:
		*g = *stored
	case first != nil:
		g.Origin = *first
	case Step(time.Duration(g.nearest(at)-at).Abs()*time.Microsecond) > tolerance:
		g.Origin = at // otherwise the slots are on round times
	}
	switch {
	case o.TimeStep != 0 && o.TimeStep != g.Step:
		return nil, fmt.Errorf("time_step=%s contradicts the cube, whose slots are %s apart; leave the option out", o.TimeStep, g.Step)
	case first != nil && g.floor(*first) != *first:
		return nil, fmt.Errorf("time_start=%s is not on the cube's axis; the slot before it is %s", o.TimeStart, calendar.Format(fromMicros(g.floor(*first))))
	case first != nil && last != nil && *last < *first:
		return nil, fmt.Errorf("time_end=%s is before time_start=%s", o.TimeEnd, o.TimeStart)
	case 2*tolerance > g.Step:
		return nil, fmt.Errorf("time_tolerance=%s is more than half of time_step=%s", tolerance, g.Step)
	}
	if first != nil && (g.First == nil || *first < *g.First) {
		g.First = first
	}
	if last != nil && (g.Last == nil || *last > *g.Last) {
		g.Last = new(g.floor(*last))
	}
	return g, nil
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

func distance(a, b cf.Time) int64 {
	apart := timeline.Micros(a) - timeline.Micros(b)
	return max(apart, -apart)
}

// Slot returns the slot of a time.
func (g *Grid) Slot(t cf.Time, calendar cf.Calendar, tolerance Step) (cf.Time, error) {
	at := timeline.Micros(t)
	slot, spell := g.nearest(at), func(micros int64) string { return calendar.Format(fromMicros(micros)) }
	switch {
	case distance(t, fromMicros(slot)) > tolerance.micros():
		return t, fmt.Errorf("its time %s is off the axis, whose nearest slot is %s; allow for that with --option time_tolerance", spell(at), spell(slot))
	case g.First != nil && slot < *g.First:
		return t, fmt.Errorf("its time %s is before the axis, which starts at %s; extend it with an earlier time_start", spell(at), spell(*g.First))
	case g.Last != nil && slot > *g.Last:
		return t, fmt.Errorf("its time %s is after the axis, which ends at %s; extend it with a later time_end", spell(at), spell(*g.Last))
	}
	return fromMicros(slot), nil
}

// Nearest returns the reserved step within the tolerance of a time, on an axis with no grid, or else that time.
func Nearest(t cf.Time, steps timeline.Timeline, tolerance Step) cf.Time {
	next, _ := steps.Find(t)
	best, least := t, tolerance.micros()+1
	for _, step := range steps[max(next-1, 0):min(next+1, len(steps))] {
		if step.Reserved && distance(t, step.Time) < least {
			best, least = step.Time, distance(t, step.Time)
		}
	}
	return best
}

// Covering lists the slots within the grid's bounds and between some times.
func (g *Grid) Covering(times timeline.Times) (timeline.Times, error) {
	first, last := int64(1<<62), int64(-1<<62)
	for _, bound := range []*int64{g.First, g.Last} {
		if bound != nil {
			first, last = min(first, *bound), max(last, *bound)
		}
	}
	for _, t := range times {
		first, last = min(first, timeline.Micros(t)), max(last, timeline.Micros(t))
	}
	if first > last {
		return nil, nil
	}
	if (last-first)/g.Step.micros() >= timeline.MaxSteps {
		return nil, fmt.Errorf("time_step=%s gives more than the limit of %d slots", g.Step, timeline.MaxSteps)
	}
	slots := make(timeline.Times, 0, (last-first)/g.Step.micros()+1)
	for at := first; at <= last; at += g.Step.micros() {
		slots = append(slots, fromMicros(at))
	}
	return slots, nil
}

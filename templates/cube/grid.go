package cube

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// SlotOptions give a cube a regular time axis.
type SlotOptions struct {
	TimeStart     string `option:"time_start" help:"The first slot of a regular time axis, such as 2024-01-01T00:00. By default the earliest time of the input."`
	TimeEnd       string `option:"time_end" help:"The last slot, inclusive. A later one extends the axis. By default the latest time of the input."`
	TimeStep      Step   `option:"time_step" help:"Makes the time axis regular, with slots this far apart: 15min, 1h, 1d. Slots with no data read as missing."`
	TimeTolerance Step   `option:"time_tolerance" help:"How far an item's time may be from a slot, such as 30s."`
}

// Step is a length of time, as in 15min, 1h, 1d or 1h30m.
type Step time.Duration

// UnmarshalText reads a step.
func (s *Step) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if unit := strings.TrimLeft(string(text), "0123456789."); err != nil {
		length, known := cf.ParseStep(unit)
		count, notNumber := strconv.ParseFloat(strings.TrimSuffix(string(text), unit), 64)
		if !known || notNumber != nil || count*float64(length) >= 1<<62 {
			return errors.New("want a length of time such as 30s, 15min, 1h or 1d; for months, leave time_step out")
		}
		duration = time.Duration(count * float64(length)).Round(time.Microsecond)
	}
	if duration < 0 || duration%time.Microsecond != 0 {
		return errors.New("want a positive whole number of microseconds")
	}
	*s = Step(duration)
	return nil
}

// MarshalText is the reverse of UnmarshalText.
func (s Step) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Step) String() string { return time.Duration(s).String() }

func (s Step) micros() int64 { return time.Duration(s).Microseconds() }

// grid is a regular axis. Its times are in microseconds since 1970.
type grid struct {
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
func (g *grid) floor(micros int64) int64 {
	step := g.Step.micros()
	return micros - ((micros-g.Origin)%step+step)%step
}

func (g *grid) nearest(micros int64) int64 { return g.floor(micros + g.Step.micros()/2) }

// slotOptions are the user's, or else those of a DirectProduct's schema.
func (t *Template) slotOptions() SlotOptions {
	options := t.SlotOptions
	if schema := t.reader.Schema; schema != nil {
		spell := func(when time.Time) string {
			if when.IsZero() {
				return ""
			}
			return when.UTC().Format(time.RFC3339Nano)
		}
		options.TimeStart = cmp.Or(options.TimeStart, spell(schema.Axis.Start))
		options.TimeEnd = cmp.Or(options.TimeEnd, spell(schema.Axis.End))
		options.TimeStep = cmp.Or(options.TimeStep, Step(max(schema.Axis.Step.Truncate(time.Microsecond), 0)))
	}
	return options
}

// regulate applies the slot options to every axis.
func (p *plan) regulate(t *Template, headers []*intake.Header) error {
	options := t.slotOptions()
	for x := range p.axes {
		axis := &p.axes[x]
		axis.Tolerance = cmp.Or(options.TimeTolerance, axis.Tolerance)
		if axis.Grid == nil && options.TimeStep == 0 {
			if options.TimeStart+options.TimeEnd != "" {
				return errors.New("time_start and time_end need time_step")
			}
			continue
		}
		g, err := options.grid(*axis, p.earliest(x, headers))
		if err != nil {
			return err
		}
		for _, step := range p.current.line(x) {
			if at := timeline.Micros(step.Time); axis.Grid == nil && g.floor(at) != at {
				return fmt.Errorf("time_step=%s: the cube holds %s, which is not on that axis", g.Step, axis.Calendar.Format(step.Time))
			}
		}
		axis.Grid = g
	}
	return nil
}

// earliest is the cube's first time on an axis, or else the input's.
func (p *plan) earliest(x int, headers []*intake.Header) cf.Time {
	if steps := p.current.line(x); len(steps) > 0 {
		return steps[0].Time
	}
	for _, h := range headers {
		for _, own := range h.Axes {
			if own.Group == p.axes[x].Group && len(own.Times) > 0 {
				return own.Times[0]
			}
		}
	}
	return cf.Time{}
}

// grid returns an axis's grid, which the options may extend and never shorten.
func (o SlotOptions) grid(axis axis, earliest cf.Time) (*grid, error) {
	first, err := parseBound("time_start", o.TimeStart, axis.Calendar)
	if err != nil {
		return nil, err
	}
	last, err := parseBound("time_end", o.TimeEnd, axis.Calendar)
	if err != nil {
		return nil, err
	}
	g := &grid{Step: o.TimeStep}
	switch at := timeline.Micros(earliest); {
	case axis.Grid != nil:
		*g = *axis.Grid
	case first != nil:
		g.Origin = *first
	case Step(time.Duration(g.nearest(at)-at).Abs()*time.Microsecond) > axis.Tolerance:
		g.Origin = at // otherwise the slots are on round times
	}
	switch {
	case o.TimeStep != 0 && o.TimeStep != g.Step:
		return nil, fmt.Errorf("time_step=%s contradicts the cube, whose slots are %s apart; leave the option out", o.TimeStep, g.Step)
	case first != nil && g.floor(*first) != *first:
		return nil, fmt.Errorf("time_start=%s is not on the cube's axis; the slot before it is %s", o.TimeStart, axis.Calendar.Format(fromMicros(g.floor(*first))))
	case first != nil && last != nil && *last < *first:
		return nil, fmt.Errorf("time_end=%s is before time_start=%s", o.TimeEnd, o.TimeStart)
	case 2*axis.Tolerance > g.Step:
		return nil, fmt.Errorf("time_tolerance=%s is more than half of time_step=%s", axis.Tolerance, g.Step)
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

// place returns an item's times as an axis of the cube has them.
func (p *plan) place(own intake.Axis, x int) (intake.Steps, error) {
	axis := p.axes[x]
	if !axis.Calendar.Compatible(own.Calendar) || len(own.Times) > 0 && axis.Calendar.Date(own.Times[0]) != own.Calendar.Date(own.Times[0]) {
		return own.Steps, fmt.Errorf("its times are in the %s calendar, but the cube's are in the %s calendar; ingest it into another target", own.Calendar, axis.Calendar)
	}
	if axis.Grid == nil && axis.Tolerance == 0 {
		return own.Steps, nil
	}
	times := make(timeline.Times, len(own.Times))
	for i, t := range own.Times {
		var err error
		if times[i], err = axis.snap(t, p.current.line(x)); err != nil {
			return own.Steps, err
		}
		if i > 0 && times[i] == times[i-1] {
			return own.Steps, fmt.Errorf("two of its times fall into the slot %s; lower time_tolerance", axis.Calendar.Format(times[i]))
		}
	}
	own.Times = times
	return own.Steps, nil
}

// snap returns the slot of a time. Without a grid, a time that is near no slot stays as it is.
func (a axis) snap(t cf.Time, steps timeline.Timeline) (cf.Time, error) {
	at := timeline.Micros(t)
	distance := func(slot cf.Time) int64 { return max(timeline.Micros(slot)-at, at-timeline.Micros(slot)) }
	if a.Grid == nil {
		next, _ := steps.Find(t)
		best, least := t, a.Tolerance.micros()+1
		for _, step := range steps[max(next-1, 0):min(next+1, len(steps))] {
			if step.Reserved && distance(step.Time) < least {
				best, least = step.Time, distance(step.Time)
			}
		}
		return best, nil
	}
	slot, spell := a.Grid.nearest(at), func(micros int64) string { return a.Calendar.Format(fromMicros(micros)) }
	switch {
	case distance(fromMicros(slot)) > a.Tolerance.micros():
		return t, fmt.Errorf("its time %s is off the axis, whose nearest slot is %s; allow for that with --option time_tolerance", spell(at), spell(slot))
	case a.Grid.First != nil && slot < *a.Grid.First:
		return t, fmt.Errorf("its time %s is before the axis, which starts at %s; extend it with an earlier time_start", spell(at), spell(*a.Grid.First))
	case a.Grid.Last != nil && slot > *a.Grid.Last:
		return t, fmt.Errorf("its time %s is after the axis, which ends at %s; extend it with a later time_end", spell(at), spell(*a.Grid.Last))
	}
	return fromMicros(slot), nil
}

// slots returns the times that each axis gains as slots.
func (p *plan) slots() ([]timeline.Times, error) {
	reserved := make([]timeline.Times, len(p.axes))
	for x, axis := range p.axes {
		if p.job.Slots != nil || axis.Grid == nil && !p.allocating {
			continue
		}
		steps := p.current.line(x)
		times := timeline.Union(steps.Times(func(timeline.Step) bool { return true }), timesOf(p.entries, x))
		if axis.Grid != nil {
			var err error
			if times, err = axis.Grid.covering(times); err != nil {
				return nil, err
			}
		}
		reserved[x] = times.Without(func(t cf.Time) bool {
			at, found := steps.Find(t)
			return found && steps[at].Reserved
		})
	}
	return reserved, nil
}

// covering lists the slots within the grid's bounds and between some times.
func (g *grid) covering(times timeline.Times) (timeline.Times, error) {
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

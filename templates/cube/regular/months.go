package regular

import (
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

const microsPerDay = 86_400_000_000

// Anchor says where in its period a slot of months lies. Producers date a monthly mean in any of these ways.
type Anchor string

// The anchors.
const (
	// SameDay is the origin's day and time of day, or the last day of a shorter month.
	SameDay Anchor = ""
	// Middle is halfway through the period, as in CMIP.
	Middle Anchor = "middle"
	// LastDay is the last day of the month, at the origin's time of day.
	LastDay Anchor = "last_day"
)

// monthOf counts the months from the year 0 to a time, and returns how far into its month the time is.
func monthOf(calendar cf.Calendar, micros int64) (month int, into int64) {
	month = calendar.Month(fromMicros(micros))
	return month, micros - monthStart(calendar, month)
}

func monthStart(calendar cf.Calendar, month int) int64 {
	return timeline.Micros(calendar.StartOfMonth(month))
}

// monthSlot is the time of the slot that is a number of steps after the origin.
func (g Slots) monthSlot(number int64) int64 {
	months := g.Step.Months
	month, into := monthOf(g.calendar, g.Origin)
	if g.Anchor == Middle {
		// An even number of months has its middle near the start of one.
		if months%2 == 0 && into > 15*microsPerDay {
			month++
		}
		month += int(number)*months - months/2
		start := monthStart(g.calendar, month)
		return start + (monthStart(g.calendar, month+months)-start)/2
	}
	month += int(number) * months
	lastDay := monthStart(g.calendar, month+1) - microsPerDay + into%microsPerDay
	if g.Anchor == LastDay {
		return lastDay
	}
	// The day is found by its number, since October 1582 lacks ten of them.
	date := g.calendar.Date(fromMicros(monthStart(g.calendar, month)))
	date.Day = g.calendar.Date(fromMicros(g.Origin)).Day
	if day, exists := g.calendar.Time(date); exists {
		return timeline.Micros(day) + into%microsPerDay
	}
	return min(monthStart(g.calendar, month)+into, lastDay)
}

// monthFloor is the number of the last slot that is not after a time.
func (g Slots) monthFloor(micros int64) int64 {
	origin, _ := monthOf(g.calendar, g.Origin)
	month, _ := monthOf(g.calendar, micros)
	number := floorDiv(int64(month-origin), int64(g.Step.Months)) + 1
	for g.monthSlot(number) > micros {
		number--
	}
	return number
}

// datedOtherwise reports whether the earliest time of an axis is off the months that begin at a time_start.
// A user writes 2024-01-01 for January, wherever in the month the producer dates its mean.
func (g Slots) datedOtherwise(axis Axis, start, earliest int64) bool {
	if g.Step.Months == 0 || len(axis.Stored)+len(axis.Incoming) == 0 {
		return false
	}
	g.Origin = start
	g.Anchor = g.anchorFor(axis.Stored, axis.Incoming, true)
	return distance(g.nearest(earliest), earliest) > axis.Tolerance.Micros()
}

// monthBounds takes the months of time_start and time_end whole. Either may be nil.
func (g Slots) monthBounds(start, end *int64) (first, last *int64) {
	if start != nil {
		month, _ := monthOf(g.calendar, *start)
		first = new(g.at(g.floor(monthStart(g.calendar, month)-1) + 1))
	}
	if end != nil {
		month, _ := monthOf(g.calendar, *end)
		last = new(monthStart(g.calendar, month+1) - 1)
	}
	return first, last
}

// anchorFor returns the anchor under which all stored times, and the most others, are slots.
// One time often fits several, so the choice is made again as more arrive.
func (g Slots) anchorFor(stored, incoming timeline.Times, isNew bool) Anchor {
	candidates := []Anchor{g.Anchor, Middle, LastDay, SameDay}
	if isNew {
		candidates = candidates[1:]
	}
	best, fewest := g.Anchor, len(incoming)+1
	for _, anchor := range candidates {
		g.Anchor = anchor
		misses := len(incoming.Without(g.Has))
		if g.at(0) == g.Origin && len(stored.Without(g.Has)) == 0 && misses < fewest {
			best, fewest = g.Anchor, misses
		}
	}
	return best
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

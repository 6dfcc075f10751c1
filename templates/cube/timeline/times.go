// Package timeline is ordered lists of times, and how the log spells them.
// It knows nothing of items or arrays.
package timeline

import (
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
)

// MaxSteps is the longest time axis.
const MaxSteps = cf.MaxTimes

// Countable reports whether a time is within 140,000 years of 1970, which leaves Micros room for arithmetic.
func Countable(t cf.Time) bool { return max(t.Seconds, -t.Seconds) < 1<<62/1_000_000 }

// Micros counts the microseconds from 1970 to a time.
func Micros(t cf.Time) int64 { return t.Seconds*1e6 + int64(t.Nanos)/1e3 }

// Times are times in ascending order, none twice. They are never changed in place.
// In JSON each evenly spaced series of them is [seconds, nanoseconds, count, spacing in nanoseconds].
type Times []cf.Time

// Find returns where a time is or would be.
func (t Times) Find(time cf.Time) (int, bool) {
	return slices.BinarySearchFunc(t, time, cf.Time.Compare)
}

// Has reports whether a time is among them.
func (t Times) Has(time cf.Time) bool {
	_, found := t.Find(time)
	return found
}

// Last returns the latest time, or cf.Missing, which is before all others.
func (t Times) Last() cf.Time {
	if len(t) == 0 {
		return cf.Missing
	}
	return t[len(t)-1]
}

// After returns the times that are later than one.
func (t Times) After(time cf.Time) Times {
	at, found := t.Find(time)
	if found {
		at++
	}
	return t[at:]
}

// Before returns the times that are earlier than one.
func (t Times) Before(time cf.Time) Times {
	at, _ := t.Find(time)
	return t[:at]
}

// SharedStart counts the times that both lists begin with.
func (t Times) SharedStart(other Times) (count int) {
	for count < min(len(t), len(other)) && t[count] == other[count] {
		count++
	}
	return count
}

// Until returns the times up to and including one.
func (t Times) Until(time cf.Time) Times { return t[:len(t)-len(t.After(time))] }

// Without returns the times that fail a test.
func (t Times) Without(drop func(cf.Time) bool) Times {
	// Most tests drop only times at the start or the end, and a long axis is costly to copy.
	for len(t) > 0 && drop(t[0]) {
		t = t[1:]
	}
	for len(t) > 0 && drop(t[len(t)-1]) {
		t = t[:len(t)-1]
	}
	if !slices.ContainsFunc(t, drop) {
		return slices.Clip(t)
	}
	return slices.DeleteFunc(slices.Clone(t), drop)
}

// Only returns the times that pass a test.
func (t Times) Only(keep func(cf.Time) bool) Times {
	return t.Without(func(time cf.Time) bool { return !keep(time) })
}

// Union returns the times that are in any of several lists.
func Union(lists ...Times) Times {
	var filled []Times
	for _, list := range lists {
		// A long axis is costly to copy, and is often joined with a part of itself.
		if len(list) > 0 && (len(filled) == 0 || !filled[len(filled)-1].hasSeries(list)) {
			filled = append(filled, list)
		}
	}
	if len(filled) == 1 {
		return filled[0]
	}
	all := slices.Concat(filled...)
	slices.SortFunc(all, cf.Time.Compare)
	return slices.Compact(all)
}

// hasSeries reports whether some times, at least one, are consecutive ones of these.
func (t Times) hasSeries(times Times) bool {
	at, _ := t.Find(times[0])
	return t[at:].SharedStart(times) == len(times)
}

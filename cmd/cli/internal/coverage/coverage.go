// Package coverage finds the rhythm of a series of times, and the gaps in it.
package coverage

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
)

const (
	day = 86400
	// A spacing within jitter of a whole number of steps keeps the rhythm, and a series
	// is regular if regularShare of its spacings do.
	jitter       = 0.2
	regularShare = 0.8
	// In an irregular series a gap is this many times longer than nine in ten of the spacings.
	irregularGap = 5
)

// Coverage describes the times that hold data.
type Coverage struct {
	// Name is the path of the variable or the name of the column.
	Name     string      `json:"name"`
	Calendar cf.Calendar `json:"calendar"`
	Start    string      `json:"start,omitempty"`
	End      string      `json:"end,omitempty"`
	// Count is the number of different times, and Vacant that of steps on the axis with no data.
	Count  int `json:"count"`
	Vacant int `json:"vacant,omitempty"`
	// Step is the usual spacing as an ISO 8601 duration, or empty if there is none.
	Step string `json:"step,omitempty"`
	Gaps []Gap  `json:"gaps"`
	// Partial is set where only some of the times were read, so Count and Gaps may fall short.
	Partial bool `json:"partial,omitempty"`
	// Even is set if every spacing of the axis is exactly Step.
	Even        bool    `json:"-"`
	First, Last cf.Time `json:"-"`

	rhythm rhythm
}

// Gap lies between two times that hold data.
type Gap struct {
	After  string `json:"after"`
	Before string `json:"before"`
	// Missing counts the steps that the gap lacks. It is 0 in an irregular series.
	Missing  int     `json:"missing_steps,omitempty"`
	Seconds  float64 `json:"seconds"`
	From, To cf.Time `json:"-"`
}

// Of describes ascending, distinct times. held says which have data; nil stands for all.
func Of(name string, calendar cf.Calendar, times []cf.Time, held func(i int) bool) *Coverage {
	c := &Coverage{Name: name, Calendar: calendar, Gaps: []Gap{}, rhythm: rhythmOf(calendar, times)}
	c.Step, c.Even = c.rhythm.iso(), c.rhythm.even
	previous := -1
	for i, t := range times {
		if held != nil && !held(i) {
			c.Vacant++
			continue
		}
		c.Count++
		if previous < 0 {
			c.First = t
		} else {
			c.noteGap(times[previous], t, i-previous-1)
		}
		c.Last, previous = t, i
	}
	if c.Count > 0 {
		c.Start, c.End = calendar.Format(c.First), calendar.Format(c.Last)
	}
	return c
}

// OfSpans describes data of which only the first and last times of its parts are known, and a sample for its rhythm.
func OfSpans(name string, spans [][2]cf.Time, sample []cf.Time) *Coverage {
	c := Of(name, cf.ProlepticGregorian, sample, nil)
	c.Partial, c.Even, c.Gaps = true, false, []Gap{}
	slices.SortFunc(spans, func(a, b [2]cf.Time) int { return a[0].Compare(b[0]) })
	for i, span := range spans {
		if i == 0 {
			c.First, c.Last = span[0], span[1]
		}
		if span[0].Compare(c.Last) > 0 {
			c.noteGap(c.Last, span[0], 0)
		}
		if span[1].Compare(c.Last) > 0 {
			c.Last = span[1]
		}
		c.Start, c.End = c.Calendar.Format(c.First), c.Calendar.Format(c.Last)
	}
	return c
}

// Distinct sorts times in place, and leaves out repeated and missing ones.
func Distinct(times []cf.Time) []cf.Time {
	slices.SortFunc(times, cf.Time.Compare)
	times = slices.Compact(times)
	if len(times) > 0 && times[0] == cf.Missing {
		return times[1:]
	}
	return times
}

func (c *Coverage) noteGap(from, to cf.Time, vacant int) {
	r, missing := c.rhythm, vacant
	if r.step > 0 {
		missing = max(missing, int(math.Round(r.distance(from, to)/r.stepAfter(from)))-1)
	}
	if missing > 0 || r.longest > 0 && Seconds(from, to) > r.longest {
		c.Gaps = append(c.Gaps, Gap{
			After: c.Calendar.Format(from), Before: c.Calendar.Format(to),
			Missing: missing, Seconds: Seconds(from, to), From: from, To: to,
		})
	}
}

// Longest returns at most n of the gaps, in order of time.
func (c *Coverage) Longest(n int) []Gap {
	gaps := slices.Clone(c.Gaps)
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(b.Seconds, a.Seconds) })
	gaps = gaps[:min(n, len(gaps))]
	slices.SortFunc(gaps, func(a, b Gap) int { return a.From.Compare(b.From) })
	return gaps
}

// Rhythm spells the spacing, as in "every 10 min".
func (c *Coverage) Rhythm() string {
	switch r := c.rhythm; {
	case r.step == 0 && r.longest == 0:
		return ""
	case r.step == 0:
		return "irregular"
	case r.stretches != nil:
		latest := Coverage{rhythm: rhythm{monthly: r.monthly, step: r.step}}
		return "lately " + latest.Rhythm()
	case r.monthly && r.step == 1:
		return "monthly"
	case r.monthly && r.step == 12:
		return "yearly"
	case r.monthly && math.Mod(r.step, 12) == 0:
		return fmt.Sprintf("every %g years", r.step/12)
	case r.monthly:
		return fmt.Sprintf("every %g months", r.step)
	default:
		return "every " + spell(r.step)
	}
}

// StepSeconds is about how long a step is, and 0 in an irregular series.
func (c *Coverage) StepSeconds() float64 {
	if c.rhythm.monthly {
		return c.rhythm.step * 30.4 * day
	}
	return c.rhythm.step
}

// Extent spells what a gap lacks.
func (g Gap) Extent() string {
	switch g.Missing {
	case 0:
		return spell(g.Seconds) + " without data"
	case 1:
		return "1 step missing"
	}
	return fmt.Sprintf("%d steps missing", g.Missing)
}

func spell(seconds float64) string {
	for _, unit := range []struct {
		seconds float64
		name    string
	}{{day, "d"}, {3600, "h"}, {60, "min"}} {
		if n := seconds / unit.seconds; n == math.Trunc(n) || n >= 3 {
			return fmt.Sprintf("%g %s", math.Round(n*10)/10, unit.name)
		}
	}
	return fmt.Sprintf("%.4g s", seconds)
}

// Seconds is the time from one moment to another.
func Seconds(from, to cf.Time) float64 {
	return float64(to.Seconds-from.Seconds) + float64(to.Nanos-from.Nanos)/1e9
}

package coverage

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor/cf"
)

// rhythm is how a series is spaced: by a step or, if it is irregular, by no more than longest seconds.
type rhythm struct {
	calendar cf.Calendar
	// monthly makes months the unit of step, in place of seconds.
	monthly, even bool
	step, longest float64
	// stretches are set for a series that changes its step. Then step is the latest.
	stretches []stretch
}

func (r rhythm) distance(from, to cf.Time) float64 {
	if !r.monthly {
		return Seconds(from, to)
	}
	a, b := r.calendar.Date(from), r.calendar.Date(to)
	return float64((b.Year-a.Year)*12 + b.Month - a.Month)
}

func rhythmOf(calendar cf.Calendar, times []cf.Time) rhythm {
	r := rhythm{calendar: calendar, monthly: isMonthly(calendar, times)}
	if len(times) < 2 {
		return r
	}
	spacings := make([]float64, len(times)-1)
	for i := range spacings {
		spacings[i] = r.distance(times[i], times[i+1])
	}
	if r.stretches = stretchesOf(times, spacings); r.stretches != nil {
		r.step = r.stretches[len(r.stretches)-1].step
		return r
	}
	slices.Sort(spacings)
	quantile := func(percent int) float64 { return spacings[(len(spacings)-1)*percent/100] }
	candidates := []float64{quantile(50)}
	// Where many steps are missing, the median is a multiple of the step.
	if finer := quantile(20); finer < candidates[0]*(1-2*jitter) {
		candidates = []float64{finer, candidates[0]}
	}
	for _, step := range candidates {
		if fits(spacings, step) {
			r.step, r.even = step, quantile(0) == quantile(100)
			return r
		}
	}
	if r.monthly {
		r.step = 1
	} else {
		r.longest = irregularGap * quantile(90)
	}
	return r
}

// fits reports whether a step explains the spacings. Scattered ones fit a short step by chance,
// so a third of them must be a single step long.
func fits(spacings []float64, step float64) bool {
	fitting, single := 0, 0
	for _, spacing := range spacings {
		if n := math.Round(spacing / step); n >= 1 && math.Abs(spacing/step-n) <= jitter {
			fitting++
			if n == 1 {
				single++
			}
		}
	}
	return float64(fitting) >= regularShare*float64(len(spacings)) && single*3 >= len(spacings)
}

// isMonthly reports whether all times are in different months, and on about the same day of each.
func isMonthly(calendar cf.Calendar, times []cf.Time) bool {
	earliest, latest := 31, 1
	for i, t := range times {
		date := calendar.Date(t)
		earliest, latest = min(earliest, date.Day), max(latest, date.Day)
		if latest-earliest > 3 || i > 0 && Seconds(times[i-1], t) < 27*day {
			return false
		}
	}
	return true
}

func (r rhythm) iso() string {
	switch {
	case r.step == 0:
		return ""
	case r.monthly && math.Mod(r.step, 12) == 0:
		return fmt.Sprintf("P%.0fY", r.step/12)
	case r.monthly:
		return fmt.Sprintf("P%.0fM", r.step)
	case math.Mod(r.step, day) == 0:
		return fmt.Sprintf("P%.0fD", r.step/day)
	case math.Mod(r.step, 3600) == 0:
		return fmt.Sprintf("PT%.0fH", r.step/3600)
	case math.Mod(r.step, 60) == 0:
		return fmt.Sprintf("PT%.0fM", r.step/60)
	}
	return "PT" + strconv.FormatFloat(math.Round(r.step*1e9)/1e9, 'f', -1, 64) + "S"
}

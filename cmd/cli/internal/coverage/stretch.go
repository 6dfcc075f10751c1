package coverage

import (
	"cmp"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
)

// steadySpacings in a row that are alike make a rhythm of their own, and are no gaps.
const steadySpacings = 12

// stretch is a steady part of a series.
type stretch struct {
	first, last cf.Time
	step        float64
}

// stretchesOf returns nil unless most of a series is steady, and not all with one step.
func stretchesOf(times []cf.Time, spacings []float64) (stretches []stretch) {
	steady := 0
	for from, to := 0, 0; from < len(spacings); from = to {
		for to = from + 1; to < len(spacings) && alike(spacings[to], spacings[from]); {
			to++
		}
		if to-from >= steadySpacings {
			steady += to - from
			median := slices.Sorted(slices.Values(spacings[from:to]))[(to-from)/2]
			stretches = append(stretches, stretch{times[from], times[to], median})
		}
	}
	changes := slices.ContainsFunc(stretches, func(s stretch) bool { return !alike(s.step, stretches[0].step) })
	if !changes || float64(steady) < regularShare*float64(len(spacings)) {
		return nil
	}
	return stretches
}

func alike(spacing, step float64) bool { return math.Abs(spacing-step) <= jitter*step }

// stepAfter is the step that holds after a time. Between two stretches it is the longer of theirs.
func (r rhythm) stepAfter(t cf.Time) float64 {
	if r.stretches == nil {
		return r.step
	}
	endsAfter := func(s stretch, t cf.Time) int { return cmp.Or(s.last.Compare(t), -1) }
	next, _ := slices.BinarySearchFunc(r.stretches, t, endsAfter)
	before, after := r.stretches[max(next-1, 0)], r.stretches[min(next, len(r.stretches)-1)]
	if after.first.Compare(t) <= 0 {
		return after.step
	}
	return max(before.step, after.step)
}

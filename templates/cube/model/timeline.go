package model

import (
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Step is one time of an axis.
type Step struct {
	Time cf.Time
	// holders is nil for a vacant step. Neighbours with the same holders share it.
	holders *[]*Holder
	// Slot says that the step is on the axis whether or not an item holds it.
	Slot bool
}

// Holders lists those that have values at the step.
func (s Step) Holders() []*Holder {
	if s.holders == nil {
		return nil
	}
	return *s.holders
}

// Vacant reports whether no item holds the step.
func (s Step) Vacant() bool { return s.holders == nil }

// Timeline is the steps of an axis, in order. It is never changed in place.
type Timeline []Step

// Find returns the position that a time has or would have.
func (t Timeline) Find(time cf.Time) (int, bool) {
	return slices.BinarySearchFunc(t, time, func(s Step, time cf.Time) int { return s.Time.Compare(time) })
}

// Has reports whether a time is on the axis.
func (t Timeline) Has(time cf.Time) bool {
	_, found := t.Find(time)
	return found
}

// Last returns the time of the last step, or cf.Missing, which is before all others.
func (t Timeline) Last() cf.Time {
	if len(t) == 0 {
		return cf.Missing
	}
	return t[len(t)-1].Time
}

// Displaces reports whether a step for a time would move steps that are on the axis.
func (t Timeline) Displaces(time cf.Time) bool { return time.Compare(t.Last()) < 0 && !t.Has(time) }

// Times returns the times of all steps.
func (t Timeline) Times() timeline.Times { return t.TimesOf(func(Step) bool { return true }) }

// TimesOf returns the times of the steps that pass a test.
func (t Timeline) TimesOf(keep func(Step) bool) timeline.Times {
	count := 0 // counted first, since a list that grows by appending would leave five times its size as garbage
	for _, step := range t {
		if keep(step) {
			count++
		}
	}
	times := slices.Grow(timeline.Times(nil), count)
	for _, step := range t {
		if keep(step) {
			times = append(times, step.Time)
		}
	}
	return times
}

// StepRange is a half-open range of positions along time.
type StepRange struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Len counts the steps.
func (r StepRange) Len() int { return max(r.To-r.From, 0) }

// Intersect returns the steps that are in both ranges.
func (r StepRange) Intersect(other StepRange) StepRange {
	return StepRange{max(r.From, other.From), min(r.To, other.To)}
}

// JoinRanges sorts ranges, and joins those that meet.
func JoinRanges(ranges []StepRange) []StepRange {
	slices.SortFunc(ranges, func(a, b StepRange) int { return a.From - b.From })
	var joined []StepRange
	for _, next := range ranges {
		if last := len(joined) - 1; last >= 0 && joined[last].To >= next.From {
			joined[last].To = max(joined[last].To, next.To)
		} else if next.Len() > 0 {
			joined = append(joined, next)
		}
	}
	return joined
}

// Stretch is consecutive steps that have the same holders, and had the same in an earlier timeline.
type Stretch struct {
	StepRange
	// Now is the first of the steps, and Then what it was before.
	Now, Then Step
	// Was is the position that the first step had, or -1 if the steps are new.
	Was int
}

// IsNew reports whether the earlier timeline lacked the steps.
func (s Stretch) IsNew() bool { return s.Was < 0 }

// Shift is how far the steps' earlier positions are from their present ones.
func (s Stretch) Shift() int { return s.Was - s.From }

// Stretches cuts a range of steps into stretches, by comparison with an earlier
// timeline. No stretch crosses the end of the earlier one.
func (t Timeline) Stretches(steps StepRange, before Timeline) []Stretch {
	if steps.To = min(steps.To, len(t)); steps.Len() == 0 {
		return nil
	}
	var stretches []Stretch
	was, _ := before.Find(t[steps.From].Time)
	for i := steps.From; i < steps.To; i++ {
		for was < len(before) && before[was].Time.Compare(t[i].Time) < 0 {
			was++
		}
		next := Stretch{StepRange: StepRange{i, i + 1}, Now: t[i], Was: -1}
		if was < len(before) && before[was].Time == t[i].Time {
			next.Was, next.Then = was, before[was]
		}
		if last := len(stretches) - 1; last >= 0 && i != len(before) && stretches[last].continuesWith(next) {
			stretches[last].To++
		} else {
			stretches = append(stretches, next)
		}
	}
	return stretches
}

func (s Stretch) continuesWith(next Stretch) bool {
	consecutive := s.IsNew() == next.IsNew() && (s.IsNew() || s.Shift() == next.Shift())
	return consecutive && s.Now.holders == next.Now.holders && s.Then.holders == next.Then.holders
}

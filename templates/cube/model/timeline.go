package model

import (
	"iter"
	"slices"
	"sort"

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
// It refers to the lists of times that it was made from, so a changed copy of a long one takes little memory.
type Timeline struct{ segments []segment }

// segment is consecutive steps, at least one, that differ only in their times.
type segment struct {
	// from is the position of the first step.
	from    int
	times   timeline.Times
	holders *[]*Holder
	slot    bool
}

func (s segment) end() int { return s.from + len(s.times) }

func (s segment) step(i int) Step { return Step{Time: s.times[i], holders: s.holders, Slot: s.slot} }

// first returns the segment with no more than a number of steps.
func (s segment) first(steps int) segment {
	s.times = s.times[:min(steps, len(s.times))]
	return s
}

// segmentAt returns the steps from a position to the end of its segment.
func (t Timeline) segmentAt(position int) segment {
	s := t.segments[t.segmentNumber(position)]
	s.from, s.times = position, s.times[position-s.from:]
	return s
}

func (t Timeline) segmentNumber(position int) int {
	return sort.Search(len(t.segments), func(i int) bool { return t.segments[i].end() > position })
}

// segmentsIn yields the segments that meet a range, cut to fit it.
func (t Timeline) segmentsIn(steps StepRange) iter.Seq[segment] {
	return func(yield func(segment) bool) {
		for _, s := range t.segments[t.segmentNumber(steps.From):] {
			part := steps.Intersect(StepRange{s.from, s.end()})
			if part.Len() == 0 {
				return
			}
			s.from, s.times = part.From, s.times[part.From-s.from:part.To-s.from]
			if !yield(s) {
				return
			}
		}
	}
}

// add is for a timeline that is being built.
func (t *Timeline) add(s segment) {
	s.from = t.Len()
	t.segments = append(t.segments, s)
}

// addFrom adds some steps of another timeline.
func (t *Timeline) addFrom(other Timeline, steps StepRange) {
	if steps.Len() == 0 {
		return
	}
	for s := range other.segmentsIn(steps) {
		t.add(s)
	}
}

// Len counts the steps.
func (t Timeline) Len() int {
	if len(t.segments) == 0 {
		return 0
	}
	return t.segments[len(t.segments)-1].end()
}

// Whole is the range of all steps.
func (t Timeline) Whole() StepRange { return StepRange{To: t.Len()} }

// At returns the step at a position.
func (t Timeline) At(position int) Step { return t.segmentAt(position).step(0) }

// From returns the timeline without the steps before a position.
func (t Timeline) From(position int) (rest Timeline) {
	rest.addFrom(t, StepRange{position, t.Len()})
	return rest
}

// All yields the steps with their positions.
func (t Timeline) All() iter.Seq2[int, Step] {
	return func(yield func(int, Step) bool) {
		for _, s := range t.segments {
			for i := range s.times {
				if !yield(s.from+i, s.step(i)) {
					return
				}
			}
		}
	}
}

// Distinct yields the steps of a range, and may skip any that has the holders of the step before it.
func (t Timeline) Distinct(steps StepRange) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		for s := range t.segmentsIn(steps) {
			if !yield(s.step(0)) {
				return
			}
		}
	}
}

// Find returns the position that a time has or would have.
func (t Timeline) Find(time cf.Time) (int, bool) {
	number := sort.Search(len(t.segments), func(i int) bool { return t.segments[i].times.Last().Compare(time) >= 0 })
	if number == len(t.segments) {
		return t.Len(), false
	}
	at, found := t.segments[number].times.Find(time)
	return t.segments[number].from + at, found
}

// Has reports whether a time is on the axis.
func (t Timeline) Has(time cf.Time) bool {
	_, found := t.Find(time)
	return found
}

// StepOf returns the step of a time. One that is not on the axis is vacant, and no slot.
func (t Timeline) StepOf(time cf.Time) Step {
	if at, found := t.Find(time); found {
		return t.At(at)
	}
	return Step{Time: time}
}

// Last returns the time of the last step, or cf.Missing, which is before all others.
func (t Timeline) Last() cf.Time {
	if len(t.segments) == 0 {
		return cf.Missing
	}
	return t.segments[len(t.segments)-1].times.Last()
}

// Ends returns the first and the last time, as far as there are any.
func (t Timeline) Ends() timeline.Times {
	if len(t.segments) == 0 {
		return nil
	}
	return slices.Compact(timeline.Times{t.At(0).Time, t.Last()})
}

// heldEnds returns the first and the last step that an item holds. Both are vacant if there is none.
func (t Timeline) heldEnds() (first, last Step) {
	for _, s := range t.segments {
		if s.holders == nil {
			continue
		}
		if first.Vacant() {
			first = s.step(0)
		}
		last = s.step(len(s.times) - 1)
	}
	return first, last
}

// Displaces reports whether a step for a time would move steps that are on the axis.
func (t Timeline) Displaces(time cf.Time) bool { return time.Compare(t.Last()) < 0 && !t.Has(time) }

// Times returns the times of all steps.
func (t Timeline) Times() timeline.Times {
	times := make(timeline.Times, 0, t.Len())
	for _, s := range t.segments {
		times = append(times, s.times...)
	}
	return times
}

// Slots yields the times of the steps that are slots.
func (t Timeline) Slots() iter.Seq[cf.Time] {
	return func(yield func(cf.Time) bool) {
		for _, step := range t.All() {
			if step.Slot && !yield(step.Time) {
				return
			}
		}
	}
}

// Package timeline says which items hold which steps of a time axis, and how the
// log records that. It knows arrays only by their numbers.
package timeline

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// MaxSteps is the longest time axis.
const MaxSteps = cf.MaxTimes

// Holder is what one item supplies to each of its steps.
type Holder struct {
	URI  string `json:"-"`
	Name string `json:"-"`
	// Arrays are the arrays that it has values for.
	Arrays Numbers `json:"arrays"`
	// Boxes are the parts of a step that it has of the arrays that it does not have whole.
	Boxes map[int][]ingestor.Region `json:"boxes,omitempty"`
}

// Parts returns what the holder has of an array whose steps are the box whole.
func (h *Holder) Parts(array int, whole ingestor.Region) []ingestor.Region {
	if boxes, partial := h.Boxes[array]; partial {
		return boxes
	}
	if h.Arrays.Has(array) {
		return []ingestor.Region{whole}
	}
	return nil
}

// Crew is the holders of a step. Neighbouring steps with the same holders share one.
type Crew struct{ holders []*Holder }

// Holders lists a crew, which is nil for a vacant step.
func (c *Crew) Holders() []*Holder {
	if c == nil {
		return nil
	}
	return c.holders
}

// Step is one time of an axis.
type Step struct {
	Time cf.Time
	Crew *Crew
	// Reserved keeps the step on the axis when no item holds it.
	Reserved bool
}

// Timeline is the steps of an axis, in order. It is never changed in place.
type Timeline []Step

// Find returns where a time is or would be.
func (t Timeline) Find(time cf.Time) (int, bool) {
	return slices.BinarySearchFunc(t, time, func(s Step, time cf.Time) int { return s.Time.Compare(time) })
}

// Times returns the times of the steps that pass a test.
func (t Timeline) Times(keep func(Step) bool) Times {
	var times Times
	for _, step := range t {
		if keep(step) {
			times = append(times, step.Time)
		}
	}
	return times
}

// Span is a half-open range of steps.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Run is consecutive steps that have one crew and one history.
type Run struct {
	Span
	Crew *Crew
	// Was is where the first step was before, with the crew Former, or -1 if the steps are new.
	Was    int
	Former *Crew
}

// Runs cuts a span into runs, by comparison with an earlier timeline. No run
// crosses the end of the earlier one.
func (t Timeline) Runs(span Span, before Timeline) []Run {
	var runs []Run
	span.To = min(span.To, len(t))
	if span.From >= span.To {
		return nil
	}
	old, _ := before.Find(t[span.From].Time)
	for i := span.From; i < span.To; i++ {
		for old < len(before) && before[old].Time.Compare(t[i].Time) < 0 {
			old++
		}
		run := Run{Span: Span{i, i + 1}, Crew: t[i].Crew, Was: -1}
		if old < len(before) && before[old].Time == t[i].Time {
			run.Was, run.Former = old, before[old].Crew
		}
		if len(runs) > 0 && i != len(before) && runs[len(runs)-1].continuesWith(run) {
			runs[len(runs)-1].To++
		} else {
			runs = append(runs, run)
		}
	}
	return runs
}

func (r Run) continuesWith(next Run) bool {
	consecutive := r.Was < 0 && next.Was < 0 || r.Was >= 0 && next.Was == r.Was+r.To-r.From
	return consecutive && r.Crew == next.Crew && r.Former == next.Former
}

// Extend adds a span to a sorted list, joined to the last one if they meet.
func Extend(spans []Span, span Span) []Span {
	if last := len(spans) - 1; last >= 0 && spans[last].To >= span.From {
		spans[last].To = max(spans[last].To, span.To)
		return spans
	}
	return append(spans, span)
}

// Package timeline says which items hold which steps of a time axis, and how the
// log records that. It knows arrays only by their numbers.
package timeline

import (
	"cmp"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// MaxSteps is the longest time axis.
const MaxSteps = 1 << 25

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

// Action is what an edit does. At one time, actions take effect in this order.
type Action int

const (
	// Leave removes the holders that have the URI of the edit's.
	Leave Action = iota
	// Join adds a holder.
	Join
	// Reserve keeps the step on the axis from now on.
	Reserve
)

// Edit is one change of one step.
type Edit struct {
	Time   cf.Time
	Action Action
	Holder *Holder
}

// Edits are changes of one timeline.
type Edits []Edit

// Add appends the same change for several times.
func (e *Edits) Add(action Action, holder *Holder, times []cf.Time) {
	*e = slices.Grow(*e, len(times))
	for _, time := range times {
		*e = append(*e, Edit{time, action, holder})
	}
}

// Span is a half-open range of steps.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Apply returns the timeline after some edits, which it sorts, and a span outside
// which the two timelines are the same.
func (t Timeline) Apply(edits Edits) (Timeline, Span) {
	if len(edits) == 0 {
		return t, Span{}
	}
	order := func(a, b Edit) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Action, b.Action)) }
	if !slices.IsSortedFunc(edits, order) {
		slices.SortStableFunc(edits, order)
	}
	next, rest := make(Timeline, 0, len(t)+len(edits)), t
	var changed Span
	changed.From, _ = t.Find(edits[0].Time)
	var holders []*Holder
	for len(edits) > 0 {
		step := Step{Time: edits[0].Time}
		at, found := rest.Find(step.Time)
		if next, rest = append(next, rest[:at]...), rest[at:]; found {
			step, rest = rest[0], rest[1:]
		}
		holders = append(holders[:0], step.Crew.Holders()...)
		for ; len(edits) > 0 && edits[0].Time == step.Time; edits = edits[1:] {
			holders = edits[0].apply(&step, holders)
		}
		if step.Crew = next.crewOf(holders); step.Crew != nil || step.Reserved {
			next = append(next, step)
		}
	}
	changed.To = len(next)
	if next = append(next, rest...); len(next) != len(t) {
		changed.To = max(len(next), len(t))
	}
	return next, changed
}

func (e Edit) apply(step *Step, holders []*Holder) []*Holder {
	switch e.Action {
	case Leave:
		return slices.DeleteFunc(holders, func(h *Holder) bool { return h.URI == e.Holder.URI })
	case Join:
		return append(holders, e.Holder)
	}
	step.Reserved = true
	return holders
}

// crewOf returns a crew for the step that comes next.
func (t Timeline) crewOf(holders []*Holder) *Crew {
	switch {
	case len(holders) == 0:
		return nil
	case len(t) > 0 && slices.Equal(t[len(t)-1].Crew.Holders(), holders):
		return t[len(t)-1].Crew
	}
	return &Crew{slices.Clone(holders)}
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

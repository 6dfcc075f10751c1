package timeline

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
)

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

// edit is the same change of several steps.
type edit struct {
	times  Times
	action Action
	holder *Holder
	number int
}

// Edits are changes of one timeline.
type Edits []edit

// Add appends a change of the steps at some times.
func (e *Edits) Add(action Action, holder *Holder, times Times) {
	if len(times) > 0 {
		*e = append(*e, edit{times, action, holder, len(*e)})
	}
}

// Apply returns the timeline after some edits, and a span outside which the two timelines are the same.
func (t Timeline) Apply(edits Edits) (Timeline, Span) {
	if len(edits) == 0 {
		return t, Span{}
	}
	pending := queue(slices.Clone(edits))
	heap.Init(&pending)
	next, rest := make(Timeline, 0, len(t)+t.room(edits)), t
	var changed Span
	changed.From, _ = t.Find(pending.due())
	var holders []*Holder
	for len(pending) > 0 {
		step := Step{Time: pending.due()}
		at, found := rest.Find(step.Time)
		if next, rest = append(next, rest[:at]...), rest[at:]; found {
			step, rest = rest[0], rest[1:]
		}
		holders = append(holders[:0], step.Crew.Holders()...)
		for ; len(pending) > 0 && pending.due() == step.Time; pending.advance() {
			holders = pending[0].apply(&step, holders)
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

// room estimates the steps that edits add. One that begins at a known time is taken to add none.
func (t Timeline) room(edits Edits) (steps int) {
	for i, e := range edits {
		if _, known := t.Find(e.times[0]); !known && (i == 0 || e.times[0] != edits[i-1].times[0]) {
			steps += len(e.times)
		}
	}
	return steps
}

func (e *edit) apply(step *Step, holders []*Holder) []*Holder {
	switch e.action {
	case Leave:
		return slices.DeleteFunc(holders, func(h *Holder) bool { return h.URI == e.holder.URI })
	case Join:
		return append(holders, e.holder)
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

// queue is a heap of edits by the first time that each has left.
type queue []edit

func (q queue) due() cf.Time { return q[0].times[0] }

func (q *queue) advance() {
	first, last := &(*q)[0], len(*q)-1
	if first.times = first.times[1:]; len(first.times) == 0 {
		*first, *q = (*q)[last], (*q)[:last]
	}
	if len(*q) > 1 {
		heap.Fix(q, 0)
	}
}

func (q queue) Less(i, j int) bool {
	a, b := &q[i], &q[j]
	return cmp.Or(a.times[0].Compare(b.times[0]), cmp.Compare(a.action, b.action), cmp.Compare(a.number, b.number)) < 0
}

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)   { *q = append(*q, e.(edit)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

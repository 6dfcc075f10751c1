package model

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// action is what an edit does. At one time, actions take effect in this order.
type action int

const (
	leave action = iota
	join
	reserve
)

// timelineEdit is the same change of several steps.
type timelineEdit struct {
	times   timeline.Times
	action  action
	holders []*Holder
	number  int
}

// TimelineEdits are changes of one timeline.
type TimelineEdits []timelineEdit

// Leave removes all holders of an item from some steps. A step that falls vacant
// becomes a slot, because a position is never removed.
func (e *TimelineEdits) Leave(uri string, times timeline.Times) {
	e.add(leave, &Holder{URI: uri}, times)
}

// Join adds a holder to some steps, which it creates if need be.
func (e *TimelineEdits) Join(holder *Holder, times timeline.Times) { e.add(join, holder, times) }

// Reserve makes slots of some times.
func (e *TimelineEdits) Reserve(times timeline.Times) { e.add(reserve, nil, times) }

func (e *TimelineEdits) add(action action, holder *Holder, times timeline.Times) {
	last := len(*e) - 1
	switch {
	case len(times) == 0:
	case action == join && last >= 0 && (*e)[last].action == join && slices.Equal((*e)[last].times, times):
		(*e)[last].holders = append((*e)[last].holders, holder) // the members or tiles of one time
	default:
		*e = append(*e, timelineEdit{times, action, []*Holder{holder}, len(*e)})
	}
}

// Apply returns the timeline after some edits, and the steps outside which the two timelines are the same.
// It uses the edits up.
func (t Timeline) Apply(edits TimelineEdits) (Timeline, StepRange) {
	if len(edits) == 0 {
		return t, StepRange{}
	}
	pending := editQueue(edits)
	next, rest := make(Timeline, 0, len(t)+t.room(edits)), t
	heap.Init(&pending)
	var changed StepRange
	changed.From, _ = t.Find(pending.due())
	var holders []*Holder
	for len(pending) > 0 {
		step := Step{Time: pending.due()}
		at, found := rest.Find(step.Time)
		if next, rest = append(next, rest[:at]...), rest[at:]; found {
			step, rest = rest[0], rest[1:]
		}
		holders = append(holders[:0], step.Holders()...)
		for ; len(pending) > 0 && pending.due() == step.Time; pending.advance() {
			holders = pending[0].apply(&step, holders)
		}
		step.holders = next.share(holders)
		step.Slot = step.Slot || step.Vacant()
		next = append(next, step)
	}
	changed.To = len(next)
	if next = append(next, rest...); len(next) != len(t) {
		changed.To = len(next)
	}
	return next, changed
}

// room estimates how many steps the edits add, so that a long timeline is allocated once.
// An edit is taken to add none if its first time is on the axis, or among the slots of another edit.
func (t Timeline) room(edits TimelineEdits) (steps int) {
	var reserved timeline.Times
	for _, e := range edits {
		if e.action == reserve {
			reserved = timeline.Union(reserved, e.times)
		}
	}
	steps = len(reserved.Without(t.Has))
	for i, e := range edits {
		first := e.times[0]
		repeats := i > 0 && first == edits[i-1].times[0]
		if !repeats && !t.Has(first) && !reserved.Has(first) {
			steps += len(e.times)
		}
	}
	return steps
}

func (e *timelineEdit) apply(step *Step, holders []*Holder) []*Holder {
	switch e.action {
	case leave:
		return slices.DeleteFunc(holders, func(h *Holder) bool { return h.URI == e.holders[0].URI })
	case join:
		return append(holders, e.holders...)
	}
	step.Slot = true
	return holders
}

// share returns a list of holders for the step that comes next.
func (t Timeline) share(holders []*Holder) *[]*Holder {
	switch {
	case len(holders) == 0:
		return nil
	case len(t) > 0 && slices.Equal(t[len(t)-1].Holders(), holders):
		return t[len(t)-1].holders
	}
	return new(slices.Clone(holders))
}

// editQueue is a heap of edits by the first time that each has left.
type editQueue []timelineEdit

func (q editQueue) due() cf.Time { return q[0].times[0] }

func (q *editQueue) advance() {
	first, last := &(*q)[0], len(*q)-1
	if first.times = first.times[1:]; len(first.times) == 0 {
		*first, *q = (*q)[last], (*q)[:last]
	}
	if len(*q) > 1 {
		heap.Fix(q, 0)
	}
}

func (q editQueue) Less(i, j int) bool {
	a, b := &q[i], &q[j]
	return cmp.Or(a.times[0].Compare(b.times[0]), cmp.Compare(a.action, b.action), cmp.Compare(a.number, b.number)) < 0
}

func (q editQueue) Len() int      { return len(q) }
func (q editQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *editQueue) Push(e any)   { *q = append(*q, e.(timelineEdit)) }

func (q *editQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

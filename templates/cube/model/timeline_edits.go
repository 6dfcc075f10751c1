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
	pending := newEditQueue(edits)
	next := Timeline{make([]segment, 0, len(t.segments)+len(edits))}
	var changed StepRange
	changed.From, _ = t.Find(pending.nextTime())
	var due []*timelineEdit
	copied := 0
	for len(pending) > 0 {
		due = pending.takeDue(due[:0])
		at, found := t.Find(due[0].times[0])
		next.addFrom(t, StepRange{copied, at})

		edited := segment{times: due[len(due)-1].times}
		if found {
			edited = t.segmentAt(at)
		} else if at < t.Len() {
			edited.times = edited.times.Before(t.At(at).Time)
		}
		if len(pending) > 0 {
			edited.times = edited.times.Before(pending.nextTime())
		}
		edited = edited.first(sharedStart(edited.times, due))
		next.addEdited(edited, due)

		pending.putBack(due, len(edited.times))
		copied = at
		if found {
			copied += len(edited.times)
		}
	}
	changed.To = next.Len()
	next.addFrom(t, StepRange{copied, t.Len()})
	if next.Len() != t.Len() {
		changed.To = next.Len()
	}
	return next, changed
}

// sharedStart counts the first of some times that all of some edits begin with.
func sharedStart(times timeline.Times, edits []*timelineEdit) int {
	for i, time := range times {
		for _, e := range edits {
			if i == len(e.times) || e.times[i] != time {
				return i
			}
		}
	}
	return len(times)
}

// addEdited adds a segment as some edits leave it.
func (t *Timeline) addEdited(s segment, edits []*timelineEdit) {
	holders := slices.Clone(s.step(0).Holders())
	for _, e := range edits {
		switch e.action {
		case leave:
			holders = slices.DeleteFunc(holders, func(h *Holder) bool { return h.URI == e.holders[0].URI })
		case join:
			holders = append(holders, e.holders...)
		case reserve:
			s.slot = true
		}
	}
	switch last := len(t.segments) - 1; {
	case len(holders) == 0:
		s.holders, s.slot = nil, true
	case last >= 0 && slices.Equal(t.segments[last].step(0).Holders(), holders):
		s.holders = t.segments[last].holders
	default:
		s.holders = new(holders)
	}
	t.add(s)
}

// editQueue is a heap of edits by the first time that each has left.
type editQueue []*timelineEdit

func newEditQueue(edits TimelineEdits) editQueue {
	queue := make(editQueue, len(edits))
	for i := range edits {
		queue[i] = &edits[i]
	}
	heap.Init(&queue)
	return queue
}

func (q editQueue) nextTime() cf.Time { return q[0].times[0] }

// takeDue moves the edits of the next time to a list, in the order in which they take effect.
func (q *editQueue) takeDue(due []*timelineEdit) []*timelineEdit {
	time := q.nextTime()
	for len(*q) > 0 && q.nextTime() == time {
		due = append(due, heap.Pop(q).(*timelineEdit))
	}
	return due
}

// putBack queues what is left of some edits, once they are done with a number of their times.
func (q *editQueue) putBack(edits []*timelineEdit, done int) {
	for _, e := range edits {
		e.times = e.times[done:]
		if len(e.times) > 0 {
			heap.Push(q, e)
		}
	}
}

func (q editQueue) Less(i, j int) bool {
	a, b := q[i], q[j]
	return cmp.Or(a.times[0].Compare(b.times[0]), cmp.Compare(a.action, b.action), cmp.Compare(a.number, b.number)) < 0
}

func (q editQueue) Len() int      { return len(q) }
func (q editQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *editQueue) Push(e any)   { *q = append(*q, e.(*timelineEdit)) }

func (q *editQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

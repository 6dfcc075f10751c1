package plan

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// entry is an item on its way into the cube.
type entry struct {
	*intake.Header
	*fit
	*dating
	*past
	// key is that of its holders.
	key uint64
	// offer is what the item is to hold within the run's share. It shrinks where the item yields to another.
	offer model.Holdings
	// takes are the boxes that stored items lose to it, its own earlier version among them.
	takes []taking
}

// past is what the cube already knows of an item.
type past struct {
	// record is what the log has of the item, or nil.
	record *chunkmanager.Item
	// unchanged says that the cube has this very version, so that the item can only add to what it holds.
	unchanged bool
	// rolling says which times a forced item has rolled on from.
	rolling rolling
	// intact has, by array, the boxes in which a changed item is known to be as the cube has it.
	intact map[string][]intactBox
}

// noPast is shared by all items that the log does not know, and is never changed.
var noPast = &past{}

// dating is where an item's times go. Items that have the same share one.
type dating struct {
	// steps are all of the item's, for each axis of the cube, and allTimes are their times.
	steps    []intake.Steps
	allTimes []timeline.Times
}

func newDating(axes int) *dating {
	return &dating{make([]intake.Steps, axes), make([]timeline.Times, axes)}
}

// fit is where an item's variables go. Items that are alike share one.
type fit struct {
	supplies  []supply
	footprint *model.Footprint
	// cropped counts the values that lie outside grid_bounds.
	cropped int
}

// supply is a variable and its place in a step of an array.
type supply struct {
	*intake.Variable
	// array is the path of that array.
	array   string
	part    ingestor.Region
	mapping view.Mapping
}

// taking is a cut in the holdings of a stored item.
type taking struct {
	uri      string
	detached bool
	model.Cut
}

// supplyOf returns the first variable that goes into an array.
func (f *fit) supplyOf(array string) (supply, bool) {
	if i := slices.IndexFunc(f.supplies, func(s supply) bool { return s.array == array }); i >= 0 {
		return f.supplies[i], true
	}
	return supply{}, false
}

// times are all of the item's on an axis.
func (e *entry) times(axis int) timeline.Times { return e.steps[axis].Times }

func (e *entry) hasTime(axis int, time cf.Time) bool { return e.times(axis).Has(time) }

// whole is the holding of all that the item has.
func (e *entry) whole() model.Holding {
	holder := &model.Holder{URI: e.Item.URI, Name: e.Item.Name, Key: e.key, Footprint: e.footprint}
	return model.Holding{Holder: holder, Times: e.allTimes}
}

// grew reports whether the item is a group that has gained files and changed in no other way.
func (e *entry) grew() bool { return e.record != nil && e.record.GrewInto(*e.Item) }

func (e *entry) refuse(format string, args ...any) error {
	return contract.Blame(*e.Item, fmt.Errorf(format, args...))
}

// source is where the values of a supply come from.
func (e *entry) source(s supply) *change.Source {
	return &change.Source{Header: e.Header, Variable: s.Variable, Mapping: s.mapping}
}

// once shows a supply as one step, or as a static array.
func (e *entry) once(s supply, items Reader) view.View {
	return change.Write{Source: e.source(s)}.View(items, model.Static)
}

// writes places a part of a supply at consecutive steps of an axis, all of them the item's.
// There is more than one write where the item has those steps in another order.
func (e *entry) writes(
	s supply, part ingestor.Region, axis int, line model.Timeline, steps model.StepRange,
) []change.Write {
	source := e.source(s)
	if s.Along == model.Static {
		return []change.Write{{Steps: steps, Part: part, Source: source, Time: view.Dim{Source: view.Repeat}}}
	}
	own := &e.steps[axis]
	first, _ := own.Times.Find(line.At(steps.From).Time)
	indexAt := func(step int) int {
		i := first + step - steps.From
		if time := line.At(step).Time; i >= len(own.Times) || own.Times[i] != time {
			i, _ = own.Times.Find(time)
		}
		return own.Source(i)
	}
	var writes []change.Write
	for from := steps.From; from < steps.To; {
		to, direction := from+1, 1
		if to < steps.To && indexAt(to) == indexAt(from)-1 {
			direction = -1
		}
		for to < steps.To && indexAt(to) == indexAt(to-1)+direction {
			to++
		}
		time := view.Dim{Source: s.Along, Offset: indexAt(from) - direction*from, Reversed: direction < 0}
		inOrder := model.StepRange{From: from, To: to}
		writes = append(writes, change.Write{Steps: inOrder, Part: part, Source: source, Time: time})
		from = to
	}
	return writes
}

// bytes is about the size of the values that the run stores of the item.
func (e *entry) bytes() int64 {
	var total float64
	for _, v := range e.Variables {
		if v.Timed || len(e.Axes) == 0 {
			total += float64(change.BytesOf(v))
		}
	}
	own, offered := 0, 0
	for axis := range e.steps {
		own, offered = own+len(e.times(axis)), offered+len(e.offer.On(axis))
	}
	if offered < own {
		total *= float64(offered) / float64(own)
	}
	return int64(total)
}

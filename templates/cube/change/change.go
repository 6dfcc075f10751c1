// Package change is the change set: all that one commit does to a cube, as a
// value. The planner makes it, and the writer and the sink only read it.
package change

import (
	"slices"
	"sort"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/fold"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// Set takes a cube from one moment to the next. All positions are those of After.
type Set struct {
	Before, After *model.Cube
	// Changed has, for each axis, the steps outside which its timeline is the same.
	Changed []model.StepRange
	// Arrays has one for each of After.
	Arrays []*Array
	// Items are those whose records change, and Removed the URIs of those that leave the cube.
	Items    []Item
	Removed  []string
	Receipts Receipts
	// Extent counts the steps that are ingested or deleted.
	Extent chunkmanager.Extent
	// Awaited is what the log should await if the run dies before the commit.
	Awaited model.Awaited
	// Expires says that what is cleared is only old, and not wrong, so readers may see it until it has gone.
	Expires bool
}

// Receipts are those that change. The writer works out the digests of what it folds in.
type Receipts map[model.Receipt][]*model.Contribution

// Array is the change of one array. Its stored values stay unless they are cleared.
type Array struct {
	*model.Array
	// Before is the array whose stored values it takes over, or nil.
	Before *model.Array
	// Writes are in the order of their first steps. They overlap neither each other nor a value that stays.
	Writes []Write
	// Clears are stored values that cease, in the order of their first steps.
	Clears []Clear
	// Repairs are steps to be written again with the values that they should have, in case they are damaged.
	Repairs []model.StepRange
	// Pads says that the array grows, and that what it gains must be written to read as missing.
	Pads bool
}

// NewArray returns the change of an array in which nothing is written or cleared yet.
func NewArray(cube *model.Cube, a, before *model.Array) *Array {
	// A chunk that was kept as its source had it may have anything past the array's edge.
	pads := a.Outgrows(before) && (a.FillsGaps() || cube.Options.Keeps() || a.Refers)
	return &Array{Array: a, Before: before, Pads: pads}
}

// Sort puts the writes and the clears in their order, in a set that is being built.
func (a *Array) Sort() {
	slices.SortStableFunc(a.Writes, func(x, y Write) int { return x.Steps.From - y.Steps.From })
	slices.SortStableFunc(a.Clears, func(x, y Clear) int { return x.Steps.From - y.Steps.From })
}

// Write is a box that gets values from an item.
type Write struct {
	// Steps is empty in a static array.
	Steps model.StepRange
	Part  ingestor.Region
	*Source
	// Time says which of the variable's indexes each step shows.
	Time view.Dim
	// Repeats says that a static array has these values already, unless it is damaged.
	Repeats bool
	// Layers, if set, are all the values that overlap in the box, from the top. They take the place of Source's.
	Layers []Layer
}

// Layer is a write among others that overlap it. One with no Source stands for stored values.
type Layer struct {
	Write
	// Shift says that the stored step i+Shift is now the step i.
	Shift int
}

// Source is a variable of an item, or one that the cube makes up itself.
type Source struct {
	Header   *intake.Header
	Variable *intake.Variable
	// Made is set instead of the two above.
	Made *ingestor.Variable
	// Form is that of Made.
	Form view.Form
	// Mapping places the variable in one step.
	Mapping view.Mapping
	// Fold is set instead of all the above where values are combined. Leading is one of its sources for the box, or nil.
	Fold    *fold.Fold
	Leading *fold.Source
}

// Clear is a box whose stored values cease.
type Clear struct {
	Steps model.StepRange
	Part  ingestor.Region
	// Withdrawn says that no write takes their place, so that they read as missing.
	Withdrawn bool
	// Merged says that a write takes them in as a layer.
	Merged bool
}

// Item is an item's new record.
type Item struct {
	// Record has the item's identity, and what is Missing of it.
	Record   chunkmanager.Item
	Holdings model.Holdings
}

// Reader reads the values of items. An intake.Reader is one.
type Reader interface {
	fold.Items
	// Values returns a variable that reads on demand. With cached set it is read whole, once.
	Values(h *intake.Header, v *intake.Variable, cached bool) *ingestor.Variable
}

// cachedBytes is the largest variable that is read whole when it is needed in many small parts.
const cachedBytes = 4 << 20

// View shows the write's values in an array whose time dimension is along.
func (w Write) View(items Reader, along int) view.View {
	if w.Made != nil {
		return view.View{Variable: w.Made, Mapping: model.WithTime(w.Mapping, along, w.Time), From: w.Form}
	}
	values := items.Values(w.Header, w.Variable, w.takesLittleOfAChunk() && BytesOf(w.Variable) <= cachedBytes)
	return view.View{Variable: values, Mapping: model.WithTime(w.Mapping, along, w.Time), From: w.Variable.Form}
}

func (w Write) takesLittleOfAChunk() bool {
	v := w.Variable
	return v.Along != model.Static && v.Chunks != nil && 4*w.Steps.Len() < min(v.Chunks[v.Along], v.Shape[v.Along])
}

// BytesOf is the size of a variable's decoded values.
func BytesOf(v *intake.Variable) int {
	return ingestor.Region{Shape: v.Shape}.Len() * chunkwriter.Width(v.Form.Type)
}

// IsSparse reports whether the source's missing values stand for none.
func (s *Source) IsSparse() bool { return s.Variable != nil && s.Variable.Sparse }

// Unchanged returns the set between two cubes in which no value is written or cleared.
func Unchanged(before, after *model.Cube) *Set {
	set := &Set{Before: before, After: after, Changed: make([]model.StepRange, len(after.Axes))}
	for _, a := range after.Arrays {
		set.Arrays = append(set.Arrays, NewArray(after, a, before.Array(a.Path)))
	}
	return set
}

// Rebuilds reports whether the stored array at a path loses all its objects:
// it is re-encoded, replaced whole, or dropped.
func (s *Set) Rebuilds(path string) bool {
	old, next := s.Before.Array(path), s.Array(path)
	return old != nil && (next == nil || next.Before == nil || !next.KeepsObjectsOf(next.Before))
}

// Array returns the change of the array at a path, or nil.
func (s *Set) Array(path string) *Array {
	if number, found := s.After.Number(path); found {
		return s.Arrays[number]
	}
	return nil
}

// FirstMoved returns the first position of an axis that gets another time, if any does.
func (s *Set) FirstMoved(axis int) (position int, moves bool) {
	before, after := s.Before.Timeline(axis), s.After.Timeline(axis)
	steps := s.Changed[axis].Intersect(before.Whole())
	// Once one position has another time, so have all after it.
	hasMoved := func(i int) bool { return before.At(steps.From+i).Time != after.At(steps.From+i).Time }
	if kept := sort.Search(steps.Len(), hasMoved); kept < steps.Len() {
		return steps.From + kept, true
	}
	return 0, false
}

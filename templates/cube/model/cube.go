// Package model is a cube at one moment, as the log describes it: its time axes,
// its arrays by path, and which item holds which boxes of them. It reads no store,
// and knows nothing of how chunks are kept. docs/reference/glossary.md explains its words.
package model

import (
	"errors"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/regular"
	"github.com/firecube/firecube/templates/cube/view"
)

// Cube is a cube at one moment. Once it has been handed on, it is not changed.
type Cube struct {
	Layout
	Extent
	// Edits are those that other tools made to attributes, by the path of their group or array.
	Edits map[string]Edit
	// Awaited are times that no later step may be stored without making room for.
	Awaited Awaited
	// Timelines has one for each axis. It is nil in an outline.
	Timelines []Timeline

	// numbers has the place of each path in Arrays.
	numbers map[string]int
	// hasLevels says that Arrays includes those of the pyramid.
	hasLevels bool
}

// Layout is what a cube is made of. An axis is known by its place in Axes, which only ever grows.
type Layout struct {
	Options chunking.Options      `json:"options"`
	Groups  map[string]zarr.Attrs `json:"groups"`
	// Home is the group that an item's root goes into. Only an adopted cube or a pyramid has one.
	Home string `json:"home,omitempty"`
	// TimeFrom is the latest time_from, for a run that leaves it out.
	TimeFrom string `json:"time_from,omitempty"`
	// Combine has the time bin, and the latest methods for a run that leaves them out.
	Combine combine.Options `json:"combining,omitzero"`
	// Growth says which other dimensions grow.
	Growth  growth.Options `json:"growth,omitzero"`
	Pyramid *Pyramid       `json:"pyramid,omitempty"`
	Axes    []Axis         `json:"axes"`
	Arrays  []*Array       `json:"arrays"`
}

// Axis is a time axis. Its times are in its Timeline.
type Axis struct {
	Group    string        `json:"group"`
	Dim      string        `json:"dim"`
	Calendar cf.Calendar   `json:"calendar"`
	Grid     *regular.Grid `json:"grid,omitempty"`
	// Tolerance is how far an item's time may be from its slot.
	Tolerance regular.Duration `json:"tolerance,omitempty"`
	// ChunkSteps and ShardSteps are the sizes along time that all arrays of an axis with slots share.
	ChunkSteps int `json:"steps,omitempty"`
	ShardSteps int `json:"shard_steps,omitempty"`
}

// Extent is what an append changes of the metadata.
type Extent struct {
	Lengths []int    `json:"lengths"`
	Start   Coverage `json:"start,omitzero"`
	End     Coverage `json:"end,omitzero"`
}

// Coverage is the first or last time that holds data, and its time_coverage attribute.
type Coverage struct {
	Time cf.Time `json:"time"`
	Text string  `json:"text"`
}

// Next returns the cube with another layout and edited timelines.
// It also returns, for each axis, the steps outside which nothing has changed.
func (c *Cube) Next(layout Layout, edits []TimelineEdits) (*Cube, []StepRange) {
	next := &Cube{Extent: Extent{Start: c.Start, End: c.End}, Edits: c.Edits, Awaited: c.Awaited}
	next.SetLayout(layout)
	changed := make([]StepRange, len(layout.Axes))
	for axis := range layout.Axes {
		steps := c.Timeline(axis)
		if axis < len(edits) {
			steps, changed[axis] = steps.Apply(edits[axis])
		}
		next.Timelines, next.Lengths = append(next.Timelines, steps), append(next.Lengths, steps.Len())
	}
	return next, changed
}

// SetLayout is for a cube that is being built.
func (c *Cube) SetLayout(layout Layout) {
	c.Layout, c.numbers = layout, make(map[string]int, len(layout.Arrays))
	c.Arrays = slices.Clone(layout.Arrays)
	c.hasLevels = slices.ContainsFunc(c.Arrays, func(a *Array) bool { return a.Level != nil })
	for number, a := range c.Arrays {
		c.numbers[a.Path] = number
	}
}

// SetArray replaces the array of the same path, in a cube that is being built.
func (c *Cube) SetArray(a *Array) { c.Arrays[c.numbers[a.Path]] = a }

// Array returns the array at a path, or nil.
func (c *Cube) Array(path string) *Array {
	if number, found := c.numbers[path]; found {
		return c.Arrays[number]
	}
	return nil
}

// Number returns the place of a path in Arrays.
func (c *Cube) Number(path string) (int, bool) {
	number, found := c.numbers[path]
	return number, found
}

// TimeArray returns the coordinate of an axis, or nil.
func (l *Layout) TimeArray(axis int) *Array {
	for _, a := range l.Arrays {
		if a.Role == intake.Time && a.Axis == axis {
			return a
		}
	}
	return nil
}

// Timeline returns the steps of an axis. An axis that the cube does not have yet has none.
func (c *Cube) Timeline(axis int) Timeline {
	if axis < len(c.Timelines) {
		return c.Timelines[axis]
	}
	return Timeline{}
}

// Shaped returns an array's description with its length along time.
func (c *Cube) Shaped(a *Array) *zarr.Array { return a.withLength(c.Lengths) }

// StepsOf returns the steps that a box of an array spans, up to the end of its axis.
func (c *Cube) StepsOf(a *Array, box ingestor.Region) StepRange {
	return a.StepsOf(box).Intersect(c.Timelines[a.Axis].Whole())
}

// Covers reports whether an array has anything to store within a box.
func (c *Cube) Covers(a *Array, box ingestor.Region) bool {
	a, box = a.Finest(box)
	if !Meet(a.PartOf(box), a.WholeStep()) {
		return false
	}
	if !a.Timed() {
		return a.Foreign || slices.ContainsFunc(a.Parts, func(p Part) bool { return Meet(p.Box, box) })
	}
	steps := c.StepsOf(a, box)
	if a.CoversEveryStep() {
		return steps.Len() > 0
	}
	part := a.PartOf(box)
	holds := func(h *Holder) bool { return h.Meets(a.Path, part) }
	for step := range c.Timelines[a.Axis].Distinct(steps) {
		if slices.ContainsFunc(step.Holders(), holds) {
			return true
		}
	}
	return false
}

// Values reads the arrays of a stored cube. It is all that planning needs of a store.
type Values interface {
	Variable(a *Array) *ingestor.Variable
}

// IsDamage reports whether an error of Values is that of a lost or corrupt object of the cube.
func IsDamage(err error) bool {
	_, blamed := errors.AsType[*ingestor.ItemError](err)
	return !blamed && errors.Is(err, zarr.ErrDamaged)
}

// View shows a stored array with time as its dimension along, which repeats a static array.
// The view's step i is the stored step i+shift.
func (a *Array) View(values Values, along, shift int) view.View {
	mapping := view.Identity(len(a.Zarr.Shape))
	if a.moved != nil {
		mapping, a = slices.Clone(a.moved.mapping), a.moved.stored
	}
	if a.Timed() {
		mapping[a.Along].Offset = shift
	} else {
		mapping = WithTime(mapping, along, view.Dim{Source: view.Repeat})
	}
	return view.View{Variable: values.Variable(a), Mapping: mapping, From: a.form}
}

package cube

import (
	"bytes"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/regular"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// static is the Axis and the Along of an array that has no time dimension.
const static = -1

// layout is what a cube is made of. Axes and arrays are known by their places in
// these lists, to which they are only ever added.
type layout struct {
	Options chunking.Options      `json:"options"`
	Groups  map[string]zarr.Attrs `json:"groups"`
	// Home is the group that an item's root goes into. Only an adopted cube has one.
	Home string `json:"home,omitempty"`
	// TimeFrom is the latest time_from, for a run that leaves it out.
	TimeFrom string   `json:"time_from,omitempty"`
	Axes     []axis   `json:"axes"`
	Arrays   []*array `json:"arrays"`
}

// axis is a time axis. Its times are in the records of the items.
type axis struct {
	Group    string      `json:"group"`
	Dim      string      `json:"dim"`
	Calendar cf.Calendar `json:"calendar"`
	// Array holds its times.
	Array int           `json:"array"`
	Grid  *regular.Grid `json:"grid,omitempty"`
	// Tolerance is how far an item's time may be from its slot.
	Tolerance regular.Step `json:"tolerance,omitempty"`
	// Steps and ShardSteps are the sizes along time that all arrays of an axis with slots share.
	Steps      int `json:"steps,omitempty"`
	ShardSteps int `json:"shard_steps,omitempty"`
}

// array is one array. It is never changed in place.
type array struct {
	Path string `json:"path"`
	// Zarr has the length 0 along time, so that an append leaves it as it is.
	Zarr *zarr.Array `json:"zarr"`
	Role intake.Role `json:"role,omitempty"`
	Axis int         `json:"axis"`
	// Along is the dimension that is the Axis.
	Along int `json:"along"`
	// Parts are what is stored of a static array.
	Parts []part `json:"parts,omitempty"`
	// StandIn says that its gaps are stored, as a standIn has them.
	StandIn bool `json:"stand_in,omitempty"`

	form view.Form
}

type part struct {
	Box ingestor.Region `json:"box"`
	// Digest recognises the same values in another item without reading the cube.
	Digest uint64 `json:"digest,omitempty"`
}

func (a *array) timed() bool { return a.Axis != static }

// step is the box of one step, without the time dimension.
func (a *array) step() ingestor.Region { return ingestor.Whole(withoutTime(a.Zarr.Shape, a.Along)) }

// across is the box that a part of a step takes up over a range of steps.
func (a *array) across(part ingestor.Region, from, to int) ingestor.Region {
	return ingestor.Region{Start: withTime(part.Start, a.Along, from), Shape: withTime(part.Shape, a.Along, to-from)}
}

// holdsWithin reports whether a holder's steps have values of the array numbered id within a box of it.
func (a *array) holdsWithin(id int, holder *timeline.Holder, box ingestor.Region) bool {
	place := ingestor.Region{Start: withoutTime(box.Start, a.Along), Shape: withoutTime(box.Shape, a.Along)}
	return slices.ContainsFunc(holder.Parts(id, a.step()), func(part ingestor.Region) bool { return part.Intersect(place).Len() > 0 })
}

// row is the steps of one stored object.
func (a *array) row() int { return a.Zarr.ObjectShape()[a.Along] }

func (a *array) meaning() meaning.Meaning { return meaning.Of(a.form, ingestor.Attrs(a.Zarr.Attrs)) }

func (a *array) showsGaps() bool { return a.form.ShowsGap(a.Zarr.FillElement()) }

// encoded returns the array with a new form and attributes, and the fill value and codecs that go with them.
func (a array) encoded(form view.Form, attrs ingestor.Attrs, options chunking.Options, deflated bool) *array {
	old := a.Zarr
	a.Zarr = zarr.NewArray(options.Version(), form.Type, old.Dims, old.Shape, old.Chunks, attrs)
	a.Zarr.Shards, a.Zarr.Codecs = old.Shards, options.CodecsFor(form.Type, deflated)
	switch {
	case form.Type == ingestor.String:
		a.Zarr.Fill = nil
	case a.Zarr.Fill == nil && (form.Type == ingestor.Complex64 || form.Type == ingestor.Complex128):
		a.Zarr.Fill = zarr.FillFor(form.Type, ingestor.Attrs{"_FillValue": math.NaN()})
	}
	a.form = view.StoredForm(a.Zarr)
	return &a
}

// widened returns the array in the form that can show gaps.
func (a *array) widened(options chunking.Options) *array {
	wide := a.form.Wide()
	if wide.IsTime() && wide == a.form {
		return a
	}
	return a.encoded(wide, wide.Attrs(a.Zarr.Type, ingestor.Attrs(a.Zarr.Attrs)), options, false)
}

func (a array) withStandIn() *array {
	a.StandIn = true
	return &a
}

// keepsObjectsOf reports whether an object of an earlier version of the array still means the same.
func (a *array) keepsObjectsOf(old *array) bool {
	return a.form == old.form && a.Axis == old.Axis && a.StandIn == old.StandIn && bytes.Equal(a.Zarr.Fill, old.Zarr.Fill)
}

func withoutTime[T any](values []T, along int) []T {
	if along == static || values == nil {
		return values
	}
	return slices.Concat(values[:along], values[along+1:])
}

func withTime[T any](values []T, along int, value T) []T {
	if along == static {
		return values
	}
	return slices.Concat(values[:along], []T{value}, values[along:])
}

func (l *layout) find(path string) *array {
	if i := slices.IndexFunc(l.Arrays, func(a *array) bool { return a.Path == path }); i >= 0 {
		return l.Arrays[i]
	}
	return nil
}

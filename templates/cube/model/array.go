package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/halving"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/view"
)

// Static is the Axis and the Along of an array that has no time dimension.
const Static = -1

// Array is one array. It is never changed in place.
type Array struct {
	Path string `json:"path"`
	// Zarr has the length 0 along time, so that an append leaves it as it is. It is set by WithZarr.
	Zarr *zarr.Array `json:"zarr"`
	Role intake.Role `json:"role,omitempty"`
	Axis int         `json:"axis"`
	// Along is the dimension that is the Axis.
	Along int `json:"along"`
	// Parts are what is stored of a static array.
	Parts []Part `json:"parts,omitempty"`
	// StandIn says that its gaps hold stand-ins, because no value of it reads as missing.
	StandIn bool `json:"stand_in,omitempty"`
	// StoresGaps says that even chunks of fill values are stored. A reader with the
	// metadata of an earlier type would take an absent chunk for zeros.
	StoresGaps bool `json:"stores_gaps,omitempty"`
	// TakesMode says that a pyramid takes its commonest values, for the type that it had before it was widened.
	TakesMode bool `json:"takes_mode,omitempty"`
	// Foreign marks an array that another tool added. It grows and moves with its
	// axis, but no item holds it and nothing is known of its values.
	Foreign bool `json:"foreign,omitempty"`
	// Private keeps the array out of the metadata, so that no reader finds it.
	Private bool `json:"private,omitempty"`
	// Sparse says that items which overlap show through each other's missing values.
	Sparse bool `json:"sparse,omitempty"`
	Combining
	// Refers says that it has the chunks and codecs of its files, so that its chunks can be references to theirs.
	Refers bool `json:"refers,omitempty"`
	// Labels are the values of a coordinate whose dimension grows. A lost chunk must not lose their positions.
	Labels []growth.Label `json:"labels,omitempty"`
	// Level is set in the arrays of a pyramid that no item holds.
	Level *Level `json:"-"`

	form  view.Form
	moved *moved
}

// moved says where an array's values are until a change set has moved them.
type moved struct {
	stored  *Array
	mapping view.Mapping
}

// MovedFrom returns the array such that its View shows a stored one through a mapping.
func (a Array) MovedFrom(stored *Array, mapping view.Mapping) *Array {
	a.moved = &moved{stored, mapping}
	return &a
}

// InPlace undoes MovedFrom.
func (a Array) InPlace() *Array {
	a.moved = nil
	return &a
}

// WithStep returns the array with another shape of its steps.
func (a *Array) WithStep(shape []int) *Array {
	if slices.Equal(shape, a.WholeStep().Shape) {
		return a
	}
	description := *a.Zarr
	description.Shape = WithTime(shape, a.Along, 0)
	return a.WithZarr(&description)
}

// Outgrows reports whether the array has larger steps than an earlier version, which may be nil.
func (a *Array) Outgrows(old *Array) bool {
	return old != nil && !slices.Equal(a.WholeStep().Shape, old.WholeStep().Shape)
}

// Part is a box of a static array that is stored.
type Part struct {
	Box ingestor.Region `json:"box"`
	// Digest recognises the same values in another item without reading the cube.
	Digest uint64 `json:"digest,omitempty"`
}

// DigestOf is the Part.Digest of a variable that is stored in its own order, or 0 if its values were not hashed.
func DigestOf(v *intake.Variable) uint64 {
	if v.Digest == 0 && v.Role != intake.GridMapping {
		return 0
	}
	return xxh3.HashStringSeed(fmt.Sprintf("%#v %q %v", v.Form, v.Dims, v.Shape), v.Digest)
}

// StoredBoxes returns those of a static array's Parts.
func (a *Array) StoredBoxes() []ingestor.Region {
	boxes := make([]ingestor.Region, len(a.Parts))
	for i, part := range a.Parts {
		boxes[i] = part.Box
	}
	return boxes
}

// WithZarr returns the array with another description.
func (a Array) WithZarr(description *zarr.Array) *Array {
	a.Zarr, a.form = description, view.StoredForm(description)
	return &a
}

// WithAttrs returns the array with other attributes.
func (a *Array) WithAttrs(attrs ingestor.Attrs) *Array {
	description := *a.Zarr
	description.Attrs = zarr.Attrs(attrs)
	return a.WithZarr(&description)
}

func (a *Array) withLength(lengths []int) *zarr.Array {
	shaped := *a.Zarr
	if a.Timed() {
		shaped.Shape = slices.Clone(shaped.Shape)
		shaped.Shape[a.Along] = lengths[a.Axis]
	}
	return &shaped
}

// Form is how the array's values are encoded.
func (a *Array) Form() view.Form { return a.form }

// Attrs are the array's attributes, without the edits of other tools.
func (a *Array) Attrs() ingestor.Attrs { return ingestor.Attrs(a.Zarr.Attrs) }

// Meaning is what the attributes say of the values.
func (a *Array) Meaning() meaning.Meaning { return meaning.Of(a.form, a.Attrs()) }

// Timed reports whether the array has a time dimension.
func (a *Array) Timed() bool { return a.Axis != Static }

// WholeStep is the part that covers all of one step, or all of a static array.
func (a *Array) WholeStep() ingestor.Region {
	return ingestor.Whole(WithoutTime(a.Zarr.Shape, a.Along))
}

// GapsIn returns the parts of a step that no item holds.
func (a *Array) GapsIn(step Step) []ingestor.Region {
	return Subtract([]ingestor.Region{a.WholeStep()}, PartsOf(step.Holders(), a.Path)...)
}

func (a *Array) stepRank() int {
	if a.Timed() {
		return len(a.Zarr.Shape) - 1
	}
	return len(a.Zarr.Shape)
}

// Box is a part of a step, over a range of steps.
func (a *Array) Box(part ingestor.Region, steps StepRange) ingestor.Region {
	return BoxOf(part, a.Along, steps)
}

// BoxOf is Array.Box for an array whose time dimension is along.
func BoxOf(part ingestor.Region, along int, steps StepRange) ingestor.Region {
	return ingestor.Region{Start: WithTime(part.Start, along, steps.From), Shape: WithTime(part.Shape, along, steps.Len())}
}

// PartOf is a box without its time dimension.
func (a *Array) PartOf(box ingestor.Region) ingestor.Region {
	return ingestor.Region{Start: WithoutTime(box.Start, a.Along), Shape: WithoutTime(box.Shape, a.Along)}
}

// StepsOf is the time dimension of a box. It is empty in a static array.
func (a *Array) StepsOf(box ingestor.Region) StepRange {
	if !a.Timed() {
		return StepRange{}
	}
	return StepRange{From: box.Start[a.Along], To: box.Start[a.Along] + box.Shape[a.Along]}
}

// RowSteps is the steps of one stored object.
func (a *Array) RowSteps() int { return a.Zarr.ObjectShape()[a.Along] }

// ShowsGaps reports whether the array's fill value reads as missing. A count of zero says so too.
func (a *Array) ShowsGaps() bool { return a.Beside != "" || a.form.ShowsGap(a.Zarr.FillElement()) }

// FillsGaps reports whether values are stored where no item holds any.
func (a *Array) FillsGaps() bool { return a.StandIn || a.StoresGaps }

// CoversEveryStep reports whether the array has values whatever the items hold.
func (a *Array) CoversEveryStep() bool { return a.Role.IsDerived() || a.FillsGaps() || a.Foreign }

// Encoded returns the array with a new form and attributes, and the fill value and codecs that go with them.
// deflated says that its source's chunks can be kept.
func (a *Array) Encoded(form view.Form, attrs ingestor.Attrs, options chunking.Options, deflated bool) *Array {
	old := a.Zarr
	encoded := zarr.NewArray(options.Version(), form.Type, old.Dims, old.Shape, old.Chunks, attrs)
	encoded.Shards, encoded.Codecs = old.Shards, options.CodecsFor(form.Type, deflated)
	if old.Keys != zarr.KeysV3 { // an open reader must find the new chunks where it looks for the old
		encoded.Keys = old.Keys
	}
	switch isComplex := form.Type == ingestor.Complex64 || form.Type == ingestor.Complex128; {
	case form.Type == ingestor.String:
		encoded.Fill = nil
	case encoded.Fill == nil && isComplex:
		encoded.Fill = zarr.FillFor(form.Type, ingestor.Attrs{"_FillValue": math.NaN()})
	}
	return a.WithZarr(encoded)
}

// Widened returns the array in the form that can show gaps.
func (a *Array) Widened(options chunking.Options) *Array {
	wide := a.form.Wide()
	if wide.IsTime() && wide == a.form {
		return a
	}
	widened := a.Encoded(wide, wide.Attrs(a.Zarr.Type, a.Attrs()), options, false)
	widened.TakesMode = a.TakesMode || options.HasPyramid() && halving.TypeHasNoMean(a.Zarr.Type, a.Attrs())
	return widened
}

// WithStandIn returns the array with stand-ins in its gaps.
func (a Array) WithStandIn() *Array {
	a.StandIn = true
	return &a
}

// WithoutTime drops the entry of the time dimension from a list by dimension.
func WithoutTime[T any](values []T, along int) []T {
	if along == Static || values == nil {
		return values
	}
	return slices.Concat(values[:along], values[along+1:])
}

// WithTime adds an entry for the time dimension to a list by dimension.
func WithTime[T any](values []T, along int, value T) []T {
	if along == Static {
		return values
	}
	return slices.Concat(values[:along], []T{value}, values[along:])
}

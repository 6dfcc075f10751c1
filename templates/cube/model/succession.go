package model

import (
	"bytes"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
)

// KeepsObjectsOf reports whether an object of an earlier version of the array still means the same.
func (a *Array) KeepsObjectsOf(old *Array) bool {
	sameValues := a.form == old.form && bytes.Equal(a.Zarr.Fill, old.Zarr.Fill)
	return sameValues && a.Axis == old.Axis && a.StandIn == old.StandIn
}

// Succeeding returns the array such that a reader who still has the metadata of
// an earlier version gets a right value, a missing one or an error.
func (a Array) Succeeding(old *Array) *Array {
	description := *a.Zarr
	sameKeys := len(old.Zarr.Shape) == len(description.Shape)
	switch {
	case !sameKeys && !old.ShowsGaps():
		// The earlier chunks stay, since their absence would read as zeros. Dots keep the keys apart.
		if description.Keys == zarr.KeysV3 {
			description.Keys = zarr.KeysV3Dots
		}
		// In version 2 a scalar has the key of a first chunk, which must therefore take its place.
		a.StoresGaps = a.StoresGaps || description.Key("", make([]int, len(description.Shape))) == old.Zarr.Key("", nil)
	case !sameKeys || a.form == old.form:
	default:
		a.StoresGaps = a.StoresGaps || a.Timed() && !old.ShowsGaps()
		if old.wouldMisread(&a) {
			description.Codecs = zarr.UnreadableWith(old.Zarr.Codecs, description.Type)
		}
	}
	return a.WithZarr(&description)
}

// LeavesObjectsOf reports whether the objects of an earlier version stay for the readers that have it open.
func (a *Array) LeavesObjectsOf(old *Array) bool {
	return !old.Timed() && a.Timed() && !old.ShowsGaps()
}

// wouldMisread reports whether the chunks of a later version decode, as other values, with the array's metadata.
// Elements of another size already make a reader fail.
func (a *Array) wouldMisread(later *Array) bool {
	kind := a.Zarr.Type
	if kind == ingestor.String || kind.Size() != later.Zarr.Type.Size() {
		return false
	}
	onlyFillDiffers := kind == ingestor.Float64 && later.form == a.form.Wide() && !a.form.IsTime() &&
		!cf.EncodingOf(kind, a.Attrs()).Packed()
	return !onlyFillDiffers
}

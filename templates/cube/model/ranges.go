package model

import (
	"maps"
	"math"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
)

// HasRange reports whether the array states a valid range that excludes some values.
func (a *Array) HasRange() bool { return a.Masked().form != a.form }

// Masked returns the array such that values outside its valid range are missing when they are converted.
func (a Array) Masked() *Array {
	a.form = a.form.Within(a.Attrs())
	return &a
}

// WithRangeOf returns a widened array with the valid range that it had before, now in unpacked values.
func (a *Array) WithRangeOf(old *Array) *Array {
	if a.HasRange() || !old.HasRange() || a.form.IsTime() {
		return a
	}
	attrs := maps.Clone(a.Attrs())
	low, high := cf.EncodingOf(old.Zarr.Type, old.Attrs()).Within(old.Attrs()).UnpackedRange()
	for name, bound := range map[string]float64{"valid_min": low, "valid_max": high} {
		if !math.IsInf(bound, 0) {
			attrs[name] = bound
		}
	}
	return a.WithAttrs(attrs)
}

// ForIntake returns what is needed to read items for the cube.
func (c *Cube) ForIntake(choice cf.RangeChoice, options growth.Options) *intake.Cube {
	known := &intake.Cube{ValidRange: choice, Growth: options, Arrays: make(map[string]*zarr.Array, len(c.Arrays))}
	for _, a := range c.Arrays {
		known.Arrays[a.Path] = a.Zarr
	}
	return known
}

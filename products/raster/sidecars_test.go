package raster

import (
	"math"
	"slices"
	"testing"
)

func FuzzWorldFile(f *testing.F) {
	f.Add("30\n0\n0\n-30\n399975,5\n5099985\n")
	f.Add("1 0 0 -1 NaN Inf")
	f.Fuzz(func(t *testing.T, text string) {
		transform, err := parseWorldFile(text)
		isNoNumber := func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }
		if err == nil && (len(transform) != 6 || slices.ContainsFunc(transform, isNoNumber)) {
			t.Errorf("%q gives %v", text, transform)
		}
	})
}

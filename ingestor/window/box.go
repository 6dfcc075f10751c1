// Package window finds the cells of a grid that hold a box of longitudes and latitudes.
// It reads coordinates only, and cuts nothing.
package window

import (
	"errors"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

// Box is in degrees. West is from -180 up to 180, and East is at most a whole turn further.
type Box struct{ West, South, East, North float64 }

// NewBox takes west, south, east and north. An east that is less than the west lies across the date line.
func NewBox(sides []float64) (Box, error) {
	isUnsound := func(side float64) bool { return !(math.Abs(side) <= 2*geo.Turn) }
	if len(sides) != 4 || slices.ContainsFunc(sides, isUnsound) {
		return Box{}, errors.New("want four numbers in degrees: west, south, east and north")
	}
	b := Box{sides[0], sides[1], sides[2], sides[3]}
	if b.South > b.North || b.South < -90 || b.North > 90 {
		return Box{}, errors.New("want west, south, east and north, with latitudes from -90 to 90 and the south first")
	}
	width := b.East - b.West
	if width < 0 {
		width = geo.Wrap(width, 0)
	}
	b.West = geo.Wrap(b.West, -geo.Turn/2)
	b.East = b.West + min(width, geo.Turn)
	return b, nil
}

// Near reports whether a point lies in the box, or at most so many degrees from it in each direction.
func (b Box) Near(lon, lat, lonMargin, latMargin float64) bool {
	isAtLatitude := b.South-latMargin <= lat && lat <= b.North+latMargin
	return isAtLatitude && geo.Wrap(lon, b.West-lonMargin) <= b.East+lonMargin
}

// Rounding is the degrees by which a point on the side of a box may miss it, as a float32.
const Rounding = 2e-5

// Holds reports whether a point lies in the box, as nearly as the type that it was stored in can tell.
func (b Box) Holds(lon, lat float64, stored ingestor.DataType) bool {
	const doubleRounding = 1e-11
	if stored == ingestor.Float32 {
		return b.Near(lon, lat, Rounding, Rounding)
	}
	return b.Near(lon, lat, doubleRounding, doubleRounding)
}

// Span is consecutive indexes along a dimension. Its zero value has none.
type Span struct{ Start, End int }

// With returns the span that also has an index.
func (s Span) With(index int) Span {
	if s.Start == s.End {
		return Span{index, index + 1}
	}
	return Span{min(s.Start, index), max(s.End, index+1)}
}

// Indexes lists the span.
func (s Span) Indexes() []int {
	indexes := make([]int, s.End-s.Start)
	for i := range indexes {
		indexes[i] = s.Start + i
	}
	return indexes
}

package page

import (
	"cmp"
	"math"
	"slices"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

// axis is a dimension's indexes in the order of their positions.
type axis struct {
	ruler
	dim       int
	indexes   []int
	positions []float64
}

// indexAxis runs along the indexes, or against them.
func (p *plane) indexAxis(d int, reversed bool) *axis {
	a := &axis{dim: d, ruler: ruler{Name: p.Dims[d], low: -0.5, high: float64(p.window.Shape[d]) - 0.5}}
	for i := range p.window.Shape[d] {
		a.indexes, a.positions = append(a.indexes, p.window.Start[d]+i), append(a.positions, float64(i))
	}
	if reversed {
		slices.Reverse(a.indexes)
	}
	return a
}

func (p *plane) axis(d int) (*axis, error) {
	a, coordinate := p.indexAxis(d, false), p.Group.Coordinate(p.Source, d)
	for _, place := range []*ingestor.Variable{p.lon, p.lat} {
		if coordinate == nil && place != nil && slices.Equal(place.Dims, p.Dims[d:d+1]) {
			coordinate = place
		}
	}
	kind := geo.KindOf(coordinate)
	if kind == geo.Other || p.Shape[d] > maxCoordinate || len(a.indexes) < 2 {
		return a, nil
	}
	positions, err := grid.Pick(coordinate, a.indexes)
	// Beside longitudes and latitudes, an x or y with no unit only numbers the cells.
	hasPositions := p.lat != nil && len(p.lat.Dims) > 1
	hasNoUnit := slices.Contains([]string{"", "1"}, coordinate.Attrs.Text("units"))
	if err != nil || kind >= geo.X && hasPositions && hasNoUnit {
		return a, err
	}
	if kind == geo.Longitude {
		grid.Unwrap(positions)
	}
	start := p.window.Start[d]
	slices.SortStableFunc(a.indexes, func(i, j int) int { return cmp.Compare(positions[i-start], positions[j-start]) })
	slices.Sort(positions)
	last := len(positions) - 1
	low, high := positions[0]-(positions[1]-positions[0])/2, positions[last]+(positions[last]-positions[last-1])/2
	if !(high > low) || math.IsInf(high-low, 0) {
		return p.indexAxis(d, false), nil
	}
	a.positions = positions
	a.ruler = ruler{
		Name: coordinate.Name, units: coordinate.Attrs.Text("units"), kind: kind, low: low, high: high, measured: true,
	}
	return a, nil
}

// pixels is how many it takes to show every cell in its place.
func (a *axis) pixels() int {
	n := len(a.positions)
	for i, position := range a.positions {
		if even := (position - a.low) / (a.high - a.low) * float64(n); math.Abs(even-0.5-float64(i)) > 0.25 {
			return max(4*n, 256)
		}
	}
	return n
}

// nearest returns the index under each of some pixels.
func (a *axis) nearest(pixels int) []int {
	indexes, i := make([]int, pixels), 0
	for pixel := range indexes {
		position := a.low + (float64(pixel)+0.5)/float64(pixels)*(a.high-a.low)
		for i+1 < len(a.positions) && a.positions[i]+a.positions[i+1] < 2*position {
			i++
		}
		indexes[pixel] = a.indexes[i]
	}
	return indexes
}

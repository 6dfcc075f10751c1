package window

import (
	"math"
	"slices"
	"sort"

	"github.com/firecube/firecube/ingestor/geo"
)

// Axis is the centres of a row of cells, which rise or fall. A cell reaches halfway to its neighbours.
type Axis []float64

// edge returns the side of a cell that faces the one before.
func (a Axis) edge(cell int) float64 {
	last := len(a) - 1
	switch {
	case last == 0:
		return a[0]
	case cell == 0:
		return a[0] - (a[1]-a[0])/2
	case cell > last:
		return a[last] + (a[last]-a[last-1])/2
	}
	return (a[cell-1] + a[cell]) / 2
}

// cellAt returns the cell that holds a position, or -1.
func (a Axis) cellAt(position float64) int {
	direction := math.Copysign(1, a[len(a)-1]-a[0])
	after := sort.Search(len(a)+1, func(cell int) bool { return direction*a.edge(cell) > direction*position })
	if after > len(a) {
		return -1
	}
	return after - 1
}

// IsGlobal reports whether longitudes go all round the earth.
func (a Axis) IsGlobal() bool {
	if len(a) < 2 {
		return false
	}
	span := slices.Max(a) - slices.Min(a)
	step := span / float64(len(a)-1)
	return span+1.5*step > geo.Turn
}

// meeting returns the cells that pass a test of their extent. A cell that only touches the box counts
// only if no other does, as for a point on the side of two cells.
func (a Axis) meeting(meets func(low, high float64) bool) (cells []int) {
	const touch = 1e-3 // of a cell's size
	for _, shrink := range []float64{touch, -touch} {
		for cell := range a {
			low, high := min(a.edge(cell), a.edge(cell+1)), max(a.edge(cell), a.edge(cell+1))
			margin := shrink*(high-low) + math.Copysign(min(Rounding, (high-low)/4), shrink)
			if meets(low+margin, high-margin) {
				cells = append(cells, cell)
			}
		}
		if cells != nil {
			break
		}
	}
	return cells
}

// Rows returns the cells of an axis of latitudes that the box reaches into.
func (b Box) Rows(latitudes Axis) []int {
	return latitudes.meeting(func(low, high float64) bool { return low <= b.North && b.South <= high })
}

// Columns returns the cells of an axis of longitudes that the box reaches into. They are in two runs
// if it lies across the seam of a global grid. West is then a little less than the first one's centre.
func (b Box) Columns(longitudes Axis) (cells []int, west float64) {
	cells = longitudes.meeting(func(low, high float64) bool { return geo.Wrap(high, b.West)-(high-low) <= b.East })
	if len(cells) > 0 && !longitudes.IsGlobal() { // a regional grid has no seam to join at
		return Span{cells[0], cells[len(cells)-1] + 1}.Indexes(), b.West
	}
	west = b.West
	for _, cell := range cells {
		halfCell := math.Abs(longitudes.edge(cell+1)-longitudes.edge(cell)) / 2
		west = min(west, geo.Wrap(longitudes[cell], b.West-halfCell-Rounding))
	}
	return cells, west
}

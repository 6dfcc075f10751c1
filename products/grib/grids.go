package grib

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/geo"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// gridName names the group of a grid. Grids that comparePlaces tells apart need different names.
func gridName(grid *gribfile.Grid) string {
	grid = placeOf(grid)
	var where string
	switch {
	case grid.Rows() != nil:
		// The editions round the last longitude differently, and the number of points stands for it.
		ends := grid.Latitudes()
		where = fingerprint(thousandths(grid.X.First), thousandths(ends.First), thousandths(ends.Last),
			grid.Rows(), grid.CRS)
	case grid.IsList():
		where = fingerprint(grid.Definition)
	case grid.CRS.Method == geo.Geographic:
		where = fingerprint(extent(grid.X), extent(grid.Latitudes()))
	default:
		where = fingerprint(extent(grid.X), extent(grid.Y), grid.CRS)
	}
	return fmt.Sprintf("%s_%dx%d_%s", grid.Kind, grid.Nx, grid.Ny, where)
}

// placeOf returns a grid in degrees without what the editions state differently though no point moves:
// the shape of the earth, and whole turns of a longitude. It returns any other grid as it is.
func placeOf(grid *gribfile.Grid) *gribfile.Grid {
	if grid.CRS.Method != geo.Geographic && grid.CRS.Method != geo.RotatedPole {
		return grid
	}
	place := *grid
	shift := wholeTurns(min(grid.X.First, grid.X.Last))
	place.X = gribfile.Axis{First: grid.X.First - shift, Last: grid.X.Last - shift}
	place.CRS.Datum = geo.Datum{}
	const microdegrees = 1e6 // rounding undoes the error of the subtraction
	place.CRS.Lon0 = math.Round((grid.CRS.Lon0-wholeTurns(grid.CRS.Lon0))*microdegrees) / microdegrees
	return &place
}

func wholeTurns(longitude float64) float64 { return 360 * math.Floor(longitude/360) }

// comparePlaces is compareGrids for grids that may be of different editions.
func comparePlaces(a, b *gribfile.Grid) (same, flipX, flipY bool) {
	if same, flipX, flipY = compareGrids(a, b); same {
		return same, flipX, flipY
	}
	a, b = placeOf(a), placeOf(b)
	if a.Rows() != nil {
		return sameReduced(a, b), false, false
	}
	return compareGrids(a, b)
}

// sameReduced reports whether two reduced grids list the same points in the same order.
func sameReduced(a, b *gribfile.Grid) bool {
	const rounding = 0.0011 // edition 1 states thousandths of a degree
	apart := max(math.Abs(a.X.First-b.X.First), math.Abs(a.X.Last-b.X.Last),
		math.Abs(a.Y.First-b.Y.First), math.Abs(a.Y.Last-b.Y.Last))
	sameRows := a.Kind == b.Kind && a.Nx == b.Nx && slices.Equal(a.Rows(), b.Rows())
	return sameRows && apart < rounding && reflect.DeepEqual(a.CRS, b.CRS)
}

// extent returns the ends of an axis, whichever way it runs.
func extent(a gribfile.Axis) [2]int64 {
	return [2]int64{thousandths(min(a.First, a.Last)), thousandths(max(a.First, a.Last))}
}

// thousandths are all that edition 1 states of a degree.
func thousandths(coordinate float64) int64 { return int64(math.Round(coordinate * 1000)) }

func fingerprint(parts ...any) string {
	return fmt.Sprintf("%08x", uint32(xxh3.HashString(fmt.Sprint(parts...))))
}

// compareGrids reports whether two grids have the same points, and which axes of b run the other way.
func compareGrids(a, b *gribfile.Grid) (same, flipX, flipY bool) {
	if a == b {
		return true, false, false
	}
	if a.Kind != b.Kind || a.Nx != b.Nx || a.Ny != b.Ny || a.IsList() || b.IsList() {
		return a.IsList() && a.Definition == b.Definition && a.Nx == b.Nx, false, false
	}
	// The editions assume different spheres, which moves no point that is given in degrees.
	if a.CRS.Method != geo.Geographic && !reflect.DeepEqual(a.CRS, b.CRS) {
		return false, false, false
	}
	sameX, flipX := compareAxes(a.X, b.X, a.Nx)
	sameY, flipY := compareAxes(a.Y, b.Y, a.Ny)
	return sameX && sameY, flipX, flipY
}

// compareAxes allows for edition 1's rounding to thousandths of a degree.
func compareAxes(a, b gribfile.Axis, count int) (same, flipped bool) {
	tolerance := math.Abs(a.Last-a.First) / float64(count) / 50
	near := func(first, last float64) bool {
		return math.Abs(a.First-first) <= tolerance && math.Abs(a.Last-last) <= tolerance
	}
	if near(b.First, b.Last) {
		return true, false
	}
	return near(b.Last, b.First), true
}

// frameOf returns what a vector is relative to, or "" where that makes no difference.
func frameOf(parameter *gribfile.Parameter, grid *gribfile.Grid, gridRelative bool) string {
	switch {
	case grid.IsNorthUp() || !parameter.MayBeVector():
		return ""
	case gridRelative:
		return "grid"
	}
	return "earth"
}

func otherFrame(name, frame, others string, filter Filter) error {
	return fmt.Errorf("its %s is relative to the %s, and that of other fields to the %s "+
		"(uvRelativeToGrid differs); ingest it into another target, or leave it out with %s",
		name, frame, others, filter.without("frame", frame))
}

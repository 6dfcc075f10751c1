package page

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/grid"
	"github.com/firecube/firecube/ingestor/geo"
)

// meshCells is how many cells each side of a map is cut into. A line is straight within one.
const meshCells = 100

// graticuleLine is a meridian or a parallel. Its positions are percentages of the map, from the top left.
type graticuleLine struct {
	Path, Label string
	// Left and Top say where the label is.
	Left, Top float64
}

// segment is the part of a line within one cell of the mesh.
type segment [2][2]float64

// graticule returns the meridians and parallels of a map in a known projection, or else none.
func (p *plane) graticule(f frame) []graticuleLine {
	grids, _ := p.Group.Grids() // a grid that cannot be read has no lines
	known := grids[p.Source]
	if known == nil || f.Across.kind != geo.X || f.Up.kind != geo.Y || !f.Across.measured || !f.Up.measured {
		return nil
	}
	projection, err := known.System.Projection()
	if err != nil {
		return nil
	}
	return drawGraticule(f, projection)
}

func drawGraticule(f frame, projection geo.Projection) []graticuleLine {
	var lons, lats [meshCells + 1][meshCells + 1]float64
	var box grid.Box
	for row := range lons {
		for column := range lons[row] {
			x := f.Across.low + (f.Across.high-f.Across.low)*float64(column)/meshCells
			y := f.Up.high - (f.Up.high-f.Up.low)*float64(row)/meshCells
			lons[row][column], lats[row][column] = projection.Inverse(x, y)
			box.Add(lons[row][column], lats[row][column])
		}
	}
	west, south, east, north, found := box.Bounds()
	if east < west {
		east += 360
	}
	if !found || east == west || north == south {
		return nil
	}
	meridians := contours(&lons, ruler{kind: geo.Longitude, low: west, high: east})
	return append(meridians, contours(&lats, ruler{kind: geo.Latitude, low: south, high: north})...)
}

// contours returns the lines along which the degrees of a mesh are round numbers.
func contours(mesh *[meshCells + 1][meshCells + 1]float64, degrees ruler) (lines []graticuleLine) {
	step, byNumber := degrees.tickStep(), map[int][]segment{}
	for row := range meshCells {
		for column := range meshCells {
			corners := [4]float64{mesh[row][column], mesh[row][column+1], mesh[row+1][column+1], mesh[row+1][column]}
			for i := range corners {
				corners[i] = grid.Wrap(corners[i], corners[0]-180) // a cell may lie across the date line
			}
			low, high := slices.Min(corners[:]), slices.Max(corners[:])
			if math.IsNaN(low) {
				continue
			}
			for multiple := math.Floor(low/step) + 1; multiple*step <= high; multiple++ {
				number := int(math.Round(grid.Wrap(multiple*step, -180) / step))
				byNumber[number] = append(byNumber[number], crossing(corners, multiple*step, column, row))
			}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		segments := byNumber[number]
		var path strings.Builder
		for _, s := range segments {
			fmt.Fprintf(&path, "M%.2f %.2fL%.2f %.2f", s[0][0], s[0][1], s[1][0], s[1][1])
		}
		at := labelPlace(segments, degrees.kind)
		lines = append(lines, graticuleLine{path.String(), degrees.spell(float64(number) * step), at[0], at[1]})
	}
	return lines
}

// crossing returns where a value lies on the edges of a cell, whose corners go clockwise from its top left.
func crossing(corners [4]float64, value float64, column, row int) (s segment) {
	offsets, ends := [4][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}}, 0
	for i, from := range corners {
		next := (i + 1) % len(corners)
		if from < value == (corners[next] < value) || ends == len(s) {
			continue
		}
		share := (value - from) / (corners[next] - from)
		for d, start := range [2]int{column, row} {
			s[ends][d] = (float64(start) + offsets[i][d] + share*(offsets[next][d]-offsets[i][d])) * 100 / meshCells
		}
		ends++
	}
	return s
}

// labelPlace is near the middle of a meridian, and a quarter along a parallel, so that the labels seldom meet.
func labelPlace(segments []segment, kind geo.Kind) [2]float64 {
	if kind == geo.Longitude {
		return segments[len(segments)*3/5][0]
	}
	leftToRight := func(a, b segment) int { return cmp.Compare(a[0][0], b[0][0]) }
	return slices.SortedFunc(slices.Values(segments), leftToRight)[len(segments)/4][0]
}

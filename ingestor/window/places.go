package window

import (
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// Places are two variables of one shape that say where each cell or point lies.
type Places struct {
	X, Y *ingestor.Variable
	// Inverse makes degrees of their values. It is nil if they are longitudes and latitudes.
	Inverse func(x, y float64) (lon, lat float64)
}

// bandSize is about how many places are in memory at once.
const bandSize = 1 << 18

// eachLine shows a function the places along the last dimension, for each index of the one before.
func (p Places) eachLine(visit func(row int, lons, lats []float64)) error {
	whole := ingestor.Whole(p.X.Shape)
	rank := len(whole.Shape)
	width, band := whole.Shape[rank-1], slices.Repeat([]int{1}, rank)
	band[rank-1] = width
	if rank > 1 {
		band[rank-2] = max(1, bandSize/max(1, width))
		if p.X.Chunks != nil && !p.X.Streamed { // no chunk is to be decoded twice
			band[rank-2] = max(1, band[rank-2]/p.X.Chunks[rank-2]) * p.X.Chunks[rank-2]
		}
	}
	for _, box := range whole.Chunks(band) {
		region := whole.Intersect(box)
		xs, err := readLines(p.X, region)
		if err != nil {
			return err
		}
		ys, err := readLines(p.Y, region)
		if err != nil {
			return err
		}
		for line := range region.Len() / width {
			lons, lats := xs(line), ys(line)
			for i := 0; p.Inverse != nil && i < width; i++ {
				lons[i], lats[i] = p.Inverse(lons[i], lats[i])
			}
			visit(region.Start[max(0, rank-2)]+line, lons, lats)
		}
	}
	return nil
}

// readLines returns what decodes the lines of a region, each into a slice of its own.
func readLines(v *ingestor.Variable, region ingestor.Region) (func(line int) []float64, error) {
	raw := make([]byte, region.Len()*v.Type.Size())
	if err := v.Data.Read(region, raw); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	encoding, width := cf.EncodingOf(v.Type, v.Attrs), region.Shape[len(region.Shape)-1]
	return func(line int) []float64 {
		values := make([]float64, width)
		encoding.Decode(values, raw[line*width*v.Type.Size():])
		return values
	}, nil
}

// Points returns those of the places along one dimension that lie in the box.
func (p Places) Points(box Box) (points []int, err error) {
	err = p.eachLine(func(_ int, lons, lats []float64) {
		for i := range lons {
			if box.Holds(lons[i], lats[i], p.X.Type) {
				points = append(points, i)
			}
		}
	})
	return points, err
}

// Window returns the spans of the last two dimensions that hold the box. The size of a cell is
// judged by its neighbours, so the window may be a cell wider than it has to be.
func (p Places) Window(box Box) (rows, columns Span, err error) {
	var lonsBefore, latsBefore []float64
	// mark takes a cell's extent from the next in its line, and from the same one in a line beside it.
	mark := func(row int, lons, lats, lonsBeside, latsBeside []float64) {
		for i, lat := range lats {
			if !(box.South-largestCell <= lat && lat <= box.North+largestCell) {
				continue
			}
			next := max(0, i-1)
			if i == 0 {
				next = min(1, len(lons)-1)
			}
			lonMargin := halfStep(lons[i], lons[next]) + halfStep(lons[i], lonsBeside[i])
			latMargin := halfStep(lat, lats[next]) + halfStep(lat, latsBeside[i])
			if box.Near(lons[i], lat, lonMargin, latMargin) {
				rows, columns = rows.With(row), columns.With(i)
			}
		}
	}
	err = p.eachLine(func(row int, lons, lats []float64) {
		if row == 0 {
			lonsBefore, latsBefore = lons, lats
		}
		if row == 1 {
			mark(0, lonsBefore, latsBefore, lons, lats)
		}
		mark(row, lons, lats, lonsBefore, latsBefore)
		lonsBefore, latsBefore = lons, lats
	})
	return rows, columns, err
}

// largestCell is the degrees beyond which two places are no neighbours, but have a break in the grid between them.
const largestCell = 5

// halfStep is a little less than half the way to a neighbour, so that a cell which only touches the box is outside.
func halfStep(degrees, neighbour float64) float64 {
	const almostHalf = 0.499
	if step := math.Abs(geo.Wrap(neighbour-degrees, -geo.Turn/2)); step < largestCell {
		return step * almostHalf
	}
	return 0
}

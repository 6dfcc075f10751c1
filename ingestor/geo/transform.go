package geo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Transform places evenly spaced cells, in GDAL's order: x = [0] + column*[1] + row*[2] and
// y = [3] + column*[4] + row*[5]. Columns and rows count from the outer corner of the first cell.
type Transform [6]float64

// At returns the coordinates of a position in the grid.
func (t Transform) At(column, row float64) (x, y float64) {
	return t[0] + column*t[1] + row*t[2], t[3] + column*t[4] + row*t[5]
}

// isSound reports whether the cells have an area.
func (t Transform) isSound() bool { return isFinite(t[:]...) && t[1]*t[5] != t[2]*t[4] }

// evenness is how far, in cells, a centre may lie from where a transform puts it.
// It admits rounded coordinates and the latitudes of a Gaussian grid.
const evenness = 0.02

// statedTransform returns the transform that a source's attributes give, which may be out of date.
func statedTransform(v, mapping *ingestor.Variable, shape [2]int) *Transform {
	statedShape := numbersIn(v.Attrs, "spatial:shape")
	if statedShape != nil && !slices.Equal(statedShape, []float64{float64(shape[0]), float64(shape[1])}) {
		return nil
	}
	if t := spatialTransformIn(v.Attrs); t != nil {
		if v.Attrs.Text("spatial:registration") == "node" {
			t[0], t[3] = t.At(-0.5, -0.5)
		}
		return t
	}
	if mapping != nil {
		return geoTransformIn(mapping.Attrs)
	}
	return nil
}

// spatialTransformIn reads the attribute spatial:transform, which has Affine's order, or returns nil.
func spatialTransformIn(attrs ingestor.Attrs) *Transform {
	if a := numbersIn(attrs, "spatial:transform"); len(a) == 6 {
		return &Transform{a[2], a[0], a[1], a[5], a[3], a[4]}
	}
	return nil
}

// geoTransformIn reads GDAL's attribute GeoTransform, or returns nil.
func geoTransformIn(attrs ingestor.Attrs) *Transform {
	if t := numbersIn(attrs, "GeoTransform"); len(t) == 6 {
		return (*Transform)(t)
	}
	return nil
}

// fromAxes returns the transform of two evenly spaced coordinates, or nil.
// One value has no spacing, so that is taken from the stated transform.
func fromAxes(x, y *ingestor.Variable, stated *Transform) (*Transform, error) {
	var t Transform
	if stated != nil {
		t[1], t[5] = stated[1], stated[5]
	}
	var err error
	if t[0], t[1], err = spacing(x, t[1]); err != nil {
		return nil, err
	}
	t[3], t[5], err = spacing(y, t[5])
	return &t, err
}

// spacing returns the outer edge of a coordinate's first cell and its step, which is 0 if the values are uneven.
func spacing(axis *ingestor.Variable, loneStep float64) (edge, step float64, err error) {
	if axis.Data == nil || axis.Shape[0] == 0 {
		return 0, 0, nil
	}
	values, err := cf.ReadFloats(axis)
	if err != nil {
		return 0, 0, err
	}
	first, last, steps := values[0], values[len(values)-1], float64(len(values)-1)
	noise := max(math.Abs(first), math.Abs(last)) * precisionOf(axis.Type)
	if step = loneStep; steps > 0 {
		step = shortest((last-first)/steps, 2*noise/steps)
	}
	for i, value := range values {
		if offset := math.Abs(value - first - float64(i)*step); !(offset <= evenness*math.Abs(step)+3*noise) {
			return 0, 0, nil
		}
	}
	return shortest(first-step/2, noise), step, nil
}

// precisionOf is the largest error of rounding to a type, as a share of the value.
func precisionOf(kind ingestor.DataType) float64 {
	if kind == ingestor.Float32 {
		return 0x1p-24
	}
	return 0x1p-52
}

// shortest returns the number with the fewest digits within a tolerance of a value, so that a step of 0.1 stays 0.1.
func shortest(value, tolerance float64) float64 {
	if math.Abs(value) <= tolerance {
		return 0
	}
	for digits := 1; digits < 17; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
		if math.Abs(rounded-value) <= tolerance {
			return rounded
		}
	}
	return value
}

// fromPositions returns the transform that explains the two coordinates of every cell, or nil.
// It judges by a lattice of cells. Project takes their values to the grid's system.
func fromPositions(a, b *ingestor.Variable, project func(a, b float64) (x, y float64)) (*Transform, error) {
	const lattice = 4
	rows, columns := a.Shape[len(a.Shape)-2], a.Shape[len(a.Shape)-1]
	type sample struct{ column, row, x, y float64 }
	var samples []sample
	for i := range lattice {
		row := i * (rows - 1) / (lattice - 1)
		as, err := readRow(a, row)
		if err != nil {
			return nil, err
		}
		bs, err := readRow(b, row)
		if err != nil {
			return nil, err
		}
		for j := range lattice {
			column := j * (columns - 1) / (lattice - 1)
			x, y := project(as[column], bs[column])
			samples = append(samples, sample{float64(column), float64(row), x, y})
		}
	}
	first, right, below := samples[0], samples[lattice-1], samples[lattice*(lattice-1)]
	t := Transform{
		1: (right.x - first.x) / right.column, 2: (below.x - first.x) / below.row,
		4: (right.y - first.y) / right.column, 5: (below.y - first.y) / below.row,
	}
	slack := evenness * math.Sqrt(math.Abs(t[1]*t[5]-t[2]*t[4]))
	if a.Type == ingestor.Float32 { // such degrees are only good to a few metres, which must not pass for a rotation
		slack *= 5
		if math.Abs(below.x-first.x) < slack && math.Abs(right.y-first.y) < slack {
			t[2], t[4] = 0, 0
		}
	}
	t[0], t[3] = first.x-(t[1]+t[2])/2, first.y-(t[4]+t[5])/2
	for _, s := range samples {
		if x, y := t.At(s.column+0.5, s.row+0.5); !(math.Hypot(x-s.x, y-s.y) <= 2*slack) {
			return nil, nil
		}
	}
	return &t, nil
}

// holdsPositions reports whether a variable's first map has been written: its first and last rows are not all alike.
func holdsPositions(v *ingestor.Variable) (bool, error) {
	if v.Data == nil || ingestor.Whole(v.Shape).Len() == 0 {
		return false, nil
	}
	first, err := readRow(v, 0)
	if err != nil {
		return false, err
	}
	last, err := readRow(v, v.Shape[len(v.Shape)-2]-1)
	differs := func(value float64) bool { return cmp.Compare(value, first[0]) != 0 }
	return slices.ContainsFunc(slices.Concat(first, last), differs), err
}

// readRow returns one row of the first map in a variable.
func readRow(v *ingestor.Variable, row int) ([]float64, error) {
	rank := len(v.Shape)
	region := ingestor.Whole(slices.Repeat([]int{1}, rank))
	region.Start[rank-2], region.Shape[rank-1] = row, v.Shape[rank-1]
	raw, values := make([]byte, region.Len()*v.Type.Size()), make([]float64, region.Len())
	if err := v.Data.Read(region, raw); err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	cf.EncodingOf(v.Type, v.Attrs).Decode(values, raw)
	return values, nil
}

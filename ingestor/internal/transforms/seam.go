package transforms

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// joinAcrossSeam keeps the columns of a range that wraps around the grid's edge. It puts them in order and
// counts their longitudes on from the range's west, so that -15 to 30 of a grid from 0 to 360 is -15…30.
func joinAcrossSeam(group *ingestor.Dataset, lon *ingestor.Variable, indexes []int, west float64) error {
	values, err := cf.ReadFloats(lon)
	if err != nil {
		return err
	}
	shift := func(index int) float64 { return shiftEastOf(west, values[index]) }
	renamed := func(index int) float64 { return values[index] + shift(index) }
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(renamed(a), renamed(b)) })
	// Some grids repeat their first column as their last.
	isSame := func(a, b int) bool { return math.Abs(renamed(a)-renamed(b)) < slackFor(lon.Type, geo.Turn) }
	indexes = slices.CompactFunc(indexes, isSame)
	takeAlong(group, lon.Dims[0], len(values), indexes)

	var shifts []float64
	for _, index := range indexes {
		shifts = append(shifts, shift(index))
	}
	return shiftLongitudes(group, lon, shifts)
}

// shiftEastOf returns the whole turns that put a longitude at a west, or less than a turn east of it.
func shiftEastOf(west, lon float64) float64 {
	const rounding = 1e-4
	return -geo.Turn * math.Floor((lon-west+rounding)/geo.Turn)
}

// shiftLongitudes adds a number to each longitude of an axis, and to its bounds.
func shiftLongitudes(group *ingestor.Dataset, lon *ingestor.Variable, shifts []float64) error {
	bounds := group.Variable(lon.Attrs.Text("bounds"))
	if bounds != nil && len(bounds.Dims) == 2 && bounds.Dims[0] == lon.Dims[0] {
		if err := addToRows(bounds, shifts); err != nil {
			return err
		}
	}
	return addToRows(lon, shifts)
}

// addToRows adds a number to each row of a variable, which then holds floats that are not packed.
func addToRows(v *ingestor.Variable, shifts []float64) error {
	values, err := cf.ReadFloats(v)
	if err != nil || len(values) == 0 {
		return err
	}
	isShort := v.Type == ingestor.Float32 && !cf.EncodingOf(v.Type, v.Attrs).Packed()
	shorts := make([]float32, len(values))
	for i, value := range values {
		if isShort { // 345.1 is to become -14.9, without the rounding error of the larger number
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64)
		}
		values[i] = value + shifts[i/(len(values)/len(shifts))]
		shorts[i] = float32(values[i])
	}
	attrs := cf.Without(v.Attrs, cf.EncodingNames, cf.RangeNames)
	if isShort {
		*v = *ingestor.NewVariable(v.Name, v.Dims, v.Shape, shorts, attrs)
	} else {
		*v = *ingestor.NewVariable(v.Name, v.Dims, v.Shape, values, attrs)
	}
	return nil
}

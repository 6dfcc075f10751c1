package transforms

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/pieces"
)

type subset struct {
	Ranges map[string]bounds `option:"ranges" required:"true" help:"The first and last value to keep, by one-dimensional coordinate or by column: {\"lat\": [40, 60]}. Null leaves an end open. Longitudes run from west to east."`
	tabling
}

// bounds are the ends of a range as they were typed, and "" for an open one.
type bounds [2]string

func (b *bounds) UnmarshalJSON(text []byte) error {
	var ends []json.RawMessage
	if json.Unmarshal(text, &ends) != nil || len(ends) != len(b) {
		return fmt.Errorf("a range is a list of two values, not %s", text)
	}
	for i, end := range ends {
		if json.Unmarshal(end, &b[i]) != nil {
			b[i] = string(end)
		}
	}
	return nil
}

// numbers returns a test for values of a type. A longitude is in the range if it is so by any of its names.
func (b bounds) numbers(kind ingestor.DataType, longitude bool) (func(float64) bool, error) {
	ends := [2]float64{math.Inf(-1), math.Inf(1)}
	for i, text := range b {
		if text == "" {
			continue
		}
		var err error
		if ends[i], err = strconv.ParseFloat(text, 64); err != nil {
			return nil, fmt.Errorf("'%s' is not a number", text)
		}
	}
	low, high := ends[0], ends[1]
	slack := slackFor(kind, max(math.Abs(finite(low)), math.Abs(finite(high))))
	if longitude { // its other name may be as large as a whole turn, and rounded as such
		slack = max(slack, slackFor(kind, geo.Turn))
	}
	if !longitude || math.IsInf(high-low, 0) {
		return func(value float64) bool { return min(low, high)-slack <= value && value <= max(low, high)+slack }, nil
	}
	if high < low {
		high += geo.Turn
	}
	return func(value float64) bool { return geo.Wrap(value, low-slack) <= high+slack }, nil
}

// slackFor is the rounding of values of that size. An end such as 40.1 is meant to take the value rounded from it.
func slackFor(kind ingestor.DataType, size float64) float64 {
	if kind == ingestor.Float32 {
		return size * 1e-7
	}
	return size * 1e-14
}

func finite(value float64) float64 {
	if math.IsInf(value, 0) {
		return 0
	}
	return value
}

func isLongitude(v *ingestor.Variable) bool {
	return geo.KindOf(v) == geo.Longitude && geo.InDegrees(v)
}

func (s *subset) Transform(ctx ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	return s.change(ctx, s, in)
}

func (s *subset) dataset(root *ingestor.Dataset) (*ingestor.Dataset, error) {
	for _, name := range slices.Sorted(maps.Keys(s.Ranges)) {
		if _, present := variablesOf(root); !slices.Contains(present, name) {
			return nil, noSuch("coordinate", name, present)
		}
		for _, group := range root.Walk("") {
			if coordinate := group.Variable(name); coordinate != nil {
				if err := narrow(group, coordinate, s.Ranges[name]); err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
			}
		}
	}
	return root, nil
}

func narrow(group *ingestor.Dataset, coordinate *ingestor.Variable, within bounds) error {
	if len(coordinate.Dims) != 1 {
		return fmt.Errorf("it has %d dimensions, and a range needs a coordinate with one", len(coordinate.Dims))
	}
	indexes, err := indexesWithin(coordinate, within)
	if err != nil {
		return err
	}
	if err := checkCut(group, dimension{coordinate.Dims[0], coordinate.Shape[0]}, indexes); err != nil {
		return err
	}
	hasBothEnds := within[0] != "" && within[1] != ""
	if !isOneRun(indexes) && cf.IsCoordinate(coordinate) && isLongitude(coordinate) && hasBothEnds {
		west, _ := strconv.ParseFloat(within[0], 64) // indexesWithin has checked it
		return joinAcrossSeam(group, coordinate, indexes, west)
	}
	takeAlong(group, coordinate.Dims[0], coordinate.Shape[0], indexes)
	return nil
}

func indexesWithin(coordinate *ingestor.Variable, within bounds) ([]int, error) {
	if cf.IsTime(coordinate) { // an item may well lie outside a range of time
		units, err := cf.UnitsOf(coordinate.Attrs)
		if err != nil {
			return nil, err
		}
		times, unread := units.ReadTimes(coordinate)
		keep, err := units.Calendar.ParseRange(within[0], within[1])
		if err = errors.Join(unread, err); err != nil {
			return nil, err
		}
		return indexesWhere(times, keep.Contains), nil
	}
	values, unread := cf.ReadFloats(coordinate)
	keep, err := within.numbers(coordinate.Type, isLongitude(coordinate))
	if err = errors.Join(unread, err); err != nil {
		return nil, err
	}
	indexes := indexesWhere(values, keep)
	if len(indexes) == 0 && len(values) > 0 {
		return nil, fmt.Errorf("no value lies in [%s, %s]; they run from %g to %g",
			within[0], within[1], values[0], values[len(values)-1])
	}
	return indexes, nil
}

func indexesWhere[T any](values []T, keep func(T) bool) (indexes []int) {
	for i, value := range values {
		if keep(value) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (s *subset) TransformRows(rows pieces.Rows) (pieces.Rows, error) {
	within := condition(func(_ pieces.Rows, among []int32) ([]int32, error) { return among, nil })
	for _, name := range slices.Sorted(maps.Keys(s.Ranges)) {
		inRange := func(column frame.Column) (rowTest, error) { return s.Ranges[name].test(name, column) }
		within = within.and(onColumn(name, inRange))
	}
	return keepRows(rows, within)
}

func (b bounds) test(name string, column frame.Column) (rowTest, error) {
	kind := ingestor.Float64
	if column.DataType().ID() == arrow.FLOAT32 {
		kind = ingestor.Float32
	}
	inside, err := b.numbers(kind, geo.KindOfName(name) == geo.Longitude)
	if frame.IsTime(column.DataType()) || err != nil && !isNumber(column.DataType()) {
		var times cf.TimeRange
		if times, err = cf.ProlepticGregorian.ParseRange(b[0], b[1]); err == nil {
			return testTimes(column, times.Contains)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("does not suit its range: %w", err)
	}
	return testNumbers(column, inside)
}

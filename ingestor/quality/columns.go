package quality

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/firecube/firecube/ingestor/frame"
)

// CountColumn tallies the rows of a column. Nulls and NaN are missing.
func (r Rule) CountColumn(ctx context.Context, values arrow.Array) (t Tally, _ error) {
	column, err := frame.Plain(ctx, frame.Column{Array: values})
	if err != nil {
		return t, fmt.Errorf("column '%s': %w", r.Name, err)
	}
	id := column.DataType().ID()
	switch isNumber := arrow.IsInteger(id) || arrow.IsDecimal(id); {
	case arrow.IsFloating(id) || isNumber && r.Ranged:
		return r.countNumbers(ctx, column.Array)
	case id == arrow.STRING && r.Ranged:
		return r.countTexts(column.Array.(*array.String)), nil
	case r.Ranged && column.NullN() < column.Len():
		return t, fmt.Errorf("column '%s' holds %s values, and a range is for numbers", r.Name, column.DataType())
	}
	return Tally{Values: int64(column.Len()), Missing: int64(column.NullN())}, nil
}

func (r Rule) countNumbers(ctx context.Context, values arrow.Array) (t Tally, _ error) {
	cast, err := compute.CastArray(ctx, values, compute.UnsafeCastOptions(arrow.PrimitiveTypes.Float64))
	if err != nil {
		return t, fmt.Errorf("column '%s': %w", r.Name, err)
	}
	within := r.widened(doubleError, 0)
	if values.DataType().ID() == arrow.FLOAT32 {
		within = r.widened(singleError, 0)
	}
	numbers, start := cast.(*array.Float64).Float64Values(), 0
	for row := 0; row < len(numbers) && cast.NullN() > 0; row++ {
		if cast.IsNull(row) {
			t.count(numbers[start:row], within)
			t.Add(Tally{Values: 1, Missing: 1})
			start = row + 1
		}
	}
	t.count(numbers[start:], within)
	return t, nil
}

// countTexts is for a column of numbers that a stray word has turned into text.
func (r Rule) countTexts(texts *array.String) (t Tally) {
	for row := range texts.Len() {
		number, err := strconv.ParseFloat(strings.TrimSpace(texts.Value(row)), 64)
		switch {
		case texts.IsNull(row):
			t.Add(Tally{Values: 1, Missing: 1})
		case err != nil:
			t.Add(Tally{Values: 1, Outside: 1, worst: math.NaN(), excess: math.Inf(1)})
		default:
			t.count([]float64{number}, r.bounds)
		}
	}
	return t
}

package transforms

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
)

// Each part of a text file is typed by its own values, so one column may hold numbers
// here and text there. These tests therefore read it as what it is compared with.

// cellReader returns the value of a row that has one.
type cellReader[T any] func(row int) (T, error)

func (read cellReader[T]) tested(passes func(T) bool) rowTest {
	return func(row int) (bool, error) {
		value, err := read(row)
		return err == nil && passes(value), err
	}
}

func numberReader(column frame.Column) (cellReader[float64], error) {
	if texts, isText := column.Array.(*array.String); isText {
		return parsing(texts, "number", func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }), nil
	}
	if !isNumber(column.DataType()) {
		return nil, fmt.Errorf("holds %v, not numbers", column.DataType())
	}
	toFloats := compute.UnsafeCastOptions(arrow.PrimitiveTypes.Float64)
	floats, err := compute.CastArray(context.Background(), column.Array, toFloats)
	if err != nil {
		return nil, err
	}
	values := floats.(*array.Float64).Float64Values()
	return func(row int) (float64, error) { return values[row], nil }, nil
}

func testNumbers(column frame.Column, test func(float64) bool) (rowTest, error) {
	read, err := numberReader(column)
	return read.tested(test), err
}

func testTimes(column frame.Column, test func(cf.Time) bool) (rowTest, error) {
	if texts, isText := column.Array.(*array.String); isText {
		return parsing(texts, "time", cf.ProlepticGregorian.Parse).tested(test), nil
	}
	at := frame.Times(column.Array)
	if at == nil {
		return nil, fmt.Errorf("holds %v, not times", column.DataType())
	}
	return func(row int) (bool, error) { return test(cf.FromGo(at(row))), nil }, nil
}

// testTexts sees values as their file spelled them.
func testTexts(column frame.Column, test func(string) bool) rowTest {
	texts, isText := column.Array.(*array.String)
	if !isText {
		texts = frame.AsText(column).(*array.String)
	}
	return func(row int) (bool, error) { return test(texts.Value(row)), nil }
}

func parsing[T any](texts *array.String, what string, parse func(string) (T, error)) cellReader[T] {
	return func(row int) (T, error) {
		value, err := parse(strings.TrimSpace(texts.Value(row)))
		if err != nil {
			err = fmt.Errorf("holds %q, which is not a %s; if that means a missing value, add it to --null-values",
				texts.Value(row), what)
		}
		return value, err
	}
}

func isNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}

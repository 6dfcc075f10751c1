package transforms

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
)

// Each part of a text file is typed by its own values, so one column may hold numbers
// here and text there. These tests therefore read it as what it is compared with.

func testNumbers(column frame.Column, test func(float64) bool) (rowTest, error) {
	if texts, isText := column.Array.(*array.String); isText {
		return testParsed(texts, "number", test, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }), nil
	}
	if !isNumber(column.DataType()) {
		return nil, fmt.Errorf("holds %v, not numbers", column.DataType())
	}
	floats, err := compute.CastArray(context.Background(), column.Array, compute.UnsafeCastOptions(arrow.PrimitiveTypes.Float64))
	if err != nil {
		return nil, err
	}
	values := floats.(*array.Float64).Float64Values()
	return func(row int) (bool, error) { return test(values[row]), nil }, nil
}

func testTimes(column frame.Column, test func(cf.Time) bool) (rowTest, error) {
	if texts, isText := column.Array.(*array.String); isText {
		return testParsed(texts, "time", test, cf.ProlepticGregorian.Parse), nil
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

func testParsed[T any](texts *array.String, what string, test func(T) bool, parse func(string) (T, error)) rowTest {
	return func(row int) (bool, error) {
		value, err := parse(strings.TrimSpace(texts.Value(row)))
		if err != nil {
			return false, fmt.Errorf("holds %q, which is not a %s; if that means a missing value, add it to null_values", texts.Value(row), what)
		}
		return test(value), nil
	}
}

func isNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}

// cells returns what reads a value for an expression, and a value of the same type.
func cells(column arrow.Array) (cell func(row int) any, sample any) {
	switch column := column.(type) {
	case *array.Null:
		return nil, nil
	case *array.Float64:
		return func(row int) any { return column.Value(row) }, 0.0
	case *array.Int64:
		return func(row int) any { return int(column.Value(row)) }, 0
	case *array.Boolean:
		return func(row int) any { return column.Value(row) }, false
	}
	if at := frame.Times(column); at != nil {
		return func(row int) any { return at(row) }, time.Time{}
	}
	if !isNumber(column.DataType()) {
		return func(row int) any { return column.ValueStr(row) }, ""
	}
	isWhole := arrow.IsInteger(column.DataType().ID())
	if sample = 0.0; isWhole {
		sample = 0
	}
	// Going by its text makes a float32 of 0.1 equal to the 0.1 that a user types.
	return func(row int) any {
		text := column.ValueStr(row)
		if whole, err := strconv.Atoi(text); err == nil && isWhole {
			return whole
		}
		number, _ := strconv.ParseFloat(text, 64) // it is Arrow's text of a number
		return number
	}, sample
}

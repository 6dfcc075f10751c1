package transforms

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
)

// comparison tests a column against constants, of which only "in" has more than one.
type comparison struct {
	operator  string
	constants []any
}

// outcomes says whether an operator holds for a value below, at and above its constant.
var outcomes = map[string][3]bool{
	"<":  {true, false, false},
	"<=": {true, true, false},
	"==": {false, true, false},
	">=": {false, true, true},
	">":  {false, false, true},
}

var textOperators = map[string]func(text, part string) bool{
	"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
}

// test returns nil unless the constants are all numbers, all texts or all times.
func (c comparison) test() func(frame.Column) (rowTest, error) {
	if texts, ok := convertAll(c.constants, is[string]); ok {
		return func(column frame.Column) (rowTest, error) { return c.withTexts(column, texts) }
	}
	if textOperators[c.operator] != nil {
		return nil
	}
	if numbers, ok := convertAll(c.constants, asFloat); ok {
		return func(column frame.Column) (rowTest, error) { return c.withNumbers(column, numbers) }
	}
	if times, ok := convertAll(c.constants, asTime); ok {
		return func(column frame.Column) (rowTest, error) {
			return testTimes(column, holds(c.operator, times, cf.Time.Compare))
		}
	}
	return nil
}

func (c comparison) withNumbers(column frame.Column, numbers []float64) (rowTest, error) {
	if values, ok := column.Array.(*array.Int64); ok { // these may be too long for a float
		if wholes, ok := convertAll(c.constants, is[int]); ok {
			test := holds(c.operator, wholes, cmp.Compare)
			return func(row int) (bool, error) { return test(int(values.Value(row))), nil }, nil
		}
	}
	if column.DataType().ID() == arrow.FLOAT32 { // so that its 0.1 equals the 0.1 that a user types
		numbers, _ = convertAll(numbers, func(number float64) (float64, bool) { return toFloat32(number), true })
	}
	test := holds(c.operator, numbers, cmp.Compare)
	return testNumbers(column, func(value float64) bool { return !math.IsNaN(value) && test(value) })
}

func (c comparison) withTexts(column frame.Column, texts []string) (rowTest, error) {
	if match := textOperators[c.operator]; match != nil {
		return testTexts(column, func(text string) bool { return match(text, texts[0]) }), nil
	}
	isEquality := c.operator == "==" || c.operator == "in"
	if frame.IsTime(column.DataType()) {
		if times, ok := convertAll(texts, parseTime); ok {
			return testTimes(column, holds(c.operator, times, cf.Time.Compare))
		}
		return nil, fmt.Errorf("holds times, and %q is not one such as 2024-01-31T06:00", strings.Join(texts, ", "))
	}
	if isNumber(column.DataType()) && !isEquality {
		return nil, errors.New("holds numbers; compare it with a number, with no quotes")
	}
	return testTexts(column, holds(c.operator, texts, strings.Compare)), nil
}

func holds[T any](operator string, constants []T, compare func(a, b T) int) func(T) bool {
	if outcome, single := outcomes[operator]; single {
		return func(value T) bool { return outcome[compare(value, constants[0])+1] }
	}
	sorted := slices.SortedFunc(slices.Values(constants), compare)
	return func(value T) bool {
		_, found := slices.BinarySearchFunc(sorted, value, compare)
		return found
	}
}

func convertAll[From, To any](values []From, convert func(From) (To, bool)) (converted []To, ok bool) {
	converted = make([]To, len(values))
	for i, value := range values {
		if converted[i], ok = convert(value); !ok {
			return nil, false
		}
	}
	return converted, ok
}

func is[T any](value any) (T, bool) {
	typed, ok := value.(T)
	return typed, ok
}

func asFloat(value any) (float64, bool) {
	if whole, ok := value.(int); ok {
		return float64(whole), true
	}
	return is[float64](value)
}

func asTime(value any) (cf.Time, bool) {
	moment, ok := value.(time.Time)
	return cf.FromGo(moment), ok
}

func parseTime(text string) (cf.Time, bool) {
	moment, err := cf.ProlepticGregorian.Parse(text)
	return moment, err == nil
}

package frame

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor/pieces"
)

func nulls(t arrow.DataType, n int) arrow.Array {
	return array.MakeArrayOfNull(memory.DefaultAllocator, t, n)
}

// Plain brings a column to its stored type.
func Plain(ctx context.Context, c Column) (_ Column, err error) {
	switch values := c.Array.(type) {
	case array.ExtensionArray:
		return Plain(ctx, Column{Array: values.Storage()})
	case *array.Dictionary:
		words, err := Plain(ctx, Column{Array: values.Dictionary()})
		if err == nil {
			c.Array, err = compute.TakeArray(ctx, words.Array, values.Indices())
		}
		return c, err
	}
	return convert(ctx, c, storedType(c.DataType()))
}

// convert fails rather than change a value.
func convert(ctx context.Context, c Column, to arrow.DataType) (_ Column, err error) {
	switch from := c.DataType(); {
	case arrow.TypeEqual(from, to):
	case to.ID() == arrow.STRING:
		return Column{Array: AsText(c)}, nil
	case from.ID() == arrow.NULL:
		c.Array = nulls(to, c.Len())
	default:
		c.Array, err = compute.CastArray(ctx, c.Array, compute.SafeCastOptions(to))
	}
	return c, err
}

// AsText gives each value back as it was written.
func AsText(c Column) arrow.Array {
	texts := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.String)
	texts.Reserve(c.Len())
	spell, isNull, next := Speller(c.Array), Nulls(c.Array), 0
	var run pieces.SpellingRun
	var text []byte
	for row := range c.Len() {
		for ; next < len(c.Spelling) && c.Spelling[next].Row <= row; next++ {
			run = c.Spelling[next]
		}
		literal, isLiteral := run.Form.Literal()
		switch null := isNull(row); {
		case null && run.Missing == "":
			texts.AppendNull()
		case null:
			texts.AppendString(run.Missing)
		case isLiteral:
			texts.AppendString(literal)
		default:
			text = spell(text[:0], row, run.Form)
			texts.Append(text)
		}
	}
	return array.MakeFromData(texts.NewArray().Data())
}

// Nulls returns Array.IsNull, made true for the null type, which has no bitmap.
func Nulls(values arrow.Array) func(row int) bool {
	if nulls := values.NullN(); nulls == 0 || nulls == values.Len() {
		return func(int) bool { return nulls > 0 }
	}
	return values.IsNull
}

// Speller returns a function that appends the text of a value that is not null.
func Speller(values arrow.Array) func(dst []byte, row int, form pieces.Form) []byte {
	switch values := values.(type) {
	case *array.Int64:
		return func(dst []byte, row int, form pieces.Form) []byte { return form.AppendInt(dst, values.Value(row)) }
	case *array.Float64:
		return func(dst []byte, row int, form pieces.Form) []byte { return form.AppendFloat(dst, values.Value(row)) }
	case *array.Float32:
		return func(dst []byte, row int, _ pieces.Form) []byte {
			return strconv.AppendFloat(dst, float64(values.Value(row)), 'f', -1, 32)
		}
	case *array.Boolean:
		return func(dst []byte, row int, form pieces.Form) []byte { return form.AppendBool(dst, values.Value(row)) }
	}
	if at := Times(values); at != nil {
		layout := time.DateOnly
		if t, ok := values.DataType().(*arrow.TimestampType); ok {
			if layout = "2006-01-02T15:04:05.999999999"; t.TimeZone != "" {
				layout += "Z"
			}
		}
		return func(dst []byte, row int, form pieces.Form) []byte { return form.AppendTime(dst, at(row), layout) }
	}
	return func(dst []byte, row int, _ pieces.Form) []byte { return append(dst, values.ValueStr(row)...) }
}

// IsTime reports whether a type holds dates or timestamps.
func IsTime(t arrow.DataType) bool { return t.ID() == arrow.DATE32 || t.ID() == arrow.TIMESTAMP }

// Times returns a function that reads a column of dates or timestamps, and nil for any other.
func Times(values arrow.Array) func(row int) time.Time {
	switch values := values.(type) {
	case *array.Date32:
		return func(row int) time.Time { return values.Value(row).ToTime() }
	case *array.Timestamp:
		unit := values.DataType().(*arrow.TimestampType).Unit
		return func(row int) time.Time { return values.Value(row).ToTime(unit) }
	}
	return nil
}

// TimeRange returns the earliest and the latest of a column's times, if it has any.
func TimeRange(values arrow.Array) (first, last time.Time, ok bool) {
	var low, high int
	switch typed := values.(type) {
	case *array.Date32:
		low, high = extremes(values, typed.Date32Values())
	case *array.Timestamp:
		low, high = extremes(values, typed.TimestampValues())
	default:
		return first, last, false
	}
	if low < 0 {
		return first, last, false
	}
	return Times(values)(low), Times(values)(high), true
}

// extremes returns the rows of the least and the greatest value, or -1.
func extremes[T arrow.Date32 | arrow.Timestamp](column arrow.Array, values []T) (low, high int) {
	low, high = -1, -1
	least, greatest, gaps := int64(math.MaxInt64), int64(math.MinInt64), column.NullN() > 0
	for row, value := range values {
		if gaps && column.IsNull(row) {
			continue
		}
		if int64(value) <= least {
			least, low = int64(value), row
		}
		if int64(value) >= greatest {
			greatest, high = int64(value), row
		}
	}
	return low, high
}

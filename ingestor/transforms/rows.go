package transforms

import (
	"context"
	"math"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func keepRows(source array.RecordReader, keep func(rows arrow.RecordBatch, row int) (bool, error)) array.RecordReader {
	return mapRows(source, source.Schema(), func(rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		builder := array.NewBooleanBuilder(memory.DefaultAllocator)
		defer builder.Release()
		for row := range int(rows.NumRows()) {
			kept, err := keep(rows, row)
			if err != nil {
				return nil, err
			}
			builder.Append(kept)
		}
		mask := builder.NewArray()
		defer mask.Release()
		return compute.FilterRecordBatch(context.Background(), rows, mask, compute.DefaultFilterOptions())
	})
}

// cell returns a value as nil, a bool, an int, a float64, a time or a string.
func cell(column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	switch column := column.(type) {
	case *array.Null:
		return nil
	case *array.Float64:
		return column.Value(row)
	case *array.Int64:
		return int(column.Value(row))
	case *array.Boolean:
		return column.Value(row)
	case *array.Timestamp:
		return column.Value(row).ToTime(column.DataType().(*arrow.TimestampType).Unit)
	case *array.Date32:
		return column.Value(row).ToTime()
	case *array.Date64:
		return column.Value(row).ToTime()
	case *array.Dictionary:
		return cell(column.Dictionary(), column.GetValueIndex(row))
	}
	// Going by its text makes a float32 of 0.1 equal to the 0.1 that a user types.
	text := column.ValueStr(row)
	if id := column.DataType().ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
		if whole, err := strconv.Atoi(text); err == nil && arrow.IsInteger(id) {
			return whole
		}
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return number
		}
		return math.NaN()
	}
	return text
}

// sampleCell returns a value of the type that cell gives for a column.
func sampleCell(kind arrow.DataType) any {
	switch id := kind.ID(); {
	case id == arrow.NULL:
		return nil
	case id == arrow.BOOL:
		return false
	case arrow.IsInteger(id):
		return 0
	case arrow.IsFloating(id), arrow.IsDecimal(id):
		return 0.0
	case id == arrow.TIMESTAMP, id == arrow.DATE32, id == arrow.DATE64:
		return time.Time{}
	case id == arrow.DICTIONARY:
		return sampleCell(kind.(*arrow.DictionaryType).ValueType)
	}
	return ""
}

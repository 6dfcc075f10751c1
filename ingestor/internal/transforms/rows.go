package transforms

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/pieces"
)

func columnNames(schema *arrow.Schema) []string {
	names := make([]string, schema.NumFields())
	for i := range names {
		names[i] = schema.Field(i).Name
	}
	return names
}

// findColumn ignores case where it must, as the table template does between files.
func findColumn(schema *arrow.Schema, name string) int {
	if exact := schema.FieldIndices(name); len(exact) > 0 {
		return exact[0]
	}
	return slices.IndexFunc(columnNames(schema), func(column string) bool { return strings.EqualFold(column, name) })
}

// columnOf returns a column in one of the few types that a table stores.
func columnOf(rows pieces.Rows, name string) (frame.Column, error) {
	i := findColumn(rows.Schema(), name)
	if i < 0 {
		return frame.Column{}, noSuch("column", name, columnNames(rows.Schema()))
	}
	column := frame.Column{Array: rows.Column(i)}
	if rows.Spellings != nil {
		column.Spelling = rows.Spellings[i]
	}
	if decimals, packed := rows.Schema().Field(i).Metadata.GetValue(cf.FieldDecimals); packed {
		column.Array = rounded(column.Array, decimals)
	}
	return frame.Plain(context.Background(), column)
}

// rounded returns unpacked values as the decimals that they stand for. A constant then compares
// as it would in packed units, although 35 times 0.01 is a little more than 0.35.
func rounded(column arrow.Array, decimals string) arrow.Array {
	floats, isFloat := column.(*array.Float64)
	places, err := strconv.Atoi(decimals)
	if !isFloat || err != nil {
		return column
	}
	power := math.Pow10(places)
	builder := array.NewFloat64Builder(memory.DefaultAllocator)
	builder.Reserve(floats.Len())
	for row, value := range floats.Float64Values() {
		if floats.IsNull(row) {
			builder.AppendNull()
		} else {
			builder.UnsafeAppend(math.Round(value*power) / power)
		}
	}
	return builder.NewArray()
}

// rebuild returns a frame's columns as rows with the given metadata.
func rebuild(f frame.Frame, metadata arrow.Metadata) (rows pieces.Rows) {
	var arrays []arrow.Array
	for _, column := range f.Columns {
		arrays, rows.Spellings = append(arrays, column.Array), append(rows.Spellings, column.Spelling)
	}
	rows.RecordBatch = array.NewRecordBatch(arrow.NewSchema(f.Fields, &metadata), arrays, int64(f.Len))
	return rows
}

// keepRows returns the rows that meet a condition.
func keepRows(rows pieces.Rows, meets condition) (pieces.Rows, error) {
	all := make([]int32, rows.NumRows())
	for i := range all {
		all[i] = int32(i)
	}
	kept, err := meets(rows, all)
	if err != nil {
		return pieces.Rows{}, err
	}
	f := frame.Of(rows)
	if len(kept) < f.Len {
		if f, err = f.Take(context.Background(), kept); err != nil {
			return pieces.Rows{}, err
		}
	}
	return rebuild(f, rows.Schema().Metadata()), nil
}

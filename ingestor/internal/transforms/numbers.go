package transforms

import (
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/physical"
)

// numbersIn returns a copy of a column as numbers, with NaN for missing ones.
func numbersIn(column frame.Column) ([]float64, error) {
	numbers := make([]float64, column.Len())
	switch values := column.Array.(type) {
	case *array.Null:
	case *array.Float64:
		copy(numbers, values.Float64Values())
	case *array.Boolean:
		for row := range numbers {
			if values.Value(row) {
				numbers[row] = 1
			}
		}
	default:
		return numbers, convertCells(numbers, column)
	}
	isNull := frame.Nulls(column.Array)
	for row := range numbers {
		if isNull(row) {
			numbers[row] = math.NaN()
		}
	}
	return numbers, nil
}

// convertCells fills numbers from a column of any other type.
func convertCells(numbers []float64, column frame.Column) error {
	read, err := numberReader(column)
	if err != nil {
		return err
	}
	isNull, isWhole := frame.Nulls(column.Array), arrow.IsInteger(column.DataType().ID())
	for row := range numbers {
		if isNull(row) {
			numbers[row] = math.NaN()
			continue
		}
		if numbers[row], err = read(row); err != nil {
			return err
		}
		if isWhole && math.Abs(numbers[row]) >= physical.ExactIntegers {
			return fmt.Errorf("holds %s, which has more digits than a float64 holds", column.ValueStr(row))
		}
	}
	return nil
}

var arrowTypes = map[ingestor.DataType]arrow.DataType{
	ingestor.Float32: arrow.PrimitiveTypes.Float32,
	ingestor.Float64: arrow.PrimitiveTypes.Float64,
}

// encoder fills dst with values as they are to be stored.
type encoder = func(dst []byte, values []float64) error

// floatColumn returns numbers as a function encodes them in a type. NaN becomes null.
func floatColumn(numbers []float64, kind ingestor.DataType, encode encoder) (frame.Column, error) {
	values := make([]byte, len(numbers)*kind.Size())
	if err := encode(values, numbers); err != nil {
		return frame.Column{}, err
	}
	valid, nulls := make([]byte, (len(numbers)+7)/8), 0
	for row, number := range numbers {
		if math.IsNaN(number) {
			nulls++
		} else {
			bitutil.SetBit(valid, row)
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(values)}
	data := array.NewData(arrowTypes[kind], len(numbers), buffers, nil, nulls, 0)
	return frame.Column{Array: array.MakeFromData(data)}, nil
}

// encoderOf returns what stores values as a type and does no more.
func encoderOf(kind ingestor.DataType) encoder {
	return func(dst []byte, values []float64) error { return physical.Encode(dst, kind, values) }
}

// withMetadata returns a field with some keys set. An empty value removes its key.
func withMetadata(field arrow.Field, changes map[string]string) arrow.Field {
	values := field.Metadata.ToMap()
	maps.Copy(values, changes)
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	field.Metadata = arrow.MetadataFrom(values)
	return field
}

// replaceColumn gives a frame's column other values, which are no longer the decimals of packed ones.
func replaceColumn(f frame.Frame, i int, values frame.Column, metadata map[string]string) {
	metadata[cf.FieldDecimals] = ""
	f.Fields[i], f.Columns[i] = withMetadata(f.Fields[i], metadata), values
	f.Fields[i].Type, f.Fields[i].Nullable = values.DataType(), true
}

// changeColumn has a function change a column's numbers in place. They become float64 unless they are float32.
func changeColumn(f frame.Frame, i int, change func([]float64)) error {
	numbers, err := numbersIn(f.Columns[i])
	if err != nil {
		return err
	}
	change(numbers)
	kind := ingestor.Float64
	if asVariable(f.Fields[i]).Type == ingestor.Float32 {
		kind = ingestor.Float32
	}
	changed, err := floatColumn(numbers, kind, encoderOf(kind))
	if err == nil {
		replaceColumn(f, i, changed, map[string]string{})
	}
	return err
}

// floatTypeOf is the same rule for a variable.
func floatTypeOf(in physical.Input) ingestor.DataType {
	return resultType(false, []physical.Input{in})
}

// asVariable describes a column as a variable with no values, so that one rule serves both.
func asVariable(field arrow.Field) *ingestor.Variable {
	v := &ingestor.Variable{Name: field.Name, Type: ingestor.Int64, Attrs: ingestor.Attrs{}}
	switch field.Type.ID() {
	case arrow.FLOAT16, arrow.FLOAT32:
		v.Type = ingestor.Float32
	case arrow.FLOAT64:
		v.Type = ingestor.Float64
	}
	for key, value := range field.Metadata.ToMap() {
		v.Attrs[strings.TrimPrefix(key, frame.DecodingPrefix)] = value
	}
	return v
}

package delta

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor/frame"
)

const typeAdvice = "leave the column out, or ingest into another target with --output-format parquet"

// widerTypes stand in for those that Delta lacks.
var widerTypes = map[arrow.Type]arrow.DataType{
	arrow.UINT8: arrow.PrimitiveTypes.Int16, arrow.UINT16: arrow.PrimitiveTypes.Int32,
	arrow.UINT32: arrow.PrimitiveTypes.Int64, arrow.UINT64: arrow.PrimitiveTypes.Int64,
	arrow.FIXED_SIZE_BINARY: arrow.BinaryTypes.Binary, arrow.LARGE_BINARY: arrow.BinaryTypes.Binary,
	arrow.LARGE_STRING: arrow.BinaryTypes.String,
}

// Fit brings rows to the types that Delta has. It refuses them if that would change a value.
func Fit(ctx context.Context, f frame.Frame) (frame.Frame, error) {
	f.Fields, f.Columns = slices.Clone(f.Fields), slices.Clone(f.Columns)
	for i, column := range f.Columns {
		column, err := frame.Plain(ctx, column)
		if err == nil {
			column.Array, err = fitValues(ctx, column.Array)
		}
		if err != nil {
			return f, fmt.Errorf("column '%s' %w; %s", f.Fields[i].Name, err, typeAdvice)
		}
		f.Fields[i].Type, f.Columns[i] = column.DataType(), column
	}
	return f, nil
}

func fitValues(ctx context.Context, values arrow.Array) (arrow.Array, error) {
	from := values.DataType()
	if from.ID() == arrow.NULL {
		return values, nil
	}
	to := fittingType(from)
	if to == nil {
		return nil, fmt.Errorf("has the type %s, which Delta lacks", from)
	}
	if arrow.TypeEqual(from, to) {
		return values, nil
	}
	fitted, err := compute.CastArray(ctx, values, compute.SafeCastOptions(to))
	if err != nil {
		return nil, fmt.Errorf("has the type %s, and Delta's nearest type, %s, cannot hold it (%w)", from, to, err)
	}
	return fitted, nil
}

// fittingType returns nil if Delta has nothing like a type.
func fittingType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: t.TimeZone}
	case *arrow.Decimal128Type:
		if t.Scale >= 0 && t.Scale <= t.Precision {
			return t
		}
	case *arrow.StructType:
		if members := fittingFields(t.Fields()...); members != nil && CheckNames(members) == nil {
			return arrow.StructOf(members...)
		}
	case *arrow.MapType:
		if pair := fittingFields(t.KeyField(), t.ItemField()); pair != nil {
			return arrow.MapOfFields(pair[0], pair[1])
		}
	case arrow.ListLikeType:
		if element := fittingFields(t.ElemField()); element != nil {
			return arrow.ListOfField(element[0])
		}
	}
	if primitiveNames[t.ID()] != "" && t.ID() != arrow.NULL {
		return t
	}
	return widerTypes[t.ID()]
}

func fittingFields(fields ...arrow.Field) (fitting []arrow.Field) {
	for _, f := range fields {
		if f.Type = fittingType(f.Type); f.Type == nil {
			return nil
		}
		fitting = append(fitting, f)
	}
	return fitting
}

// CheckNames refuses columns that Delta takes for one.
func CheckNames(fields []arrow.Field) error {
	seen := make(map[string]string, len(fields))
	for _, f := range fields {
		folded := strings.ToLower(f.Name)
		if other, taken := seen[folded]; taken {
			return fmt.Errorf("the columns '%s' and '%s' differ only in case, which Delta ignores; "+
				"rename one, or ingest into another target with --output-format parquet", other, f.Name)
		}
		seen[folded] = f.Name
	}
	return nil
}

// StoredFields returns the columns of a file. Delta has no type for a column with no values yet, so that is text.
func StoredFields(fields []arrow.Field) []arrow.Field {
	fields = slices.Clone(fields)
	for i, f := range fields {
		if f.Type.ID() == arrow.NULL {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	return fields
}

// WithEmptyColumns returns rows in which each column that is empty by the schema has the type that fields give it.
func WithEmptyColumns(f frame.Frame, schema, fields []arrow.Field) frame.Frame {
	f.Fields, f.Columns = slices.Clone(f.Fields), slices.Clone(f.Columns)
	for i := range min(len(schema), len(f.Fields)) {
		if schema[i].Type.ID() == arrow.NULL {
			f.Fields[i].Type = fields[i].Type
			f.Columns[i].Array = array.MakeArrayOfNull(memory.DefaultAllocator, fields[i].Type, f.Len)
		}
	}
	return f
}

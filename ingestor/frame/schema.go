package frame

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

const maxColumns = 50_000

// DecodingPrefix begins the keys of a column's metadata that a reader needs in order to decode its values by hand.
const DecodingPrefix = "decoding:"

// Schema is a table's columns. It never changes: a wider one is another value,
// so comparing pointers tells whether rows are up to date.
type Schema struct {
	Fields []arrow.Field
	exact  map[string]int
	folded map[string][]int
}

// NewSchema returns the schema of some fields.
func NewSchema(fields []arrow.Field) *Schema {
	s := &Schema{Fields: fields, exact: map[string]int{}, folded: map[string][]int{}}
	for i, field := range fields {
		s.exact[field.Name] = i
		s.folded[fold(field.Name)] = append(s.folded[fold(field.Name)], i)
	}
	return s
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Index returns the column of that name, or else the only one that differs from it in case, or -1.
func (s *Schema) Index(name string) int {
	if i, found := s.exact[name]; found {
		return i
	}
	if alike := s.folded[fold(name)]; len(alike) == 1 {
		return alike[0]
	}
	return -1
}

// Find is Index with an error that suggests a name.
func (s *Schema) Find(option, name string) (int, error) {
	if i := s.Index(name); i >= 0 {
		return i, nil
	}
	var names []string
	for _, field := range s.Fields {
		names = append(names, field.Name)
	}
	return -1, fmt.Errorf("%s: there is no column '%s'%s", option, name, ingestor.DidYouMean(name, names))
}

// match returns the column of each field, or -1. Fields that differ only in
// case, such as T and t, are told apart by their exact names.
func (s *Schema) match(fields []arrow.Field) []int {
	places := make([]int, len(fields))
	var own *Schema
	for i, field := range fields {
		if places[i] = s.Index(field.Name); places[i] < 0 || s.Fields[places[i]].Name == field.Name {
			continue
		}
		if own == nil {
			own = NewSchema(fields)
		}
		if len(own.folded[fold(field.Name)]) > 1 {
			places[i] = -1
		}
	}
	return places
}

// Unify returns the narrowest schema that holds s and fields: s itself, if that does.
func (s *Schema) Unify(fields []arrow.Field) (*Schema, error) {
	unified, changed := slices.Clone(s.Fields), false
	seen := make(map[string]bool, len(fields))
	for i, place := range s.match(fields) {
		if seen[fields[i].Name] {
			return nil, fmt.Errorf("two columns are named '%s'", fields[i].Name)
		}
		seen[fields[i].Name] = true
		if place < 0 {
			place, changed = len(unified), true
			unified = append(unified, arrow.Field{Name: fields[i].Name, Type: arrow.Null, Nullable: true})
		}
		wider, err := unifyField(&unified[place], fields[i])
		if err != nil {
			return nil, fmt.Errorf("column '%s' %w", fields[i].Name, err)
		}
		changed = changed || wider
	}
	if len(unified) > maxColumns {
		return nil, fmt.Errorf("with it the table would have %d columns; the limit is %d", len(unified), maxColumns)
	}
	if !changed {
		return s, nil
	}
	return NewSchema(unified), nil
}

func unifyField(field *arrow.Field, other arrow.Field) (changed bool, err error) {
	joined, err := joinTypes(field.Type, storedType(other.Type))
	if err != nil {
		return false, err
	}
	changed, field.Type = !arrow.TypeEqual(joined, field.Type), joined
	for i, key := range other.Metadata.Keys() {
		value := other.Metadata.Values()[i]
		known, found := field.Metadata.GetValue(key)
		switch {
		case value == "" || strings.HasPrefix(key, "PARQUET:") || strings.HasPrefix(key, "ARROW:"):
		case !found:
			keys, values := slices.Clip(field.Metadata.Keys()), slices.Clip(field.Metadata.Values())
			field.Metadata, changed = arrow.NewMetadata(append(keys, key), append(values, value)), true
		case key == ingestor.FieldUnits && !cf.SameUnits(known, value):
			return false, fmt.Errorf("is in '%s', but the table's is in '%s'; ingest it into another target",
				value, known)
		case strings.HasPrefix(key, DecodingPrefix) && known != value:
			return false, fmt.Errorf("has %s=%.80s, but the table's has %[1]s=%.80[3]s, so the same number would mean "+
				"two things; ingest it into another target, or ingest all files with --force-reingest and a transform "+
				"`attributes` that removes it", strings.TrimPrefix(key, DecodingPrefix), value, known)
		}
	}
	return changed, nil
}

// storedType is the type in which Parquet keeps values of a type.
func storedType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return storedType(t.ValueType)
	case arrow.ExtensionType:
		return storedType(t.StorageType())
	case *arrow.LargeStringType, *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.LargeBinaryType, *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.Float16Type:
		return arrow.PrimitiveTypes.Float32
	case *arrow.Date64Type:
		return arrow.FixedWidthTypes.Date32
	case *arrow.Time32Type:
		return arrow.FixedWidthTypes.Time32ms
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond)}
		}
		return &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond), TimeZone: "UTC"}
	}
	return t
}

// joinTypes is associative and commutative, so the order of items does not matter.
func joinTypes(a, b arrow.DataType) (arrow.DataType, error) {
	if a.ID() > b.ID() {
		a, b = b, a
	}
	first, _ := a.(*arrow.TimestampType)
	second, _ := b.(*arrow.TimestampType)
	switch {
	case a.ID() == arrow.NULL || arrow.TypeEqual(a, b):
		return b, nil
	case arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()):
		return joinIntegers(a.(arrow.FixedWidthDataType), b.(arrow.FixedWidthDataType)), nil
	case (arrow.IsInteger(a.ID()) || arrow.IsFloating(a.ID())) && arrow.IsFloating(b.ID()):
		return arrow.PrimitiveTypes.Float64, nil
	case a.ID() == arrow.DATE32 && second != nil && second.TimeZone == "":
		return b, nil
	case first != nil && second != nil && first.TimeZone == second.TimeZone:
		return &arrow.TimestampType{Unit: max(first.Unit, second.Unit), TimeZone: first.TimeZone}, nil
	case hasText(a) && hasText(b):
		return arrow.BinaryTypes.String, nil
	}
	return nil, fmt.Errorf("cannot hold both %s and %s; ingest it into another target", a, b)
}

func hasText(t arrow.DataType) bool {
	return !arrow.IsNested(t.ID()) && t.ID() != arrow.BINARY && t.ID() != arrow.FIXED_SIZE_BINARY
}

func joinIntegers(a, b arrow.FixedWidthDataType) arrow.DataType {
	if arrow.IsSignedInteger(a.ID()) == arrow.IsSignedInteger(b.ID()) {
		if b.BitWidth() > a.BitWidth() {
			return b
		}
		return a
	}
	if arrow.IsSignedInteger(b.ID()) {
		a, b = b, a
	}
	switch max(a.BitWidth(), 2*b.BitWidth()) {
	case 16:
		return arrow.PrimitiveTypes.Int16
	case 32:
		return arrow.PrimitiveTypes.Int32
	}
	return arrow.PrimitiveTypes.Int64
}

// Conform returns frames with the schema's columns and types. Where a wider type
// would change a value, as a float would a long integer, the column becomes text
// in the schema that it returns. The schema must have been unified with theirs.
func (s *Schema) Conform(ctx context.Context, frames ...Frame) (*Schema, []Frame, error) {
	conformed := make([]Frame, len(frames))
	for i, f := range frames {
		var err error
		conformed[i], err = s.conform(ctx, f)
		if inexact, ok := errors.AsType[inexactError](err); ok {
			fields := slices.Clone(s.Fields)
			fields[inexact.column].Type = arrow.BinaryTypes.String
			return NewSchema(fields).Conform(ctx, frames...)
		} else if err != nil {
			return nil, nil, err
		}
	}
	return s, conformed, nil
}

type inexactError struct {
	error
	column int
}

func (s *Schema) conform(ctx context.Context, f Frame) (Frame, error) {
	if len(f.Fields) == len(s.Fields) && (len(f.Fields) == 0 || &f.Fields[0] == &s.Fields[0]) {
		return f, nil
	}
	out := Frame{Fields: s.Fields, Columns: make([]Column, len(s.Fields)), Len: f.Len, Owners: f.Owners}
	for i, place := range s.match(f.Fields) {
		if place < 0 {
			return out, fmt.Errorf("column '%s' is not in the table's schema", f.Fields[i].Name)
		}
		column, err := Plain(ctx, f.Columns[i])
		if err != nil {
			return out, fmt.Errorf("column '%s': %w", f.Fields[i].Name, err)
		}
		if out.Columns[place], err = convert(ctx, column, s.Fields[place].Type); err != nil {
			if ctx.Err() == nil && hasText(column.DataType()) {
				err = inexactError{err, place}
			}
			return out, fmt.Errorf("column '%s': %w", f.Fields[i].Name, err)
		}
	}
	blanks := map[string]arrow.Array{} // a narrow file may lack thousands of columns
	for i, column := range out.Columns {
		if column.Array != nil {
			continue
		}
		name := s.Fields[i].Type.String()
		if blanks[name] == nil {
			blanks[name] = nulls(s.Fields[i].Type, f.Len)
		}
		out.Columns[i].Array = blanks[name]
	}
	return out, nil
}

package delta

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor/frame"
)

// longestBound is the length at which other writers cut a text's bounds.
const longestBound = 32

// boundedProperty names the columns that have bounds. deltalake 1.5 drops rows from a filtered read if a
// file has bounds for only some of those. So a file has them for all or for none.
const boundedProperty = "delta.dataSkippingStatsColumns"

var boundedTypes = []arrow.Type{arrow.STRING, arrow.INT16, arrow.INT32, arrow.INT64, arrow.DATE32, arrow.TIMESTAMP}

// CanBound reports whether Statistics know a column's type, and its name needs no quotes in a list.
func CanBound(field arrow.Field) bool {
	needsQuotes := func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	return slices.Contains(boundedTypes, field.Type.ID()) &&
		field.Name != "" && !unicode.IsDigit(rune(field.Name[0])) && !strings.ContainsFunc(field.Name, needsQuotes)
}

// Statistics are the bounds of some columns of a file, by which readers skip it.
type Statistics struct {
	rows    int64
	columns map[string]*bounds
}

// bounds are of texts, or of numbers and times.
type bounds struct {
	of      arrow.DataType
	nulls   int64
	texts   extremes[string]
	numbers extremes[int64]
}

type extremes[T cmp.Ordered] struct {
	least, greatest T
	any             bool
}

func (e *extremes[T]) cover(value T) {
	if !e.any {
		*e = extremes[T]{value, value, true}
	}
	e.least, e.greatest = min(e.least, value), max(e.greatest, value)
}

// Add takes in more rows. The columns are those of Contents.Bounded.
func (s *Statistics) Add(f frame.Frame, columns []int) {
	s.rows += int64(f.Len)
	if s.columns == nil {
		s.columns = map[string]*bounds{}
	}
	for _, i := range columns {
		name, values := f.Fields[i].Name, f.Columns[i].Array
		if s.columns[name] == nil {
			s.columns[name] = &bounds{of: values.DataType()}
		}
		s.columns[name].add(values)
	}
}

func (b *bounds) add(values arrow.Array) {
	b.nulls += int64(values.NullN())
	if first, last, dated := frame.TimeRange(values); dated {
		// The protocol's bounds have milliseconds, so they are rounded outwards.
		b.numbers.cover(first.UnixMilli())
		b.numbers.cover(last.Add(time.Millisecond - 1).UnixMilli())
	}
	switch values := values.(type) {
	case *array.String:
		eachValue(values, b.texts.cover)
		// The texts point into the array, which they would keep in memory.
		b.texts.least, b.texts.greatest = strings.Clone(b.texts.least), strings.Clone(b.texts.greatest)
	case *array.Int64:
		eachValue(values, b.numbers.cover)
	case *array.Int32:
		eachValue(values, func(value int32) { b.numbers.cover(int64(value)) })
	case *array.Int16:
		eachValue(values, func(value int16) { b.numbers.cover(int64(value)) })
	}
}

func eachValue[T arrow.ValueType](values arrow.TypedArray[T], visit func(T)) {
	for row := range values.Len() {
		if values.IsValid(row) {
			visit(values.Value(row))
		}
	}
}

// spell returns the bounds as the log has them, or false if they are unknown or cannot be spelled exactly.
func (b *bounds) spell() (least, greatest any, known bool) {
	if b.texts.any {
		fits := func(text string) bool { return len(text) <= longestBound && utf8.ValidString(text) }
		return b.texts.least, b.texts.greatest, fits(b.texts.least) && fits(b.texts.greatest)
	}
	if !frame.IsTime(b.of) {
		return b.numbers.least, b.numbers.greatest, b.numbers.any
	}
	layout := time.DateOnly
	if timestamp, isTimestamp := b.of.(*arrow.TimestampType); isTimestamp {
		layout = "2006-01-02T15:04:05.000"
		if timestamp.TimeZone != "" {
			layout += "Z"
		}
	}
	const lastYear = 9999
	first, last := time.UnixMilli(b.numbers.least).UTC(), time.UnixMilli(b.numbers.greatest).UTC()
	return first.Format(layout), last.Format(layout), b.numbers.any && first.Year() >= 1 && last.Year() <= lastYear
}

// JSON returns the protocol's "Per-file Statistics".
func (s *Statistics) JSON() json.RawMessage {
	least, greatest, nulls := map[string]any{}, map[string]any{}, map[string]int64{}
	for name, b := range s.columns {
		if low, high, known := b.spell(); known {
			least[name], greatest[name], nulls[name] = low, high, b.nulls
		}
	}
	all := map[string]any{"numRecords": s.rows}
	if len(least) > 0 && len(least) == len(s.columns) {
		all["minValues"], all["maxValues"], all["nullCount"] = least, greatest, nulls
	}
	text, _ := json.Marshal(all) // It holds only text and whole numbers.
	return text
}

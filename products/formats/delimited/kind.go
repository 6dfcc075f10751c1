package delimited

import "github.com/apache/arrow-go/v18/arrow"

// kind is the type of a value or a column.
type kind int

const (
	kindNull kind = iota
	kindBool
	kindInt
	// kindLong is an integer that a float would round.
	kindLong
	kindFloat
	kindDate
	// Times have no zone; instants do.
	kindTime
	kindTimeNanos
	kindInstant
	kindInstantNanos
	kindText
)

// join returns the narrowest kind that holds the values of both.
func (k kind) join(other kind) kind {
	low, high := min(k, other), max(k, other)
	switch {
	case low == high, low == kindNull,
		low == kindInt && high <= kindFloat,
		low >= kindDate && high <= kindTimeNanos,
		low >= kindInstant:
		return high
	}
	return kindText
}

func (k kind) isTime() bool { return k >= kindDate && k < kindText }

func (k kind) hasNanos() bool { return k == kindTimeNanos || k == kindInstantNanos }

func (k kind) dataType() arrow.DataType {
	switch k {
	case kindNull:
		return arrow.Null
	case kindBool:
		return arrow.FixedWidthTypes.Boolean
	case kindInt, kindLong:
		return arrow.PrimitiveTypes.Int64
	case kindFloat:
		return arrow.PrimitiveTypes.Float64
	case kindDate:
		return arrow.FixedWidthTypes.Date32
	case kindTime:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case kindTimeNanos:
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	case kindInstant:
		return arrow.FixedWidthTypes.Timestamp_us
	case kindInstantNanos:
		return arrow.FixedWidthTypes.Timestamp_ns
	}
	return arrow.BinaryTypes.String
}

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

var dataTypes = [...]arrow.DataType{
	kindNull: arrow.Null, kindBool: arrow.FixedWidthTypes.Boolean, kindText: arrow.BinaryTypes.String,
	kindInt: arrow.PrimitiveTypes.Int64, kindLong: arrow.PrimitiveTypes.Int64,
	kindFloat: arrow.PrimitiveTypes.Float64, kindDate: arrow.FixedWidthTypes.Date32,
	kindTime: &arrow.TimestampType{Unit: arrow.Microsecond}, kindInstant: arrow.FixedWidthTypes.Timestamp_us,
	kindTimeNanos: &arrow.TimestampType{Unit: arrow.Nanosecond}, kindInstantNanos: arrow.FixedWidthTypes.Timestamp_ns,
}

func (k kind) dataType() arrow.DataType { return dataTypes[k] }

package cf

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
)

// DefaultFloatFill is the DefaultFill of both float32 and float64.
const DefaultFloatFill = 9.9692099683868690e+36

var defaultFills = map[ingestor.DataType]any{
	ingestor.Int8: int8(-math.MaxInt8), ingestor.Uint8: uint8(math.MaxUint8),
	ingestor.Int16: int16(-math.MaxInt16), ingestor.Uint16: uint16(math.MaxUint16),
	ingestor.Int32: int32(-math.MaxInt32), ingestor.Uint32: uint32(math.MaxUint32),
	ingestor.Int64: int64(1 - math.MaxInt64), ingestor.Uint64: uint64(math.MaxUint64 - 1),
	ingestor.Float32: float32(DefaultFloatFill), ingestor.Float64: float64(DefaultFloatFill),
}

// DefaultFill is what NetCDF leaves in values that were never written, or nil for a type that it lacks.
func DefaultFill(t ingestor.DataType) any { return defaultFills[t] }

// WithDefaultFill returns attributes that declare the default fill, unless they have a
// _FillValue or the type is so narrow that any value of it is likely.
func WithDefaultFill(t ingestor.DataType, attrs ingestor.Attrs) ingestor.Attrs {
	if attrs["_FillValue"] != nil || t.Size() < 4 || DefaultFill(t) == nil {
		return attrs
	}
	declared := Without(attrs)
	declared["_FillValue"] = DefaultFill(t)
	return declared
}

// MarkUnwritten makes the default fill missing in a NetCDF variable of floats or packed integers
// that has no _FillValue. Bytes have no default fill, as the NetCDF User Guide says.
//
// A variable that can already show a missing value gets that in its place, because xarray warns
// of a second marker and cannot write it. Any other gains the attribute.
func MarkUnwritten(v *ingestor.Variable) {
	fill := DefaultFill(v.Type)
	packed := v.Attrs["scale_factor"] != nil || v.Attrs["add_offset"] != nil
	if fill == nil || v.Attrs["_FillValue"] != nil || v.Type.Size() == 1 || !v.Type.IsFloat() && !packed {
		return
	}
	encoding := EncodingOf(v.Type, v.Attrs)
	if encoding.Type != v.Type { // under the other sign it lies in the middle of the values
		return
	}
	unwritten, _ := binary.Append(nil, binary.LittleEndian, fill) // cannot fail on a number
	switch missing := encoding.Fill(); {
	case missing == nil:
		v.Attrs["_FillValue"] = fill
	case !bytes.Equal(missing, unwritten):
		v.Data = replaced(v, unwritten, missing)
	}
}

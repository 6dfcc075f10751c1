package rawdata

import (
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Numbers decodes little-endian values as an attribute holds them: one alone,
// and any other count as a slice. Complex numbers become their parts.
func Numbers(kind ingestor.DataType, raw []byte) any {
	le := binary.LittleEndian
	switch kind {
	case ingestor.Bool:
		return Values(raw, 1, func(b []byte) bool { return b[0] != 0 })
	case ingestor.Int8:
		return Values(raw, 1, func(b []byte) int8 { return int8(b[0]) })
	case ingestor.Int16:
		return Values(raw, 2, func(b []byte) int16 { return int16(le.Uint16(b)) })
	case ingestor.Int32:
		return Values(raw, 4, func(b []byte) int32 { return int32(le.Uint32(b)) })
	case ingestor.Int64:
		return Values(raw, 8, func(b []byte) int64 { return int64(le.Uint64(b)) })
	case ingestor.Uint16:
		return Values(raw, 2, le.Uint16)
	case ingestor.Uint32:
		return Values(raw, 4, le.Uint32)
	case ingestor.Uint64:
		return Values(raw, 8, le.Uint64)
	case ingestor.Float16:
		return Values(raw, 2, func(b []byte) float32 { return float32(cf.FromHalf(le.Uint16(b))) })
	case ingestor.Float32, ingestor.Complex64:
		return Values(raw, 4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) })
	case ingestor.Float64, ingestor.Complex128:
		return Values(raw, 8, func(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) })
	}
	return Values(raw, 1, func(b []byte) uint8 { return b[0] })
}

// Values decodes elements of a width: one alone, and any other count as a slice.
func Values[T any](raw []byte, width int, decode func([]byte) T) any {
	if len(raw) == width {
		return decode(raw)
	}
	values := make([]T, len(raw)/width)
	for i := range values {
		values[i] = decode(raw[i*width:][:width])
	}
	return values
}

// EncodeFill returns the first of the candidates that is a number of that width, little-endian, or else zeros.
func EncodeFill(width int, candidates ...any) []byte {
	fill := make([]byte, width)
	for _, value := range candidates {
		if value != nil && binary.Size(value) == width {
			_, _ = binary.Encode(fill, binary.LittleEndian, value) // it has the size, so it cannot fail
			break
		}
	}
	return fill
}

package cf

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Encoding is how a variable's stored values stand for numbers. Under equal
// encodings, equal bytes decode alike.
type Encoding struct {
	// Type is the stored type, with the sign that _Unsigned gives it.
	Type          ingestor.DataType
	Scale, Offset float64
	// missing holds the stored values that mean "missing", 8 bytes each, _FillValue first.
	missing string
}

// EncodingOf reads scale_factor, add_offset, _FillValue, missing_value and
// _Unsigned. As in xarray, a missing_value that the type cannot hold marks nothing.
func EncodingOf(stored ingestor.DataType, attrs ingestor.Attrs) Encoding {
	e := Encoding{Type: stored, Scale: 1}
	if !isReal(stored) {
		return e
	}
	switch unsigned := attrs.Text("_Unsigned"); {
	case stored.IsSigned() && strings.EqualFold(unsigned, "true"):
		e.Type = "u" + stored
	case stored.IsUnsigned() && strings.EqualFold(unsigned, "false"):
		e.Type = stored[1:]
	}
	if scale, ok := Number(attrs, "scale_factor"); ok {
		e.Scale = scale
	}
	e.Offset, _ = Number(attrs, "add_offset")

	var missing []byte
	mark := func(n number, kind ingestor.DataType) {
		bits, fits := n.bits(kind)
		if fits && !(Encoding{missing: string(missing)}).marks(bits) {
			missing = binary.LittleEndian.AppendUint64(missing, bits)
		}
	}
	for _, fill := range numbersOf(attrs["_FillValue"]) {
		if stored == ingestor.Float32 { // it has the variable's type, whatever type it was given in
			fill.value = float64(float32(fill.value))
		}
		mark(fill, stored)
		mark(fill, e.Type)
	}
	for _, value := range numbersOf(attrs["missing_value"]) {
		mark(value, e.Type)
	}
	e.missing = string(missing)
	return e
}

const defaultFloatFill = 9.9692099683868690e+36

// DefaultFill is what NetCDF leaves in values that were never written. It is nil
// for the narrow types, in which that is a likely value too.
func DefaultFill(t ingestor.DataType) any {
	switch t {
	case ingestor.Int32:
		return int32(-math.MaxInt32)
	case ingestor.Uint32:
		return uint32(math.MaxUint32)
	case ingestor.Int64:
		return int64(-math.MaxInt64 + 1)
	case ingestor.Uint64:
		return uint64(math.MaxUint64 - 1)
	case ingestor.Float32:
		return float32(defaultFloatFill)
	case ingestor.Float64:
		return float64(defaultFloatFill)
	}
	return nil
}

func isReal(t ingestor.DataType) bool { return t.IsFloat() || t.IsSigned() || t.IsUnsigned() }

// Packed reports whether values are scaled or offset.
func (e Encoding) Packed() bool { return e.Scale != 1 || e.Offset != 0 }

// Fill returns one stored element that decodes as missing: _FillValue, else a
// missing_value, else a float's NaN. It is nil for a type that has none.
func (e Encoding) Fill() []byte {
	var nan uint64
	switch {
	case e.missing != "":
		return []byte(e.missing[:e.Type.Size()])
	case e.Type == ingestor.Float16:
		nan = 0x7e00
	case e.Type == ingestor.Float32:
		nan = 0x7fc00000
	case e.Type == ingestor.Float64:
		nan = 0x7ff8 << 48
	default:
		return nil
	}
	return binary.LittleEndian.AppendUint64(nil, nan)[:e.Type.Size()]
}

func (e Encoding) marks(bits uint64) bool {
	for i := 0; i < len(e.missing); i += 8 {
		if binary.LittleEndian.Uint64([]byte(e.missing[i:i+8])) == bits {
			return true
		}
	}
	return false
}

// Decode fills dst with the numbers that raw little-endian values stand for, and
// NaN for missing ones. The type must be a bool, an integer or a real float.
func (e Encoding) Decode(dst []float64, raw []byte) {
	const block = 2048 // each pass over it stays in the cache
	size := e.Type.Size()
	for values := range slices.Chunk(dst, block) {
		convert(values, raw, e.Type)
		for i := 0; i < len(e.missing); i += 8 {
			e.mask(values, raw, []byte(e.missing[i:i+size]))
		}
		if e.Packed() {
			for i, value := range values {
				values[i] = float64(value*e.Scale) + e.Offset // the conversion forbids a fused multiply-add
			}
		}
		raw = raw[len(values)*size:]
	}
}

func (e Encoding) mask(values []float64, raw, marker []byte) {
	var missing [1]float64
	convert(missing[:], marker, e.Type)
	// Neighbouring 64-bit integers share a float64.
	wide := len(marker) == 8 && !e.Type.IsFloat()
	for i, value := range values {
		if value == missing[0] && (!wide || string(raw[8*i:8*i+8]) == string(marker)) {
			values[i] = math.NaN()
		}
	}
}

// integer reads one element of an integer type.
func (e Encoding) integer(element []byte) int64 {
	var padded [8]byte
	copy(padded[:], element)
	n := int64(binary.LittleEndian.Uint64(padded[:]))
	if spare := 64 - 8*len(element); e.Type.IsSigned() {
		return n << spare >> spare
	}
	return n
}

func convert(dst []float64, raw []byte, kind ingestor.DataType) {
	le := binary.LittleEndian
	switch kind {
	case ingestor.Int8:
		convertEach(dst, raw, 1, func(b []byte) float64 { return float64(int8(b[0])) })
	case ingestor.Uint8, ingestor.Bool:
		convertEach(dst, raw, 1, func(b []byte) float64 { return float64(b[0]) })
	case ingestor.Int16:
		convertEach(dst, raw, 2, func(b []byte) float64 { return float64(int16(le.Uint16(b))) })
	case ingestor.Uint16:
		convertEach(dst, raw, 2, func(b []byte) float64 { return float64(le.Uint16(b)) })
	case ingestor.Int32:
		convertEach(dst, raw, 4, func(b []byte) float64 { return float64(int32(le.Uint32(b))) })
	case ingestor.Uint32:
		convertEach(dst, raw, 4, func(b []byte) float64 { return float64(le.Uint32(b)) })
	case ingestor.Int64:
		convertEach(dst, raw, 8, func(b []byte) float64 { return float64(int64(le.Uint64(b))) })
	case ingestor.Uint64:
		convertEach(dst, raw, 8, func(b []byte) float64 { return float64(le.Uint64(b)) })
	case ingestor.Float16:
		convertEach(dst, raw, 2, func(b []byte) float64 { return FromHalf(le.Uint16(b)) })
	case ingestor.Float32:
		convertEach(dst, raw, 4, func(b []byte) float64 { return float64(math.Float32frombits(le.Uint32(b))) })
	case ingestor.Float64:
		convertEach(dst, raw, 8, func(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) })
	}
}

// convertEach is inlined with its function, so there is no call per element.
func convertEach(dst []float64, raw []byte, size int, element func([]byte) float64) {
	for i := range dst {
		dst[i] = element(raw[i*size:])
	}
}

// FromHalf returns the value of a Float16 element.
func FromHalf(bits uint16) float64 {
	sign, exponent, mantissa := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(mantissa, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+mantissa, exponent-25)
	case mantissa == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

package cf

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf/internal/widen"
)

// Encoding is how a variable's stored values stand for numbers. Under equal
// encodings, equal bytes decode alike.
type Encoding struct {
	// Type is the stored type, with the sign that _Unsigned gives it.
	Type          ingestor.DataType
	Scale, Offset float64
	// missing holds the stored values that mean "missing", 8 bytes each, _FillValue first.
	missing string
	valid   limits
}

// EncodingOf reads scale_factor, add_offset, _FillValue, missing_value and _Unsigned, in
// whatever type they are written. A marker that the variable's type cannot hold marks nothing.
// Within adds the valid range, which users can choose to ignore.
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
	if scale, ok := factorOf(attrs["scale_factor"]); ok {
		e.Scale = scale
	}
	e.Offset, _ = factorOf(attrs["add_offset"])
	for _, name := range MarkerNames {
		for _, bits := range markersOf(attrs[name], stored, e.Type) {
			if !e.marks(bits) {
				e.missing += string(binary.LittleEndian.AppendUint64(nil, bits))
			}
		}
	}
	return e
}

// factorOf reads a scale or an offset.
func factorOf(attribute any) (float64, bool) {
	numbers := slices.Compact(declaredNumbers(attribute))
	if len(numbers) != 1 {
		return 0, false
	}
	return numbers[0].meant(), true
}

// markersOf returns the elements that an attribute declares missing. An integer may be
// written with the sign of the stored type or with the one that _Unsigned gives it.
func markersOf(attribute any, stored, signed ingestor.DataType) (markers []uint64) {
	add := func(n number, kind ingestor.DataType) {
		if bits, fits := n.bits(kind); fits && !slices.Contains(markers, bits) {
			markers = append(markers, bits)
		}
	}
	for _, n := range declaredNumbers(attribute) {
		n.value = asStored(n.value, stored)
		add(n, stored)
		add(n, signed)
		// The writer may have filled its doubles from the float32, or from the decimal.
		if stored == ingestor.Float64 && n.single {
			add(number{value: n.meant()}, stored)
		}
	}
	return markers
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

// Decode fills dst with the numbers that raw little-endian values stand for, and NaN for
// missing ones. It returns how many of those are missing only for being outside the
// valid range. The type must be a bool, an integer or a real float.
func (e Encoding) Decode(dst []float64, raw []byte) (invalid int) {
	done := e.decodeVector(dst, raw)
	return e.decodePortable(dst[done:], raw[done*e.Type.Size():])
}

// decodeVector returns how many values it has done, which is none for all but the usual encodings.
func (e Encoding) decodeVector(dst []float64, raw []byte) int {
	if e.valid.stated || len(e.missing) > 8 {
		return 0
	}
	terms := widen.Terms{Marker: math.NaN(), Scale: e.Scale, Offset: e.Offset}
	if !e.Packed() {
		terms.Offset = math.Copysign(0, -1) // adding this changes no number, not even the sign of a zero
	}
	if e.missing != "" {
		var marker [1]float64
		convert(marker[:], []byte(e.missing), e.Type)
		terms.Marker = marker[0]
	}
	return widen.Decode(dst, raw, e.Type, terms)
}

func (e Encoding) decodePortable(dst []float64, raw []byte) (invalid int) {
	size := e.Type.Size()
	for values := range slices.Chunk(dst, decodeBlock) {
		convert(values, raw, e.Type)
		for i := 0; i < len(e.missing); i += 8 {
			e.mask(values, raw, []byte(e.missing[i:i+size]))
		}
		invalid += e.valid.mask(values)
		if e.Packed() {
			for i, value := range values {
				values[i] = e.Unpack(value)
			}
		}
		raw = raw[len(values)*size:]
	}
	return invalid
}

// decodeBlock is so few values that each pass over them stays in the cache.
const decodeBlock = 2048

// Unpack returns the number that a stored one stands for.
func (e Encoding) Unpack(stored float64) float64 {
	return float64(stored*e.Scale) + e.Offset // the conversion forbids a fused multiply-add
}

// FieldDecimals is the key of a column's metadata that holds the Decimals of its unpacked values.
// Files of one table may differ in it, and a table does not store keys with this prefix.
const FieldDecimals = "ARROW:firecube:decimals"

// Decimals is how many decimal places the values of packed integers have. It reports
// false if they are not packed, or if float64 cannot tell so many places apart.
func (e Encoding) Decimals() (int, bool) {
	if !e.Packed() || e.Type.IsFloat() {
		return 0, false
	}
	places := func(factor float64) int {
		_, fraction, _ := strings.Cut(strconv.FormatFloat(factor, 'f', -1, 64), ".")
		return len(fraction)
	}
	decimals := max(places(e.Scale), places(e.Offset))
	largest := math.Ldexp(math.Abs(e.Scale), min(8*e.Type.Size(), 32)) + math.Abs(e.Offset)
	const exactDigits = 1e15
	return decimals, largest*math.Pow10(decimals) < exactDigits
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

package zarr

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

const (
	fillValue    = "_FillValue"
	missingValue = "missing_value"
)

// FillFor returns the Fill that reads as missing: _FillValue, else the first
// missing_value, else NaN. It is nil for a type with none of those.
func FillFor(kind ingestor.DataType, attrs ingestor.Attrs) []byte {
	if fill, ok := declaredElement(kind, attrs, first(attrs[fillValue])); ok {
		return fill
	}
	if kind.IsFloat() { // a missing_value of more digits than the type has marks nothing
		return cf.EncodingOf(kind, attrs).Fill()
	}
	if fill, ok := declaredElement(kind, attrs, first(attrs[missingValue])); ok {
		return fill
	}
	return nil
}

// declaredElement is elementOf for an attribute, which _Unsigned lets have the other signedness.
func declaredElement(kind ingestor.DataType, attrs ingestor.Attrs, value any) ([]byte, bool) {
	fill, ok := elementOf(kind, value)
	switch {
	case ok || attrs["_Unsigned"] == nil:
		return fill, ok
	case kind.IsSigned():
		return elementOf("u"+kind, value)
	case kind.IsUnsigned():
		return elementOf(kind[1:], value)
	}
	return nil, false
}

// FillChunk sets every element of values to the fill value.
func (a *Array) FillChunk(values []byte) { codec.Fill(values, a.FillElement()) }

// IsFill reports whether values hold nothing but the fill value, bit for bit.
func (a *Array) IsFill(values []byte) bool { return codec.Repeats(values, a.FillElement()) }

// FillElement is Fill, with zero written out.
func (a *Array) FillElement() []byte {
	if len(a.Fill) == 0 {
		return make([]byte, a.Type.Size())
	}
	return a.Fill
}

func isZero(raw []byte) bool { return bytes.Count(raw, []byte{0}) == len(raw) }

// first returns a list's first element, and any other value as it is.
func first(value any) any {
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice && list.Len() > 0 {
		return list.Index(0).Interface()
	}
	return value
}

// elementOf returns a value as one element of a type, if the type can hold it.
func elementOf(kind ingestor.DataType, value any) ([]byte, bool) {
	text, isText := value.(string)
	if kind == ingestor.String {
		return []byte(text), isText
	}
	if part := complexPart(kind); part != "" {
		parts := [2]any{value, 0}
		if list := reflect.ValueOf(value); list.Kind() == reflect.Slice && list.Len() == 2 {
			parts = [2]any{list.Index(0).Interface(), list.Index(1).Interface()}
		}
		re, okRe := elementOf(part, parts[0])
		im, okIm := elementOf(part, parts[1])
		return append(re, im...), okRe && okIm
	}
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex && kind.IsFloat() {
		raw, err := hex.DecodeString(digits)
		slices.Reverse(raw)
		return raw, err == nil && len(raw) == kind.Size()
	}
	bits, ok := bitsOf(kind, value)
	return binary.LittleEndian.AppendUint64(nil, bits)[:kind.Size()], ok
}

func complexPart(kind ingestor.DataType) ingestor.DataType {
	switch kind {
	case ingestor.Complex64:
		return ingestor.Float32
	case ingestor.Complex128:
		return ingestor.Float64
	}
	return ""
}

func bitsOf(kind ingestor.DataType, value any) (uint64, bool) {
	number, ok := floatOf(value)
	if math.IsNaN(number) {
		number = math.Float64frombits(0x7ff8 << 48) // the NaN that the specification means by "NaN"
	}
	switch kind {
	case ingestor.Float16:
		return uint64(halfBits(number)), ok
	case ingestor.Float32:
		return uint64(math.Float32bits(float32(number))), ok
	case ingestor.Float64:
		return math.Float64bits(number), ok
	case ingestor.Bool:
		return uint64(min(math.Abs(number), 1)), ok
	}
	return integerBits(kind, value, number, ok)
}

func integerBits(kind ingestor.DataType, value any, number float64, ok bool) (uint64, bool) {
	bits := uint64(number)
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		bits = uint64(v.Int())
	case v.CanUint():
		bits = v.Uint()
	case number != math.Trunc(number) || number < math.MinInt64 || number >= 1<<64:
		return 0, false
	case number < 0:
		bits = uint64(int64(number))
	}
	width := 8 * kind.Size()
	if kind.IsSigned() && number < 0 {
		return bits, ok && ^bits>>(width-1) == 0
	}
	if kind.IsSigned() {
		width--
	}
	return bits, ok && number >= 0 && bits>>width == 0
}

// floatOf reads a number, a bool, or JSON's word for a float that is not finite.
func floatOf(value any) (float64, bool) {
	switch v := reflect.ValueOf(value); {
	case v.CanFloat():
		return v.Float(), true
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanUint():
		return float64(v.Uint()), true
	case v.Kind() == reflect.Bool && v.Bool():
		return 1, true
	case v.Kind() == reflect.String:
		number, ok := nonFinite[v.String()]
		return number, ok
	default:
		return 0, v.Kind() == reflect.Bool
	}
}

var nonFinite = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

// valueOf is the reverse of elementOf. A number has the Go type of kind, or the nearest one.
func valueOf(kind ingestor.DataType, raw []byte) any {
	if kind == ingestor.String {
		return string(raw)
	}
	if part := complexPart(kind); part != "" {
		return []any{valueOf(part, raw[:len(raw)/2]), valueOf(part, raw[len(raw)/2:])}
	}
	var padded [8]byte
	copy(padded[:], raw)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch kind {
	case ingestor.Bool:
		return bits != 0
	case ingestor.Float16:
		return float32(cf.FromHalf(uint16(bits)))
	case ingestor.Float32:
		return math.Float32frombits(uint32(bits))
	case ingestor.Float64:
		return math.Float64frombits(bits)
	}
	return reflect.ValueOf(bits).Convert(goTypes[string(kind)]).Interface()
}

func halfBits(number float64) uint16 {
	sign, magnitude := uint16(math.Float64bits(number)>>63)<<15, math.Abs(number)
	switch {
	case math.IsNaN(number):
		return 0x7e00
	case magnitude >= 65520:
		return sign | 0x7c00
	}
	exponent := max(math.Ilogb(magnitude), -14)
	return sign | (uint16(exponent+14)<<10 + uint16(math.RoundToEven(math.Ldexp(magnitude, 10-exponent))))
}

// fillJSON is the fill_value of the metadata.
func (a *Array) fillJSON(format int) any {
	if strings.HasPrefix(a.NumPy, "S") {
		return base64.StdEncoding.EncodeToString(a.Fill)
	}
	fill := a.FillElement()
	value := valueOf(a.Type, fill)
	if plain, _ := elementOf(a.Type, value); format == 3 && a.Type.IsFloat() && !bytes.Equal(plain, fill) {
		bits := slices.Clone(fill) // a NaN with a payload
		slices.Reverse(bits)
		return "0x" + hex.EncodeToString(bits)
	}
	return toJSON(value)
}

// setFill is the reverse of fillJSON.
func (a *Array) setFill(value any) error {
	text, isText := value.(string)
	timeUnit, _ := a.TimeUnit()
	// Where times have no fill value, zarr-python leaves out the chunks that hold only NaT.
	impliesNaT := value == nil && timeUnit != ""
	ok := true
	switch {
	case impliesNaT, text == "NaT" && a.Type == ingestor.Int64:
		a.Fill, ok = elementOf(a.Type, int64(notATime))
	case value == nil, a.Type == ingestor.String && !isText: // zarr-python 2 gave text arrays the fill 0
	case strings.HasPrefix(a.NumPy, "S"):
		raw, err := base64.StdEncoding.DecodeString(text)
		a.Fill, ok = bytes.TrimRight(raw, "\x00"), err == nil
	default:
		a.Fill, ok = elementOf(a.Type, value)
	}
	if !ok {
		return fmt.Errorf("its fill_value %v is no %s", value, a.Type)
	}
	return nil
}

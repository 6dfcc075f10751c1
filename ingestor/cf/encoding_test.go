package cf

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func variableOf[T ingestor.Number](attrs ingestor.Attrs, values ...T) *ingestor.Variable {
	return ingestor.NewVariable("v", []string{"x"}, []int{len(values)}, values, attrs)
}

func sameFloats(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}

func TestValuesOutsideARangeAreCountedAndMasked(t *testing.T) {
	nan := math.NaN()
	for name, c := range map[string]struct {
		v       *ingestor.Variable
		want    []float64
		invalid int
	}{
		"a fill value is not counted": {
			variableOf(ingestor.Attrs{"valid_max": int16(5), "_FillValue": int16(9)}, int16(5), 6, 9),
			[]float64{5, nan, nan}, 1,
		},
		"integers gain the greatest as their fill": {
			variableOf(ingestor.Attrs{"valid_max": uint8(5)}, uint8(0), 6), []float64{0, nan}, 1,
		},
		"or else the least": {
			variableOf(ingestor.Attrs{"valid_min": int64(0)}, int64(-1), 1<<40), []float64{nan, 1 << 40}, 1,
		},
		"unsigned bounds": {
			variableOf(ingestor.Attrs{"valid_range": []int8{0, -6}, "_Unsigned": "true"}, int8(-6), -5),
			[]float64{250, nan}, 1,
		},
		"a double bounds a float32 as it would round": {
			variableOf(ingestor.Attrs{"valid_max": 0.1}, float32(0.1), 0.2), []float64{float64(float32(0.1)), nan}, 1,
		},
	} {
		raw, _ := ReadRaw(c.v)
		got := make([]float64, len(c.want))
		invalid := EncodingOf(c.v.Type, c.v.Attrs).Within(c.v.Attrs).Decode(got, raw)
		masked, err := ReadFloats(MaskInvalid(c.v))
		if invalid != c.invalid || !sameFloats(got, c.want) || !sameFloats(masked, c.want) || err != nil {
			t.Errorf("%s: decoded %v with %d invalid, and masked %v (%v)", name, got, invalid, masked, err)
		}
	}
}

func TestAMarkerIsRoundedAsTheHalfFloatsThatItMarks(t *testing.T) {
	for marker, stored := range map[float64]uint16{-9999: 0xf0e2, -999.9: 0xe3d0, 0.1: 0x2e66, 2049: 0x6800} {
		raw, _ := binary.Append(nil, binary.LittleEndian, []uint16{stored, stored + 1})
		got := make([]float64, 2)
		EncodingOf(ingestor.Float16, ingestor.Attrs{"_FillValue": marker}).Decode(got, raw)
		if !math.IsNaN(got[0]) || math.IsNaN(got[1]) {
			t.Errorf("%v: its half float and the next decode as %v", marker, got)
		}
	}
}

func TestABoundIsRoundedAsTheHalfFloatsThatItBounds(t *testing.T) {
	const atTheBound = 0x34cd // 0.30005
	attrs := ingestor.Attrs{"valid_max": 0.3}
	raw, _ := binary.Append(nil, binary.LittleEndian, []uint16{atTheBound, atTheBound + 1})
	got := make([]float64, 2)
	EncodingOf(ingestor.Float16, attrs).Within(attrs).Decode(got, raw)
	if math.IsNaN(got[0]) || !math.IsNaN(got[1]) {
		t.Errorf("the bound's half float and the next decode as %v", got)
	}
}

func TestAFloat32ScaleIsItsDecimalUnlessItIsAPowerOfTwo(t *testing.T) {
	const power = 1.0 / (1 << 15)
	for single, want := range map[float32]float64{0.01: 0.01, 1.52597e-15: 1.52597e-15, power: power} {
		if got := EncodingOf(ingestor.Int16, ingestor.Attrs{"scale_factor": single}).Scale; got != want {
			t.Errorf("%v is read as %v", single, got)
		}
	}
}

func TestOnlyWholeElementsAreReplaced(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := replacing{old: []byte{1, 2, 2, 1}, replacement: []byte{7, 8, 9, 10}}
	planesOf := func(values []byte) []byte {
		planes := make([]byte, len(values))
		for i, value := range values {
			planes[i%4*len(values)/4+i/4] = value
		}
		return planes
	}
	values := make([]byte, 4000)
	for i := range values {
		values[i] = byte(1 + random.IntN(2))
	}
	want := slices.Clone(values)
	for element := range slices.Chunk(want, 4) {
		if bytes.Equal(element, r.old) {
			copy(element, r.replacement)
		}
	}
	if planes := planesOf(values); !r.inPlanes(planes) || !bytes.Equal(planes, planesOf(want)) {
		t.Error("the planes differ")
	}
	if !r.inValues(values) || !bytes.Equal(values, want) {
		t.Error("the values differ")
	}
}

// FuzzRespell checks that respelled attributes mean what the text did.
func FuzzRespell(f *testing.F) {
	f.Add("0.1f", "-9999, 50", "[0 100]", uint16(50))
	f.Add("N/A", "1e400", "nan inf", uint16(0))
	f.Fuzz(func(t *testing.T, scale, missing, valid string, stored uint16) {
		attrs := ingestor.Attrs{"scale_factor": scale, "missing_value": missing, "valid_range": valid}
		decode := func(attrs ingestor.Attrs) []float64 {
			value := make([]float64, 1)
			EncodingOf(ingestor.Int16, attrs).Within(attrs).Decode(value, binary.LittleEndian.AppendUint16(nil, stored))
			return value
		}
		if before, after := decode(attrs), decode(Respell(ingestor.Int16, attrs)); !sameFloats(before, after) {
			t.Errorf("%v became %v", before, after)
		}
	})
}

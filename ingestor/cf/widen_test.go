package cf

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func TestVectorisedDecodingAgreesWithThePortable(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, kind := range []ingestor.DataType{ingestor.Float32, ingestor.Int16, ingestor.Uint16, ingestor.Uint8} {
		for _, attrs := range []ingestor.Attrs{nil, {"_FillValue": 0}, {"_FillValue": 0, "scale_factor": 0.01, "add_offset": 273.15}} {
			const count = 1003
			raw, got, want := make([]byte, count*kind.Size()), make([]float64, count), make([]float64, count)
			_, _ = random.Read(raw[64:]) // never fails
			raw[7] = 0x80                // a float's negative zero
			EncodingOf(kind, attrs).Decode(got, raw)
			EncodingOf(kind, attrs).decodePortable(want, raw)
			for i := range got {
				if math.Float64bits(got[i]) != math.Float64bits(want[i]) {
					t.Fatalf("%s with %v: value %d is %v, want %v", kind, attrs, i, got[i], want[i])
				}
			}
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	e := EncodingOf(ingestor.Int16, ingestor.Attrs{"_FillValue": -1, "scale_factor": 0.01})
	raw, values := make([]byte, 2*decodeBlock), make([]float64, decodeBlock)
	for name, decode := range map[string]func([]float64, []byte) int{"best": e.Decode, "portable": e.decodePortable} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(raw))); b.Loop(); {
				decode(values, raw)
			}
		})
	}
}

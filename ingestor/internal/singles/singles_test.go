package singles

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
)

func TestVectorsAgreeWithThePortableLoops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	special := []float64{math.NaN(), -math.NaN(), math.Inf(-1), math.MaxFloat32, 1e300, 1e-42, 0, 2.5, -3.5}
	for range 2000 {
		values := make([]float64, random.IntN(40))
		for i := range values {
			if values[i] = random.NormFloat64(); random.IntN(8) == 0 {
				values[i] = special[random.IntN(len(special))]
			}
		}
		got, want := make([]float32, len(values)), make([]float32, len(values))
		gotBits, wantBits := arrow.GetData[uint32](arrow.GetBytes(got)), arrow.GetData[uint32](arrow.GetBytes(want))
		if Narrow(got, values) != narrow(want, values) || !slices.Equal(gotBits, wantBits) {
			t.Fatalf("%v become %v, want %v", values, got, want)
		}
		dropped := 1 + random.IntN(22)
		Round(gotBits, dropped)
		RoundBits(wantBits, dropped, 0xff<<23)
		if !slices.Equal(gotBits, wantBits) {
			t.Fatalf("without %d bits, %v become %v, want %v", dropped, values, got, want)
		}
	}
}

func BenchmarkNarrow(b *testing.B) {
	dst, values := make([]float32, 1024), slices.Repeat([]float64{math.Pi}, 1024)
	for name, convert := range map[string]func([]float32, []float64) int{"vectors": Narrow, "portable": narrow} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				convert(dst, values)
			}
		})
	}
}

func BenchmarkRound(b *testing.B) {
	floats := slices.Repeat([]uint32{math.Float32bits(math.Pi)}, 1024)
	for name, round := range map[string]func(){
		"vectors":  func() { Round(floats, 11) },
		"portable": func() { RoundBits(floats, 11, 0xff<<23) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				round()
			}
		})
	}
}

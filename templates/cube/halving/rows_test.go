package halving

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
)

// drawRow has values near a centre, and runs of a gap.
func drawRow[T ingestor.Number](random *rand.Rand, length int, centre float64, gap T) (row []T) {
	for len(row) < length {
		row = append(row, T(centre+random.NormFloat64()*3))
		for random.IntN(5) == 0 {
			row = append(row, gap, gap)
		}
	}
	return row[:length]
}

func compareWithJoin[T ingestor.Number](t *testing.T, centre float64, gap T, fill []T) {
	random, half := rand.New(rand.NewPCG(1, 2)), 0.5
	c := cellsOf[T](method{rounds: T(half) == 0, fill: arrow.GetBytes(fill)})
	for length := 0; length < 200; length += 2 {
		top, bottom, means := drawRow(random, length, centre, gap), drawRow(random, length, centre, gap), make([]T, length/2)
		c.means(means, top, bottom)
		for i, got := range means {
			want := c.join(top[2*i], top[2*i+1], bottom[2*i], bottom[2*i+1])
			if got != want && (!isNaN(got) || !isNaN(want)) {
				t.Fatalf("%T, cell %d of %v over %v: got %v, want %v", gap, i, top[2*i:2*i+2], bottom[2*i:2*i+2], got, want)
			}
		}
	}
}

func TestVectorMeansAreThoseOfThePortableCode(t *testing.T) {
	nan := float32(math.NaN())
	compareWithJoin(t, 280, nan, []float32{nan})
	compareWithJoin(t, 0, nan, []float32{-999})
	compareWithJoin(t, 3e38, -999, []float32{-999})
	compareWithJoin(t, 0, 0, []int16{0})
	compareWithJoin(t, -32700, -32768, []int16{-32768})
	compareWithJoin[uint16](t, 65000, 0, nil)
	compareWithJoin(t, 65000, 65535, []uint16{65535})
}

func BenchmarkMeans(b *testing.B) {
	random, c := rand.New(rand.NewPCG(1, 2)), cellsOf[float32](method{fill: arrow.GetBytes([]float32{-999})})
	top, bottom, dst := drawRow[float32](random, 512, 280, -999), drawRow[float32](random, 512, 280, -999), make([]float32, 256)
	for name, means := range map[string]func(dst, top, bottom []float32){"vector": c.means, "portable": c.joinEach} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(2 * 512 * 4)
			for b.Loop() {
				means(dst, top, bottom)
			}
		})
	}
}

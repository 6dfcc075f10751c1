package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPositionsAreThoseOfThePortableCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		var terms Terms
		for power := range terms {
			terms[power] = random.NormFloat64() * math.Pow10(round%7-power)
		}
		got, want := make([]int32, round), make([]int32, round)
		Positions(got, &terms, 3.0/64, 1.0/64)
		if positionsPortable(want, &terms, 3.0/64, 1.0/64); !slices.Equal(got, want) {
			t.Fatalf("%v gives %v, want %v", terms, got, want)
		}
	}
}

func randomPicture(random *rand.Rand, side int) *Picture {
	p := &Picture{Values: make([]uint16, side*side), Width: side, Height: side, Fill: 40_000}
	p.Signed = random.IntN(2) == 0
	for i := range p.Values {
		if p.Values[i] = uint16(random.Uint32()); i < 5*side {
			p.Values[i] = p.Fill
		}
	}
	return p
}

// want returns a cell's value, and whether Blend may set it.
func (p *Picture) want(x, y int32) (value uint16, isPlain bool) {
	column, row := int(x>>FractionBits), int(y>>FractionBits)
	if column < 0 || row < 0 || column >= p.Width-1 || row >= p.Height-1 {
		return p.Fill, true
	}
	var pixels [4]float32
	missing := 0
	for i := range pixels {
		pixel := p.Values[(row+i/2)*p.Width+column+i%2]
		if pixels[i] = float32(pixel); p.Signed {
			pixels[i] = float32(int16(pixel))
		}
		if pixel == p.Fill {
			missing++
		}
	}
	right, down := float32(uint16(x))/wholePixel, float32(uint16(y))/wholePixel
	value = uint16(Between(pixels[0], pixels[1], pixels[2], pixels[3], right, down))
	return value, missing == len(pixels) || missing == 0 && value != p.Fill
}

func TestBlendAgreesWithBetweenAndStopsAtGaps(t *testing.T) {
	const side, cells = 50, 64
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		p, dst, xs, ys := randomPicture(random, side), make([]uint16, cells), make([]int32, cells), make([]int32, cells)
		for i := range xs {
			xs[i], ys[i] = Fixed(random.Float64()*(side+8)-4), Fixed(random.Float64()*(side+8)-4)
		}
		xs[0] = Fixed(math.NaN())
		for i := range p.Blend(dst, xs, ys) {
			if want, isPlain := p.want(xs[i], ys[i]); !isPlain || dst[i] != want {
				t.Fatalf("the cell at %x, %x is %d, want %d (plain: %v)", xs[i], ys[i], dst[i], want, isPlain)
			}
		}
	}
}

func BenchmarkRow(b *testing.B) {
	const cells = 256
	p, dst := randomPicture(rand.New(rand.NewPCG(5, 6)), 300), make([]uint16, cells)
	xs, ys := make([]int32, cells), make([]int32, cells)
	locate := func(positions func([]int32, *Terms, float64, float64)) {
		positions(xs, &Terms{3.3, 64}, 0, 1.0/64)
		positions(ys, &Terms{100.7, 2}, 0, 1.0/64)
	}
	b.Run("vector", func(b *testing.B) {
		for b.Loop() {
			locate(Positions)
			p.Blend(dst, xs, ys)
		}
	})
	b.Run("portable", func(b *testing.B) {
		for b.Loop() {
			locate(positionsPortable)
			for i := range dst {
				dst[i], _ = p.want(xs[i], ys[i])
			}
		}
	})
}

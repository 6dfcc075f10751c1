package codeblock

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Any bytes decode to something, so random ones reach every path.
func randomBytes(random *rand.Rand, count int) []byte {
	data := make([]byte, count)
	for i := range data {
		data[i] = byte(random.Uint32())
		if i > 0 && data[i-1] == 0xff {
			data[i] %= 0x90
		}
	}
	return data
}

func decode(t testing.TB, d *Decoder, block Block, data []byte, passes int, dst []int32) {
	d.Start(block)
	if err := d.Segment(data, passes); err != nil {
		t.Fatal(err)
	}
	d.Integers(dst, block.Width)
}

func TestTheAssemblyEqualsItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fast, portable := NewDecoder(), NewDecoder()
	portable.portable = true
	for range 500 {
		widthBits := 2 + random.IntN(9)
		block := Block{
			Width: 1 + random.IntN(1<<widthBits), Height: 1 + random.IntN(1<<(12-widthBits)),
			Orientation: Orientation(random.IntN(4)), Planes: 1 + random.IntN(MaxPlanes),
			Style: Style(random.Uint32()) & (resetContexts | verticallyCausal),
		}
		data, passes := randomBytes(random, random.IntN(3000)), 1+random.IntN(3*block.Planes-2)
		got, want := make([]int32, 4096), make([]int32, 4096)
		decode(t, fast, block, data, passes, got)
		decode(t, portable, block, data, passes, want)
		if !slices.Equal(got, want) {
			t.Fatalf("%+v differs after %d passes", block, passes)
		}
	}
}

func BenchmarkBlock(b *testing.B) {
	data, dst := randomBytes(rand.New(rand.NewPCG(1, 2)), 1<<20), make([]int32, 4096)
	for name, portable := range map[string]bool{"fast": false, "portable": true} {
		b.Run(name, func(b *testing.B) {
			d := NewDecoder()
			d.portable = portable
			for i := 0; b.Loop(); i++ {
				decode(b, d, Block{Width: 64, Height: 64, Planes: 8}, data[i%256*4096:][:4096], 22, dst)
			}
		})
	}
}

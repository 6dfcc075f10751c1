package grib

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"
)

// BenchmarkPNG decodes to floats a field that is like a radar's: half of it empty, and the rest noisy.
func BenchmarkPNG(b *testing.B) {
	const side, size = 1024, 4
	random := rand.New(rand.NewPCG(1, 2))
	picture := image.NewGray16(image.Rect(0, 0, side, side))
	for i := side * side / 2; i < side*side; i++ {
		binary.BigEndian.PutUint16(picture.Pix[2*i:], uint16(i%side+random.IntN(16)))
	}
	var stream bytes.Buffer
	if err := png.Encode(&stream, picture); err != nil {
		b.Fatal(err)
	}
	library := func(_ *packing, data []byte, out *output) error {
		decoded, err := png.Decode(bytes.NewReader(data))
		if err == nil {
			putPacked(out, &bitReader{data: append(decoded.(*image.Gray16).Pix, make([]byte, slack)...)}, side*side, 16)
		}
		return err
	}
	for name, unpack := range map[string]func(*packing, []byte, *output) error{"own": unpackPNG, "library": library} {
		b.Run(name, func(b *testing.B) {
			p, values := &packing{bits: 16}, make([]byte, side*side*size)
			for b.SetBytes(int64(len(values))); b.Loop(); {
				if err := unpack(p, stream.Bytes(), newOutput(p, values, size)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package jpeg

import (
	"bytes"
	"image"
	library "image/jpeg"
	"math/rand/v2"
	"testing"
)

// encoded returns a square of noisy stripes in colour.
func encoded(t testing.TB, side int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for i := range picture.Pix {
		picture.Pix[i] = byte(i/4%side%200 + random.IntN(32))
	}
	var stream bytes.Buffer
	if err := library.Encode(&stream, picture, nil); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

func FuzzDecode(f *testing.F) {
	const side, components = 24, 3
	f.Add(encoded(f, side))
	f.Fuzz(func(t *testing.T, stream []byte) {
		pixels, err := Decode(make([]byte, side*side*components), nil, stream, Layout{side, components, true})
		if err == nil && len(pixels)%(side*components) != 0 {
			t.Errorf("%d bytes are not whole rows", len(pixels))
		}
	})
}

// BenchmarkDecode favours the library, which neither upsamples the colours nor converts them.
func BenchmarkDecode(b *testing.B) {
	const side, components = 512, 3
	stream, room := encoded(b, side), make([]byte, side*side*components)
	for name, decode := range map[string]func() (any, error){
		"own":     func() (any, error) { return Decode(room, nil, stream, Layout{side, components, true}) },
		"library": func() (any, error) { return library.Decode(bytes.NewReader(stream)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(room))); b.Loop(); {
				if _, err := decode(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

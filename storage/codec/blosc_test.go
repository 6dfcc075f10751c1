package codec

import (
	"bytes"
	"testing"
)

func TestBloscRoundTrips(t *testing.T) {
	for _, c := range []Compressor{Zstd, Zlib, LZ4} {
		for _, s := range []ShuffleMode{0, 1, 2} {
			for _, n := range []int{0, 4, 400, 4001, 64000} {
				src := make([]byte, n)
				for i := range src {
					src[i] = byte(i * i >> 9)
				}
				frame, _ := Blosc{c, 1, s, 4}.Encode(nil, src)
				got := Buffer(n)
				if err := DecodeBlosc(got, frame); err != nil || !bytes.Equal(got, src) {
					t.Fatal(c, s, n, err)
				}
			}
		}
	}
}

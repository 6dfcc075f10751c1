package tiff

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"golang.org/x/image/tiff/lzw"
)

// lzwCodes returns a valid stream of random codes, a third of which are strings from the table.
func lzwCodes(tables int) (stream []byte) {
	const clearCode, firstCode, lastCode = 256, 258, 4000
	random := rand.New(rand.NewPCG(1, 2))
	var pending uint64
	have, width := 0, 9
	put := func(code int) {
		for pending, have = pending<<width|uint64(code), have+width; have >= 8; have -= 8 {
			stream = append(stream, byte(pending>>(have-8)))
		}
	}
	for range tables {
		put(clearCode)
		width = 9
		for next := firstCode; next < lastCode; {
			if next > firstCode && random.IntN(3) == 0 {
				put(firstCode + random.IntN(next-firstCode))
			} else {
				put(random.IntN(clearCode))
			}
			if next++; next == 1<<width {
				width++
			}
		}
	}
	return stream
}

func BenchmarkLZW(b *testing.B) {
	stream := lzwCodes(100)
	want, _ := io.ReadAll(lzw.NewReader(bytes.NewReader(stream), lzw.MSB, 8))
	library := func(room, src []byte) ([]byte, error) {
		_, err := io.ReadFull(lzw.NewReader(bytes.NewReader(src), lzw.MSB, 8), room)
		return room, err
	}
	for name, decode := range map[string]decompressor{"own": unLZW, "library": library} {
		b.Run(name, func(b *testing.B) {
			room := make([]byte, len(want))
			for b.SetBytes(int64(len(room))); b.Loop(); {
				if got, err := decode(room, stream); err != nil || !bytes.Equal(got, want) {
					b.Fatalf("the values differ: %v", err)
				}
			}
		})
	}
}

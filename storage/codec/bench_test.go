package codec

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/zlib"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

// BenchmarkEncode times the default encoding of a chunk beside the library's of the same planes.
func BenchmarkEncode(b *testing.B) {
	for _, c := range methodCases() {
		planes, room := shuffled(c.values, c.typeSize), make([]byte, 0, EncodedBound(len(c.values)))
		run := func(name string, encode func() []byte) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				for b.SetBytes(int64(len(planes))); b.Loop(); {
					encode()
				}
				b.ReportMetric(float64(len(encode())), "bytes")
			})
		}
		run("own", func() []byte {
			frame, _ := Blosc{Zstd, 1, ByteShuffle, c.typeSize, true}.EncodePlanes(room, planes)
			return frame
		})
		run("library", func() []byte {
			streams := room
			for plane := range slices.Chunk(planes, len(planes)/c.typeSize) {
				streams = AppendZstd(streams, plane, 1, true)
			}
			return streams
		})
	}
}

// BenchmarkInflate decodes a chunk as NetCDF-4 stores it.
func BenchmarkInflate(b *testing.B) {
	planes := shuffled(sample.Field(250_000, sample.Measured), 4)
	stream := AppendZlib(nil, planes, 4)
	reader, _ := zlib.NewReader(bytes.NewReader(stream))
	library := func(dst, src []byte) error {
		if err := reader.(zlib.Resetter).Reset(bytes.NewReader(src), nil); err != nil {
			return err
		}
		_, err := io.ReadFull(reader, dst)
		return err
	}
	for name, inflate := range map[string]func(dst, src []byte) error{"own": Inflate, "library": library} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(int64(len(planes))); b.Loop(); {
				if err := inflate(planes, stream); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

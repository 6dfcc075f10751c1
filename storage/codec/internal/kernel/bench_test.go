package kernel

import (
	"hash/adler32"
	"testing"

	"github.com/firecube/firecube/storage/codec/internal/sample"
)

// BenchmarkKernels times each kernel beside its twin. Package codec times DecodeTokens, as part of Inflate.
func BenchmarkKernels(b *testing.B) {
	const size, slack = RunsSpan, 64
	values, planes := sample.Field(size, sample.Measured), make([]byte, 4*size)
	Shuffle(planes, values, 4)
	src, slowPlane := values[:size], planes[2*size:][:size]
	dst, numbers, edges := make([]byte, size), make([]uint32, size/4), new(RunEdges)
	for _, k := range []struct {
		name           string
		best, portable func()
	}{
		{"Adler32", func() { Adler32(src) }, func() { adler32.Checksum(src) }},
		{"Shuffle", func() { Shuffle(dst, src, 4) }, func() { shufflePortable(dst, src, 4, 0) }},
		{"Unshuffle", func() { Unshuffle(dst, src, 4) }, func() { unshufflePortable(dst, src, 4, 0) }},
		{"SwapBytes", func() { SwapBytes(dst, 4) }, func() { swapPortable(dst, 4) }},
		{"FindRuns", func() { FindRuns(edges, slowPlane) }, func() { findRunsPortable(edges[:0], slowPlane, 0) }},
		{
			"UnpackBits",
			func() { UnpackBits(numbers, values[:size+slack], 0, 12, 32, 0) },
			func() { unpackPortable(numbers, values[:size+slack], 0, 12, 32, 0) },
		},
		{"SumBytes", func() { SumBytes(dst, src, 0) }, func() { sumPortable(dst, src, 0) }},
	} {
		for name, run := range map[string]func(){"best": k.best, "portable": k.portable} {
			b.Run(k.name+"/"+name, func(b *testing.B) {
				for b.SetBytes(size); b.Loop(); {
					run()
				}
			})
		}
	}
}

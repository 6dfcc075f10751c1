package codec

import (
	"bytes"
	"sync/atomic"

	"github.com/firecube/firecube/storage/codec/internal/runzstd"
)

// planeBounds are the positions in a buffer at which the streams of a block start, and the end of the last.
type planeBounds []int

// stream returns that of one plane, without its length.
func (p planeBounds) stream(dst []byte, plane int) []byte { return dst[p[plane]+4 : p[plane+1]] }

// appendPlanes codes the runs in every plane of a block, and fills in the bounds.
func (b Blosc) appendPlanes(dst, block []byte, bounds planeBounds) []byte {
	planes := len(bounds) - 1
	length := len(block) / planes
	bounds[0] = len(dst)
	for j := range planes {
		dst = b.appendPlane(dst, block[j*length:][:length])
		bounds[j+1] = len(dst)
	}
	return dst
}

// evenPlane is a plane that repeats one byte, as the upper ones of counts and masks do.
type evenPlane struct {
	length  int
	value   byte
	checked bool
}

type evenStream struct {
	evenPlane
	stream []byte
}

// evenStreams has the stream of the latest such plane of each byte.
var evenStreams [256]atomic.Pointer[evenStream]

// appendPlane codes the runs in a plane. An even one is only compared, which is far quicker than its checksum.
func (b Blosc) appendPlane(dst, plane []byte) []byte {
	if len(plane) < sampleSize || !Repeats(plane, plane[:1]) {
		return b.appendStream(dst, plane, runzstd.Append)
	}
	even := evenPlane{len(plane), plane[0], b.checks()}
	if known := evenStreams[even.value].Load(); known != nil && known.evenPlane == even {
		return append(dst, known.stream...)
	}
	start := len(dst)
	dst = b.appendStream(dst, plane, runzstd.Append)
	evenStreams[even.value].Store(&evenStream{even, bytes.Clone(dst[start:])})
	return dst
}

// AppendZstdRuns encodes src, which must be under 4 GiB, as a zstd frame with runs and
// Huffman coding but no other matches. That is several times as fast as [AppendZstd],
// and as small for byte planes and bit-packed numbers.
func AppendZstdRuns(dst, src []byte) []byte { return runzstd.Append(dst, src) }

// AppendZstdWords is [AppendZstdRuns] for little-endian 64-bit numbers that begin at
// src[start]. In place of runs it matches numbers whose low bytes came before, as
// those of floats with few decimals do.
func AppendZstdWords(dst, src []byte, start int) []byte { return runzstd.AppendWords(dst, src, start) }

package codec

import (
	"bytes"
	"encoding/binary"
	"sync/atomic"

	"github.com/firecube/firecube/storage/codec/internal/runzstd"
)

const (
	// A search for matches takes several times as long as coding runs, so it has to
	// save a plane this part of its whole frame.
	worthSearching = 1.0 / 25
	// One sample of sampleSize is tried for every sampleEvery bytes of a plane.
	sampleSize  = 4 << 10
	sampleEvery = 1 << 20
	// tableCost is about what runzstd spends on tables that the library has built in.
	// It weighs on a sample, but not on a whole block.
	tableCost = 32
)

// appendZstdPlanes writes the streams of a block at level 1. It codes the runs in
// every plane, and then hands the library those whose samples hold other repeats.
func (b Blosc) appendZstdPlanes(dst, block []byte, planes int) []byte {
	var bounds [mostStreams + 1]int
	bounds[0] = len(dst)
	length := len(block) / planes
	for j := range planes {
		dst = b.appendPlane(dst, block[j*length:][:length])
		bounds[j+1] = len(dst)
	}
	least := worthSearching * float64(len(dst)-bounds[0])
	for j := planes - 1; j >= 0; j-- {
		plane, stream := block[j*length:][:length], dst[bounds[j]+4:bounds[j+1]]
		if size := float64(len(stream)); size <= least || size*searchGain(plane, stream) <= least {
			continue
		}
		searched := b.appendStream(Buffer(EncodedBound(length))[:0], plane, appendSearched)
		if end := bounds[j] + len(searched); end < bounds[j+1] {
			copy(dst[bounds[j]:], searched)
			dst = append(dst[:end], dst[bounds[j+1]:]...)
		}
		Recycle(searched)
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

func appendSearched(dst, src []byte) []byte { return AppendZstd(dst, src, 1, false) }

// searchGain estimates the part of a plane's stream that a search for matches would
// save. Samples are spread over the stream, and so fall where the plane costs most.
func searchGain(plane, stream []byte) float64 {
	scratch := Buffer(EncodedBound(sampleSize))[:0]
	defer Recycle(scratch)
	samples, gain := len(plane)/sampleEvery+1, 0.0
	for i := range samples {
		start := len(stream) / (2 * samples) * (2*i + 1)
		if len(stream) < len(plane) {
			start = runzstd.Locate(stream, start)
		}
		start = max(min(start, len(plane)-sampleSize), 0)
		sample := plane[start:min(start+sampleSize, len(plane))]
		if recurs(plane, start) {
			gain++
			continue
		}
		searched := len(appendSearched(scratch, sample))
		if len(sample) < len(plane) {
			searched += tableCost
		}
		if searched < len(sample) {
			gain += 1 - float64(searched)/float64(len(runzstd.Append(scratch, sample)))
		}
	}
	return gain / float64(samples)
}

// recurs reports whether the bytes at start also lie elsewhere nearby, as in a field
// that stays the same from one time to the next. Looking at one word in every
// window's length of the plane is enough to meet any copy of that window.
func recurs(plane []byte, start int) bool {
	const window, reach, tableBits = 512, 2 << 20, 12
	if start+window+8 > len(plane) {
		return false
	}
	hash := func(at int) uint64 {
		return binary.LittleEndian.Uint64(plane[at:]) * 0x9e3779b97f4a7c15 >> (64 - tableBits)
	}
	var offsets [1 << tableBits]uint16
	distinct := 0
	for i := 1; i < window; i++ {
		slot := &offsets[hash(start+i)]
		if *slot == 0 {
			distinct++
		}
		*slot = uint16(i)
	}
	if distinct < window/4 { // fill recurs anywhere
		return false
	}
	for at := max(start-reach, 0); at+8 <= min(start+reach, len(plane)); at += window - 1 {
		offset := int(offsets[hash(at)])
		if other := at - offset; offset > 0 && other >= 0 && other != start && bytes.HasPrefix(plane[other:], plane[start:start+window]) {
			return true
		}
	}
	return false
}

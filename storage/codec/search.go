package codec

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
	"github.com/firecube/firecube/storage/codec/internal/runzstd"
)

const (
	// A search for matches takes several times as long as coding runs, so it has to
	// save a plane this part of its whole frame.
	worthSearching = 1.0 / 25
	// If it saves a plane this part of itself, the lower planes are likely to repeat as well.
	largeGain = 1.0 / 3
	// One sample of sampleSize is tried for every sampleEvery bytes of a plane.
	sampleSize  = 4 << 10
	sampleEvery = 1 << 20
	// tableCost is about what runzstd spends on tables that the library has built in.
	// It weighs on a sample, but not on a whole block.
	tableCost = 32
	// A mask has runs that shrink it by maskRatio or more. Its sample is long enough to hold several maps.
	maskRatio      = 8
	maskSampleSize = 256 << 10
)

// A searchLevel is a level of libzstd, at which the library looks for matches.
type searchLevel int

const (
	quickSearch    searchLevel = 1
	usualSearch    searchLevel = 3
	thoroughSearch searchLevel = 7
)

func (l searchLevel) append(dst, src []byte) []byte { return AppendZstd(dst, src, int(l), false) }

// searchPlanes hands the library those planes whose samples hold other repeats than runs.
func (b Blosc) searchPlanes(dst, block []byte, bounds planeBounds) []byte {
	planes := len(bounds) - 1
	length := len(block) / planes
	least := worthSearching * float64(len(dst)-bounds[0])
	higherRepeats := false
	for j := planes - 1; j >= 0; j-- {
		plane, stream := block[j*length:][:length], bounds.stream(dst, j)
		size := float64(len(stream))
		if size <= least {
			continue
		}
		followsHigher := higherRepeats && len(stream) < len(plane)
		if !followsHigher && size*searchGain(plane, stream) <= least {
			continue
		}
		level := quickSearch
		if isLongMask(plane, stream) {
			level = thoroughSearch
		}
		searched := b.appendStream(Buffer(EncodedBound(length))[:0], plane, level.append)
		higherRepeats = float64(len(searched)) < (1-largeGain)*size
		if end := bounds[j] + len(searched); end < bounds[j+1] {
			copy(dst[bounds[j]:], searched)
			dst = append(dst[:end], dst[bounds[j+1]:]...)
		}
		Recycle(searched)
	}
	return dst
}

// isLongMask reports whether a plane is long and mostly runs. The library passes
// over runs quickly, so it can look harder at such a plane.
func isLongMask(plane, stream []byte) bool {
	return len(plane) > sampleEvery && len(stream) < len(plane)/maskRatio
}

// searchGain estimates the part of a plane's stream that a search for matches would
// save. Samples are spread over the stream, and so fall where the plane costs most.
func searchGain(plane, stream []byte) float64 {
	samples, isMask := len(plane)/sampleEvery+1, isLongMask(plane, stream)
	if isMask {
		samples = 1
	}
	gain := 0.0
	for i := range samples {
		middle := locate(plane, stream, len(stream)/(2*samples)*(2*i+1))
		switch {
		case recurs(plane, middle):
			gain++
		case isMask:
			lengths := appendRunLengths(Buffer(maskSampleSize / 2)[:0], sampleAround(plane, middle, maskSampleSize))
			gain += gainOn(lengths, 0)
			Recycle(lengths)
		case len(plane) > sampleSize:
			gain += gainOn(sampleAround(plane, middle, sampleSize), tableCost)
		default:
			gain += gainOn(plane, 0)
		}
	}
	return gain / float64(samples)
}

// gainOn is the part of a sample's stream that a quick search saves, if it costs some bytes more.
func gainOn(sample []byte, surcharge int) float64 {
	scratch := Buffer(EncodedBound(len(sample)))[:0]
	defer Recycle(scratch)
	searched := len(quickSearch.append(scratch, sample)) + surcharge
	if searched >= len(sample) {
		return 0
	}
	return 1 - float64(searched)/float64(len(runzstd.Append(scratch, sample)))
}

func sampleAround(plane []byte, middle, size int) []byte {
	start := around(middle, size, len(plane))
	return plane[start : start+size]
}

// appendRunLengths lists the low byte of the length of each run, and of each stretch between two.
// The list repeats where the mask does, and is far shorter.
func appendRunLengths(lengths, mask []byte) []byte {
	var edges kernel.RunEdges
	for span := range slices.Chunk(mask, kernel.RunsSpan) {
		previous := uint16(0)
		for _, edge := range kernel.FindRuns(&edges, span) {
			lengths, previous = append(lengths, byte(edge-previous)), edge
		}
	}
	return lengths
}

// locate estimates which position of a plane a byte of its stream stands for.
func locate(plane, stream []byte, offset int) int {
	if len(stream) >= len(plane) {
		return min(offset, len(plane))
	}
	from, to, share := runzstd.Locate(stream, offset)
	// Fill costs next to nothing, so the share counts only the other pieces of the block.
	const piece = 256
	varied := make([]int, 0, kernel.RunsSpan/piece)
	for at := from; at < to; at += piece {
		if !Repeats(plane[at:min(at+piece, to)], plane[at:at+1]) {
			varied = append(varied, at)
		}
	}
	if len(varied) == 0 {
		return from
	}
	return varied[int(share*float64(len(varied)))]
}

// around returns the start of a stretch of the given size about a position, within a length.
func around(position, size, length int) int { return max(min(position-size/2, length-size), 0) }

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
		other := at - offset
		isElsewhere := offset > 0 && other >= 0 && other != start
		if isElsewhere && bytes.HasPrefix(plane[other:], plane[start:start+window]) {
			return true
		}
	}
	return false
}

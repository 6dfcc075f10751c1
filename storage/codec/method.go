package codec

import "encoding/binary"

// Byte planes suit measurements, whose neighbours are close but seldom equal. They do not suit values
// that come again whole, such as rounded rain rates or the corners that the cells of a mesh share.
// Those are smaller unshuffled, but take several times as long to compress, so samples decide.
//
// The choice depends on nothing but the values of the chunk, so that it always has the same bytes.

// A trial is a test that a sample has to pass, before the whole chunk is compressed unshuffled.
type trial struct {
	size  int
	level searchLevel
	// leastRecurring is the share of the sample's words that must have come before. Counting them is
	// far quicker than compressing, and turns most measurements away.
	leastRecurring float64
	// mostRatio bounds the unshuffled size over that of the planes. It is above 1 because a short
	// sample holds few of the values that a match could find.
	mostRatio float64
}

var trials = [...]trial{
	{size: 4 << 10, level: quickSearch, leastRecurring: 0.1, mostRatio: 1.3},
	{size: 32 << 10, level: usualSearch, leastRecurring: 0.15, mostRatio: 1.05},
}

const (
	// A frame below this part of its content has too little to gain from another pass.
	negligibleRatio = 200
	// A stream's length, header and tables take some 25 bytes, which is 5% of a short stream.
	// A small chunk of such streams is also tried as one stream.
	shortStream = 500
	smallChunk  = 8 << 10
)

// appendSmallest writes the streams of a block at level 1, in the way that samples show to be the
// smallest. It returns the flags that say which way that is.
func (b Blosc) appendSmallest(dst []byte, h bloscHeader, block []byte) ([]byte, byte) {
	start, planes := len(dst), h.streams(len(block))
	var room [mostStreams + 1]int
	bounds := planeBounds(room[:planes+1])
	dst = b.appendPlanes(dst, block, bounds)
	if planes == 1 || !h.byteShuffled() {
		return b.searchPlanes(dst, block, bounds), h.flags
	}
	hasMuchToGain := len(dst)-start > len(block)/negligibleRatio
	tryUnshuffled := hasMuchToGain && suitsUnshuffled(block, planes, costliestElement(dst, block, bounds))
	dst = b.searchPlanes(dst, block, bounds)

	flags := h.flags
	keepIfSmaller := func(content []byte, contentFlags byte) {
		stream := b.appendStream(Buffer(EncodedBound(len(content)))[:0], content, usualSearch.append)
		defer Recycle(stream)
		if len(stream) < len(dst)-start {
			dst, flags = append(dst[:start], stream...), contentFlags|flagUnsplit
		}
	}
	if len(block) <= smallChunk && len(dst)-start < planes*shortStream {
		keepIfSmaller(block, h.flags)
	}
	if tryUnshuffled {
		elements := Buffer(len(block))
		defer Recycle(elements)
		Unshuffle(elements, block, planes)
		keepIfSmaller(elements, h.flags&^flagByteShuffle)
	}
	return dst, flags
}

// costliestElement is the element at the middle of the longest stream.
func costliestElement(dst, block []byte, bounds planeBounds) int {
	planes, longest := len(bounds)-1, 0
	for j := range planes {
		if len(bounds.stream(dst, j)) > len(bounds.stream(dst, longest)) {
			longest = j
		}
	}
	length, stream := len(block)/planes, bounds.stream(dst, longest)
	return locate(block[longest*length:][:length], stream, len(stream)/2)
}

// suitsUnshuffled reports whether the samples about an element pass every trial.
func suitsUnshuffled(block []byte, planes, middle int) bool {
	length, largest := len(block)/planes, trials[len(trials)-1].size
	shuffled, elements, scratch := Buffer(largest), Buffer(largest), Buffer(EncodedBound(largest))[:0]
	defer Recycle(shuffled)
	defer Recycle(elements)
	defer Recycle(scratch)
	for _, t := range trials {
		count := min(t.size/planes, length)
		start := around(middle, count, length)
		for j := range planes {
			copy(shuffled[j*count:], block[j*length+start:][:count])
		}
		sample := elements[:count*planes]
		Unshuffle(sample, shuffled[:len(sample)], planes)
		if recurringShare(sample) < t.leastRecurring {
			return false
		}
		asPlanes := 0
		for j := range planes {
			asPlanes += min(len(AppendZstdRuns(scratch, shuffled[j*count:][:count])), count)
		}
		if float64(len(t.level.append(scratch, sample))) > t.mostRatio*float64(asPlanes) {
			return false
		}
	}
	return true
}

// recurringShare is the share of the words of four bytes, the shortest that zstd matches, that have come
// before. Those that continue a run do not count, since planes have them as cheaply.
func recurringShare(sample []byte) float64 {
	const wordSize, tableBits = 4, 12
	var latest [1 << tableBits]uint32
	var previous uint32
	changes, recurring := 0, 0
	for ; len(sample) >= wordSize; sample = sample[wordSize:] {
		word := binary.LittleEndian.Uint32(sample)
		if word == previous {
			continue
		}
		slot := &latest[word*0x9e3779b1>>(32-tableBits)]
		if *slot == word {
			recurring++
		}
		*slot, previous = word, word
		changes++
	}
	return float64(recurring) / float64(max(changes, 1))
}

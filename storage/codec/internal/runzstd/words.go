package runzstd

import (
	"encoding/binary"
	"math/bits"
)

const (
	wordSize = 8
	// The binary fraction of a number with few decimals is periodic, so its low bytes
	// take few values even where no number comes twice.
	shortestWordMatch = 5
	wordTableBits     = 15
)

// wordTable holds the latest position of the words that begin alike.
type wordTable [1 << wordTableBits]uint32

// AppendWords adds a frame that holds src, which must be under 4 GiB and is little-endian
// 64-bit numbers from start on. It looks for matches only where a number starts.
func AppendWords(dst, src []byte, start int) []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	clear(e.words[:])
	return e.appendFrame(dst, src, func(from, to int) parsed {
		return e.findWords(src[:to], from, max(start, from+(start-from)&(wordSize-1)))
	})
}

// findWords parses src[from:], whose first word is at the given position.
func (e *encoder) findWords(src []byte, from, at int) parsed {
	word := func(at int) uint64 { return binary.LittleEndian.Uint64(src[at : at+wordSize]) }
	n, kept, last := 0, 0, min(len(src)-wordSize, from+blockSize-2*wordSize) // keeps a match within 16 bits
	for ; at <= last; at += wordSize {
		slot := &e.words[word(at)<<(64-8*shortestWordMatch)*0x9e3779b97f4a7c15>>(64-wordTableBits)]
		offset := at - int(*slot)
		*slot = uint32(at)
		length := bits.TrailingZeros64(word(at)^word(at-offset)) / 8
		if length < shortestWordMatch || uint(offset-1) >= 1<<windowBits {
			continue
		}
		start := at
		for length == wordSize && at+wordSize <= last && word(at+wordSize) == word(at+wordSize-offset) {
			at += wordSize
		}
		e.sequences[n], e.offsets[n] = sequence{uint16(start - from), uint16(at + length - start)}, uint32(offset)
		e.keep(kept, src[from:], start-from)
		n, kept, from = n+1, kept+start-from, at+length
	}
	kept += copy(e.literals[kept:], src[from:])
	return parsed{e.literals[:kept], e.sequences[:n], e.offsets[:n]}
}

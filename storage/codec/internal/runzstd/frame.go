// Package runzstd writes zstd frames (RFC 8878) quickly, by matching only runs of one byte.
//
// That suits the byte planes of measured fields. Their low planes are noise between
// stretches of fill, and their high planes change slowly, so a search for other
// matches takes most of the time and gains little. Runs come from a vector comparison
// of each byte with the next. Their offset, 1, is the one that a frame starts out
// repeating, so it takes no bits. The other bytes are Huffman-coded, unless a sample
// of them shows noise.
//
// AppendWords puts another cheap search, for 64-bit numbers, before the same coding.
package runzstd

import (
	"encoding/binary"
	"sync"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
)

const (
	// blockSize is how much input shares one set of entropy tables.
	blockSize = kernel.RunsSpan
	// windowBits bounds how far back a match reaches.
	windowBits = 20
)

// The types of a block, and of its literals.
const (
	raw = iota
	rle
	compressed
)

type encoder struct {
	edges     kernel.RunEdges
	literals  [blockSize + overcopy]byte
	sequences [blockSize / kernel.ShortestRun]sequence
	coded     [blockSize / kernel.ShortestRun]codedSequence
	offsets   [blockSize / shortestWordMatch]uint32
	words     wordTable
	// No literal or match takes more than twice its own length.
	block   [2*blockSize + 1024]byte
	huffman huffmanCode
	fse     [3]fseTable
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Append adds a frame that holds src, which must be under 4 GiB.
func Append(dst, src []byte) []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	return e.appendFrame(dst, src, func(from, to int) parsed { return e.findRuns(src[from:to]) })
}

// parsed is a block as matches and the bytes between them. If it has no offsets,
// each match repeats the byte before it.
type parsed struct {
	literals  []byte
	sequences []sequence
	offsets   []uint32
}

// sequence is some literals followed by a match.
type sequence struct{ literals, length uint16 }

func (e *encoder) appendFrame(dst, src []byte, parse func(from, to int) parsed) []byte {
	const magic, sizeInFourBytes = 0xfd2fb528, 2 << 6
	dst = append(binary.LittleEndian.AppendUint32(dst, magic), sizeInFourBytes, (windowBits-10)<<3)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for from, last := 0, false; !last; from += blockSize {
		to := min(from+blockSize, len(src))
		last = to == len(src)
		dst = e.appendBlock(dst, src[from:to], parse(from, to), last)
	}
	return dst
}

// Locate finds the block that holds a byte of a frame from Append. It returns the range of
// the input in that block, and the share of the block that lies before the byte, below 1.
func Locate(frame []byte, offset int) (from, to int, share float64) {
	const frameHeader, blockHeader = 10, 3
	left := int(binary.LittleEndian.Uint32(frame[frameHeader-4:]))
	for at, position := frameHeader, 0; ; position, left = position+blockSize, left-blockSize {
		header := int(frame[at]) | int(binary.LittleEndian.Uint16(frame[at+1:]))<<8
		size := header >> 3
		if header>>1&3 == rle {
			size = 1
		}
		if size += blockHeader; offset < at+size || left <= blockSize {
			before := min(max(offset-at, 0), size-1)
			return position, position + min(left, blockSize), float64(before) / float64(size)
		}
		at += size
	}
}

func (e *encoder) appendBlock(dst, src []byte, p parsed, last bool) []byte {
	kind, size, content := raw, len(src), src
	if len(p.literals) == 1 && p.offsets == nil {
		kind, content = rle, p.literals
	} else if block := e.compress(p); block != nil && len(block) < len(src) {
		kind, size, content = compressed, len(block), block
	}
	header := size<<3 | kind<<1
	if last {
		header |= 1
	}
	return append(appendUint(dst, uint64(header), 3), content...)
}

// compress returns the content of a compressed block, or nil if that cannot help.
func (e *encoder) compress(p parsed) []byte {
	block := e.appendHuffmanLiterals(e.block[:0], p.literals)
	if len(block) == 0 {
		if len(p.sequences) == 0 {
			return nil
		}
		block = appendRawLiterals(block, p.literals)
	}
	return e.appendSequences(block, p)
}

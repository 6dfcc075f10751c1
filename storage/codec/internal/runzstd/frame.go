// Package runzstd writes zstd frames (RFC 8878) whose only matches are runs of one byte.
//
// That suits the byte planes of measured fields. Their low planes are noise between
// stretches of fill, and their high planes change slowly, so a search for other
// matches takes most of the time and gains little. Runs come from a vector comparison
// of each byte with the next. Their offset, 1, is the one that a frame starts out
// repeating, so it takes no bits. The other bytes are Huffman-coded, unless a sample
// of them shows noise.
package runzstd

import (
	"encoding/binary"
	"sync"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
)

// blockSize is how much input shares one set of entropy tables.
const blockSize = kernel.RunsSpan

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
	// No section is more than twice its input, as a sequence takes under 8 bytes.
	block   [2*blockSize + 1024]byte
	huffman huffmanCode
	fse     [2]fseTable
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Append adds a frame that holds src, which must be under 4 GiB.
func Append(dst, src []byte) []byte {
	const magic, sizeInFourBytes, window128K = 0xfd2fb528, 2 << 6, (17 - 10) << 3
	dst = append(binary.LittleEndian.AppendUint32(dst, magic), sizeInFourBytes, window128K)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	for last := false; !last; {
		n := min(len(src), blockSize)
		last = n == len(src)
		dst, src = e.appendBlock(dst, src[:n], last), src[n:]
	}
	return dst
}

// Locate estimates which position of the input a byte of a frame from Append stands for.
func Locate(frame []byte, offset int) int {
	const frameHeader, blockHeader = 10, 3
	left := int(binary.LittleEndian.Uint32(frame[frameHeader-4:]))
	for at, position := frameHeader, 0; ; position, left = position+blockSize, left-blockSize {
		header := int(frame[at]) | int(binary.LittleEndian.Uint16(frame[at+1:]))<<8
		size := header >> 3
		if header>>1&3 == rle {
			size = 1
		}
		if size += blockHeader; offset < at+size || left <= blockSize {
			return position + max(offset-at, 0)*min(left, blockSize)/size
		}
		at += size
	}
}

func (e *encoder) appendBlock(dst, src []byte, last bool) []byte {
	kind, size, content := raw, len(src), src
	literals, sequences := e.findRuns(src)
	if len(literals) == 1 {
		kind, content = rle, literals
	} else if block := e.compress(literals, sequences); block != nil && len(block) < len(src) {
		kind, size, content = compressed, len(block), block
	}
	header := size<<3 | kind<<1
	if last {
		header |= 1
	}
	return append(appendUint(dst, uint64(header), 3), content...)
}

// compress returns the content of a compressed block, or nil if that cannot help.
func (e *encoder) compress(literals []byte, sequences []sequence) []byte {
	block := e.appendHuffmanLiterals(e.block[:0], literals)
	if len(block) == 0 {
		if len(sequences) == 0 {
			return nil
		}
		block = appendRawLiterals(block, literals)
	}
	return e.appendSequences(block, sequences)
}

// appendUint adds the low n bytes of value.
func appendUint(dst []byte, value uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, value)[:len(dst)+n]
}

// bitWriter adds bits, lowest first, in the spare capacity of a slice, which must be
// enough. Its methods pass it by value so that it stays in registers.
type bitWriter struct {
	pending uint64
	count   uint // of pending bits, at most 7 after a flush and 63 before
	at      int
}

// add takes a value that fits in the given number of bits.
func (w bitWriter) add(value uint64, bits uint) bitWriter {
	return bitWriter{w.pending | value<<(w.count&63), w.count + bits, w.at}
}

func (w bitWriter) flush(dst []byte) bitWriter {
	binary.LittleEndian.PutUint64(dst[w.at:w.at+8], w.pending)
	return bitWriter{w.pending >> (w.count & 56), w.count & 7, w.at + int(w.count/8)}
}

// pad returns dst with all the bits, up to a whole byte.
func (w bitWriter) pad(dst []byte) []byte {
	w = w.flush(dst)
	return dst[:w.at+int(w.count+7)/8]
}

// end closes a stream that is read backwards, from its last set bit.
func (w bitWriter) end(dst []byte) []byte { return w.add(1, 1).pad(dst) }

package kernel

import "encoding/binary"

// LongestCode is the limit on the lengths in [Codes].
const LongestCode = 11

// Codes is a prefix code for bytes. Assembly relies on the order of its fields.
type Codes struct {
	Values  [256]uint16
	Lengths [256]byte
}

// codesPerRound is how many codes fit in 64 bits beside an unfinished byte.
const codesPerRound = (64 - 8) / LongestCode

// AppendCodes writes the codes of src from the last to the first, lowest bit first,
// and then a single set bit: a Huffman stream of zstd. dst must have the capacity
// for codes of the greatest length, and 16 bytes more.
func AppendCodes(dst, src []byte, codes *Codes) []byte {
	room := dst[len(dst) : len(dst)+len(src)*LongestCode/8+16]
	left, written := packCodesVector(room, src, codes)
	return dst[:len(dst)+packCodesPortable(room, written, src[:left], codes)]
}

// packCodesPortable goes on after the given number of bits, and returns the bytes in all.
func packCodesPortable(dst []byte, written uint, src []byte, codes *Codes) int {
	at, count := written/8, written%8
	pending := uint64(dst[at]) & (1<<count - 1)
	for n := len(src); n > 0; {
		for stop := max(n-codesPerRound, 0); n > stop; n-- {
			pending |= uint64(codes.Values[src[n-1]]) << (count & 63)
			count += uint(codes.Lengths[src[n-1]])
		}
		binary.LittleEndian.PutUint64(dst[at:], pending)
		at, pending, count = at+count/8, pending>>(count&56), count%8
	}
	dst[at] = byte(pending | 1<<count)
	return int(at) + 1
}

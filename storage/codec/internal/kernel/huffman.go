package kernel

import (
	"encoding/binary"
	"slices"
)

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
	add := func(b byte) {
		pending |= uint64(codes.Values[b]) << (count & 63)
		count += uint(codes.Lengths[b])
	}
	for ; len(src) >= codesPerRound; src = src[:len(src)-codesPerRound] {
		round := (*[codesPerRound]byte)(src[len(src)-codesPerRound:])
		add(round[4])
		add(round[3])
		add(round[2])
		add(round[1])
		add(round[0])
		binary.LittleEndian.PutUint64(dst[at:at+8], pending)
		at, pending, count = at+count/8, pending>>(count&56), count%8
	}
	for _, b := range slices.Backward(src) {
		add(b)
	}
	binary.LittleEndian.PutUint64(dst[at:], pending|1<<count)
	return int(at+count/8) + 1
}

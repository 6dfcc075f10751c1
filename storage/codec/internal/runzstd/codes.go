package runzstd

import (
	"encoding/binary"
	"slices"
)

// longestCode is the limit on the lengths in a prefixCode.
const longestCode = 11

// prefixCode is a prefix code for bytes.
type prefixCode struct {
	Values  [256]uint16
	Lengths [256]byte
}

// codesPerRound is how many codes fit in 64 bits beside an unfinished byte.
const codesPerRound = (64 - 8) / longestCode

// appendCodes writes the codes of src from the last to the first, lowest bit first,
// and then a single set bit: a Huffman stream of zstd. dst must have the capacity
// for codes of the greatest length, and 16 bytes more.
func appendCodes(dst, src []byte, codes *prefixCode) []byte {
	start := len(dst)
	dst = dst[:start+len(src)*longestCode/8+16]
	at, count, pending := uint(start), uint(0), uint64(0)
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
	return dst[:at+count/8+1]
}

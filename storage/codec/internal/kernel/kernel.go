// Package kernel holds the loops of package codec that have an assembly version.
//
// Each has a portable twin in Go, which defines its result. On amd64 with AVX2 and
// BMI2, a function in kernel_amd64.go checks the bounds and hands the bulk of a
// buffer to assembly, and the twin finishes what is left. Elsewhere, or with the
// build tag purego, the twins do all the work.
package kernel

import (
	"encoding/binary"
	"hash/adler32"
)

// Adler32 is the checksum that ends a zlib stream.
func Adler32(data []byte) uint32 {
	if accelerated {
		return adler32Vector(data)
	}
	return adler32.Checksum(data)
}

// MarkRepeats sets bit i%64 of marks[i/64] if src[i+1] equals src[i], and clears all
// other bits. marks must have a bit for every byte of src.
func MarkRepeats(marks []uint64, src []byte) {
	done := markRepeatsVector(marks, src)
	markRepeatsPortable(marks[done/64:], src[done:])
}

func markRepeatsPortable(marks []uint64, src []byte) {
	const low7, gather = 0x7f7f7f7f7f7f7f7f, 0x0102040810204080
	clear(marks)
	i := 0
	for ; i+9 <= len(src); i += 8 {
		differ := binary.LittleEndian.Uint64(src[i:]) ^ binary.LittleEndian.Uint64(src[i+1:])
		isZero := ^(differ&low7 + low7 | differ | low7) >> 7 // 1 in each byte that was 0
		marks[i/64] |= isZero * gather >> 56 << (i % 64)
	}
	for ; i+1 < len(src); i++ {
		if src[i] == src[i+1] {
			marks[i/64] |= 1 << (i % 64)
		}
	}
}

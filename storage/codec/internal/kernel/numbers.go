package kernel

import "encoding/binary"

// UnpackBits shifts packed big-endian integers into dst.
func UnpackBits(dst []uint32, src []byte, at, width, shift uint, base uint32) {
	if !unpackVector(dst, src, at, width, shift, base) {
		unpackPortable(dst, src, at, width, shift, base)
	}
}

func unpackPortable(dst []uint32, src []byte, at, width, shift uint, base uint32) {
	for i := range dst {
		dst[i] = dst[i]<<shift + base + uint32(binary.BigEndian.Uint64(src[at>>3:])<<(at&7)>>(64-width))
		at += width
	}
}

// SumBytes writes a running sum.
func SumBytes(dst, src []byte, sum byte) byte {
	done := sumVector(dst[:len(src)], src, sum)
	if done > 0 {
		sum = dst[done-1]
	}
	return sumPortable(dst[done:], src[done:], sum)
}

func sumPortable(dst, src []byte, sum byte) byte {
	for i, difference := range src {
		sum += difference
		dst[i] = sum
	}
	return sum
}

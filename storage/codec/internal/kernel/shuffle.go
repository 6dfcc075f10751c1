// Package kernel holds the inner loops of package codec.
package kernel

import "slices"

// Shuffle gathers byte j of every element of src into plane j of dst.
func Shuffle(dst, src []byte, size int) {
	count := len(src) / size
	for j := range size {
		for i := range count {
			dst[j*count+i] = src[i*size+j]
		}
	}
}

// Unshuffle undoes Shuffle.
func Unshuffle(dst, src []byte, size int) {
	count := len(src) / size
	for j := range size {
		for i := range count {
			dst[i*size+j] = src[j*count+i]
		}
	}
}

// SwapBytes reverses each element.
func SwapBytes(buf []byte, size int) {
	for ; len(buf) >= size; buf = buf[size:] {
		slices.Reverse(buf[:size])
	}
}

package kernel

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// tile is how many elements the portable shuffles take at a time, so that their
// passes over the planes stay in cache.
const tile = 1024

// Shuffle gathers byte j of every element of src into plane j of dst.
func Shuffle(dst, src []byte, size int) {
	shufflePortable(dst, src, size, shuffleVector(dst, src, size))
}

func shufflePortable(dst, src []byte, size, first int) {
	for count := len(src) / size; first < count; first += tile {
		for j := range size {
			plane, at := dst[j*count:][first:min(first+tile, count)], first*size+j
			for i := range plane {
				plane[i] = src[at]
				at += size
			}
		}
	}
}

// Unshuffle undoes Shuffle.
func Unshuffle(dst, src []byte, size int) {
	unshufflePortable(dst, src, size, unshuffleVector(dst, src, size))
}

func unshufflePortable(dst, src []byte, size, first int) {
	for count := len(src) / size; first < count; first += tile {
		for j := range size {
			at := first*size + j
			for _, b := range src[j*count:][first:min(first+tile, count)] {
				dst[at] = b
				at += size
			}
		}
	}
}

// SwapBytes reverses the bytes of each element.
func SwapBytes(buf []byte, size int) {
	swapPortable(buf[swapVector(buf, size):], size)
}

func swapPortable(buf []byte, size int) {
	for ; len(buf) >= 8 && (size == 2 || size == 4 || size == 8); buf = buf[8:] {
		word := binary.LittleEndian.Uint64(buf)
		if size == 2 {
			const even = 0x00ff00ff00ff00ff
			word = word&even<<8 | word>>8&even
		} else {
			word = bits.RotateLeft64(bits.ReverseBytes64(word), 8*size)
		}
		binary.LittleEndian.PutUint64(buf, word)
	}
	for ; len(buf) >= size; buf = buf[size:] {
		slices.Reverse(buf[:size])
	}
}

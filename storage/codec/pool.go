package codec

import (
	"math/bits"
	"sync"
)

// Each power of two is cut into 1<<classBits size classes, so that a buffer wastes
// at most an eighth of its memory.
const (
	classBits      = 3
	smallestBuffer = 512
)

var buffers [bits.UintSize << classBits]sync.Pool

// Buffer returns n bytes with arbitrary contents, reusing recycled memory.
func Buffer(n int) []byte {
	class := sizeClass(max(n, smallestBuffer)-1) + 1
	if b, ok := buffers[class].Get().(*[]byte); ok {
		return (*b)[:n]
	}
	return make([]byte, n, classSize(class))
}

// Recycle gives up b, to its full capacity, for later calls of [Buffer]. It need
// not have come from there, but nothing may use it afterwards.
func Recycle(b []byte) {
	if cap(b) >= smallestBuffer {
		buffers[sizeClass(cap(b))].Put(&b)
	}
}

// sizeClass is the largest class whose size is at most n.
func sizeClass(n int) int {
	shift := bits.Len(uint(n)) - 1 - classBits
	return shift<<classBits + n>>shift - 1<<classBits
}

func classSize(class int) int {
	return (1<<classBits + class&(1<<classBits-1)) << (class >> classBits)
}

package codec

import (
	"bytes"

	"github.com/firecube/firecube/storage/codec/internal/kernel"
)

// Shuffle writes the elements of src, each of size bytes, to dst as planes: all
// first bytes, then all second bytes, and so on. Bytes after the last whole element
// are copied. HDF5's shuffle filter and a Blosc block both have this layout.
func Shuffle(dst, src []byte, size int) {
	whole := copyUnshuffled(dst, src, size)
	kernel.Shuffle(dst[:whole], src[:whole], max(size, 1))
}

// Unshuffle undoes [Shuffle].
func Unshuffle(dst, src []byte, size int) {
	whole := copyUnshuffled(dst, src, size)
	kernel.Unshuffle(dst[:whole], src[:whole], max(size, 1))
}

// copyUnshuffled copies the end of src that a shuffle leaves in place, and returns
// where it starts.
func copyUnshuffled(dst, src []byte, size int) (start int) {
	if size > 1 {
		start = len(src) - len(src)%size
	}
	copy(dst[start:len(src)], src[start:])
	return start
}

// SwapBytes changes the byte order of the elements of buf, each of size bytes.
func SwapBytes(buf []byte, size int) {
	if size > 1 {
		kernel.SwapBytes(buf, size)
	}
}

// Repeats reports whether buf holds nothing but copies of element.
func Repeats(buf, element []byte) bool {
	if len(buf) == 0 {
		return true
	}
	size := len(element)
	return size > 0 && len(buf)%size == 0 && bytes.HasPrefix(buf, element) && bytes.HasPrefix(buf, buf[size:])
}

// PlanesRepeat is [Repeats] for a buffer that [Shuffle] has made.
func PlanesRepeat(planes, element []byte) bool {
	count := len(planes) / max(len(element), 1)
	for j := range element {
		if !Repeats(planes[j*count:][:count], element[j:j+1]) {
			return false
		}
	}
	return count*len(element) == len(planes)
}

// Fill covers buf with copies of element.
func Fill(buf, element []byte) {
	kernel.Extend(buf, copy(buf, element))
}

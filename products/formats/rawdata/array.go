// Package rawdata turns stored bytes into a dataset's values: arrays at a file
// offset, chunks too large for memory, attribute numbers and fixed-width text.
// It is what the readers share, and knows none of their formats.
package rawdata

import (
	"errors"
	"fmt"
	"io"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

const (
	// maxGap is the most unwanted bytes that are cheaper to read than to skip.
	maxGap = 16 << 10
	// windowSize is the most read at once across such gaps.
	windowSize = 512 << 10
)

// Array is an uncompressed array in a file, in C order.
type Array struct {
	File   io.ReaderAt
	Offset int64
	Shape  []int
	// Width is the bytes of an element.
	Width int
	// Swap is the bytes of each big-endian word, or 0 for little-endian values.
	Swap int
	// RecordSize, if not 0, is the distance between indexes of the first dimension.
	RecordSize int
}

// axis is one dimension of a region, in bytes.
type axis struct {
	count  int
	stride int // between indexes in the file
	size   int // wanted at one index
	span   int // from the first wanted byte at one index to the last
}

// Read fills dst with a region's values, little-endian.
func (a *Array) Read(region ingestor.Region, dst []byte) error {
	if len(dst) == 0 {
		return nil
	}
	axes := make([]axis, len(a.Shape))
	offset, stride, size, span := a.Offset, a.Width, a.Width, a.Width
	for d := len(axes) - 1; d >= 0; d-- {
		if d == 0 && a.RecordSize != 0 {
			stride = a.RecordSize
		}
		axes[d] = axis{region.Shape[d], stride, size, span}
		offset += int64(region.Start[d]) * int64(stride)
		size *= region.Shape[d]
		span += (region.Shape[d] - 1) * stride
		stride *= a.Shape[d]
	}
	if err := a.read(axes, offset, dst); err != nil {
		return err
	}
	if a.Swap > 1 {
		codec.SwapBytes(dst, a.Swap)
	}
	return nil
}

func isDense(axes []axis) bool {
	return len(axes) == 0 || axes[0].size == axes[0].span && (axes[0].count == 1 || axes[0].stride == axes[0].size)
}

func (a *Array) read(axes []axis, offset int64, dst []byte) error {
	if isDense(axes) {
		return ReadFull(a.File, dst, offset)
	}
	outer := axes[0]
	if outer.count > 1 && outer.stride-outer.size <= maxGap && outer.stride <= windowSize {
		return a.readAcrossGaps(axes, offset, dst)
	}
	for i := range outer.count {
		if err := a.read(axes[1:], offset+int64(i)*int64(outer.stride), dst[i*outer.size:][:outer.size]); err != nil {
			return err
		}
	}
	return nil
}

func (a *Array) readAcrossGaps(axes []axis, offset int64, dst []byte) error {
	outer := axes[0]
	step := min(outer.count, windowSize/outer.stride)
	window := codec.Buffer(step * outer.stride)
	defer codec.Recycle(window)
	for first := 0; first < outer.count; first += step {
		axes[0].count = min(step, outer.count-first)
		span := (axes[0].count-1)*outer.stride + outer.span
		if err := ReadFull(a.File, window[:span], offset+int64(first)*int64(outer.stride)); err != nil {
			return err
		}
		gather(axes, dst[first*outer.size:], window)
	}
	axes[0] = outer
	return nil
}

func gather(axes []axis, dst, src []byte) {
	outer, dense := axes[0], isDense(axes[1:])
	for i := range outer.count {
		if to, from := dst[i*outer.size:][:outer.size], src[i*outer.stride:]; dense {
			copy(to, from)
		} else {
			gather(axes[1:], to, from)
		}
	}
}

// ReadFull fills dst from an offset, and calls a file that ends sooner truncated.
func ReadFull(file io.ReaderAt, dst []byte, offset int64) error {
	n, err := file.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return Truncated(offset+int64(n), uint64(offset)+uint64(len(dst)))
	}
	return err
}

// Truncated is the error for a file that is shorter than its header says.
func Truncated(size int64, need uint64) error {
	return fmt.Errorf("the file is truncated: it has %d bytes and needs at least %d; fetch it again", size, need)
}

// maxBytes keeps every size and offset within an array far from overflow.
const maxBytes = 1 << 60

// ByteCount is the size of an array, and false if no file could hold it.
// An empty array's other dimensions are held to the same limit.
func ByteCount(shape []int, width int) (int, bool) {
	bound, count := max(width, 1), width
	for _, n := range shape {
		if n < 0 || n > maxBytes/bound {
			return 0, false
		}
		bound, count = bound*max(n, 1), count*n
	}
	return count, true
}

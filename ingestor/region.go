package ingestor

import (
	"iter"
	"slices"
)

// Region is a box of an array: Shape elements from Start, in each dimension.
// The region of a scalar has no dimensions and one element.
type Region struct {
	Start []int `json:"start"`
	Shape []int `json:"shape"`
}

// Whole is the region that covers an array of the given shape.
func Whole(shape []int) Region {
	return Region{Start: make([]int, len(shape)), Shape: slices.Clone(shape)}
}

// Len is the number of elements.
func (r Region) Len() int {
	n := 1
	for _, size := range r.Shape {
		n *= size
	}
	return n
}

// Equal reports whether both regions are the same box.
func (r Region) Equal(other Region) bool {
	return slices.Equal(r.Start, other.Start) && slices.Equal(r.Shape, other.Shape)
}

// Intersect returns what both regions cover; its Len is 0 if they are disjoint.
func (r Region) Intersect(other Region) Region {
	both := Whole(r.Shape)
	for d := range r.Shape {
		both.Start[d] = max(r.Start[d], other.Start[d])
		both.Shape[d] = max(0, min(r.Start[d]+r.Shape[d], other.Start[d]+other.Shape[d])-both.Start[d])
	}
	return both
}

// Chunks yields, in C order, the grid position and the full box of every chunk
// of a regular grid that r touches. A box may reach past the array's end.
func (r Region) Chunks(chunkShape []int) iter.Seq2[[]int, Region] {
	return func(yield func([]int, Region) bool) {
		if r.Len() == 0 {
			return
		}
		grid := Whole(r.Shape)
		for d, size := range chunkShape {
			grid.Start[d] = r.Start[d] / size
			grid.Shape[d] = (r.Start[d]+r.Shape[d]-1)/size - grid.Start[d] + 1
		}
		for n := range grid.Len() {
			position, box := make([]int, len(chunkShape)), Whole(chunkShape)
			for d := len(position) - 1; d >= 0; d-- {
				position[d] = grid.Start[d] + n%grid.Shape[d]
				box.Start[d] = position[d] * chunkShape[d]
				n /= grid.Shape[d]
			}
			if !yield(position, box) {
				return
			}
		}
	}
}

// CopyRegion copies what two boxes of one array have in common. dst and src hold
// their boxes in C order, with width slice elements to each array element: the
// type's size for bytes, and 1 for strings or typed slices.
func CopyRegion[T any](dst []T, dstBox Region, src []T, srcBox Region, width int) {
	both := dstBox.Intersect(srcBox)
	if both.Len() == 0 {
		return
	}
	rank := len(both.Shape)
	dstStride, srcStride := Strides(dstBox.Shape, width), Strides(srcBox.Shape, width)
	to, from := 0, 0
	for d := range rank {
		to += (both.Start[d] - dstBox.Start[d]) * dstStride[d]
		from += (both.Start[d] - srcBox.Start[d]) * srcStride[d]
	}
	// Trailing dimensions that are contiguous on both sides become one run.
	run, outer := width, rank
	for outer > 0 && dstStride[outer-1] == run && srcStride[outer-1] == run {
		outer--
		run *= both.Shape[outer]
	}
	index := make([]int, outer)
	for {
		copy(dst[to:to+run], src[from:from+run])
		d := outer - 1
		for ; d >= 0 && index[d] == both.Shape[d]-1; d-- {
			to -= index[d] * dstStride[d]
			from -= index[d] * srcStride[d]
			index[d] = 0
		}
		if d < 0 {
			return
		}
		index[d]++
		to += dstStride[d]
		from += srcStride[d]
	}
}

// Strides returns how far apart neighbours along each dimension are, in C order.
func Strides(shape []int, width int) []int {
	stride := make([]int, len(shape))
	for d := len(shape) - 1; d >= 0; d-- {
		stride[d] = width
		width *= shape[d]
	}
	return stride
}

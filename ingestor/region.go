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
	rank := len(shape)
	both := make([]int, 2*rank)
	copy(both[rank:], shape)
	return Region{Start: both[:rank:rank], Shape: both[rank:]}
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
			grid.Shape[d] = CeilDiv(r.Start[d]+r.Shape[d], size) - grid.Start[d]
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
	var space [8]stride // enough for the usual ranks, with no allocation
	outer, to, from, run := space[:0], 0, 0, width
	for d, dstStep, srcStep := len(dstBox.Shape)-1, width, width; d >= 0; d-- {
		start := max(dstBox.Start[d], srcBox.Start[d])
		count := min(dstBox.Start[d]+dstBox.Shape[d], srcBox.Start[d]+srcBox.Shape[d]) - start
		switch {
		case count <= 0:
			return
		case len(outer) == 0 && dstStep == run && srcStep == run: // contiguous on both sides so far
			run *= count
		case count > 1:
			outer = append(outer, stride{count, dstStep, srcStep})
		}
		to, from = to+(start-dstBox.Start[d])*dstStep, from+(start-srcBox.Start[d])*srcStep
		dstStep, srcStep = dstStep*dstBox.Shape[d], srcStep*srcBox.Shape[d]
	}
	copyRuns(dst[to:], src[from:], run, outer)
}

// stride is one dimension of a copy: how many runs it has, and how far apart they are on each side.
type stride struct{ count, dst, src int }

// copyRuns takes the innermost dimension first.
func copyRuns[T any](dst, src []T, run int, dims []stride) {
	if len(dims) == 0 {
		copy(dst[:run], src[:run])
		return
	}
	inner, last := dims[:len(dims)-1], dims[len(dims)-1]
	for i := range last.count {
		if to, from := i*last.dst, i*last.src; len(inner) == 0 {
			copy(dst[to:to+run], src[from:from+run])
		} else {
			copyRuns(dst[to:], src[from:], run, inner)
		}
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

// CeilDiv divides and rounds up: it counts the blocks of a size that hold n elements.
func CeilDiv[T ~int | ~int64](n, size T) T { return (n + size - 1) / size }

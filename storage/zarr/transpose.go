package zarr

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// addTranspose joins one more transposition to the chain's.
func (c *Chain) addTranspose(step Codec) error {
	order, identity := step.numbers("order"), reversedAxes(len(c.shape))
	slices.Reverse(identity)
	switch step.text("order", "") { // as drafts of the specification had it
	case "F":
		order = reversedAxes(len(c.shape))
	case "C":
		order = identity
	}
	if !slices.Equal(slices.Sorted(slices.Values(order)), identity) {
		return fmt.Errorf("the transpose order %v does not suit %d dimensions",
			step.Configuration["order"], len(c.shape))
	}
	if c.axes = permuted(c.axes, order); slices.IsSorted(c.axes) {
		c.axes = nil
	}
	return nil
}

// storedShape is the chunk's shape once it is transposed.
func (c *Chain) storedShape() []int {
	if c.axes == nil {
		return c.shape
	}
	return permuted(c.shape, c.axes)
}

// permuted returns values[order[0]], values[order[1]] and so on; nil values are 0, 1, 2, ….
func permuted(values, order []int) []int {
	result := slices.Clone(order)
	for d := range values {
		result[d] = values[order[d]]
	}
	return result
}

// transpose copies src, of the given shape, so that its dimension axes[d] is
// dimension d of dst. width is as for ingestor.CopyRegion.
func transpose[T any](dst, src []T, shape, axes []int, width int) {
	if axes == nil {
		copy(dst, src)
		return
	}
	strides := make([]int, len(shape))
	for d := range shape {
		strides[d] = width * ingestor.Whole(shape[d+1:]).Len()
	}
	gather(dst, src, permuted(shape, axes), permuted(strides, axes), width)
}

// untranspose is the reverse of transpose with the same shape and axes.
func untranspose[T any](dst, src []T, shape, axes []int, width int) {
	inverse := slices.Clone(axes)
	for d, axis := range axes {
		inverse[axis] = d
	}
	transpose(dst, src, permuted(shape, axes), inverse, width)
}

func gather[T any](dst, src []T, shape, strides []int, width int) {
	if len(shape) > 1 {
		part := len(dst) / shape[0]
		for i := range shape[0] {
			gather(dst[i*part:(i+1)*part], src[i*strides[0]:], shape[1:], strides[1:], width)
		}
		return
	}
	// The usual widths are moved as one word.
	for to, from := 0, 0; to < len(dst); to, from = to+width, from+strides[0] {
		switch width {
		case 2:
			*(*[2]T)(dst[to:]) = [2]T(src[from:])
		case 4:
			*(*[4]T)(dst[to:]) = [4]T(src[from:])
		case 8:
			*(*[8]T)(dst[to:]) = [8]T(src[from:])
		default:
			copy(dst[to:to+width], src[from:])
		}
	}
}

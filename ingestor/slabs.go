package ingestor

import "iter"

// Slabs cuts an array into boxes of at most limit elements, which follow each other in C order.
func Slabs(shape []int, limit int) iter.Seq[Region] {
	block := make([]int, len(shape))
	for d := len(shape) - 1; d >= 0; d-- {
		block[d] = max(1, min(shape[d], limit))
		limit /= max(1, shape[d])
	}
	return func(yield func(Region) bool) {
		whole := Whole(shape)
		for _, box := range whole.Chunks(block) {
			if !yield(whole.Intersect(box)) {
				return
			}
		}
	}
}

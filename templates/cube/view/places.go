package view

import "github.com/firecube/firecube/ingestor"

// Run is a run of elements within one chunk of a source.
type Run struct {
	// Chunk is the position of that chunk.
	Chunk []int
	// First and Count are in elements, in C order.
	First, Count int
}

// RunOf returns where the values that a box of the array shows lie among a variable's chunks of some
// shape. It reports false unless they lie in one run, in the box's own order.
func (v View) RunOf(box ingestor.Region, chunks []int) (run Run, found bool) {
	for d, dim := range v.Mapping {
		if box.Shape[d] > 1 && dim.Order != nil {
			return run, false
		}
	}
	source, inOrder := v.locate(box)
	run = Run{Chunk: make([]int, len(chunks)), Count: source.Len()}
	spansSeveral := false
	for d, size := range chunks {
		start, length := source.Start[d], source.Shape[d]
		if start < 0 || start%size+length > size || spansSeveral && length < size {
			return run, false
		}
		run.Chunk[d], run.First = start/size, run.First*size+start%size
		spansSeveral = spansSeveral || length > 1
	}
	return run, inOrder
}

package chunking

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
)

// VirtualOptions make a cube refer to its sources' chunks.
type VirtualOptions struct {
	Virtual *bool `json:"virtual,omitempty" option:"virtual" help:"Store references to the chunks in the input files, and copy no values. The files must stay as and where they are. Needs --output-format icechunk."`
}

// IsVirtual reports whether references are stored.
func (o VirtualOptions) IsVirtual() bool { return o.Virtual != nil && *o.Virtual }

func (o Options) checkVirtual() error {
	ownLayout := len(o.ChunkShape) > 0 || len(o.Codecs) > 0 || !o.compresses() || o.shards() || o.Keeps()
	switch {
	case o.IsVirtual() && ownLayout:
		return errors.New("--virtual takes the files' own chunks and codecs; leave out --zarr-chunk-shape and the like")
	case o.IsVirtual() && o.HasPyramid():
		return errors.New("--virtual reads no values, so it cannot make a pyramid; leave out one of the two")
	}
	return nil
}

func (o Options) agreeVirtual(cube Options) error {
	if o.Virtual != nil && *o.Virtual != cube.IsVirtual() {
		return contradiction("virtual", fmt.Sprintf("has --virtual=%t", cube.IsVirtual()))
	}
	return nil
}

// ReferredChunks returns the chunks of an array that refers to a variable's, or nil if none of those lies whole within
// the variable's steps. along is its time dimension, or -1. Values that are stored as they are can be cut smaller.
func ReferredChunks(layout *ingestor.Layout, shape []int, along, width int) []int {
	chunks := append([]int{}, layout.Chunks...)
	for d := 0; d < len(chunks) && len(layout.Filters) == 0; d++ {
		if d == along {
			chunks[d] = 1
		}
		chunks[d] = divisorWithin(chunks[d], hugeChunk/(ingestor.Whole(chunks[d+1:]).Len()*width))
		if chunks[d] > 1 { // a cut in a later dimension would leave no run of bytes
			break
		}
	}
	if along >= 0 && chunks[along] > shape[along] {
		return nil
	}
	return chunks
}

// divisorWithin returns the largest divisor of a length up to a limit, and at least 1.
func divisorWithin(length, limit int) int {
	divisor := max(min(length, limit), 1)
	for length%divisor != 0 {
		divisor--
	}
	return divisor
}

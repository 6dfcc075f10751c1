package chunking

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

const (
	whole   = -1
	maxSize = 1 << 30

	// Smaller chunks are merged up to about goodChunk, and larger ones split down to splitChunk.
	tinyChunk  = 128 << 10
	goodChunk  = 1 << 20
	splitChunk = 8 << 20
	hugeChunk  = 16 << 20
	goodShard  = 128 << 20
	// Merging stops at this many steps, or at the steps of mergedItems items,
	// because every append rewrites the last chunk.
	mergedSteps  = 1024
	mergedItems  = 16
	workerRanges = 16

	// TimeChunk is the chunk size of a time coordinate.
	TimeChunk = 1 << 14
	// LabelChunk is the least chunk size of another coordinate that grows.
	LabelChunk = 1 << 10
)

// Request describes a new array.
type Request struct {
	Dims []string
	// Shape has the steps of one item along time.
	Shape []int
	// Share has, for each dimension that grows by labels, the length that one item has of it, and else 0.
	// It is nil if none grows. An object stays within that, so that it is written once.
	Share []int
	// Along is the time dimension, or -1.
	Along int
	// Length is the steps of the cube, or 0 if that is not known.
	Length int
	// ForWorkers stops merging along time while there are ranges enough to share out.
	ForWorkers bool
	// SingleSteps stops merging along time, because each step is filled by many runs.
	SingleSteps bool
	// Width is the bytes of an element.
	Width int
	// Source is the source's chunk shape, or nil. With Exact it is kept whatever its size.
	Source []int
	Exact  bool
	// Index marks a coordinate that readers load whole, which the options leave alone.
	Index bool
	// Steps and ShardSteps, if set, are the sizes along time.
	Steps, ShardSteps int
}

// given is the size that an option has for a dimension, or 0. "time" names any time dimension.
func (r Request) given(shape map[string]int, d int) int {
	size := shape[r.Dims[d]]
	if d == r.Along {
		size = cmp.Or(size, shape["time"])
	}
	switch {
	case size != whole:
		return size
	case d == r.Along:
		return r.Length
	}
	return max(r.Shape[d], 1)
}

func (r Request) grows(d int) bool { return r.Share != nil && r.Share[d] > 0 }

func (r Request) bytes(shape []int) float64 {
	bytes := float64(r.Width)
	for _, size := range shape {
		bytes *= float64(size)
	}
	return bytes
}

// Shapes returns the chunk shape of an array, and its shard shape or nil.
func (o Options) Shapes(r Request) (chunks, shards []int, err error) {
	if r.Index {
		o = Options{}
	}
	chunks, fixed := make([]int, len(r.Shape)), make([]bool, len(r.Shape))
	entire := r
	r.Shape = slices.Clone(r.Shape)
	for d, share := range r.Share {
		r.Shape[d] = cmp.Or(share, r.Shape[d])
	}
	for d, length := range r.Shape {
		size := entire.given(o.ChunkShape, d)
		if d == r.Along {
			size = cmp.Or(r.Steps, size)
		}
		switch fixed[d] = size != 0; {
		case fixed[d] && (d == r.Along || r.grows(d)):
			chunks[d] = size
			continue
		case fixed[d]:
		case r.Source != nil:
			size = r.Source[d]
		case d == r.Along:
			size = 1
		default:
			size = length
		}
		chunks[d] = max(min(size, length), 1)
	}
	if !r.Exact {
		r.split(chunks, fixed)
	}
	if !r.Exact && r.bytes(chunks) < tinyChunk {
		r.grow(chunks, fixed, goodChunk, false)
	}
	if !o.shards() || len(chunks) == 0 {
		return chunks, nil, nil
	}
	shards, err = o.shardShape(r, chunks, fixed)
	return chunks, shards, err
}

// split halves a huge chunk: along time, then along levels and the like, and then its plane.
func (r Request) split(chunks []int, fixed []bool) {
	if r.bytes(chunks) <= hugeChunk {
		return
	}
	urgency := func(d int) int {
		switch {
		case fixed[d] || chunks[d] == 1:
			return 0
		case d == r.Along:
			return 2 * maxSize
		case d < len(chunks)-2:
			return 2*maxSize - 1 - d
		}
		return min(chunks[d], maxSize)
	}
	for r.bytes(chunks) > splitChunk {
		best := 0
		for d := range chunks {
			if urgency(d) > urgency(best) {
				best = d
			}
		}
		if urgency(best) == 0 {
			return
		}
		chunks[best] = (chunks[best] + 1) / 2
	}
}

// grow multiplies a shape up to a number of bytes: in space first, then along time
// by a power of two, so that the chunks of all arrays end at the same steps. With
// multiples set, a size may pass the end of its dimension to stay one.
func (r Request) grow(shape []int, fixed []bool, bytes float64, multiples bool) {
	for d := len(shape) - 1; d >= 0; d-- {
		if !fixed[d] && d != r.Along {
			needed := ingestor.CeilDiv(r.Shape[d], shape[d])
			if shape[d] *= max(1, min(needed, int(bytes/r.bytes(shape)))); !multiples {
				shape[d] = max(1, min(shape[d], r.Shape[d]))
			}
		}
	}
	if d := r.Along; d >= 0 && !fixed[d] && !r.SingleSteps {
		limit := max(mergedSteps, mergedItems*r.Shape[d])
		if r.ForWorkers {
			limit = min(limit, r.Length/workerRanges)
		}
		for 2*shape[d] <= limit && 2*r.bytes(shape) <= bytes {
			shape[d] *= 2
		}
	}
}

// shardShape may shrink chunks that the user did not fix, so that they divide the shard.
func (o Options) shardShape(r Request, chunks []int, fixedChunk []bool) ([]int, error) {
	shards, fixed := slices.Clone(chunks), make([]bool, len(chunks))
	for d := range shards {
		size := r.given(o.ShardShape, d)
		if d == r.Along {
			size = cmp.Or(r.ShardSteps, size)
		}
		switch fixed[d] = size != 0; {
		case !fixed[d]:
			continue
		case d != r.Along && !r.grows(d) && size >= r.Shape[d]:
			size = max(1, ingestor.CeilDiv(r.Shape[d], chunks[d])) * chunks[d]
		case size%chunks[d] != 0 && fixedChunk[d]:
			return nil, fmt.Errorf("zarr_shard_shape: %d along %s is not a multiple of the chunk size %d", size, r.Dims[d], chunks[d])
		}
		for size%chunks[d] != 0 {
			chunks[d]--
		}
		shards[d] = size
	}
	if r.Along >= 0 {
		fixed[r.Along] = true // a shard of one chunk along time is not rewritten by every append
	}
	limit := min(goodShard, mergedSteps*mergedItems*r.bytes(chunks))
	r.grow(shards, fixed, limit, true)
	return shards, nil
}

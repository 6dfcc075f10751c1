package zarr

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

const maxShardDepth = 4

// nestedShard is sharding_indexed where it is not an array's only codec: within
// another shard, or beside other codecs. Such a shard can only be decoded whole.
type nestedShard struct {
	array    *Array
	chain    *Chain
	sharding *Sharding
}

func newNestedShard(outer *Array, shape []int, sharding Codec, depth int) (*nestedShard, error) {
	inner := &Array{Shape: shape, Chunks: shape, Type: outer.Type, NumPy: outer.NumPy, Fill: outer.Fill}
	if outer.Type == ingestor.String || depth > maxShardDepth {
		return nil, fmt.Errorf("shards within other codecs are supported for numbers only, and %d deep at most",
			maxShardDepth)
	}
	if err := inner.setSharding(sharding); err != nil {
		return nil, err
	}
	chain, err := inner.chain(depth)
	if err != nil {
		return nil, err
	}
	n := &nestedShard{array: inner, chain: chain}
	n.sharding, err = inner.Sharding()
	return n, err
}

func (n *nestedShard) overhead() int {
	return int(n.sharding.indexSize) + n.sharding.Count()*(n.chain.Bound()-n.chain.Size()+n.chain.overhead)
}

func (n *nestedShard) decode(dst, src []byte, limit int) ([]byte, error) {
	whole, width := ingestor.Whole(n.array.Shape), n.array.Type.Size()
	if whole.Len()*width > limit {
		return nil, errors.New("the shard is larger than its chunk")
	}
	chunks, err := n.sharding.Split(src)
	if err != nil {
		return nil, err
	}
	all, values := extend(dst, whole.Len()*width)
	part := codec.Buffer(n.chain.Size())
	defer codec.Recycle(part)
	for position, box := range whole.Chunks(n.array.Chunks) {
		if _, number := n.sharding.Locate(position); chunks[number] == nil {
			n.array.FillChunk(part)
		} else if err := n.chain.Decode(part, chunks[number]); err != nil {
			return nil, err
		}
		ingestor.CopyRegion(values, whole, part, box, width)
	}
	return all, nil
}

package zarr

import (
	"errors"
	"slices"
)

// Outline is what a store must know of a node to keep its chunks, whatever their type and codecs.
type Outline struct {
	IsArray bool
	Shape   []int
	// Chunks is the shape of one object: of a shard, if the array has shards.
	Chunks []int
	// Dims is nil if the array names no dimension.
	Dims []string
}

// ParseOutline reads the zarr.json of a group, or of an array with a regular grid of chunks.
func ParseOutline(document []byte) (Outline, error) {
	node, err := parseNodeV3(document)
	if err != nil || node.NodeType == "group" {
		return Outline{}, err
	}
	outline := Outline{IsArray: true, Shape: node.Shape, Chunks: node.ChunkGrid.numbers("chunk_shape"), Dims: node.Dims}
	rank := len(outline.Shape)
	negative := slices.ContainsFunc(outline.Shape, func(length int) bool { return length < 0 })
	empty := slices.ContainsFunc(outline.Chunks, func(length int) bool { return length < 1 })
	if negative || empty || len(outline.Chunks) != rank || outline.Dims != nil && len(outline.Dims) != rank {
		return Outline{}, errors.New("its shape, chunk_shape and dimension_names do not make a regular grid")
	}
	return outline, nil
}

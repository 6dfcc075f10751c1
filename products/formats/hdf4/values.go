package hdf4

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// values reads a scientific dataset. One that is not chunked counts as a single chunk.
type values struct {
	file *file
	numberType
	shape, chunks []int
	// fill is the stored form of the value that stands for those never written.
	fill       []byte
	isStreamed bool
	// chunkAt returns the chunk at a position in the grid of chunks.
	chunkAt func(position []int) (element, error)
}

// Read fills dst with a region's values, little-endian.
func (v *values) Read(region ingestor.Region, dst []byte) error {
	if len(dst) == 0 {
		return nil
	}
	for position, box := range region.Chunks(v.chunks) {
		if err := v.readChunk(position, box, region, dst); err != nil {
			return fmt.Errorf("chunk %v: %w", position, err)
		}
	}
	v.swap(dst)
	return nil
}

// readChunk copies what the chunk that covers box holds of a region.
func (v *values) readChunk(position []int, box, region ingestor.Region, dst []byte) error {
	chunk, err := v.chunkAt(position)
	if err != nil {
		return err
	}
	size, isCompressed := box.Len()*v.size(), chunk.length > 0 && chunk.coder != coderNone
	if chunk.length > 0 && chunk.length < size || isCompressed && !chunk.canInflateTo(size) {
		return corrupt("it does not hold its %d bytes", size)
	}
	part := box.Intersect(region)
	if isCompressed && !v.isStreamed { // it can only be decompressed whole
		part = box
	}
	buffer, isDirect := dst, part.Equal(region)
	if !isDirect {
		buffer = codec.Buffer(part.Len() * v.size())
		defer codec.Recycle(buffer)
	}
	switch {
	case chunk.length == 0:
		codec.Fill(buffer, v.fill)
	case !isCompressed:
		array := rawdata.Array{File: chunk.stored, Shape: v.chunks, Width: v.size()}
		err = array.Read(rawdata.Within(box, part), buffer)
	case v.isStreamed:
		err = v.readStreamed(chunk, position, box, part, buffer)
	default:
		err = chunk.readWhole(buffer)
	}
	if err == nil && !isDirect {
		ingestor.CopyRegion(dst, region, buffer, part, v.size())
	}
	return err
}

// readStreamed reads part of a huge chunk, which is decompressed into a scratch file once.
func (v *values) readStreamed(chunk element, position []int, box, part ingestor.Region, dst []byte) error {
	type chunkKey struct {
		of       *values
		position string
	}
	located := rawdata.Part{Region: part, Chunk: box, Bounds: v.shape, Width: v.size()}
	return v.file.Scratch.ReadPart(chunkKey{v, fmt.Sprint(position)}, located, dst, func(c *rawdata.Chunk) error {
		c.SectionReader = chunk.stored
		return c.Decompress(chunk.stream(), box.Len()*v.size())
	})
}

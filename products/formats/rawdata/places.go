package rawdata

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// Offers makes an Array an ingestor.ChunkReader that says where its values lie.
func (a *Array) Offers(form ingestor.ChunkForm) bool { return form == ingestor.InFile }

// ReadChunk takes each record for a chunk, or else the whole array.
func (a *Array) ReadChunk(position []int, _ ingestor.ChunkForm, _ []byte) (ingestor.Chunk, error) {
	shape := slices.Clone(a.Shape)
	place := ingestor.Place{File: a.File, Offset: a.Offset}
	if a.RecordSize != 0 {
		shape[0] = 1
		if position != nil {
			place.Offset += int64(position[0]) * int64(a.RecordSize)
		}
	}
	size, _ := ByteCount(shape, a.Width) // the file was found to hold it
	if size == 0 {
		return ingestor.Chunk{}, nil
	}
	place.Length = int64(size)
	return ingestor.Chunk{Layout: &ingestor.Layout{Chunks: shape, BigEndian: a.Swap > 1}, Place: place}, nil
}

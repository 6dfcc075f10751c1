package zarr

import "github.com/firecube/firecube/ingestor"

// Offers reports the forms in which a stored chunk can be had without all of its decoding.
func (r *Reader) Offers(form ingestor.ChunkForm) bool {
	return form == ingestor.BytePlanes || form == ingestor.AsStored
}

// ReadChunk makes a Reader an ingestor.ChunkReader.
func (r *Reader) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	if form == ingestor.AsStored {
		stored, err := r.ReadStored(position, dst)
		return ingestor.Chunk{Bytes: stored}, err
	}
	filled, err := r.ReadPlanes(position, dst)
	return ingestor.Planes(dst, filled, err)
}

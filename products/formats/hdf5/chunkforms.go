package hdf5

import "github.com/firecube/firecube/ingestor"

// Offers reports the forms that HDF5's shuffle and deflate filters leave a chunk in.
func (d *Dataset) Offers(form ingestor.ChunkForm) bool {
	return form == ingestor.BytePlanes || form == ingestor.Deflated || form == ingestor.InFile
}

// ReadChunk makes a Dataset an ingestor.ChunkReader.
func (d *Dataset) ReadChunk(position []int, form ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	if form == ingestor.InFile {
		return d.locate(position)
	}
	if form == ingestor.Deflated {
		stream, shuffled, err := d.ReadDeflated(position, dst)
		return ingestor.Chunk{Bytes: stream, Shuffled: shuffled}, err
	}
	filled, err := d.ReadPlanes(position, dst)
	return ingestor.Planes(dst, filled, err)
}

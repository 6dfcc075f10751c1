package hdf5

import (
	"fmt"
	"io"
	"slices"

	"github.com/firecube/firecube/products/formats/rawdata"
)

// stream is nil for a filter that is no compression, or needs a chunk whole.
func (f filter) stream() rawdata.Stream {
	names := map[int]string{filterDeflate: "zlib", filterZstd: "zstd", filterBzip2: "bz2", filterBlosc: "blosc"}
	return rawdata.StreamOf(names[f.id])
}

func (f filter) needsWholeChunk() bool {
	return f.id != filterShuffle && f.id != filterFletcher32 && f.stream() == nil
}

// chooseStreaming decides how chunks that are too large for memory are read.
func (d *Dataset) chooseStreaming() {
	if d.Unsupported != nil || d.layout.class != layoutChunked || !d.file.Scratch.Suits(d.layout.size) {
		return
	}
	i := slices.IndexFunc(d.filters, filter.needsWholeChunk)
	d.Streamed = i < 0
	if !d.Streamed && d.layout.size > rawdata.MaxWholeChunk {
		d.Unsupported = fmt.Errorf("its chunks of %d MiB pass the limit of %d MiB for HDF5 filter %d; "+
			"rechunk the file with h5repack or nccopy", d.layout.size>>20, rawdata.MaxWholeChunk>>20, d.filters[i].id)
	}
}

// streamChunk is decodeChunk for a chunk that stays on disk.
func (d *Dataset) streamChunk(c *rawdata.Chunk, stored *storedChunk, filters []filter) (err error) {
	c.SectionReader = io.NewSectionReader(d.file, d.file.base+int64(stored.address), int64(stored.size))
	for i, f := range slices.Backward(filters) {
		switch f.id {
		case filterShuffle:
			err = c.Unshuffle(f.parameter(0))
		case filterFletcher32:
			var sum fletcher32
			var field []byte
			if field, err = c.CutChecksum(&sum); err == nil {
				err = sum.verify(field)
			}
		default:
			err = c.Decompress(f.stream(), sizeAfter(filters[:i], d.layout.size))
		}
		if err != nil {
			return err
		}
	}
	if c.Size() != int64(d.layout.size) {
		return errWrongSize
	}
	return nil
}

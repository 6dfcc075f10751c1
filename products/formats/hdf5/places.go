package hdf5

import "github.com/firecube/firecube/ingestor"

// portableFilters are those that Zarr's readers can undo.
var portableFilters = map[int]ingestor.Filter{
	filterDeflate: ingestor.Zlib, filterShuffle: ingestor.Shuffle, filterFletcher32: ingestor.Fletcher32,
	filterZstd: ingestor.Zstd, filterBlosc: ingestor.Blosc,
}

// locate returns a chunk in the form ingestor.InFile.
func (d *Dataset) locate(position []int) (ingestor.Chunk, error) {
	isWholeNumber := d.element.size == d.Type.Size() && d.element.precision == 0
	if d.Unsupported != nil || !isWholeNumber || d.layout.class == layoutCompact {
		return ingestor.Chunk{}, nil
	}
	located := ingestor.Chunk{Layout: d.portableLayout()}
	if located.Layout == nil || position == nil || d.layout.address == undefined {
		return located, nil
	}
	address, size := d.layout.address, ingestor.Whole(d.Shape).Len()*d.element.size
	if d.layout.class == layoutChunked {
		chunk, err := d.findChunk(position)
		if chunk == nil || len(d.appliedFilters(chunk, position)) != len(d.filters) {
			return located, inChunk(position, err)
		}
		if !d.isFiltered() && chunk.size != d.layout.size {
			return located, inChunk(position, errWrongSize)
		}
		address, size = chunk.address, chunk.size
	}
	located.Place = ingestor.Place{File: d.file.ReaderAt, Offset: d.file.base + int64(address), Length: int64(size)}
	return located, nil
}

// portableLayout returns nil if only HDF5's own library can decode the chunks.
func (d *Dataset) portableLayout() *ingestor.Layout {
	layout := &ingestor.Layout{Chunks: d.Chunks, BigEndian: d.element.swap > 1}
	if d.layout.class == layoutContiguous {
		layout.Chunks = d.Shape
	}
	// Zarr's shuffle, unlike HDF5's, takes only whole elements.
	holdsElements := true
	for _, f := range d.filters {
		portable, known := portableFilters[f.id]
		if !known || f.id == filterShuffle && (!holdsElements || f.parameter(0) != d.element.size) {
			return nil
		}
		holdsElements = holdsElements && f.id == filterFletcher32 && checksumSize%d.element.size == 0
		layout.Filters = append(layout.Filters, portable)
	}
	return layout
}

package hdf5

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// Read fills dst with a region's values, little-endian.
func (d *Dataset) Read(region ingestor.Region, dst []byte) error {
	if err := d.readStored(region, dst); err != nil {
		return err
	}
	d.element.toLittleEndian(dst)
	return nil
}

// ReadText fills dst with a region's strings, as the bytes that are stored.
func (d *Dataset) ReadText(region ingestor.Region, dst []string) error {
	width := d.element.size
	raw, err := rawdata.TextBuffer(len(dst), width)
	if err != nil {
		return err
	}
	defer codec.Recycle(raw)
	if err := d.readStored(region, raw); err != nil {
		return err
	}
	p := d.file.newParser()
	defer p.release()
	p.budget += int64(len(dst)) * minReadCost
	for i := range dst {
		dst[i] = p.text(&d.element, raw[i*width:][:width])
	}
	return p.err
}

func (d *Dataset) readStored(region ingestor.Region, dst []byte) error {
	switch {
	case d.Unsupported != nil:
		return d.Unsupported
	case len(dst) == 0:
	case d.part != nil:
		return d.part.read(region, dst, d.element.size)
	case d.layout.class == layoutCompact:
		ingestor.CopyRegion(dst, region, d.layout.compact, ingestor.Whole(d.Shape), d.element.size)
	case d.layout.address == undefined:
		d.fillIn(dst)
	case d.layout.class == layoutContiguous:
		return d.array(d.layout.address, d.Shape).Read(region, dst)
	default:
		for position, box := range region.Chunks(d.Chunks) {
			if err := d.readPart(position, box, region, dst); err != nil {
				return inChunk(position, err)
			}
		}
	}
	return nil
}

func inChunk(position []int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("chunk %v: %w", position, err)
}

func (d *Dataset) array(address uint64, shape []int) *rawdata.Array {
	offset := d.file.base + int64(address)
	return &rawdata.Array{File: d.file.ReaderAt, Offset: offset, Shape: shape, Width: d.element.size}
}

func (d *Dataset) fillIn(dst []byte) {
	if d.fill == nil {
		clear(dst)
	} else {
		codec.Fill(dst, d.fill)
	}
}

// readPart copies what one chunk, which covers box, holds of a region.
func (d *Dataset) readPart(position []int, box, region ingestor.Region, dst []byte) error {
	chunk, err := d.findChunk(position)
	if err != nil {
		return err
	}
	var filters []filter
	if chunk != nil {
		filters = d.appliedFilters(chunk, position)
	}
	part := box
	if len(filters) == 0 || d.Streamed {
		part = box.Intersect(region)
	}
	values, direct := dst, part.Equal(region)
	if !direct {
		values = codec.Buffer(part.Len() * d.element.size)
		defer codec.Recycle(values)
	}
	switch {
	case chunk == nil:
		d.fillIn(values)
	case len(filters) > 0 && d.Streamed:
		located := rawdata.Part{Region: part, Chunk: box, Bounds: d.Shape, Width: d.element.size}
		decode := func(c *rawdata.Chunk) error { return d.streamChunk(c, chunk, filters) }
		err = d.file.Scratch.ReadPart(chunk, located, values, decode)
	case len(filters) > 0:
		err = d.decodeChunk(chunk, filters, values)
	case chunk.size != d.layout.size:
		err = errWrongSize
	default:
		err = d.array(chunk.address, d.Chunks).Read(rawdata.Within(box, part), values)
	}
	if err == nil && !direct {
		ingestor.CopyRegion(dst, region, values, part, d.element.size)
	}
	return err
}

var errWrongSize = errors.New("the file is corrupt: the chunk has the wrong size")

// appliedFilters returns the filters that a chunk went through, in that order.
func (d *Dataset) appliedFilters(chunk *storedChunk, position []int) []filter {
	for dim, at := range position {
		if d.layout.rawEdges && (at+1)*d.Chunks[dim] > d.Shape[dim] {
			return nil
		}
	}
	if chunk.mask == 0 {
		return d.filters
	}
	var applied []filter
	for i, f := range d.filters {
		if chunk.mask&(1<<i) == 0 {
			applied = append(applied, f)
		}
	}
	return applied
}

func (d *Dataset) decodeChunk(chunk *storedChunk, filters []filter, dst []byte) error {
	stored := codec.Buffer(chunk.size)
	defer codec.Recycle(stored)
	if err := rawdata.ReadFull(d.file.ReaderAt, stored, d.file.base+int64(chunk.address)); err != nil {
		return err
	}
	return undoFilters(filters, dst, stored)
}

// fastChunk returns a chunk of little-endian numbers, the filters that it went
// through after any first shuffle, and whether its content is byte planes.
// The chunk is nil where only Read will do.
func (d *Dataset) fastChunk(position []int) (chunk *storedChunk, filters []filter, shuffled bool, err error) {
	if !d.isFiltered() || d.Streamed || !d.element.isPlain() || d.Unsupported != nil {
		return nil, nil, false, nil
	}
	if chunk, err = d.findChunk(position); chunk == nil {
		return nil, nil, false, err
	}
	filters = d.appliedFilters(chunk, position)
	if len(filters) > 0 && filters[0].id == filterShuffle && filters[0].parameter(0) == d.element.size {
		return chunk, filters[1:], true, nil
	}
	return chunk, filters, false, nil
}

// ReadPlanes fills dst with a chunk's byte planes, if it is stored as such.
func (d *Dataset) ReadPlanes(position []int, dst []byte) (bool, error) {
	chunk, filters, shuffled, err := d.fastChunk(position)
	if chunk == nil || !shuffled && d.element.size > 1 {
		return false, err
	}
	return true, inChunk(position, d.decodeChunk(chunk, filters, dst))
}

// ReadDeflated appends a chunk's zlib stream to dst, if it is stored as one.
func (d *Dataset) ReadDeflated(position []int, dst []byte) (stream []byte, shuffled bool, err error) {
	chunk, filters, shuffled, err := d.fastChunk(position)
	checksummed := len(filters) == 2 && filters[1].id == filterFletcher32
	if chunk == nil || len(filters) != 1 && !checksummed || filters[0].id != filterDeflate {
		return nil, false, err
	}
	stream = slices.Grow(dst, chunk.size)[:len(dst)+chunk.size]
	stored := stream[len(dst):]
	if err = rawdata.ReadFull(d.file.ReaderAt, stored, d.file.base+int64(chunk.address)); err == nil && checksummed {
		stored, err = verifyFletcher32(stored)
	}
	if err != nil {
		return nil, false, inChunk(position, err)
	}
	return stream[:len(dst)+len(stored)], shuffled, nil
}

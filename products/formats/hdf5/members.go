package hdf5

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

const (
	maxRecordSize = 64 << 20
	// blockBytes is about how much of a compound dataset is read at once, unless its chunks must be read whole.
	blockBytes = 4 << 20
)

// IsCompound reports whether the values are records, which are read through Members.
func (d *Dataset) IsCompound() bool {
	return d.element.class == classCompound && d.element.kind == "" && len(d.element.members) > 0
}

// Members returns a dataset with no attributes for each member of a compound one.
// That of an array has further dimensions, and an array of characters is a string.
func (d *Dataset) Members() []*Dataset {
	var members []*Dataset
	for _, m := range d.element.members {
		own := &Dataset{
			Name: m.name, Attrs: ingestor.Attrs{}, Shape: slices.Clone(d.Shape), Streamed: d.Streamed,
			Unsupported: d.Unsupported, file: d.file, element: *m.datatype, part: &part{records: d},
		}
		if d.part != nil {
			*own.part = *d.part
		}
		own.part.offset += m.offset
		own.unrollArrays()
		if whole := own.part.records; whole.Chunks != nil {
			own.Chunks = slices.Concat(whole.Chunks, own.Shape[len(whole.Shape):])
		}
		own.Type = own.element.kind
		if own.Type == "" && !own.IsCompound() {
			own.Unsupported = own.element.whyUnreadable()
		}
		members = append(members, own)
	}
	return members
}

// unrollArrays turns the dimensions of a member's array type into its own.
func (d *Dataset) unrollArrays() {
	for d.element.class == classArray {
		shape, stride := d.element.shape, d.element.size
		d.element = *d.element.base
		if last := len(shape) - 1; last >= 0 && d.IsChar() {
			d.element.size, d.element.padding, shape = shape[last], nulTerminated, shape[:last]
		}
		for _, length := range shape {
			stride /= length
			d.Shape, d.part.strides = append(d.Shape, length), append(slices.Clip(d.part.strides), stride)
		}
	}
}

// part is where a member lies in the records of a compound dataset.
type part struct {
	records *Dataset
	offset  int
	// strides has the bytes between the indexes of each dimension that the member has beyond the records'.
	strides []int
}

// read fills dst with a region of the member's stored elements of a size.
func (p *part) read(region ingestor.Region, dst []byte, size int) error {
	rank, recordSize := len(p.records.Shape), p.records.element.size
	outer := ingestor.Region{Start: region.Start[:rank], Shape: region.Shape[:rank]}
	offsets := []int{p.offset}
	for i, stride := range p.strides {
		var deeper []int
		for _, offset := range offsets {
			for index := range region.Shape[rank+i] {
				deeper = append(deeper, offset+(region.Start[rank+i]+index)*stride)
			}
		}
		offsets = deeper
	}
	for _, box := range outer.Chunks(p.block()) {
		box = box.Intersect(outer)
		records := codec.Buffer(box.Len() * recordSize)
		if err := p.records.readStored(box, records); err != nil {
			return err
		}
		// The member's bytes move to the front, each to a place that has been read already.
		at := 0
		for record := 0; record < len(records); record += recordSize {
			for _, offset := range offsets {
				at += copy(records[at:], records[record+offset:][:size])
			}
		}
		ingestor.CopyRegion(dst, outer, records[:at], box, len(offsets)*size)
		codec.Recycle(records)
	}
	return nil
}

// block returns the shape of the records that are read together.
func (p *part) block() []int {
	whole := p.records
	if whole.isFiltered() && !whole.Streamed {
		return whole.Chunks
	}
	block, room := make([]int, len(whole.Shape)), blockBytes/whole.element.size
	for d, length := range slices.Backward(whole.Shape) {
		block[d] = max(1, min(length, room))
		room /= block[d]
	}
	return block
}

package hdf5

import (
	"cmp"
	"slices"

	"github.com/firecube/firecube/products/formats/rawdata"
)

// storedChunk is a chunk's place in the file.
type storedChunk struct {
	// number is the chunk's grid position times the index's strides.
	number  int
	address uint64
	size    int
	// mask has a bit set for each filter that was skipped.
	mask uint32
}

// chunkIndex is all the chunks that were written, whichever structure lists them.
type chunkIndex struct {
	strides []int
	chunks  []storedChunk // by number
}

// findChunk returns the chunk at a grid position, or nil if it was never written.
func (d *Dataset) findChunk(position []int) (*storedChunk, error) {
	d.indexOnce.Do(func() {
		r := indexReader{parser: d.file.newParser(), d: d}
		defer r.release()
		r.readIndex()
		d.index, d.indexErr = r.chunkIndex, r.err
	})
	if d.indexErr != nil {
		return nil, d.indexErr
	}
	number := 0
	for dim, stride := range d.index.strides {
		number += position[dim] * stride
	}
	byNumber := func(c storedChunk, n int) int { return cmp.Compare(c.number, n) }
	i, found := slices.BinarySearchFunc(d.index.chunks, number, byNumber)
	if !found {
		return nil, nil
	}
	return &d.index.chunks[i], nil
}

type indexReader struct {
	*parser
	chunkIndex
	d *Dataset
	// grid is the number of chunks along each dimension that the numbering allows for.
	grid []int
}

func (r *indexReader) readIndex() {
	l := &r.d.layout
	count := r.numberChunks()
	if l.address == undefined || r.err != nil {
		return
	}
	switch l.index {
	case indexBTree1:
		r.readBTree1()
	case indexSingleChunk:
		chunk := storedChunk{address: l.address, size: cmp.Or(l.single.size, l.size), mask: l.single.mask}
		r.add(chunk)
	case indexImplicit:
		for n := 0; n < count && r.spend(0); n++ {
			r.add(storedChunk{number: n, address: l.address + uint64(n*l.size), size: l.size})
		}
	case indexFixedArray:
		r.readFixedArray()
	case indexExtensibleArray:
		r.readExtensibleArray()
	case indexBTree2:
		r.readBTree2()
	}
}

// numberChunks sets the strides. The array indexes number the chunks of the
// dataset at its limits, with an unlimited dimension as the slowest.
func (r *indexReader) numberChunks() (count int) {
	d := r.d
	isArray := d.layout.index != indexBTree1 && d.layout.index != indexBTree2
	r.grid, r.strides = make([]int, len(d.limits)), make([]int, len(d.limits))
	slowest := 0
	for dim, size := range d.limits {
		if size == unlimited && isArray {
			slowest = dim
		}
		if size == unlimited || !isArray {
			size = d.Shape[dim]
		}
		r.grid[dim] = int((uint64(size) + uint64(d.Chunks[dim]) - 1) / uint64(d.Chunks[dim]))
	}
	if _, fits := rawdata.ByteCount(r.grid, 1); !fits || len(r.grid) == 0 {
		r.corrupt("dataset %q has an impossible number of chunks", d.Name)
		return 0
	}
	count = 1
	for dim := len(r.grid) - 1; dim >= 0; dim-- {
		if dim != slowest {
			r.strides[dim], count = count, count*r.grid[dim]
		}
	}
	r.strides[slowest] = count
	return count * r.grid[slowest]
}

func (r *indexReader) add(chunk storedChunk) {
	switch {
	case chunk.address == undefined || r.err != nil:
	case !r.holds(chunk.address, chunk.size) || chunk.size == 0:
		r.corrupt("a chunk of dataset %q is outside the file", r.d.Name)
	case len(r.chunks) > 0 && chunk.number <= r.chunks[len(r.chunks)-1].number:
		r.corrupt("the chunks of dataset %q are out of order", r.d.Name)
	default:
		r.chunks = append(r.chunks, chunk)
	}
}

// addAt adds the chunk whose coordinates come next, in elements if they are not scaled.
func (r *indexReader) addAt(chunk storedChunk, c *cursor, scaled bool) {
	for dim, stride := range r.strides {
		at := c.count(8)
		if !scaled {
			if at%r.d.Chunks[dim] != 0 {
				r.corrupt("a chunk of dataset %q is off the grid", r.d.Name)
			}
			at /= r.d.Chunks[dim]
		}
		if at >= r.grid[dim] {
			if !r.d.Unlimited(dim) && at*r.d.Chunks[dim] >= r.d.limits[dim] {
				r.corrupt("a chunk of dataset %q is past its end", r.d.Name)
			}
			return // left behind when the dataset shrank
		}
		chunk.number += at * stride
	}
	r.add(chunk)
}

func (r *indexReader) readBTree1() {
	keySize := 8 + 8*(len(r.grid)+1)
	r.walkBTree1(r.d.layout.address, nodeChunks, keySize, func(key cursor, child uint64) {
		r.addAt(storedChunk{address: child, size: key.u32(), mask: uint32(key.u32())}, &key, false)
	})
}

func (r *indexReader) readBTree2() {
	recordType := recordChunk
	if r.d.isFiltered() {
		recordType = recordFilteredChunk
	}
	r.walkBTree2(r.d.layout.address, recordType, func(record cursor) {
		r.addAt(r.entry(record.sub(record.left()-8*len(r.grid))), &record, true)
	})
}

// entry reads an address, which a filtered chunk follows with its size and mask.
func (r *indexReader) entry(c cursor) storedChunk {
	chunk := storedChunk{address: c.address(), size: r.d.layout.size}
	if c.more(1) {
		chunk.size, chunk.mask = c.count(c.left()-4), uint32(c.u32())
	}
	return chunk
}

package hdf5

import "slices"

// The classes of layout.
const (
	layoutCompact = iota
	layoutContiguous
	layoutChunked
	layoutVirtual
)

// The kinds of chunk index.
const (
	indexBTree1 = iota
	indexSingleChunk
	indexImplicit
	indexFixedArray
	indexExtensibleArray
	indexBTree2
)

// maxChunkSize is the limit of the format before HDF5 2.0.
const maxChunkSize = 1<<32 - 1

type layout struct {
	class int
	// address is that of the values, or of the index of their chunks.
	address uint64
	// size is that of all contiguous values (0 if not given), or of one decoded chunk.
	size    int
	compact []byte

	index int
	// rawEdges means that chunks which reach past the dataset's end skip all filters.
	rawEdges bool
	// single is the size and filter mask of the only chunk.
	single storedChunk
}

// layout reads a data layout message (IV.A.2.i), and the chunk shape if it has one.
func (c *cursor) layout(rank, elementSize int) (l layout, chunks []int) {
	version := c.version(1, 5)
	if version < 3 {
		chunks = c.oldLayout(&l)
	} else {
		l.class = c.u8()
		switch l.class {
		case layoutCompact:
			l.compact = slices.Clone(c.bytes(c.u16()))
		case layoutContiguous:
			l.address, l.size = c.address(), c.length()
		case layoutChunked:
			chunks = c.chunkedLayout(&l, version)
		}
	}
	switch {
	case l.class > layoutVirtual:
		c.corrupt("a dataset has the unknown layout %d", l.class)
	case l.class != layoutChunked:
	case len(chunks) != rank+1 || chunks[rank] != elementSize: // an element counts as a last dimension
		c.corrupt("a dataset's chunks do not match its shape and type")
	default:
		return l, chunks[:rank]
	}
	return l, nil
}

func (c *cursor) oldLayout(l *layout) (sizes []int) {
	rank := c.u8()
	l.class = c.u8()
	c.skip(5)
	if l.class != layoutCompact {
		l.address = c.address()
	}
	sizes = c.sizes(rank, 4)
	if l.class == layoutCompact {
		l.compact = slices.Clone(c.bytes(c.u32()))
	}
	return sizes
}

func (c *cursor) chunkedLayout(l *layout, version int) (chunks []int) {
	if version == 3 {
		rank := c.u8()
		l.address = c.address()
		return c.sizes(rank, 4)
	}
	flags, rank, size := c.u8(), c.u8(), c.u8()
	chunks, l.rawEdges = c.sizes(rank, size), flags&1 != 0
	l.index = c.u8()
	switch l.index {
	case indexSingleChunk:
		if flags&2 != 0 {
			l.single.size, l.single.mask = c.length(), uint32(c.u32())
		}
	case indexImplicit:
	case indexFixedArray: // each index repeats its parameters in its own header
		c.skip(1)
	case indexExtensibleArray:
		c.skip(5)
	case indexBTree2:
		c.skip(6)
	default:
		c.corrupt("a dataset has the unknown chunk index %d", l.index)
	}
	l.address = c.address()
	return chunks
}

package hdf5

import (
	"encoding/binary"

	"github.com/firecube/firecube/ingestor"
)

// fractalHeap (III.G) holds the links and attributes of objects that have many.
type fractalHeap struct {
	*parser
	checksummed bool
	hugeIndex   uint64
	root        uint64
	rootRows    int
	// The doubling table: width blocks a row, the first two rows of startSize.
	width, startSize, directRows int
	// The sizes of the two fields in the ID of a managed object.
	positionSize, extentSize int

	blocks map[uint64][]byte // checked already, by address
	huge   map[uint64]extent
}

type extent struct {
	address uint64
	size    int
}

func (p *parser) fractalHeap(address uint64) *fractalHeap {
	h := &fractalHeap{parser: p, blocks: map[uint64][]byte{}}
	c := p.structure("fractal heap", "FRHP", address, 26+12*p.lengthSize+3*p.offsetSize)
	c.version(0, 0)
	c.skip(2)
	if c.u16() != 0 {
		p.unsupported("it keeps a group's links compressed; rewrite it with h5repack")
	}
	h.checksummed = c.u8()&2 != 0
	largestObject := c.u32()
	c.skip(p.lengthSize)
	h.hugeIndex = c.address()
	c.skip(9*p.lengthSize + p.offsetSize) // free space and statistics
	h.width, h.startSize = c.u16(), c.length()
	largestBlock, addressBits := c.length(), c.u16()
	c.skip(2)
	h.root, h.rootRows = c.address(), c.u16()
	c.checksum()
	if h.width == 0 || h.startSize == 0 || addressBits > 64 || log2(h.width)+log2(h.startSize)+h.rootRows > 60 {
		p.corrupt("the fractal heap at address %d has an impossible shape", address)
	}
	h.directRows = log2(largestBlock) - log2(h.startSize) + 2
	h.positionSize = ingestor.CeilDiv(addressBits, 8)
	h.extentSize = min(ingestor.CeilDiv(log2(largestBlock), 8), bytesFor(largestObject))
	return h
}

// object returns what a heap ID stands for.
func (h *fractalHeap) object(id []byte) []byte {
	const managed, huge, tiny = 0, 1, 2
	c := h.cursor("heap ID", id)
	switch first := c.u8(); first >> 4 {
	case managed:
		position, size := c.count(h.positionSize), c.count(h.extentSize)
		if h.spend(size) {
			block := h.cursor("heap block", h.managed(h.root, h.rootRows, h.startSize, position))
			return block.bytes(size)
		}
	case huge:
		return h.hugeObject(c)
	case tiny: // the IDs of links and attributes are too short for the extended form
		return c.bytes(first&0x0f + 1)
	default:
		h.corrupt("a heap ID has the unknown type %d", first>>4)
	}
	return nil
}

// managed returns the rest of a direct block from a position within the block
// at address, which has rows if it is indirect and a size if not.
func (h *fractalHeap) managed(address uint64, rows, size, position int) []byte {
	prefixSize := 5 + h.offsetSize + h.positionSize
	if rows == 0 {
		c := h.cursor("heap block", h.directBlock(address, size, prefixSize))
		c.skip(position)
		return c.bytes(c.left())
	}
	row, size := 0, h.startSize
	for ; row < rows && position >= h.width*size; row++ {
		position -= h.width * size
		if row > 0 {
			size *= 2
		}
	}
	c := h.cursor("heap block", h.indirectBlock(address, prefixSize+rows*h.width*h.offsetSize))
	c.skip(prefixSize + (row*h.width+position/size)*h.offsetSize)
	child, childRows := c.address(), 0
	if row >= h.directRows {
		childRows = log2(size) - log2(h.startSize*h.width) + 1
	}
	if h.err != nil || childRows < 0 || childRows >= rows {
		return nil
	}
	return h.managed(child, childRows, size, position%size)
}

func (h *fractalHeap) indirectBlock(address uint64, size int) []byte {
	if h.blocks[address] == nil {
		c := h.structure("heap block", "FHIB", address, size+checksumSize)
		c.checksumAtEnd()
		h.blocks[address] = c.data
	}
	return h.blocks[address]
}

func (h *fractalHeap) directBlock(address uint64, size, prefixSize int) []byte {
	if h.blocks[address] == nil {
		c := h.structure("heap block", "FHDB", address, size)
		c.skip(prefixSize - c.at)
		if field := c.bytes(checksumSize); h.checksummed && field != nil {
			// The sum covers the whole block, with zeros in its own place.
			stored := binary.LittleEndian.Uint32(field)
			clear(field)
			if lookup3(c.data) != stored {
				h.corrupt("the checksum of a heap block is wrong")
			}
			binary.LittleEndian.PutUint32(field, stored)
		}
		h.blocks[address] = c.data
	}
	return h.blocks[address]
}

func (h *fractalHeap) hugeObject(id cursor) []byte {
	if id.left() >= h.offsetSize+h.lengthSize {
		return h.read(id.address(), id.length())
	}
	if h.huge == nil {
		h.huge = map[uint64]extent{}
		h.walkBTree2(h.hugeIndex, recordHugeObject, func(record cursor) {
			place := extent{record.address(), record.length()}
			h.huge[record.unsigned(h.lengthSize)] = place
		})
	}
	place := h.huge[id.unsigned(min(id.left(), 8))]
	return h.read(place.address, place.size)
}

package jpeg2000

import (
	"encoding/binary"
	"math/bits"

	"github.com/firecube/firecube/products/formats/jpeg2000/internal/codeblock"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// packets is what is left to read of a tile. Headers and bodies are one and the same, unless the headers are packed.
type packets struct{ headers, bodies *rawdata.Cursor }

func newPackets(body, packedHeaders []byte) *packets {
	p := &packets{bodies: &rawdata.Cursor{Data: body}}
	p.headers = p.bodies
	if len(packedHeaders) > 0 {
		p.headers = &rawdata.Cursor{Data: packedHeaders}
	}
	return p
}

// skipMarker passes over a marker of that length, if it comes next.
func skipMarker(f *rawdata.Cursor, marker uint16, length int) {
	if len(f.Data) >= length && binary.BigEndian.Uint16(f.Data) == marker {
		f.Data = f.Data[length:]
	}
}

// bitReader reads a packet's header, in which a zero bit is stuffed after each byte of ones (B.10.1).
type bitReader struct {
	source        *rawdata.Cursor
	current, left int
}

func (r *bitReader) nextByte() {
	r.left = 8
	if r.current == 0xff {
		r.left = 7
	}
	r.current = r.source.Uint(1)
}

func (r *bitReader) bit() int {
	if r.left == 0 {
		r.nextByte()
	}
	r.left--
	return r.current >> (r.left & 7) & 1
}

func (r *bitReader) bits(count int) (value int) {
	for range count {
		value = value<<1 | r.bit()
	}
	return value
}

// passCount reads table B.4.
func (r *bitReader) passCount() int {
	count := 1
	for _, width := range [...]int{1, 1, 2, 5} {
		more := r.bits(width)
		count += more
		if more < 1<<width-1 {
			return count
		}
	}
	return count + r.bits(7)
}

// piece is the bytes that one packet has for one segment of a code-block.
type piece struct {
	// fromEnd is how far before the end of the tile's bodies it starts.
	fromEnd, length int
	// next is the block's next piece, counted from 1.
	passes, next int32
}

// readPacket reads a precinct's next packet (B.9, B.10).
func (t *tile) readPacket(p *precinct) error {
	const startOfPacketSize, endOfHeaderSize = 6, 2
	headers, bodies := t.packets.headers, t.packets.bodies
	skipMarker(bodies, markerSOP, startOfPacketSize)
	r := &bitReader{source: headers}
	firstPiece := len(t.pieces)
	if isEmpty := r.bit() == 0; !isEmpty {
		if p.bands == nil {
			t.divide(p)
		}
		for i := range p.bands {
			if err := t.readBandHeader(r, p, &p.bands[i]); err != nil {
				return err
			}
		}
	}
	if r.current == 0xff {
		r.nextByte()
	}
	skipMarker(headers, markerEPH, endOfHeaderSize)
	for i := firstPiece; i < len(t.pieces); i++ {
		t.pieces[i].fromEnd = len(bodies.Data)
		bodies.Bytes(t.pieces[i].length)
	}
	if headers.IsShort || bodies.IsShort {
		return corrupt("it ends before its last packet")
	}
	return nil
}

func (t *tile) readBandHeader(r *bitReader, p *precinct, band *precinctBand) error {
	const maxZeroPlanes = 512 // past the most that an exponent, guard bits and a region's shift add up to
	if err := t.spend(len(band.blocks)); err != nil {
		return err
	}
	width := band.cells.Dx()
	for y := range band.cells.Dy() {
		for x := range width {
			b := &band.blocks[y*width+x]
			if b.passes > 0 && r.bit() == 0 {
				continue
			}
			if b.passes == 0 {
				if band.firstLayers.read(r, x, y, p.nextLayer+1) > p.nextLayer {
					continue
				}
				b.zeroPlanes = int16(band.zeroPlanes.read(r, x, y, maxZeroPlanes))
			}
			if err := t.readLengths(r, b, t.coding.components[p.component].style); err != nil {
				return err
			}
		}
	}
	return nil
}

// readLengths adds to a block a piece for each segment that the packet's passes belong to (B.10.7).
func (t *tile) readLengths(r *bitReader, b *block, style codeblock.Style) error {
	const leastBits, mostExtraBits, mostPasses = 3, 32, 3 * codeblock.MaxPlanes
	pass := int(b.passes)
	end := pass + r.passCount()
	for b.extraBitsForLength <= mostExtraBits && r.bit() == 1 {
		b.extraBitsForLength++
	}
	if b.extraBitsForLength > mostExtraBits {
		return corrupt("a packet's header is impossible")
	}
	if end > mostPasses {
		return errTooDeep
	}
	for pass < end {
		count := 1
		for pass+count < end && !style.EndsSegment(pass+count-1) {
			count++
		}
		length := r.bits(leastBits + int(b.extraBitsForLength) + bits.Len(uint(count)) - 1)
		t.pieces = append(t.pieces, piece{length: length, passes: int32(count)})
		number := int32(len(t.pieces))
		if b.first == 0 {
			b.first = number
		} else {
			t.pieces[b.last-1].next = number
		}
		b.last = number
		pass += count
	}
	b.passes = int32(end)
	return nil
}

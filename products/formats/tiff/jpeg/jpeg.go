// Package jpeg decodes the sequential JPEG (ITU-T T.81) of TIFF blocks. The
// standard leaves rounding and upsampling open; this decoder does both as libjpeg
// does, so its values equal GDAL's, from which image/jpeg's differ by several levels.
package jpeg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// Layout is what the TIFF directory says of a block.
type Layout struct {
	Width, Components int
	// YCbCr asks for conversion to RGB.
	YCbCr bool
}

var errCorrupt = errors.New("its JPEG stream is corrupt")

type component struct {
	id, table byte
	// across and down are the sampling factors.
	across, down int
	// samples holds whole blocks, stride to a row, of which width by height are the image's.
	samples               []byte
	stride, width, height int
	decoded               bool
}

type decoder struct {
	Layout
	room          []byte
	width, height int
	components    []component
	// across and down are the largest sampling factors.
	across, down int
	quantizers   [4][64]int32
	codes        [2][4]huffman
	restart      int
}

// Decode writes a block's interleaved pixels to the front of room, and returns
// them. tables is the stream that the blocks of a file share.
func Decode(room, tables, stream []byte, layout Layout) ([]byte, error) {
	d := &decoder{Layout: layout, room: room}
	for _, segments := range [][]byte{tables, stream} {
		if err := d.segments(segments); err != nil {
			return nil, err
		}
	}
	if d.components == nil || slices.ContainsFunc(d.components, func(c component) bool { return !c.decoded }) {
		return nil, errCorrupt
	}
	return d.pixels(), nil
}

func (d *decoder) segments(data []byte) (err error) {
	for len(data) >= 4 && err == nil {
		marker := data[1]
		switch {
		case data[0] != 0xff || marker == 0xff || marker == 0 || marker >= 0xd0 && marker <= 0xd8:
			data = data[1:]
			continue
		case marker == 0xd9:
			return nil
		}
		end := 2 + int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			return errCorrupt
		}
		body := data[4:end]
		data = data[end:]
		switch {
		case marker == 0xc0 || marker == 0xc1:
			err = d.frame(body)
		case marker == 0xc4:
			err = d.huffmanTables(body)
		case marker>>4 == 0xc:
			err = errors.New("progressive, lossless and arithmetic JPEG are not supported")
		case marker == 0xdb:
			err = d.quantizationTables(body)
		case marker == 0xdd && len(body) == 2:
			d.restart = int(binary.BigEndian.Uint16(body))
		case marker == 0xda:
			data, err = d.scan(body, data)
		}
	}
	return err
}

func (d *decoder) frame(body []byte) error {
	if d.components != nil || d.Components > 4 || len(body) != 6+3*d.Components || body[0] != 8 {
		return errCorrupt
	}
	d.height, d.width = int(binary.BigEndian.Uint16(body[1:])), int(binary.BigEndian.Uint16(body[3:]))
	if d.width != d.Width {
		return fmt.Errorf("its JPEG is %d pixels wide, not %d", d.width, d.Width)
	}
	if d.height*d.width*d.Components > len(d.room) {
		return fmt.Errorf("its JPEG of %d rows is higher than a block", d.height)
	}
	for entry := range slices.Chunk(body[6:], 3) {
		c := component{id: entry[0], across: int(entry[1] >> 4), down: int(entry[1] & 15), table: entry[2] & 3}
		d.components, d.across, d.down = append(d.components, c), max(d.across, c.across), max(d.down, c.down)
	}
	for i := range d.components {
		c := &d.components[i]
		if c.across == 0 || c.down == 0 || max(c.across, c.down) > 4 || d.across%c.across != 0 || d.down%c.down != 0 {
			return errCorrupt
		}
		c.width, c.height = ingestor.CeilDiv(d.width*c.across, d.across), ingestor.CeilDiv(d.height*c.down, d.down)
		c.stride = ingestor.CeilDiv(d.width, 8*d.across) * 8 * c.across
		c.samples = make([]byte, c.stride*ingestor.CeilDiv(d.height, 8*d.down)*8*c.down)
	}
	return nil
}

func (d *decoder) quantizationTables(body []byte) error {
	for len(body) > 0 {
		size, table := 1+int(body[0]>>4), &d.quantizers[body[0]&3]
		if size > 2 || len(body) < 1+64*size {
			return errCorrupt
		}
		for i := range table {
			table[i] = int32(body[1+i*size])
			if size == 2 {
				table[i] = table[i]<<8 | int32(body[2+i*size])
			}
		}
		body = body[1+64*size:]
	}
	return nil
}

// coded is a component's part in a scan.
type coded struct {
	*component
	dc, ac       *huffman
	across, down int
	prediction   int32
}

// scan decodes the entropy-coded data at the front of data, and returns what follows it.
func (d *decoder) scan(header, data []byte) ([]byte, error) {
	if len(header) < 6 || len(header) != 4+2*int(header[0]) {
		return nil, errCorrupt
	}
	var parts []coded
	for entry := range slices.Chunk(header[1:len(header)-3], 2) {
		i := slices.IndexFunc(d.components, func(c component) bool { return c.id == entry[0] && !c.decoded })
		if i < 0 {
			return nil, errCorrupt
		}
		c := &d.components[i]
		c.decoded = true
		dc, ac := &d.codes[0][entry[1]>>4&3], &d.codes[1][entry[1]&3]
		parts = append(parts, coded{component: c, dc: dc, ac: ac, across: c.across, down: c.down})
	}
	columns, rows := ingestor.CeilDiv(d.width, 8*d.across), ingestor.CeilDiv(d.height, 8*d.down)
	if only := &parts[0]; len(parts) == 1 {
		only.across, only.down = 1, 1
		columns, rows = ingestor.CeilDiv(only.width, 8), ingestor.CeilDiv(only.height, 8)
	}
	bits := bitReader{data: data}
	for unit := range columns * rows {
		restart := d.restart > 0 && unit > 0 && unit%d.restart == 0
		if restart {
			bits.restart()
		}
		for i := range parts {
			p := &parts[i]
			if restart {
				p.prediction = 0
			}
			for block := range p.across * p.down {
				x, y := unit%columns*p.across+block%p.across, unit/columns*p.down+block/p.across
				var coefficients [64]int32
				bits.block(&coefficients, p, &d.quantizers[p.table])
				inverseDCT(p.samples[8*(y*p.stride+x):], p.stride, &coefficients)
			}
		}
		if bits.failed() {
			return nil, errCorrupt
		}
	}
	return bits.data, nil
}

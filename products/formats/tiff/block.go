package tiff

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// Read fills dst with a region of bands, rows and columns, little-endian.
func (m *Image) Read(region ingestor.Region, dst []byte) error {
	defer m.evenNoData(region, dst)
	return m.eachBlock(region, func(index int, box ingestor.Region) error {
		values, box, err := m.block(index, box, region)
		if err == nil {
			ingestor.CopyRegion(dst, region, values, box, m.Type.Size())
			codec.Recycle(values)
		}
		return err
	})
}

// ReadPlanes fills dst with the byte planes of a region of whole blocks, which may
// reach past the image. It reports false unless the file holds floats as planes already.
func (m *Image) ReadPlanes(region ingestor.Region, dst []byte) (bool, error) {
	if m.predictor != predictFloats || m.Block[0] > 1 || region.Shape[2]%m.Block[2] != 0 || m.sparse || m.Streamed {
		return false, nil
	}
	if near, found := m.noData[region.Start[0]]; found {
		defer near.replaceInPlanes(dst[:region.Len()*m.Type.Size()])
	}
	return true, m.eachBlock(region.Intersect(ingestor.Whole(m.shape())), func(index int, box ingestor.Region) error {
		rows, err := m.stored(index, box.Shape[1])
		top := box.Start[1] - region.Start[1]
		for row := 0; err == nil && row < min(box.Shape[1], region.Shape[1]-top); row++ {
			at := (top+row)*region.Shape[2] + box.Start[2] - region.Start[2]
			sumPlanes(dst[at:], region.Len(), rows[row*m.rowBytes():][:m.rowBytes()], m.Type.Size())
		}
		codec.Recycle(rows)
		return err
	})
}

func (m *Image) shape() []int { return []int{m.Bands, m.Height, m.Width} }

// indexOf returns the number of the block at a position of band, row and column.
func (m *Image) indexOf(position []int) int {
	down, across := ingestor.CeilDiv(m.Height, m.Block[1]), ingestor.CeilDiv(m.Width, m.Block[2])
	return (position[0]*down+position[1])*across + position[2]
}

func (m *Image) eachBlock(region ingestor.Region, visit func(index int, box ingestor.Region) error) error {
	for position, box := range region.Chunks(m.Block[:]) {
		if !m.tiled {
			box.Shape[1] = min(box.Shape[1], m.Height-box.Start[1])
		}
		if err := visit(m.indexOf(position), box); err != nil {
			return fmt.Errorf("the block at row %d, column %d: %w", box.Start[1], box.Start[2], err)
		}
	}
	return nil
}

// block returns a pooled buffer of the values of the block that covers box, or of
// just its part within region, and the box that they fill.
func (m *Image) block(index int, box, region ingestor.Region) ([]byte, ingestor.Region, error) {
	if m.counts[index] > 0 && !m.Streamed {
		rows, err := m.stored(index, box.Shape[1])
		if err != nil {
			return nil, box, err
		}
		return m.decode(rows), box, nil
	}
	part := box.Intersect(region)
	values := codec.Buffer(part.Len() * m.Type.Size())
	if m.counts[index] > 0 {
		return values, part, m.readPart(index, box, part, values)
	}
	clear(values)
	if m.Fill != nil {
		codec.Fill(values, m.Fill)
	}
	return values, part, nil
}

// decode turns a pooled buffer of stored rows into one of their values, band after band.
func (m *Image) decode(values []byte) []byte {
	size := m.Type.Size()
	length := len(values) / m.rowBytes() * m.Block[0] * m.Block[2] * size
	// through passes the values to a step that writes them anew.
	through := func(step func(dst, src []byte)) {
		next := codec.Buffer(length)
		step(next, values)
		codec.Recycle(values)
		values = next
	}
	switch {
	case m.predictor == predictFloats:
		undoFloatDifferences(values, m.rowBytes(), m.Block[0], size)
	case m.bits%8 != 0:
		through(m.unpackBits)
	case m.directory.file.order == binary.BigEndian && m.format >= formatComplexInt:
		codec.SwapBytes(values, m.bits/16)
	case m.directory.file.order == binary.BigEndian:
		codec.SwapBytes(values, size)
	}
	if m.predictor == predictIntegers {
		undoDifferences(values, m.rowBytes(), m.Block[0], m.bits/8)
	}
	if m.format == formatComplexInt {
		through(m.intsToFloats)
	}
	if m.Block[0] > 1 {
		through(m.separateBands)
	}
	return values
}

// stored returns a block's decompressed bytes.
func (m *Image) stored(index, rows int) ([]byte, error) {
	length, count := rows*m.rowBytes(), m.counts[index]
	if m.decompress == nil {
		count = min(count, length)
	}
	raw := codec.Buffer(count)
	err := rawdata.ReadFull(m.directory.file.source.ReaderAt, raw, int64(m.offsets[index]))
	if err == nil && m.decompress != nil {
		defer codec.Recycle(raw)
		raw, err = m.decompress(codec.Buffer(m.Block[1]*m.rowBytes()), raw) // some writers pad the last strip
	}
	if err == nil && len(raw) < length {
		err = errShortBlock(len(raw), length)
	}
	if err != nil {
		return nil, err
	}
	return raw[:length], nil
}

func errShortBlock(have, need int) error {
	return fmt.Errorf("it holds %d of its %d bytes; the file is corrupt", have, need)
}

// unpackBits widens samples that are not whole bytes. Each row starts on a byte.
func (m *Image) unpackBits(dst, src []byte) {
	size := m.Type.Size()
	for ; len(src) > 0; src = src[m.rowBytes():] {
		var pending uint64
		have, next := 0, 0
		for range m.Block[0] * m.Block[2] {
			for ; have < m.bits; have, next = have+8, next+1 {
				pending = pending<<8 | uint64(src[next])
			}
			have -= m.bits
			sample := pending >> have & (1<<m.bits - 1)
			for i := range size {
				dst[i] = byte(sample >> (8 * i))
			}
			dst = dst[size:]
		}
	}
}

func (m *Image) intsToFloats(dst, src []byte) {
	le := binary.LittleEndian
	for i := 0; i < len(src); i += m.bits / 16 {
		if m.Type == ingestor.Complex64 {
			le.PutUint32(dst[2*i:], math.Float32bits(float32(int16(le.Uint16(src[i:])))))
		} else {
			le.PutUint64(dst[2*i:], math.Float64bits(float64(int32(le.Uint32(src[i:])))))
		}
	}
}

func (m *Image) separateBands(dst, src []byte) {
	bands, size := m.Block[0], m.Type.Size()
	if size == 1 {
		codec.Shuffle(dst, src, bands)
		return
	}
	le, stride := binary.LittleEndian, bands*size
	for band := range bands {
		plane, from := dst[band*len(dst)/bands:][:len(dst)/bands], src[band*size:]
		switch size {
		case 2:
			for i, at := 0, 0; i < len(plane); i, at = i+2, at+stride {
				le.PutUint16(plane[i:i+2], le.Uint16(from[at:at+2]))
			}
		case 4:
			for i, at := 0, 0; i < len(plane); i, at = i+4, at+stride {
				le.PutUint32(plane[i:i+4], le.Uint32(from[at:at+4]))
			}
		default:
			for i, at := 0, 0; i < len(plane); i, at = i+size, at+stride {
				copy(plane[i:i+size], from[at:])
			}
		}
	}
}

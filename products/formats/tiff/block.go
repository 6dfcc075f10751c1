package tiff

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// Read fills dst with a region of bands, rows and columns, little-endian.
func (m *Image) Read(region ingestor.Region, dst []byte) error {
	return m.eachBlock(region, func(index int, box ingestor.Region) error {
		rows := rowRange{count: box.Shape[1]}
		if m.Streamed {
			part := box.Intersect(region)
			rows = rowRange{part.Start[1] - box.Start[1], part.Shape[1], part.Len(), box.Intersect(m.whole()).Len()}
			box.Start[1], box.Shape[1] = part.Start[1], part.Shape[1]
		}
		values, err := m.block(index, rows)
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
	return true, m.eachBlock(region.Intersect(m.whole()), func(index int, box ingestor.Region) error {
		rows, err := m.stored(index, rowRange{count: box.Shape[1]})
		top := box.Start[1] - region.Start[1]
		for row := 0; err == nil && row < min(box.Shape[1], region.Shape[1]-top); row++ {
			at := (top+row)*region.Shape[2] + box.Start[2] - region.Start[2]
			sumPlanes(dst[at:], region.Len(), rows[row*m.rowBytes():][:m.rowBytes()], m.Type.Size())
		}
		codec.Recycle(rows)
		return err
	})
}

func (m *Image) whole() ingestor.Region { return ingestor.Whole([]int{m.Bands, m.Height, m.Width}) }

// rowRange is rows of a block: all of them, unless the image is Streamed.
type rowRange struct {
	first, count int
	// share is how many of the block's values within the image, of whole, are wanted of these rows.
	share, whole int
}

func (m *Image) eachBlock(region ingestor.Region, visit func(index int, box ingestor.Region) error) error {
	down, across := rawdata.CeilDiv(m.Height, m.Block[1]), rawdata.CeilDiv(m.Width, m.Block[2])
	for position, box := range region.Chunks(m.Block[:]) {
		if !m.tiled {
			box.Shape[1] = min(box.Shape[1], m.Height-box.Start[1])
		}
		if err := visit((position[0]*down+position[1])*across+position[2], box); err != nil {
			return fmt.Errorf("the block at row %d, column %d: %w", box.Start[1], box.Start[2], err)
		}
	}
	return nil
}

// block returns a pooled buffer of a block's values, band after band.
func (m *Image) block(index int, rows rowRange) ([]byte, error) {
	size := m.Type.Size()
	length := m.Block[0] * rows.count * m.Block[2] * size
	if m.counts[index] == 0 {
		values := codec.Buffer(length)
		if clear(values); m.Fill != nil {
			codec.Fill(values, m.Fill)
		}
		return values, nil
	}
	values, err := m.stored(index, rows)
	if err != nil {
		return nil, err
	}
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
	return values, nil
}

// stored returns a pooled buffer of rows, decompressed.
func (m *Image) stored(index int, rows rowRange) ([]byte, error) {
	source, offset, count := m.directory.file.source, int64(m.offsets[index]), m.counts[index]
	start, length := rows.first*m.rowBytes(), rows.count*m.rowBytes()
	room := m.Block[1] * m.rowBytes() // some writers pad the last strip
	var raw []byte
	readRows := func(r io.ReaderAt, offset int64, size int) error {
		if size < start+length {
			return errShortBlock(size, start+length)
		}
		raw = codec.Buffer(length)
		return rawdata.ReadFull(r, raw, offset+int64(start))
	}
	if m.decompress == nil {
		err := readRows(source, offset, count)
		return raw, err
	}
	if m.Streamed {
		err := source.Scratch.Use(&m.offsets[index], rows.share, rows.whole, func(c *rawdata.Chunk) error {
			c.SectionReader = io.NewSectionReader(source, offset, int64(count))
			return c.Decompress(m.stream, room)
		}, func(c *rawdata.Chunk) error { return readRows(c, 0, int(c.Size())) })
		return raw, err
	}
	compressed := codec.Buffer(count)
	defer codec.Recycle(compressed)
	err := rawdata.ReadFull(source, compressed, offset)
	if err == nil {
		raw, err = m.decompress(codec.Buffer(room), compressed)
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

package tiff

import (
	"fmt"
	"io"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

const (
	// maxRowBytes bounds a block's row, which is always held whole.
	maxRowBytes = 64 << 20
	// rowGroupBytes is about how much of a huge block is decoded at once.
	rowGroupBytes = 1 << 20
)

// chooseStreaming decides how blocks that are too large for memory are read.
func (m *Image) chooseStreaming() error {
	row := m.Block[0] * m.Block[2] * m.Type.Size()
	if row > maxRowBytes {
		return fmt.Errorf("its rows of %d MiB pass the limit of %d MiB; rewrite it with tiles",
			row>>20, maxRowBytes>>20)
	}
	size := row * m.Block[1]
	m.Streamed = m.directory.file.source.Scratch.Suits(size) && (m.decompress == nil || m.stream != nil)
	if !m.Streamed && size > rawdata.MaxWholeChunk {
		return fmt.Errorf("its blocks of %d MiB pass the limit of %d MiB for their compression; "+
			"rewrite it with tiles", size>>20, rawdata.MaxWholeChunk>>20)
	}
	return nil
}

// readPart fills dst with a part of the huge block that covers box.
func (m *Image) readPart(index int, box, part ingestor.Region, dst []byte) error {
	source := m.directory.file.source
	located := rawdata.Part{Region: part, Chunk: box, Bounds: m.shape(), Width: m.Type.Size()}
	return source.Scratch.ReadPart(&m.offsets[index], located, dst, func(c *rawdata.Chunk) error {
		c.SectionReader = io.NewSectionReader(source, int64(m.offsets[index]), int64(m.counts[index]))
		if m.decompress != nil {
			if err := c.Decompress(m.stream, m.Block[1]*m.rowBytes()); err != nil {
				return err
			}
		}
		if length := box.Shape[1] * m.rowBytes(); c.Size() < int64(length) {
			return errShortBlock(int(c.Size()), length)
		}
		return c.Rewrite(func(values io.WriterAt) error { return m.decodeRows(values, c, box.Shape[1]) })
	})
}

// decodeRows turns a block's decompressed bytes into its values, band after band.
func (m *Image) decodeRows(values io.WriterAt, stored io.ReaderAt, rows int) error {
	step, rowSize := max(1, rowGroupBytes/m.rowBytes()), m.Block[2]*m.Type.Size()
	for first := 0; first < rows; first += step {
		count := min(step, rows-first)
		group := codec.Buffer(count * m.rowBytes())
		if err := rawdata.ReadFull(stored, group, int64(first*m.rowBytes())); err != nil {
			return err
		}
		group = m.decode(group)
		for band := range m.Block[0] {
			plane := group[band*count*rowSize:][:count*rowSize]
			if _, err := values.WriteAt(plane, int64((band*rows+first)*rowSize)); err != nil {
				return err
			}
		}
		codec.Recycle(group)
	}
	return nil
}

package tiff

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// Layout returns how the blocks lie in the file, or nil if only a reader of TIFF can decode them.
func (m *Image) Layout() *ingestor.Layout {
	isPlain := m.Block[0] == 1 && m.predictor == 1 && m.bits == 8*m.Type.Size() && m.format != formatComplexInt
	if !isPlain || m.decompress != nil && m.filter == "" {
		return nil
	}
	layout := &ingestor.Layout{Chunks: m.Block[:], BigEndian: m.directory.file.order == binary.BigEndian && m.bits > 8}
	if m.filter != "" {
		layout.Filters = []ingestor.Filter{m.filter}
	}
	return layout
}

// Locate returns where the block at a position of the Layout lies. It has no Length if the block must be read.
func (m *Image) Locate(position []int) (ingestor.Place, error) {
	index := m.indexOf(position)
	length, size := m.counts[index], m.Block[1]*m.rowBytes()
	isShortStrip := !m.tiled && (position[1]+1)*m.Block[1] > m.Height
	if length == 0 || isShortStrip || m.decompress == nil && length < size {
		return ingestor.Place{}, nil
	}
	if m.decompress == nil {
		length = size
	}
	if near, found := m.noData[position[0]]; found && !near.isWhole() {
		if holds, err := m.holdsNear(index, near); holds || err != nil {
			return ingestor.Place{}, err
		}
	}
	file := m.directory.file.source.ReaderAt
	return ingestor.Place{File: file, Offset: int64(m.offsets[index]), Length: int64(length)}, nil
}

// isWhole reports whether the nodata value is a small whole number, which no writer rounds.
func (n nearNoData) isWhole() bool {
	value := math.Float64frombits(n.exact)
	if n.size == 4 {
		value = float64(math.Float32frombits(uint32(n.exact)))
	}
	const exactInSixDigits = 1e6
	return value == math.Trunc(value) && math.Abs(value) < exactInSixDigits
}

// holdsNear reports whether a block may have values that only stand for the nodata value.
func (m *Image) holdsNear(index int, near nearNoData) (bool, error) {
	if m.Streamed {
		return true, nil
	}
	rows, err := m.stored(index, m.Block[1])
	if err != nil {
		return false, err
	}
	values := m.decode(rows)
	defer codec.Recycle(values)
	evened := bytes.Clone(values)
	near.replace(evened)
	return !bytes.Equal(values, evened), nil
}

package tiff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

const (
	maxSide = 1 << 22
	// maxRatio is more than any compression that is read can reach.
	maxRatio = 1 << 16

	photometricYCbCr = 6
)

// These are the values of the tag SampleFormat.
const (
	formatUnsigned = iota + 1
	formatSigned
	formatFloat
	formatUndefined
	formatComplexInt
	formatComplex
)

// Image is a raster of Bands by Height by Width values.
type Image struct {
	Width, Height, Bands int
	Type                 ingestor.DataType
	// Block is the bands, rows and columns of a tile or a strip.
	Block [3]int
	// Streamed says that the blocks are huge, and that parts of them can be read.
	Streamed bool
	// Mask, if there is one, is 0 where a pixel has no data. It has one band or as many as the image.
	Mask *Image
	// Fill is the element that stands in the blocks that a sparse file leaves out; nil is zero.
	Fill []byte

	directory       *directory
	bits, format    int
	predictor       int
	tiled, sparse   bool
	offsets, counts []int
	// decompress is nil for blocks that are stored as they are.
	decompress decompressor
	// filter names it, if Zarr has the same.
	filter ingestor.Filter
	// stream is its twin for huge blocks, if it has one.
	stream rawdata.Stream
	// noData has the bands of floats in which other values stand for the nodata value.
	noData map[int]nearNoData
}

// Image returns a page, counted from 0.
func (f *File) Image(page int) (*Image, error) {
	m, err := newImage(f.pages[page])
	if err != nil {
		return nil, err
	}
	for _, d := range f.pages[page].masks {
		if d.int(tagWidth, 0) == m.Width && d.int(tagHeight, 0) == m.Height {
			m.Mask, err = newMask(d, m.Bands, m.Height, m.Width)
			return m, err
		}
	}
	return m, nil
}

// MaskFor returns the file as the mask of an image of that shape, or nil if GDAL has not marked it as one.
func (f *File) MaskFor(bands, height, width int) (*Image, error) {
	if d := f.pages[0]; strings.Contains(d.text(tagGDALMetadata), "INTERNAL_MASK_FLAGS") {
		return newMask(d, bands, height, width)
	}
	return nil, f.pages[0].err
}

func newMask(d *directory, bands, height, width int) (*Image, error) {
	k, err := newImage(d)
	if err != nil {
		return nil, fmt.Errorf("its mask: %w", err)
	}
	if k.Type != ingestor.Uint8 || k.Width != width || k.Height != height || k.Bands != 1 && k.Bands != bands {
		return nil, fmt.Errorf("its mask of %d bands of %d by %d %s does not fit it",
			k.Bands, k.Width, k.Height, k.Type)
	}
	return k, nil
}

func newImage(d *directory) (*Image, error) {
	m := &Image{
		directory: d, Width: d.int(tagWidth, 0), Height: d.int(tagHeight, 0), Bands: d.int(tagSamplesPerPixel, 1),
		bits: d.int(tagBitsPerSample, 1), format: d.int(tagSampleFormat, formatUnsigned),
	}
	if d.err == nil && (min(m.Width, m.Height, m.Bands) < 1 || max(m.Width, m.Height) > maxSide || m.Bands > 0xffff) {
		return nil, fmt.Errorf("its %d bands of %d by %d pixels are empty or past the limit of %d a side",
			m.Bands, m.Width, m.Height, maxSide)
	}
	for _, step := range []func() error{m.chooseType, m.chooseDecompressor, m.locateBlocks} {
		if err := cmp.Or(step(), d.err); err != nil {
			return nil, cmp.Or(d.err, err)
		}
	}
	return m, nil
}

func (m *Image) chooseType() error {
	d := m.directory
	if len(slices.Compact(d.ints(tagBitsPerSample))) > 1 || len(slices.Compact(d.ints(tagSampleFormat))) > 1 {
		return errors.New("bands of different types are not supported")
	}
	switch bits := m.bits; m.format {
	case formatUnsigned, formatUndefined:
		for _, width := range []int{64, 32, 16, 8} {
			if bits == width || bits > 0 && bits < min(width, 32) && bits != 24 {
				m.Type = ingestor.DataType(fmt.Sprint("uint", width))
			}
		}
	case formatSigned:
		m.Type = ingestor.DataType(fmt.Sprint("int", bits))
	case formatFloat:
		m.Type = ingestor.DataType(fmt.Sprint("float", bits))
	case formatComplexInt:
		m.Type = ingestor.DataType(fmt.Sprint("complex", 2*bits))
	case formatComplex:
		m.Type = ingestor.DataType(fmt.Sprint("complex", bits))
	}
	if m.Type.Size() == 0 {
		return fmt.Errorf("samples of %d bits in format %d are not supported", m.bits, m.format)
	}
	return nil
}

func (m *Image) locateBlocks() error {
	d := m.directory
	m.Block = [3]int{m.Bands, min(cmp.Or(d.int(tagRowsPerStrip, 0), m.Height), m.Height), m.Width}
	m.tiled = d.entries[tagTileWidth] != nil
	if m.tiled {
		m.Block[1], m.Block[2] = d.int(tagTileHeight, 0), d.int(tagTileWidth, 0)
	}
	if d.int(tagPlanarConfig, 1) == 2 {
		m.Block[0] = 1
	}
	if min(m.Block[1], m.Block[2]) < 1 || max(m.Block[1], m.Block[2]) > maxSide {
		return fmt.Errorf("its tiles are %d by %d; the file is corrupt", m.Block[2], m.Block[1])
	}
	m.offsets = append(d.ints(tagTileOffsets), d.ints(tagStripOffsets)...)
	m.counts = append(d.ints(tagTileByteCounts), d.ints(tagStripByteCounts)...)
	blocks := m.Bands / m.Block[0] * ingestor.CeilDiv(m.Height, m.Block[1]) * ingestor.CeilDiv(m.Width, m.Block[2])
	if blocks == 1 && len(m.offsets) == 1 && m.offsets[0] > 0 && cmp.Or(m.counts...) == 0 {
		m.counts = []int{max(int(d.file.source.Size)-m.offsets[0], 1)} // as libtiff does for writers that leave it out
	}
	if blocks < 1 || len(m.offsets) < blocks || len(m.counts) < blocks {
		return fmt.Errorf("it locates %d of its %d blocks; the file is corrupt",
			min(len(m.offsets), len(m.counts)), blocks)
	}
	for i, offset := range m.offsets[:blocks] {
		if end := offset + m.counts[i]; int64(end) > d.file.source.Size {
			return rawdata.Truncated(d.file.source.Size, uint64(end))
		}
		m.sparse = m.sparse || m.counts[i] == 0
	}
	if m.decompress == nil && !m.tiled && m.Block[1] == m.Height {
		m.splitStrips()
	}
	if err := m.chooseStreaming(); err != nil {
		return err
	}
	if first := m.counts[0]; first > 0 && m.rowBytes()*m.Block[1]/first > maxRatio {
		return fmt.Errorf("a block of %d bytes cannot hold %d by %d pixels; the file is corrupt",
			first, m.Block[2], m.Block[1])
	}
	return nil
}

// splitStrips cuts an uncompressed band that is one strip, so that a part of it can be read.
func (m *Image) splitStrips() {
	rows := min(m.Height, max(1, 1<<18/m.rowBytes()))
	var offsets, counts []int
	for plane, offset := range m.offsets[:m.Bands/m.Block[0]] {
		if m.counts[plane]/m.Height < m.rowBytes() {
			return
		}
		for row := 0; row < m.Height; row += rows {
			offsets = append(offsets, offset+row*m.rowBytes())
			counts = append(counts, min(rows, m.Height-row)*m.rowBytes())
		}
	}
	m.Block[1], m.offsets, m.counts = rows, offsets, counts
}

// rowBytes is the stored length of a block's row.
func (m *Image) rowBytes() int { return ingestor.CeilDiv(m.Block[0]*m.Block[2]*m.bits, 8) }

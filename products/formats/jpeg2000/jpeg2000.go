// Package jpeg2000 decodes JPEG 2000 part 1 (ITU-T T.800): bare code streams, as in GRIB, and JP2 files.
// Open reads the main header only, and an image decodes the tiles that a region touches. It knows nothing of
// what the samples or the georeferencing boxes mean.
//
// It refuses the extensions of part 2, the block coder of part 15, subsampled components, coefficients of more
// than 30 bits, tiles of more than MaxTileSamples, and code streams that lack tiles or packets.
package jpeg2000

import (
	"bytes"
	"fmt"
	"image"
	"io"
	"sync"

	"github.com/firecube/firecube/products/formats/rawdata"
)

// MaxTileSamples bounds a tile, with all its components. Decoding takes about six bytes for each sample.
const MaxTileSamples = 1 << 27

const (
	jp2Signature    = "\x00\x00\x00\x0cjP  \r\n\x87\n"
	streamSignature = "\xff\x4f\xff\x51"
)

// Recognize reports whether a file starts as a JP2 file or a code stream does.
func Recognize(head []byte) bool {
	return bytes.HasPrefix(head, []byte(jp2Signature)) || bytes.HasPrefix(head, []byte(streamSignature))
}

// Component is the type of one band's samples.
type Component struct {
	Bits   int
	Signed bool
}

// Image is a raster of Width by Height samples in each component. Its methods may run concurrently.
type Image struct {
	Width, Height int
	Components    []Component
	// Tile is the size of a tile, and TileOffset how far into the first tile the image starts.
	Tile, TileOffset image.Point
	Boxes

	stream *io.SectionReader
	// area is the image on the reference grid, and tiles the number of tiles across and down.
	area   image.Rectangle
	tiles  image.Point
	coding coding
	// tileParts finds the parts of each tile when the first is needed.
	tileParts func() ([][]tilePart, error)
}

// Open reads the boxes of a JP2 file, if it is one, and the main header of its code stream.
func Open(file io.ReaderAt, size int64) (*Image, error) {
	m := &Image{stream: io.NewSectionReader(file, 0, size)}
	head := make([]byte, min(size, int64(len(jp2Signature))))
	if err := rawdata.ReadFull(file, head, 0); err != nil {
		return nil, err
	}
	if !Recognize(head) {
		return nil, rawdata.WrongFormat("JPEG 2000", m.stream)
	}
	if string(head) == jp2Signature {
		var err error
		if m.Boxes, m.stream, err = readBoxes(m.stream); err != nil {
			return nil, err
		}
	}
	segments, end, err := m.readMainHeader()
	if err != nil {
		return nil, err
	}
	m.tileParts = sync.OnceValues(func() ([][]tilePart, error) { return m.findTileParts(end, segments) })
	return m, nil
}

// Row is a piece of a row of one component. Its samples are valid until the function that is given it returns.
type Row struct {
	Component, X, Y int
	Samples         []int32
}

// Decode passes on the samples of a region within the image, tile after tile, for count components from first on.
func (m *Image) Decode(region image.Rectangle, first, count int, visit func(Row)) error {
	parts, err := m.tileParts()
	if err != nil || region.Empty() {
		return err
	}
	onTiles := region.Add(m.TileOffset)
	for y := onTiles.Min.Y / m.Tile.Y; y*m.Tile.Y < onTiles.Max.Y; y++ {
		for x := onTiles.Min.X / m.Tile.X; x*m.Tile.X < onTiles.Max.X; x++ {
			corner := image.Pt(x*m.Tile.X, y*m.Tile.Y).Add(m.area.Min).Sub(m.TileOffset)
			t := tile{area: image.Rectangle{corner, corner.Add(m.Tile)}.Intersect(m.area), image: m}
			index := y*m.tiles.X + x
			if err := t.decode(parts[index], request{region, first, count, visit}); err != nil {
				return fmt.Errorf("tile %d: %w", index, err)
			}
		}
	}
	return nil
}

// request is the arguments of Decode.
type request struct {
	region       image.Rectangle
	first, count int
	visit        func(Row)
}

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%s; the file is corrupt", fmt.Sprintf(format, args...))
}

func unsupported(what string) error {
	return fmt.Errorf("JPEG 2000 with %s is not supported; convert the file with gdal_translate", what)
}

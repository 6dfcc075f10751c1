package jpeg2000

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// The markers of table A.2 that matter to a decoder, and that of part 15.
const (
	markerCAP = 0xff50
	markerSIZ = 0xff51
	markerCOD = 0xff52
	markerCOC = 0xff53
	markerQCD = 0xff5c
	markerQCC = 0xff5d
	markerRGN = 0xff5e
	markerPOC = 0xff5f
	markerPPM = 0xff60
	markerPPT = 0xff61
	markerSOT = 0xff90
	markerSOP = 0xff91
	markerEPH = 0xff92
	markerSOD = 0xff93
	markerEOC = 0xffd9
)

const (
	maxTiles      = 65535
	maxComponents = 16384
	maxBits       = 31
)

func readPoint(f *rawdata.Cursor) image.Point { return image.Pt(f.Uint(4), f.Uint(4)) }

// segment is a marker with its parameters.
type segment struct {
	marker int
	body   []byte
}

// readSegments reads a header up to the marker that ends it, and returns the length before that marker.
func readSegments(r io.Reader, last int) (segments []segment, length int64, err error) {
	read := func(count int) []byte {
		data := make([]byte, count)
		if err == nil {
			_, err = io.ReadFull(r, data)
		}
		return data
	}
	for {
		marker := int(binary.BigEndian.Uint16(read(2)))
		if marker == last {
			return segments, length, nil
		}
		if hasNoSegment := marker >= 0xff30 && marker <= 0xff3f; hasNoSegment {
			length += 2
			continue
		}
		size := int(binary.BigEndian.Uint16(read(2)))
		segments = append(segments, segment{marker, read(max(size-2, 0))})
		length += int64(2 + size)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, 0, errTruncated
		case err != nil:
			return nil, 0, err
		case marker < 0xff00 || size < 2:
			return nil, 0, corrupt("a header has %#04x in place of a marker", marker)
		}
	}
}

var errTruncated = errors.New("its code stream is truncated; fetch it again")

// readMainHeader returns the header's segments and where it ends.
func (m *Image) readMainHeader() ([]segment, int64, error) {
	const start = 2 // past the SOC marker
	r := bufio.NewReader(io.NewSectionReader(m.stream, start, m.stream.Size()))
	segments, length, err := readSegments(r, markerSOT)
	if err != nil {
		return nil, 0, err
	}
	if len(segments) == 0 || segments[0].marker != markerSIZ {
		return nil, 0, corrupt("its code stream does not start with its size")
	}
	if err := m.readSize(&rawdata.Cursor{Data: segments[0].body}); err != nil {
		return nil, 0, err
	}
	m.coding, err = coding{components: make([]componentCoding, len(m.Components))}.with(segments)
	return segments, start + length, err
}

// readSize reads the SIZ segment (A.5.1).
func (m *Image) readSize(f *rawdata.Cursor) error {
	const needsPart2 = 1 << 15
	if f.Uint(2)&needsPart2 != 0 {
		return unsupported("the extensions of part 2")
	}
	m.area.Max, m.area.Min, m.Tile = readPoint(f), readPoint(f), readPoint(f)
	m.TileOffset = m.area.Min.Sub(readPoint(f))
	m.Width, m.Height = m.area.Dx(), m.area.Dy()
	count := f.Uint(2)
	startsInFirstTile := m.TileOffset.In(image.Rectangle{Max: m.Tile})
	if m.area.Empty() || !startsInFirstTile || count < 1 || count > maxComponents || len(f.Data) < 3*count {
		return corrupt("its size is impossible")
	}
	for range count {
		depth, across, down := f.Uint(1), f.Uint(1), f.Uint(1)
		component := Component{Bits: depth&0x7f + 1, Signed: depth&0x80 != 0}
		if across != 1 || down != 1 {
			return unsupported("subsampled components")
		}
		if component.Bits > maxBits {
			return unsupported(fmt.Sprintf("samples of %d bits", component.Bits))
		}
		m.Components = append(m.Components, component)
	}
	m.tiles.X = ingestor.CeilDiv(m.TileOffset.X+m.Width, m.Tile.X)
	m.tiles.Y = ingestor.CeilDiv(m.TileOffset.Y+m.Height, m.Tile.Y)
	if m.tiles.X > maxTiles/m.tiles.Y {
		return corrupt("it has more than %d tiles", maxTiles)
	}
	width, height := min(m.Tile.X, m.Width), min(m.Tile.Y, m.Height)
	if width > MaxTileSamples/height/count {
		return fmt.Errorf("its tiles of %d by %d by %d pass the limit of %d samples; "+
			"rewrite it with smaller ones, as gdal_translate does", width, height, count, MaxTileSamples)
	}
	return nil
}

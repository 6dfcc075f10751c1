package jpeg2000

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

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
	// tilePartHeaderSize is the length of the SOT marker with its segment.
	tilePartHeaderSize = 12
)

// fields reads big-endian numbers. Past the end of its data it gives zeros.
type fields struct {
	data    []byte
	isShort bool
}

func (f *fields) bytes(count int) []byte {
	if count > len(f.data) {
		f.data, f.isShort = nil, true
		return nil
	}
	taken := f.data[:count]
	f.data = f.data[count:]
	return taken
}

func (f *fields) uint(size int) (value int) {
	for _, b := range f.bytes(size) {
		value = value<<8 | int(b)
	}
	return value
}

func (f *fields) point() image.Point { return image.Pt(f.uint(4), f.uint(4)) }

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
	if err := m.readSize(&fields{data: segments[0].body}); err != nil {
		return nil, 0, err
	}
	m.coding, err = coding{components: make([]componentCoding, len(m.Components))}.with(segments)
	return segments, start + length, err
}

// readSize reads the SIZ segment (A.5.1).
func (m *Image) readSize(f *fields) error {
	const needsPart2 = 1 << 15
	if f.uint(2)&needsPart2 != 0 {
		return unsupported("the extensions of part 2")
	}
	m.area.Max, m.area.Min, m.Tile = f.point(), f.point(), f.point()
	m.TileOffset = m.area.Min.Sub(f.point())
	m.Width, m.Height = m.area.Dx(), m.area.Dy()
	count := f.uint(2)
	startsInFirstTile := m.TileOffset.In(image.Rectangle{Max: m.Tile})
	if m.area.Empty() || !startsInFirstTile || count < 1 || count > maxComponents || len(f.data) < 3*count {
		return corrupt("its size is impossible")
	}
	for range count {
		depth, across, down := f.uint(1), f.uint(1), f.uint(1)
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

// tilePart is where a part of a tile lies in the code stream, after its SOT segment.
type tilePart struct {
	offset, length int64
	// packedHeaders are its packets' headers, where the main header holds them.
	packedHeaders []byte
}

// findTileParts follows the SOT segments from the end of the main header (A.4.2).
func (m *Image) findTileParts(at int64, mainHeader []segment) ([][]tilePart, error) {
	parts := make([][]tilePart, m.tiles.X*m.tiles.Y)
	packed := fields{data: joinPacked(mainHeader, markerPPM)}
	for size := m.stream.Size(); at+tilePartHeaderSize <= size; {
		f := fields{data: make([]byte, tilePartHeaderSize)}
		if err := rawdata.ReadFull(m.stream, f.data, at); err != nil {
			return nil, err
		}
		marker, _, index, length, number := f.uint(2), f.uint(2), f.uint(2), int64(f.uint(4)), f.uint(1)
		if marker == markerEOC {
			break
		}
		if length == 0 { // the last part may run up to the EOC marker
			length = size - at
		}
		if marker != markerSOT || index >= len(parts) || length < tilePartHeaderSize || number != len(parts[index]) {
			return nil, corrupt("the tile-part at byte %d of its code stream is out of place", at)
		}
		if at+length > size {
			return nil, errTruncated
		}
		part := tilePart{offset: at + tilePartHeaderSize, length: length - tilePartHeaderSize}
		if len(packed.data) > 0 {
			part.packedHeaders = packed.bytes(packed.uint(4))
		}
		parts[index] = append(parts[index], part)
		at += length
	}
	if slices.ContainsFunc(parts, func(own []tilePart) bool { return own == nil }) {
		return nil, errTruncated
	}
	return parts, m.checkEnd(at)
}

// checkEnd refuses zeros where the EOC marker belongs. A download that was given its room beforehand and then broke
// off leaves them, and they would decode without an error. A stream that only lacks the marker is whole.
func (m *Image) checkEnd(afterParts int64) error {
	// A last part that states no length takes in the marker, and any padding after it.
	const markerSize, maxPadding = 2, 256
	end := min(afterParts+markerSize, m.stream.Size())
	tail := make([]byte, min(end, maxPadding))
	if err := rawdata.ReadFull(m.stream, tail, end-int64(len(tail))); err != nil {
		return err
	}
	written := bytes.TrimRight(tail, "\x00")
	hasMarker := bytes.HasSuffix(written, binary.BigEndian.AppendUint16(nil, markerEOC))
	if !hasMarker && len(tail)-len(written) >= markerSize {
		return errTruncated
	}
	return nil
}

// joinPacked joins the PPM or PPT segments of a header in the order of their first bytes (A.7.4, A.7.5).
func joinPacked(segments []segment, marker int) (joined []byte) {
	var bodies [][]byte
	for _, s := range segments {
		if s.marker == marker && len(s.body) > 0 {
			bodies = append(bodies, s.body)
		}
	}
	slices.SortStableFunc(bodies, func(a, b []byte) int { return cmp.Compare(a[0], b[0]) })
	for _, body := range bodies {
		joined = append(joined, body[1:]...)
	}
	return joined
}

// readParts reads a tile's parts into buffer, and returns the segments of their headers and their packets.
func (m *Image) readParts(parts []tilePart, buffer []byte) ([]segment, *packets, error) {
	var all []segment
	var packedHeaders []byte
	body := buffer[:0]
	for _, part := range parts {
		if part.length == 0 {
			continue
		}
		data := buffer[len(body):][:part.length]
		if err := rawdata.ReadFull(m.stream, data, part.offset); err != nil {
			return nil, nil, err
		}
		segments, length, err := readSegments(bytes.NewReader(data), markerSOD)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, segments...)
		packedHeaders = append(packedHeaders, part.packedHeaders...)
		packedHeaders = append(packedHeaders, joinPacked(segments, markerPPT)...)
		body = append(body, data[length+2:]...)
	}
	return all, newPackets(body, packedHeaders), nil
}

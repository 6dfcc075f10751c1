package jpeg2000

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/firecube/firecube/products/formats/rawdata"
)

// tilePartHeaderSize is the length of the SOT marker with its segment.
const tilePartHeaderSize = 12

// tilePart is where a part of a tile lies in the code stream, after its SOT segment.
type tilePart struct {
	offset, length int64
	// packedHeaders are its packets' headers, where the main header holds them.
	packedHeaders []byte
}

// findTileParts follows the SOT segments from the end of the main header (A.4.2).
func (m *Image) findTileParts(at int64, mainHeader []segment) ([][]tilePart, error) {
	parts := make([][]tilePart, m.tiles.X*m.tiles.Y)
	packed := rawdata.Cursor{Data: joinPacked(mainHeader, markerPPM)}
	for size := m.stream.Size(); at+tilePartHeaderSize <= size; {
		f := rawdata.Cursor{Data: make([]byte, tilePartHeaderSize)}
		if err := rawdata.ReadFull(m.stream, f.Data, at); err != nil {
			return nil, err
		}
		marker := f.Uint(2)
		f.Bytes(2) // the segment's length
		index, length, number := f.Uint(2), int64(f.Uint(4)), f.Uint(1)
		if marker == markerEOC {
			break
		}
		if length == 0 { // the last part may run up to the EOC marker
			length = size - at
		}
		isNextOfTile := index < len(parts) && number == len(parts[index])
		if marker != markerSOT || !isNextOfTile || length < tilePartHeaderSize {
			return nil, corrupt("the tile-part at byte %d of its code stream is out of place", at)
		}
		if at+length > size {
			return nil, errTruncated
		}
		part := tilePart{offset: at + tilePartHeaderSize, length: length - tilePartHeaderSize}
		if len(packed.Data) > 0 {
			part.packedHeaders = packed.Bytes(packed.Uint(4))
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

package tiff

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"golang.org/x/image/tiff/lzw"
)

func streamLZW(w io.Writer, stored *io.SectionReader) error {
	_, err := io.Copy(w, lzw.NewReader(bufio.NewReaderSize(stored, 1<<20), lzw.MSB, 8))
	if errors.Is(err, io.ErrUnexpectedEOF) { // some writers leave out the end code
		return nil
	}
	return err
}

// unLZW follows TIFF 6.0, section 13. Every string of the table is already in the
// output, one byte longer than the piece that was written there, so the table
// needs only where each piece starts. x/image's reader walks each string byte by byte.
func unLZW(room, src []byte) ([]byte, error) {
	const clearCode, endCode, firstCode, tableSize, stride = 256, 257, 258, 4096, 16
	if len(src) > 1 && src[0] == 0 && src[1]&1 == 1 {
		return nil, errors.New("the LZW of TIFF 5 is not supported")
	}
	bits := 8 * uint(len(src))
	src = append(src, 0, 0, 0, 0)
	var starts [tableSize + 1]uint32
	at := 0
	for bit, width, next := uint(0), uint(9), uint(firstCode); at < len(room) && bit+width <= bits; {
		code := uint(binary.BigEndian.Uint32(src[bit/8:bit/8+4]) << (bit % 8) >> ((32 - width) & 31))
		bit += width
		starts[next] = uint32(at)
		switch {
		case code < clearCode:
			room[at] = byte(code)
		case code == clearCode:
			width, next = 9, firstCode
			continue
		case code == endCode:
			return room[:at], nil
		case code >= next:
			return nil, errors.New("its LZW stream is corrupt")
		default:
			first, last := int(starts[code]), int(starts[code+1])
			if last-first <= stride && at+stride < len(room) {
				// This goes through a register, where a direct copy would be a call.
				piece := [stride]byte(room[first : first+stride])
				*(*[stride]byte)(room[at : at+stride]) = piece
			} else if copy(room[at:], room[first:last]); at+last-first >= len(room) {
				return room, nil
			}
			at += last - first
			room[at] = room[last] // read only now, as it may be this piece's own first byte
		}
		at++
		if next < tableSize {
			next++
			if next == 1<<(width&15) && width < 12 {
				width++
			}
		}
	}
	return room[:at], nil
}

package tiff

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"golang.org/x/image/tiff/lzw"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff/jpeg"
	"github.com/firecube/firecube/storage/codec"
)

// decompressor decodes a block into the front of room, and returns that part.
type decompressor func(room, src []byte) ([]byte, error)

func (m *Image) chooseDecompressor() error {
	d := m.directory
	const none, lzwScheme, jpegScheme, deflate, packBits, oldDeflate, zstd = 1, 5, 7, 8, 32773, 32946, 50000
	scheme, ycbcr := d.int(tagCompression, none), d.int(tagPhotometric, 0) == photometricYCbCr
	switch scheme {
	case none:
	case lzwScheme:
		m.decompress, m.stream = unLZW, streamLZW
	case deflate, oldDeflate:
		m.decompress = func(room, src []byte) ([]byte, error) { return codec.AppendInflated(room[:0], src, len(room)) }
		m.stream, m.filter = rawdata.StreamOf("zlib"), ingestor.Zlib
	case zstd:
		m.decompress = func(room, src []byte) ([]byte, error) { return codec.AppendUnzstd(room[:0], src, len(room)) }
		m.stream, m.filter = rawdata.StreamOf("zstd"), ingestor.Zstd
	case packBits:
		m.decompress = unPackBits
	case jpegScheme:
		tables, _ := d.values(tagJPEGTables)
		m.decompress = func(room, src []byte) ([]byte, error) {
			return jpeg.Decode(room, tables, src, jpeg.Layout{Width: m.Block[2], Components: m.Block[0], YCbCr: ycbcr})
		}
	default:
		name := map[int]string{2: "CCITT", 3: "CCITT", 4: "CCITT", 6: "old JPEG", 34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA", 50001: "WebP", 50002: "JPEG XL", 52546: "JPEG XL"}[scheme]
		return fmt.Errorf("%s compression is not supported; rewrite the file with gdal_translate -co COMPRESS=ZSTD", cmp.Or(name, fmt.Sprint("type ", scheme)))
	}
	if m.predictor = 1; scheme != none && scheme != packBits && scheme != jpegScheme {
		m.predictor = cmp.Or(d.int(tagPredictor, 1), 1)
	}
	switch {
	case m.predictor > predictFloats, m.predictor == predictFloats && m.format != formatFloat,
		m.predictor == predictIntegers && (m.bits%8 != 0 || m.bits > 64):
		return fmt.Errorf("predictor %d on samples of %d bits in format %d is not supported", m.predictor, m.bits, m.format)
	case scheme == jpegScheme && m.bits != 8:
		return fmt.Errorf("JPEG with %d bits is not supported", m.bits)
	case ycbcr && (scheme != jpegScheme || m.Bands != 3 || d.int(tagPlanarConfig, 1) != 1):
		return errors.New("YCbCr is supported only as JPEG of three interleaved bands")
	case d.int(tagFillOrder, 1) != 1:
		return errors.New("a reversed fill order is not supported")
	}
	return nil
}

func unPackBits(room, src []byte) ([]byte, error) {
	at := 0
	for len(src) > 1 && at < len(room) {
		switch n := int(int8(src[0])); {
		case n >= 0:
			literal := src[1:min(2+n, len(src))]
			at, src = at+copy(room[at:], literal), src[1+len(literal):]
		case n == -128:
			src = src[1:]
		default:
			run := room[at:min(at+1-n, len(room))]
			codec.Fill(run, src[1:2])
			at, src = at+len(run), src[2:]
		}
	}
	return room[:at], nil
}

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
				piece := [stride]byte(room[first : first+stride]) // through a register, where a direct copy would be a call
				*(*[stride]byte)(room[at : at+stride]) = piece
			} else if copy(room[at:], room[first:last]); at+last-first >= len(room) {
				return room, nil
			}
			at += last - first
			room[at] = room[last] // read only now, as it may be this piece's own first byte
		}
		if at++; next < tableSize {
			if next++; next == 1<<(width&15) && width < 12 {
				width++
			}
		}
	}
	return room[:at], nil
}

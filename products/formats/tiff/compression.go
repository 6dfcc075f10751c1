package tiff

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/products/formats/tiff/jpeg"
	"github.com/firecube/firecube/storage/codec"
)

// decompressor decodes a block into the front of room, and returns that part.
type decompressor func(room, src []byte) ([]byte, error)

func appending(decode func(dst, src []byte, limit int) ([]byte, error)) decompressor {
	return func(room, src []byte) ([]byte, error) { return decode(room[:0], src, len(room)) }
}

// unsupportedSchemes name the other compressions that files have.
var unsupportedSchemes = map[int]string{
	2: "CCITT", 3: "CCITT", 4: "CCITT", 6: "old JPEG", 34712: "JPEG 2000", 34887: "LERC", 34925: "LZMA",
	50001: "WebP", 50002: "JPEG XL", 52546: "JPEG XL",
}

func (m *Image) chooseDecompressor() error {
	d := m.directory
	const none, lzwScheme, jpegScheme, deflate, packBits, oldDeflate, zstd = 1, 5, 7, 8, 32773, 32946, 50000
	scheme, ycbcr := d.int(tagCompression, none), d.int(tagPhotometric, 0) == photometricYCbCr
	switch scheme {
	case none:
	case lzwScheme:
		m.decompress, m.stream = unLZW, streamLZW
	case deflate, oldDeflate:
		m.decompress = appending(codec.AppendInflated)
		m.stream, m.filter = rawdata.StreamOf("zlib"), ingestor.Zlib
	case zstd:
		m.decompress = appending(codec.AppendUnzstd)
		m.stream, m.filter = rawdata.StreamOf("zstd"), ingestor.Zstd
	case packBits:
		m.decompress = unPackBits
	case jpegScheme:
		tables, _ := d.values(tagJPEGTables)
		m.decompress = func(room, src []byte) ([]byte, error) {
			return jpeg.Decode(room, tables, src, jpeg.Layout{Width: m.Block[2], Components: m.Block[0], YCbCr: ycbcr})
		}
	default:
		name := cmp.Or(unsupportedSchemes[scheme], fmt.Sprint("type ", scheme))
		return fmt.Errorf("%s compression is not supported; "+
			"rewrite the file with gdal_translate -co COMPRESS=ZSTD", name)
	}
	m.predictor = 1
	if scheme != none && scheme != packBits && scheme != jpegScheme {
		m.predictor = cmp.Or(d.int(tagPredictor, 1), 1)
	}
	switch {
	case m.predictor > predictFloats, m.predictor == predictFloats && m.format != formatFloat,
		m.predictor == predictIntegers && (m.bits%8 != 0 || m.bits > 64):
		return fmt.Errorf("predictor %d on samples of %d bits in format %d is not supported",
			m.predictor, m.bits, m.format)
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

package grib

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/firecube/firecube/storage/codec"
)

// unpackPNG reads each pixel's bits as one integer. It does without image/png,
// which rescales shallow samples and inflates several times slower.
func unpackPNG(p *packing, data []byte, out *output) error {
	if p.bits == 0 || len(data) == 0 {
		return out.constant()
	}
	header, stream, err := pngChunks(data)
	defer codec.Recycle(stream)
	if err != nil {
		return err
	}
	width, height := header.uint(1, 4), header.uint(5, 4)
	channelDepth, colourType, interlace := header.uint(9, 1), header.uint(10, 1), header.uint(13, 1)
	channels := map[int]int{0: 1, 2: 3, 4: 2, 6: 4}[colourType]
	depth := channelDepth * channels
	switch count := out.left(); {
	case depth < 1 || depth > 32 || interlace != 0:
		return fmt.Errorf("a PNG of colour type %d, depth %d and interlace %d is not supported",
			colourType, channelDepth, interlace)
	case width > count || height > count || width*height != count:
		return fmt.Errorf("its PNG of %d by %d pixels does not hold %d values", width, height, count)
	}
	stride := 1 + (width*depth+7)/8
	image := codec.Buffer(stride*(height+1) + slack)
	defer codec.Recycle(image)
	clear(image[:stride]) // the row above the first
	if err := codec.Inflate(image[stride:][:stride*height], stream); err != nil {
		return fmt.Errorf("its PNG: %w", err)
	}
	for at := stride; at <= stride*height; at += stride {
		row := image[at+1 : at+stride]
		if err := unfilter(image[at], row, image[at-stride+1:at], max(1, depth/8)); err != nil {
			return err
		}
		putPacked(out, &bitReader{data: row}, width, depth)
	}
	return nil
}

// pngChunks returns the header and the joined image data.
func pngChunks(data []byte) (header section, stream []byte, err error) {
	rest, isPNG := bytes.CutPrefix(data, []byte("\x89PNG\r\n\x1a\n"))
	stream = codec.Buffer(len(data))[:0]
	for isPNG && len(rest) >= 12 {
		length := section(rest).uint(1, 4)
		if length > len(rest)-12 || int(crc32.ChecksumIEEE(rest[4:8+length])) != section(rest).uint(9+length, 4) {
			break
		}
		switch body := rest[8 : 8+length]; string(rest[4:8]) {
		case "IHDR":
			header = slices.Clone(body)
		case "IDAT":
			stream = append(stream, body...)
		case "IEND":
			return header, stream, nil
		}
		rest = rest[12+length:]
	}
	return nil, stream, errors.New("its PNG is corrupt")
}

// unfilter follows section 9 of the PNG specification, for pixels of size bytes.
func unfilter(filter byte, row, above []byte, size int) error {
	above = above[:len(row)]
	switch filter {
	case 0:
	case 1:
		for i := size; i < len(row); i++ {
			row[i] += row[i-size]
		}
	case 2:
		for i, up := range above {
			row[i] += up
		}
	case 3, 4:
		for channel := range size {
			left, corner := 0, 0
			for i := channel; i < len(row); i += size {
				up := int(above[i])
				switch {
				case filter == 3:
					row[i] += byte((left + up) / 2)
				case left == corner: // as in the empty parts of a radar image
					row[i] += byte(up)
				default:
					row[i] += byte(paeth(left, up, corner))
				}
				left, corner = int(row[i]), up
			}
		}
	default:
		return fmt.Errorf("its PNG has the unknown filter %d", filter)
	}
	return nil
}

func paeth(left, up, corner int) int {
	toLeft, toUp := up-corner, left-corner
	toCorner := max(toLeft+toUp, -toLeft-toUp)
	toLeft, toUp = max(toLeft, -toLeft), max(toUp, -toUp)
	if toUp < toLeft {
		left, toLeft = up, toUp
	}
	if toCorner < toLeft {
		return corner
	}
	return left
}

package jpeg2000

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/firecube/firecube/products/formats/rawdata"
)

const (
	maxBoxes        = 4096
	maxBoxDepth     = 8
	maxMetadataSize = 64 << 20

	geoJP2UUID = "\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03"
	// gmlLabel goes before the XML of GML-JP2 that describes the image.
	gmlLabel = "gml.root-instance"
)

// Boxes is what a JP2 file holds beside its code stream (annex I).
type Boxes struct {
	// GeoTIFF is the TIFF file of a GeoJP2 box, whose tags place the image.
	GeoTIFF []byte
	// GML is the root document of GML-JP2, and XML are the other documents.
	GML []byte
	XML [][]byte
	// Palette has the reds, the greens and the blues of a palette of bytes. The samples are its indexes.
	Palette [][]byte
}

type boxReader struct {
	Boxes
	stream *io.SectionReader
	count  int
	loaded int64
}

// readBoxes returns the metadata and the first code stream.
func readBoxes(file *io.SectionReader) (Boxes, *io.SectionReader, error) {
	var r boxReader
	err := r.walk(file, 0)
	if err == nil && r.stream == nil {
		err = corrupt("it has no code stream")
	}
	return r.Boxes, r.stream, err
}

func (r *boxReader) walk(parent *io.SectionReader, depth int) error {
	const headerSize = 8
	var label string
	for at := int64(0); at+headerSize <= parent.Size(); {
		r.count++
		if r.count > maxBoxes || depth > maxBoxDepth {
			return fmt.Errorf("it passes the limit of %d boxes, %d deep", maxBoxes, maxBoxDepth)
		}
		kind, content, end, err := boxAt(parent, at)
		if err != nil {
			return err
		}
		at = end
		switch kind {
		case "jp2c":
			if r.stream == nil {
				r.stream = content
			}
		case "jp2h", "asoc":
			err = r.walk(content, depth+1)
		case "uuid", "lbl ", "xml ", "pclr":
			label, err = r.keep(kind, content, label)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func boxAt(parent *io.SectionReader, at int64) (kind string, content *io.SectionReader, end int64, err error) {
	var header [16]byte
	left := parent.Size() - at
	if err := rawdata.ReadFull(parent, header[:min(left, 16)], at); err != nil {
		return "", nil, 0, err
	}
	length, start := uint64(binary.BigEndian.Uint32(header[:])), uint64(8)
	switch length {
	case 0:
		length = uint64(left)
	case 1:
		length, start = binary.BigEndian.Uint64(header[8:]), 16
	}
	if length < start {
		return "", nil, 0, corrupt("a box has a length of %d", length)
	}
	if length > uint64(left) {
		return "", nil, 0, rawdata.Truncated(parent.Size(), uint64(at)+length)
	}
	content = io.NewSectionReader(parent, at+int64(start), int64(length-start))
	return string(header[4:8]), content, at + int64(length), nil
}

// keep reads a box of metadata that follows a label, and returns the label for the next.
func (r *boxReader) keep(kind string, content *io.SectionReader, label string) (string, error) {
	r.loaded += content.Size()
	if r.loaded > maxMetadataSize {
		return "", fmt.Errorf("its metadata passes the limit of %d MiB", maxMetadataSize>>20)
	}
	data := make([]byte, content.Size())
	if err := rawdata.ReadFull(content, data, 0); err != nil {
		return "", err
	}
	switch text := bytes.TrimRight(data, "\x00"); {
	case kind == "lbl ":
		return string(text), nil
	case kind == "pclr":
		r.Palette = readPalette(data)
	case kind == "xml " && label == gmlLabel:
		r.GML = text
	case kind == "xml ":
		r.XML = append(r.XML, text)
	case r.GeoTIFF == nil && bytes.HasPrefix(data, []byte(geoJP2UUID)):
		r.GeoTIFF = data[len(geoJP2UUID):]
	}
	return "", nil
}

// readPalette returns nil for a palette that is not one of colours in bytes (I.5.3.4).
func readPalette(data []byte) [][]byte {
	const colours, byteDepth = 3, 7
	f := rawdata.Cursor{Data: data}
	entries, columns := f.Uint(2), f.Uint(1)
	depths := f.Bytes(columns)
	values := f.Bytes(entries * columns)
	if f.IsShort || columns < colours || bytes.Count(depths, []byte{byteDepth}) != columns {
		return nil
	}
	palette := make([][]byte, colours)
	for i, value := range values {
		if column := i % columns; column < colours {
			palette[column] = append(palette[column], value)
		}
	}
	return palette
}

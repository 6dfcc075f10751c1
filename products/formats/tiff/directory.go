// Package tiff reads TIFF 6.0 and BigTIFF images with their GeoTIFF and GDAL
// tags. Open reads directories only; an image decodes the blocks that a region touches.
package tiff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/products/formats/rawdata"
)

const (
	maxDirectories = 65_536
	// maxTagBytes bounds the values of one tag; the longest are the offsets of 16 million blocks.
	maxTagBytes = 128 << 20
)

// The tags that are read.
const (
	tagSubfileType     = 254
	tagWidth           = 256
	tagHeight          = 257
	tagBitsPerSample   = 258
	tagCompression     = 259
	tagPhotometric     = 262
	tagFillOrder       = 266
	tagStripOffsets    = 273
	tagSamplesPerPixel = 277
	tagRowsPerStrip    = 278
	tagStripByteCounts = 279
	tagPlanarConfig    = 284
	tagPredictor       = 317
	tagColorMap        = 320
	tagTileWidth       = 322
	tagTileHeight      = 323
	tagTileOffsets     = 324
	tagTileByteCounts  = 325
	tagSampleFormat    = 339
	tagJPEGTables      = 347
	tagPixelScale      = 33550
	tagTiepoints       = 33922
	tagTransformation  = 34264
	tagGeoKeys         = 34735
	tagGeoDoubles      = 34736
	tagGeoText         = 34737
	tagGDALMetadata    = 42112
	tagGDALNoData      = 42113
)

// Recognize reports whether a file starts as a TIFF or a BigTIFF does.
func Recognize(head []byte) bool {
	return slices.ContainsFunc([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, func(magic string) bool {
		return bytes.HasPrefix(head, []byte(magic))
	})
}

// File is the directories of a TIFF file.
type File struct {
	source rawdata.File
	order  binary.ByteOrder
	// word is the bytes of an offset: 4, or 8 in a BigTIFF.
	word  int
	pages []*directory
	// decode makes text UTF-8.
	decode Decoder
	// budget bounds the bytes of directories and tags that are read, as they could all overlap.
	budget int64
}

// Decoder makes a file's text UTF-8. TIFF leaves the encoding open.
type Decoder func(text string) (string, error)

// Open reads a file's directories.
func Open(source rawdata.File, decode Decoder) (*File, error) {
	f := &File{source: source, order: binary.LittleEndian, word: 4, decode: decode, budget: 1<<20 + 8*source.Size}
	head, err := f.read(0, uint64(min(source.Size, 16)))
	if err != nil {
		return nil, err
	}
	if len(head) < 16 || !Recognize(head) {
		return nil, rawdata.WrongFormat("TIFF", source)
	}
	if head[0] == 'M' {
		f.order = binary.BigEndian
	}
	if f.order.Uint16(head[2:]) == '+' {
		f.word = 8
	}
	seen := map[uint64]bool{}
	for next := f.uint(head[f.word:], f.word); next != 0 && !seen[next]; {
		seen[next] = true
		if len(seen) > maxDirectories {
			return nil, fmt.Errorf("it has more than %d directories", maxDirectories)
		}
		var d *directory
		if d, next, err = f.directory(next); err != nil {
			return nil, err
		}
		const overview, mask = 1, 4
		switch kind := d.int(tagSubfileType, 0); {
		case kind&overview != 0 && len(f.pages) > 0:
			if page := f.pages[len(f.pages)-1]; kind&mask == 0 {
				page.overviews = append(page.overviews, d)
			}
		case kind&mask != 0 && len(f.pages) > 0:
			page := f.pages[len(f.pages)-1]
			page.masks = append(page.masks, d)
		default:
			f.pages = append(f.pages, d)
		}
	}
	if len(f.pages) == 0 {
		return nil, errors.New("it holds no image")
	}
	return f, nil
}

// Pages is the number of images at full resolution.
func (f *File) Pages() int { return len(f.pages) }

func (f *File) read(offset, length uint64) ([]byte, error) {
	if offset > uint64(f.source.Size) || length > uint64(f.source.Size)-offset {
		return nil, rawdata.Truncated(f.source.Size, offset+length)
	}
	f.budget -= int64(length)
	if f.budget < 0 {
		return nil, errors.New("its directories or tags overlap; the file is corrupt")
	}
	data := make([]byte, length)
	return data, rawdata.ReadFull(f.source, data, int64(offset))
}

func (f *File) uint(b []byte, size int) uint64 {
	switch size {
	case 1:
		return uint64(b[0])
	case 2:
		return uint64(f.order.Uint16(b))
	case 4:
		return uint64(f.order.Uint32(b))
	}
	return f.order.Uint64(b)
}

// directory is an image file directory. Its first failed read stays in err, and later ones return nothing.
type directory struct {
	file *File
	// entries holds each tag's type, count, and value or offset.
	entries map[uint16][]byte
	// masks and overviews are those that follow a page.
	masks, overviews []*directory
	err              error
}

func (f *File) directory(offset uint64) (d *directory, next uint64, err error) {
	const maxEntries = 4096
	countSize, entrySize := map[int]int{4: 2, 8: 8}[f.word], 4+2*f.word
	head, err := f.read(offset, uint64(countSize))
	if err != nil {
		return nil, 0, err
	}
	count := f.uint(head, countSize)
	if count > maxEntries {
		return nil, 0, fmt.Errorf("the directory at byte %d has %d tags; the file is corrupt", offset, count)
	}
	body, err := f.read(offset+uint64(countSize), count*uint64(entrySize)+uint64(f.word))
	if err != nil {
		return nil, 0, err
	}
	d = &directory{file: f, entries: map[uint16][]byte{}}
	for ; len(body) > f.word; body = body[entrySize:] {
		if tag := f.order.Uint16(body); tag >= tagSubfileType {
			d.entries[tag] = body[2:entrySize]
		}
	}
	return d, f.uint(body, f.word), nil
}

const typeFloat, typeDouble = 11, 12

// typeSizes are the bytes of a value, by the number of its type.
var typeSizes = [...]int{
	1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, typeFloat: 4, typeDouble: 8,
	13: 4, 16: 8, 17: 8, 18: 8,
}

// values returns a tag's bytes and their type, or nothing if the tag is absent.
func (d *directory) values(tag uint16) (raw []byte, kind int) {
	entry, f := d.entries[tag], d.file
	if entry == nil || d.err != nil {
		return nil, 1
	}
	kind, count, value := int(f.order.Uint16(entry)), f.uint(entry[2:], f.word), entry[2+f.word:]
	if kind >= len(typeSizes) || typeSizes[kind] == 0 || count > maxTagBytes/uint64(typeSizes[kind]) {
		d.err = fmt.Errorf("tag %d has %d values of type %d; the file is corrupt", tag, count, kind)
		return nil, 1
	}
	length := count * uint64(typeSizes[kind])
	if length <= uint64(f.word) {
		return value[:length], kind
	}
	raw, d.err = f.read(f.uint(value, f.word), length)
	return raw, kind
}

func (d *directory) ints(tag uint16) []int {
	raw, kind := d.values(tag)
	ints := make([]int, len(raw)/typeSizes[kind])
	for i := range ints {
		ints[i] = int(min(d.file.uint(raw[i*typeSizes[kind]:], typeSizes[kind]), 1<<60))
	}
	return ints
}

func (d *directory) int(tag uint16, otherwise int) int { return append(d.ints(tag), otherwise)[0] }

func (d *directory) floats(tag uint16) []float64 {
	raw, kind := d.values(tag)
	floats := make([]float64, len(raw)/typeSizes[kind])
	for i := range floats {
		switch bits := d.file.uint(raw[i*typeSizes[kind]:], typeSizes[kind]); kind {
		case typeDouble:
			floats[i] = math.Float64frombits(bits)
		case typeFloat:
			floats[i] = float64(math.Float32frombits(uint32(bits)))
		default:
			floats[i] = float64(bits)
		}
	}
	return floats
}

func (d *directory) text(tag uint16) string {
	raw, _ := d.values(tag)
	return d.decoded(tag, raw)
}

func (d *directory) decoded(tag uint16, raw []byte) string {
	text, err := d.file.decode(strings.TrimRight(string(raw), "\x00"))
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("tag %d: %w", tag, err)
	}
	return text
}

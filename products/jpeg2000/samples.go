package jpeg2000

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/jpeg2000"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// samples reads an image's components as bands of one type.
type samples struct {
	source  *jpeg2000.Image
	scratch *rawdata.Scratch
	kind    ingestor.DataType
	// isStreamed says that a tile is too large to decode for each part that is read of it.
	isStreamed bool
}

// hugeTile lets one huge tile at a time take its memory.
var hugeTile sync.Mutex

func newSamples(source *jpeg2000.Image, scratch *rawdata.Scratch) *samples {
	const bytesWhileDecoding = 6
	s := &samples{source: source, scratch: scratch, kind: typeFor(source.Components)}
	block := s.block()
	s.isStreamed = scratch.Suits(block[0] * block[1] * block[2] * bytesWhileDecoding)
	return s
}

// typeFor returns the smallest type that holds the samples of all components.
func typeFor(components []jpeg2000.Component) ingestor.DataType {
	prefix, signedBits, unsignedBits := "uint", 0, 0
	for _, c := range components {
		if c.Signed {
			prefix, signedBits = "int", max(signedBits, c.Bits)
		} else {
			unsignedBits = max(unsignedBits, c.Bits)
		}
	}
	needed := unsignedBits
	if signedBits > 0 {
		needed = max(signedBits, unsignedBits+1)
	}
	width := 8
	for width < needed {
		width *= 2
	}
	return ingestor.DataType(fmt.Sprint(prefix, width))
}

// block is the shape of a tile.
func (s *samples) block() [3]int {
	m := s.source
	return [3]int{len(m.Components), min(m.Tile.Y, m.Height), min(m.Tile.X, m.Width)}
}

// Read fills dst with a region of bands, rows and columns.
func (s *samples) Read(region ingestor.Region, dst []byte) error {
	if !s.isStreamed {
		return s.decode(region, func(at int, values []int32) { putSamples(dst[at:], values, s.kind.Size()) })
	}
	m, block := s.source, s.block()
	whole := ingestor.Whole([]int{len(m.Components), m.Height, m.Width})
	for position, box := range region.Chunks(block[:]) {
		part := rawdata.Part{Chunk: box.Intersect(whole), Region: box.Intersect(region), Bounds: whole.Shape}
		part.Width = s.kind.Size()
		values := make([]byte, part.Region.Len()*part.Width)
		err := s.scratch.ReadPart([3]int(position), part, values, func(c *rawdata.Chunk) error {
			return s.decodeToScratch(part.Chunk, c)
		})
		if err != nil {
			return err
		}
		ingestor.CopyRegion(dst, region, values, part.Region, part.Width)
	}
	return nil
}

func (s *samples) decodeToScratch(box ingestor.Region, chunk *rawdata.Chunk) error {
	hugeTile.Lock()
	defer hugeTile.Unlock()
	var decodeErr error
	writeErr := chunk.Rewrite(func(file io.WriterAt) (err error) {
		row := make([]byte, box.Shape[2]*s.kind.Size())
		decodeErr = s.decode(box, func(at int, values []int32) {
			putSamples(row, values, s.kind.Size())
			if err == nil {
				_, err = file.WriteAt(row[:len(values)*s.kind.Size()], int64(at))
			}
		})
		return err
	})
	return cmp.Or(decodeErr, writeErr)
}

// decode passes on runs of a region's samples, each with the byte at which it starts among the region's values.
func (s *samples) decode(region ingestor.Region, put func(at int, values []int32)) error {
	band, top, left := region.Start[0], region.Start[1], region.Start[2]
	height, width := region.Shape[1], region.Shape[2]
	area := image.Rect(left, top, left+width, top+height)
	return s.source.Decode(area, band, region.Shape[0], func(row jpeg2000.Row) {
		index := ((row.Component-band)*height+row.Y-top)*width + row.X - left
		put(index*s.kind.Size(), row.Samples)
	})
}

func putSamples(dst []byte, values []int32, size int) {
	switch size {
	case 1:
		for i, value := range values {
			dst[i] = byte(value)
		}
	case 2:
		for i, value := range values {
			binary.LittleEndian.PutUint16(dst[2*i:], uint16(value))
		}
	default:
		for i, value := range values {
			binary.LittleEndian.PutUint32(dst[4*i:], uint32(value))
		}
	}
}

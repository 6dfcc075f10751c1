package grib

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	gribfile "github.com/firecube/firecube/products/formats/grib"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage/codec"
)

// stack reads a variable whose chunks are fields. A chunk with no field is NaN.
type stack struct {
	ctx           ingestor.Context
	grid          *gribfile.Grid
	shape, chunks []int
	size          int
	// fields are by the index of their chunk, in C order.
	fields map[int]field
	// scratch is set if the fields are so large that they are read in parts.
	scratch *rawdata.Scratch
	// downloads is set if the fields are remote, and are read in parts.
	downloads *downloads
}

// put places a field. Producers repeat some fields, so a second one may be equal to the first.
func (s *stack) put(index int, f field) error {
	first, taken := s.fields[index]
	if !taken {
		s.fields[index] = f
		return nil
	}
	length := s.grid.Points() * s.size
	both := codec.Buffer(2 * length)
	defer codec.Recycle(both)
	for i, each := range []field{first, f} {
		if err := s.decode(each, both[i*length:][:length]); err != nil {
			return err
		}
	}
	if bytes.Equal(both[:length], both[length:]) {
		return nil
	}
	return fmt.Errorf("two fields with different values are both for %s (step %s) at %s %g, "+
		"in the messages at byte %d of %s and at byte %d of %s (--filter or --input-filters can pick one)",
		f.Reference.Add(f.Step).Format(time.RFC3339), spell(f.Step), f.Level.Kind.Name, f.Level.First,
		first.Offset, first.file.Name, f.Offset, f.file.Name)
}

// fieldAt returns the field of the chunk at a grid position.
func (s *stack) fieldAt(position []int) (f field, present bool) {
	index := 0
	for d, at := range position {
		index = index*(s.shape[d]/s.chunks[d]) + at
	}
	f, present = s.fields[index]
	return f, present
}

func (s *stack) Read(region ingestor.Region, dst []byte) error {
	if s.scratch != nil {
		return s.readParts(region, dst)
	}
	length, done := s.grid.Points()*s.size, 0
	rank := len(s.shape)
	wholeFields := region.Shape[rank-1] == s.grid.Nx && (s.grid.IsList() || region.Shape[rank-2] == s.grid.Ny)
	var whole []byte
	if !wholeFields {
		whole = codec.Buffer(length)
		defer codec.Recycle(whole)
	}
	for position, box := range region.Chunks(s.chunks) {
		values := whole
		if wholeFields {
			values, done = dst[done:done+length], done+length
		}
		if f, present := s.fieldAt(position); !present {
			codec.Fill(values, s.missing())
		} else if err := s.decode(f, values); err != nil {
			return err
		}
		if !wholeFields {
			ingestor.CopyRegion(dst, region, values, box, s.size)
		}
	}
	return nil
}

func (s *stack) readParts(region ingestor.Region, dst []byte) error {
	for position, box := range region.Chunks(s.chunks) {
		part := rawdata.Part{Region: box.Intersect(region), Chunk: box, Bounds: s.shape, Width: s.size}
		values := codec.Buffer(part.Region.Len() * s.size)
		f, present := s.fieldAt(position)
		decode := func(c *rawdata.Chunk) error { return s.decodeToDisk(f, c) }
		if !present {
			codec.Fill(values, s.missing())
		} else if err := s.scratch.ReadPart(f.Field, part, values, decode); err != nil {
			return err
		}
		ingestor.CopyRegion(dst, region, values, part.Region, s.size)
		codec.Recycle(values)
	}
	return nil
}

// oneHugeField keeps the others waiting, since each is decoded in memory.
var oneHugeField sync.Mutex

func (s *stack) decodeToDisk(f field, c *rawdata.Chunk) error {
	oneHugeField.Lock()
	defer oneHugeField.Unlock()
	values := make([]byte, s.grid.Points()*s.size)
	if err := s.decode(f, values); err != nil {
		return err
	}
	return c.Rewrite(func(file io.WriterAt) error {
		_, err := file.WriteAt(values, 0)
		return err
	})
}

func (s *stack) missing() []byte {
	kind := ingestor.Float32
	if s.size == 8 {
		kind = ingestor.Float64
	}
	return cf.EncodingOf(kind, nil).Fill()
}

// decode opens the file for each field, as an item may have more files than a process can hold open.
func (s *stack) decode(f field, dst []byte) error {
	if s.downloads != nil {
		s.downloads.begin(s.ctx, f)
	}
	file, _, err := open(s.ctx, f.file, f.selected)
	if err == nil {
		defer file.Close()
		_, flipX, flipY := comparePlaces(s.grid, f.Grid)
		err = f.Decode(file, dst, flipX, flipY)
	}
	return f.blame(err)
}

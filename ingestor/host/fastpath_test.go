package host

import (
	"testing"

	"github.com/firecube/firecube/ingestor"
)

// planar is a source with a fast path.
type planar struct{ value byte }

func (p *planar) Read(_ ingestor.Region, dst []byte) error { dst[0] = p.value; return nil }

func (*planar) Offers(form ingestor.ChunkForm) bool { return form == ingestor.BytePlanes }

func (p *planar) ReadChunk(_ []int, _ ingestor.ChunkForm, dst []byte) (ingestor.Chunk, error) {
	return ingestor.Planes(dst, true, p.Read(ingestor.Region{}, dst))
}

type (
	inherits       struct{ *planar }
	inheritsTwice  struct{ inherits }
	viaInterface   struct{ ingestor.ChunkReader }
	overrides      struct{ *planar }
	overridesByPtr struct{ planar }
	belowOverride  struct{ overrides }
	overridesBoth  struct{ overrides }
	// mixed has Read from one field and ReadChunk from the other.
	mixed struct {
		inherits
		ingestor.ReaderFunc
	}
)

func (overrides) Read(ingestor.Region, []byte) error { return nil }

func (*overridesByPtr) Read(ingestor.Region, []byte) error { return nil }

func (overridesBoth) ReadChunk([]int, ingestor.ChunkForm, []byte) (ingestor.Chunk, error) {
	return ingestor.Chunk{Bytes: []byte{1}}, nil
}

func TestFastPathNeverSkipsAnOverride(t *testing.T) {
	source := &planar{7}
	for _, c := range []struct {
		reader ingestor.Reader
		fast   bool
	}{
		{source, true},
		{inherits{source}, true},
		{&inheritsTwice{inherits{source}}, true},
		{viaInterface{source}, true},
		{overridesBoth{overrides{source}}, true},
		{overrides{source}, false},
		{&overrides{source}, false},
		{&overridesByPtr{}, false},
		{belowOverride{overrides{source}}, false},
		{mixed{inherits: inherits{source}}, false},
	} {
		chunk, err := ReadChunk(c.reader, nil, ingestor.BytePlanes, make([]byte, 1))
		if err != nil || (chunk.Bytes != nil) != c.fast {
			t.Errorf("%T gave %v, %v", c.reader, chunk.Bytes, err)
		}
	}
}

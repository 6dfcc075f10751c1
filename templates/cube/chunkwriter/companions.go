package chunkwriter

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
)

// Joined is the Source of a job with companions, made of one reader for each of its arrays.
type Joined []Member

// Member reads one of the arrays of a job, whose elements have some bytes.
type Member struct {
	ingestor.Reader
	Width int
}

// Read fills dst with the byte planes of one array after another.
func (j Joined) Read(region ingestor.Region, dst []byte) error {
	for _, member := range j {
		values := codec.Buffer(region.Len() * member.Width)
		if err := member.Read(region, values); err != nil {
			return err
		}
		codec.Shuffle(dst, values, member.Width)
		dst = dst[len(values):]
		codec.Recycle(values)
	}
	return nil
}

// member is one of the arrays of a job. A block has the byte planes of each, one after another.
type member struct {
	Job
	chain    *zarr.Chain
	sharding *zarr.Sharding
	fill     []byte
}

func newMember(job Job) (m *member, err error) {
	m = &member{Job: job, fill: job.Array.FillElement()}
	if job.Array.Type == ingestor.String {
		m.fill = make([]byte, handleSize)
		job.Texts.Pack(m.fill, []string{string(job.Array.Fill)})
	}
	if m.chain, err = job.Array.Chain(); err != nil {
		return nil, err
	}
	m.sharding, err = job.Array.Sharding()
	return m, err
}

// encode returns a chunk in a pooled buffer, or nil if it goes unstored. planar says that values are byte planes.
func (m *member) encode(c *chunk, values []byte, planar bool) ([]byte, error) {
	repeats := codec.Repeats
	if planar {
		repeats = codec.PlanesRepeat
	}
	if m.Sparse && repeats(values, m.fill) {
		return nil, m.observe(c, nil, planar)
	}
	if err := m.observe(c, values, planar); err != nil {
		return nil, err
	}
	room := codec.Buffer(m.chain.Bound())[:0]
	switch {
	case m.Array.Type == ingestor.String:
		return m.chain.EncodeText(room, m.Texts.Unpack(values))
	case !planar:
		return m.chain.Encode(room, values)
	case m.chain.TakesPlanes():
		return m.chain.EncodePlanes(room, values)
	}
	elements := codec.Buffer(len(values))
	defer codec.Recycle(elements)
	codec.Unshuffle(elements, values, len(m.fill))
	return m.chain.Encode(room, elements)
}

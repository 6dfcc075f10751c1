package zarr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// ShardIndex is how a shard lists its chunks. The zero value is a checksummed index at the end.
type ShardIndex struct {
	AtStart bool    `json:"at_start,omitempty"`
	Codecs  []Codec `json:"codecs,omitempty"`
}

func (i ShardIndex) codecs() []Codec {
	if i.Codecs == nil {
		return RawCodecs(ingestor.Uint64)
	}
	return i.Codecs
}

func (a *Array) setSharding(sharding Codec) error {
	location := sharding.text("index_location", "end")
	a.Shards, a.Chunks, a.Codecs = a.Chunks, sharding.numbers("chunk_shape"), nil
	a.Index.AtStart = location == "start"
	err := errors.Join(sharding.decode("codecs", &a.Codecs), sharding.decode("index_codecs", &a.Index.Codecs))
	if err != nil || a.Shards == nil || a.Index.Codecs == nil || location != "start" && location != "end" {
		return errors.New("the configuration of sharding_indexed is not valid")
	}
	if SameCodecs(a.Index.Codecs, ShardIndex{}.codecs()) {
		a.Index.Codecs = nil
	}
	return nil
}

func (a *Array) shardingCodec() Codec {
	location := "end"
	if a.Index.AtStart {
		location = "start"
	}
	return Codec{"sharding_indexed", object{
		"chunk_shape": toJSON(a.Chunks), "codecs": a.Codecs,
		"index_codecs": a.Index.codecs(), "index_location": location,
	}}
}

func chunksPerShard(shard, chunk []int) ([]int, error) {
	grid := make([]int, len(chunk))
	for d := range chunk {
		if len(shard) != len(chunk) || shard[d] < 1 || shard[d]%chunk[d] != 0 {
			return nil, fmt.Errorf("its shard shape %v is not a multiple of its chunk shape %v", shard, chunk)
		}
		grid[d] = shard[d] / chunk[d]
	}
	if len(shard) != len(chunk) || !fits(grid, 1, maxShardChunks) {
		return nil, fmt.Errorf("a shard of %v holds more than the limit of %d chunks of %v",
			shard, maxShardChunks, chunk)
	}
	return grid, nil
}

// Sharding packs encoded chunks into shards and finds them there. Within a shard
// chunks are numbered in C order. It is safe for concurrent use.
type Sharding struct {
	grid      []int
	index     *Chain
	indexSize int64
	atStart   bool
}

// Extent is where a chunk lies in its shard. An absent chunk has no Length.
type Extent struct{ Offset, Length int64 }

const (
	extentSize = 16
	absent     = math.MaxUint64
)

var errIndexSize = errors.New("its shard index has no fixed size")

// Sharding returns nil for an array without shards.
func (a *Array) Sharding() (*Sharding, error) {
	if err := a.Check(); err != nil || a.Shards == nil {
		return nil, err
	}
	if slices.ContainsFunc(a.Index.Codecs, func(c Codec) bool { return c.Name == "sharding_indexed" }) {
		return nil, errIndexSize
	}
	grid, _ := chunksPerShard(a.Shards, a.Chunks) // checked above
	shape := append(slices.Clip(grid), 2)
	index, err := (&Array{Shape: shape, Chunks: shape, Type: ingestor.Uint64, Codecs: a.Index.codecs()}).Chain()
	if err != nil {
		return nil, fmt.Errorf("shard index: %w", err)
	}
	s := &Sharding{grid, index, int64(index.Size() + sumSize*len(index.stages)), a.Index.AtStart}
	for _, step := range index.stages {
		if _, fixed := step.(checksum); !fixed {
			return nil, errIndexSize
		}
	}
	if index.seal != nil {
		s.indexSize += sumSize
	}
	return s, nil
}

// Count is the number of chunks in a shard.
func (s *Sharding) Count() int { return s.index.count / 2 }

// Locate returns the position of the shard that holds a chunk, and the chunk's number in it.
func (s *Sharding) Locate(chunk []int) (shard []int, number int) {
	shard = make([]int, len(chunk))
	for d, size := range s.grid {
		shard[d] = chunk[d] / size
		number = number*size + chunk[d]%size
	}
	return shard, number
}

// Assemble returns the parts of a shard of Count encoded chunks, of which an absent one is nil.
func (s *Sharding) Assemble(chunks [][]byte) ([][]byte, error) {
	extents, offset := make([]Extent, len(chunks)), int64(0)
	if s.atStart {
		offset = s.indexSize
	}
	for i, chunk := range chunks {
		extents[i] = Extent{offset, int64(len(chunk))}
		offset += int64(len(chunk))
	}
	index, err := s.encodeIndex(extents)
	if s.atStart {
		return append([][]byte{index}, chunks...), err
	}
	return append(slices.Clip(chunks), index), err
}

func (s *Sharding) encodeIndex(extents []Extent) ([]byte, error) {
	raw := make([]byte, 0, extentSize*len(extents))
	for _, extent := range extents {
		offset, length := uint64(extent.Offset), uint64(extent.Length)
		if length == 0 {
			offset, length = absent, absent
		}
		raw = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(raw, offset), length)
	}
	return s.index.Encode(nil, raw)
}

// ReadIndex reads and checks the index of a shard of the given size, with one read.
func (s *Sharding) ReadIndex(shard io.ReaderAt, size int64) ([]Extent, error) {
	if size < s.indexSize {
		return nil, fmt.Errorf("%w: the shard is shorter than its index", ErrDamaged)
	}
	at := size - s.indexSize
	if s.atStart {
		at = 0
	}
	stored, raw := make([]byte, s.indexSize), make([]byte, s.index.Size())
	if err := readAt(shard, stored, at); err != nil {
		return nil, err
	}
	if err := s.index.Decode(raw, stored); err != nil {
		return nil, fmt.Errorf("%w: the shard's index: %w", ErrDamaged, err)
	}
	extents := make([]Extent, s.Count())
	for i := range extents {
		offset := binary.LittleEndian.Uint64(raw[i*extentSize:])
		length := binary.LittleEndian.Uint64(raw[i*extentSize+8:])
		if offset == absent && length == absent {
			continue
		}
		if offset > uint64(size) || length > uint64(size)-offset || length == 0 {
			return nil, fmt.Errorf("%w: the shard's index points outside it", ErrDamaged)
		}
		extents[i] = Extent{int64(offset), int64(length)}
	}
	return extents, nil
}

// Split is the reverse of Assemble. The chunks are slices of shard, still encoded.
func (s *Sharding) Split(shard []byte) ([][]byte, error) {
	extents, err := s.ReadIndex(bytes.NewReader(shard), int64(len(shard)))
	chunks := make([][]byte, len(extents))
	for i, extent := range extents {
		if end := extent.Offset + extent.Length; extent.Length > 0 {
			chunks[i] = shard[extent.Offset:end:end]
		}
	}
	return chunks, err
}

func readAt(r io.ReaderAt, dst []byte, offset int64) error {
	if n, err := r.ReadAt(dst, offset); n < len(dst) {
		return fmt.Errorf("reading %d bytes at %d: %w", len(dst), offset, err)
	}
	return nil
}

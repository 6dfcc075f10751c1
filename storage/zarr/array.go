// Package zarr is the Zarr format, versions 2 and 3, with attributes as xarray
// reads them. It describes hierarchies, turns chunks into bytes and back, and
// reads arrays. It writes nothing to a store and knows nothing of runs.
package zarr

import (
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Limits past which metadata is refused.
const (
	maxRank = 32
	// maxChunkBytes is the largest decoded chunk, which is also Blosc's limit.
	maxChunkBytes = math.MaxInt32 - 32
	// maxShardChunks is the most chunks in one shard.
	maxShardChunks = 1 << 22
	// maxChunks is the most that an array has if all of it is to be read.
	maxChunks   = 1 << 27
	maxElements = 1 << 56
)

// Array describes an array in terms that both versions share. It survives a
// round trip through encoding/json.
type Array struct {
	Shape []int `json:"shape"`
	// Dims is nil if the array names no dimension, and holds "" for an unnamed one.
	Dims []string          `json:"dims"`
	Type ingestor.DataType `json:"type"`
	// NumPy is set for the stored types that Type only approximates: "M8[s]" and
	// "m8[s]" are read as Int64, and "U5" and "S5" as String.
	NumPy string `json:"numpy,omitempty"`
	// Chunks is the shape that is encoded as a whole, within a shard if there are any.
	Chunks []int `json:"chunks"`
	// Shards is the shape of one stored object, a multiple of Chunks, or nil.
	Shards []int `json:"shards,omitempty"`
	// Index is how a shard lists its chunks.
	Index ShardIndex `json:"index,omitzero"`
	// Codecs encode one chunk. They are named as in version 3.
	Codecs []Codec `json:"codecs"`
	// Fill is what an absent chunk holds: one little-endian element, or the text of
	// a String. Empty stands for zero. In version 2 xarray reads any Fill but zero as missing.
	Fill []byte      `json:"fill,omitempty"`
	Keys KeyEncoding `json:"keys,omitempty"`
	// Attrs are as in NetCDF: _FillValue is a plain value, and no dimension is listed.
	Attrs Attrs `json:"attrs,omitempty"`
}

// KeyEncoding is how a grid position becomes a key.
type KeyEncoding string

// The key encodings, each shown with the key of position (1, 2).
const (
	KeysV3      KeyEncoding = ""      // c/1/2
	KeysV3Dots  KeyEncoding = "c.1.2" // c.1.2
	KeysV2      KeyEncoding = "1.2"   // 1.2
	KeysV2Slash KeyEncoding = "1/2"   // 1/2
)

func keyEncoding(prefixed bool, separator string) (KeyEncoding, error) {
	for _, k := range []KeyEncoding{KeysV3, KeysV3Dots, KeysV2, KeysV2Slash} {
		if k.prefixed() == prefixed && k.separator() == separator {
			return k, nil
		}
	}
	return "", fmt.Errorf("the chunk key separator %q is neither . nor /", separator)
}

func (k KeyEncoding) prefixed() bool { return k == KeysV3 || k == KeysV3Dots }

func (k KeyEncoding) separator() string {
	if k == KeysV3Dots || k == KeysV2 {
		return "."
	}
	return "/"
}

// NewArray describes an unsharded array with the default codecs, keys and fill of a format.
func NewArray(format int, kind ingestor.DataType, dims []string, shape, chunks []int, attrs ingestor.Attrs) *Array {
	a := &Array{
		Shape: shape, Dims: dims, Type: kind, Chunks: chunks,
		Codecs: DefaultCodecs(kind), Fill: FillFor(kind, attrs), Attrs: Attrs(attrs),
	}
	if format == 2 {
		a.Keys = KeysV2
	}
	return a
}

// ObjectAt is the box of the chunk or shard at a position.
func (a *Array) ObjectAt(position []int) ingestor.Region {
	box := ingestor.Whole(a.ObjectShape())
	for d, size := range box.Shape {
		box.Start[d] = position[d] * size
	}
	return box
}

// ObjectShape is the part of the array that one key holds: a shard, or else a chunk.
func (a *Array) ObjectShape() []int {
	if a.Shards != nil {
		return a.Shards
	}
	return a.Chunks
}

// Key returns the key of the object at a position in the grid of ObjectShape.
// name is the array's path, and "" for an array at the root.
func (a *Array) Key(name string, position []int) string {
	parts := make([]string, 0, len(position)+1)
	if a.Keys.prefixed() {
		parts = append(parts, "c")
	} else if len(position) == 0 {
		parts = append(parts, "0")
	}
	for _, index := range position {
		parts = append(parts, strconv.Itoa(index))
	}
	return path.Join(name, strings.Join(parts, a.Keys.separator()))
}

// Position is the reverse of Key. It reports false for a key that is not a
// chunk's. The position may lie past the array's end.
func (a *Array) Position(name, key string) ([]int, bool) {
	parts := strings.Split(strings.TrimPrefix(key, name+"/"), a.Keys.separator())
	position := make([]int, len(a.Shape))
	if len(parts) < len(position) {
		return nil, false
	}
	for d, part := range parts[len(parts)-len(position):] {
		index, _ := strconv.Atoi(part) // anything but a plain number fails the comparison below
		position[d] = max(index, 0)
	}
	return position, a.Key(name, position) == key
}

// allowEmptyChunks takes the chunk size 0, which some writers give a dimension of no length, as 1.
func (a *Array) allowEmptyChunks() {
	for d := range min(len(a.Shape), len(a.Chunks)) {
		if a.Shape[d] == 0 && a.Chunks[d] == 0 {
			a.Chunks[d] = 1
		}
	}
}

// Check reports whether the shapes agree with each other and are within the limits.
func (a *Array) Check() error {
	rank := len(a.Shape)
	switch {
	case rank > maxRank:
		return fmt.Errorf("it has %d dimensions, and the limit is %d", rank, maxRank)
	case a.Type != ingestor.String && a.Type.Size() == 0:
		return fmt.Errorf("the data type %q is not supported", a.Type)
	case a.Type != ingestor.String && len(a.Fill) != 0 && len(a.Fill) != a.Type.Size():
		return fmt.Errorf("its fill value is no %s", a.Type)
	case a.Dims != nil && len(a.Dims) != rank:
		return fmt.Errorf("it names %d dimensions, but its shape is %v", len(a.Dims), a.Shape)
	case !fits(a.Shape, 0, maxElements):
		return fmt.Errorf("its shape %v is negative or too large", a.Shape)
	case len(a.Chunks) != rank || !fits(a.Chunks, 1, maxElements):
		return fmt.Errorf("its chunk shape %v does not suit its shape %v", a.Chunks, a.Shape)
	case !fits(a.Chunks, 1, maxChunkBytes/a.memoryWidth()):
		return fmt.Errorf("its chunks of %v are over the limit of 2 GiB", a.Chunks)
	case a.Shards != nil:
		_, err := chunksPerShard(a.Shards, a.Chunks)
		return err
	}
	return nil
}

// CheckCount refuses a checked array with so many chunks that visiting each would not end.
func (a *Array) CheckCount() error {
	count := 1
	for d, size := range a.Chunks {
		count *= ingestor.CeilDiv(a.Shape[d], size)
	}
	if count > maxChunks {
		return fmt.Errorf("it has %d chunks, and the limit is %d", count, maxChunks)
	}
	return nil
}

// memoryWidth is the least memory that one decoded element takes.
func (a *Array) memoryWidth() int {
	const stringHeader = 16
	if a.Type == ingestor.String {
		return max(a.element().size, stringHeader)
	}
	return a.Type.Size()
}

// fits reports whether no size is below least and their product is within limit.
func fits(shape []int, least, limit int) bool {
	for _, size := range shape {
		if size < least || size > limit {
			return false
		}
		limit /= max(size, 1)
	}
	return limit > 0
}

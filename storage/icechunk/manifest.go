package icechunk

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/klauspost/compress/zstd"

	"github.com/firecube/firecube/storage/icechunk/internal/flat"
)

// Index is the position of a chunk in its array's grid. In an array with shards, a shard is the chunk.
type Index []uint32

func compareIndexes(a, b Index) int { return slices.Compare(a, b) }

// Ref says where the bytes of a chunk are. With a Location it is virtual, with an Object it is
// native, and otherwise the bytes are Inline.
type Ref struct {
	Inline []byte `json:"inline,omitempty"`
	// Object is in the repository, and may hold other chunks too.
	Object ID     `json:"object,omitzero"`
	Offset uint64 `json:"offset,omitempty"`
	Length uint64 `json:"length,omitempty"`
	// Location is the URL of a file outside the repository.
	Location string `json:"location,omitempty"`
	// ETag, or else Modified in seconds since 1970, tells whether that file has changed since.
	ETag     string `json:"etag,omitempty"`
	Modified uint32 `json:"modified,omitempty"`
}

// Size returns the number of the chunk's bytes.
func (r Ref) Size() uint64 {
	if r.isInline() {
		return uint64(len(r.Inline))
	}
	return r.Length
}

func (r Ref) isInline() bool { return r.Location == "" && r.Object.IsZero() }

// Equal reports whether two references name the same bytes.
func (r Ref) Equal(other Ref) bool {
	return bytes.Equal(r.Inline, other.Inline) && r.Object == other.Object &&
		r.Offset == other.Offset && r.Length == other.Length &&
		r.Location == other.Location && r.ETag == other.ETag && r.Modified == other.Modified
}

// Chunk is a reference with its place.
type Chunk struct {
	Index Index
	Ref   Ref
}

// The fields of the table Manifest (manifest.fbs).
const (
	manifestID = iota
	manifestArrays
	manifestDictionary
)

// The fields of the table ChunkRef.
const (
	refIndex = iota
	refInline
	refOffset
	refLength
	refObject
	refLocation
	refETag
	refModified
	refPackedLocation
)

const (
	maxChunkSize = 1 << 31
	// maxLocation bounds a location, and an ETag.
	maxLocation = 1 << 16
)

// manifest is a file of references that has been checked. They stay encoded, since another
// writer's manifest can hold millions.
type manifest struct {
	id     ID
	buffer []byte
	arrays map[NodeID]flat.List
	// locations unpacks those that the library has compressed with the manifest's dictionary.
	locations *zstd.Decoder
}

func decodeManifest(file []byte) (*manifest, error) {
	buffer, _, err := unpackFile(manifestFile, file)
	if err != nil {
		return nil, err
	}
	m := &manifest{buffer: buffer, arrays: map[NodeID]flat.List{}}
	reader := flat.NewReader(buffer)
	root := reader.Root()
	root.Struct(manifestID, m.id[:])
	root.Require(manifestArrays)
	if dictionary := root.Bytes(manifestDictionary, 1); len(dictionary) > 0 {
		m.locations, err = zstd.NewReader(nil,
			zstd.WithDecoderDicts(dictionary), zstd.WithDecoderMaxMemory(maxLocation))
		if err != nil {
			return nil, fmt.Errorf("its dictionary of locations: %w", err)
		}
	}
	const node, refs = 0, 1
	for array := range root.Tables(manifestArrays) {
		var id NodeID
		array.Struct(node, id[:])
		array.Require(refs)
		m.arrays[id] = array.List(refs)
		m.check(reader, m.arrays[id])
	}
	return m, reader.Err()
}

// check goes through a list of references. One that is out of order would not be found, and would read as missing.
func (m *manifest) check(reader *flat.Reader, list flat.List) {
	var previous, index Index
	for i := 0; i < list.Len && reader.Err() == nil; i++ {
		entry := reader.At(list, i)
		entry.Require(refIndex)
		previous, index = index, appendIndex(previous[:0], entry)
		reader.Require(len(index) <= maxDimensions)
		reader.Require(i == 0 || len(index) == len(previous) && compareIndexes(previous, index) < 0)

		isVirtual := len(entry.Elements(refLocation, 1)) > 0 || entry.Has(refPackedLocation) && m.locations != nil
		reader.Require(isVirtual || entry.Has(refObject) || entry.Has(refInline))
		reader.Require(entry.Uint64(refLength) <= maxChunkSize && int64(entry.Uint64(refOffset)) >= 0)
		for _, field := range [...]int{refLocation, refETag, refPackedLocation} {
			reader.Require(len(entry.Elements(field, 1)) <= maxLocation)
		}
	}
}

func appendIndex(index Index, entry flat.Table) Index {
	for data := entry.Elements(refIndex, 4); len(data) > 0; data = data[4:] {
		index = append(index, binary.LittleEndian.Uint32(data))
	}
	return index
}

// chunk returns an entry of one of the manifest's lists.
func (m *manifest) chunk(list flat.List, i int) (Chunk, error) {
	reader := flat.NewReader(m.buffer)
	entry := reader.At(list, i)
	chunk := Chunk{Index: appendIndex(Index{}, entry)}
	ref := Ref{Offset: entry.Uint64(refOffset), Length: entry.Uint64(refLength), Location: entry.Text(refLocation)}
	if entry.Has(refPackedLocation) && m.locations != nil {
		location, err := m.locations.DecodeAll(entry.Bytes(refPackedLocation, 1), nil)
		if err != nil || len(location) == 0 {
			return chunk, errors.New("a compressed location cannot be read")
		}
		ref.Location = string(location)
	}
	switch {
	case entry.Has(refObject):
		entry.Struct(refObject, ref.Object[:])
		reader.Require(!ref.Object.IsZero() && ref.Location == "")
	case ref.Location != "":
		ref.ETag, ref.Modified = entry.Text(refETag), entry.Uint32(refModified)
	default:
		ref = Ref{Inline: entry.Bytes(refInline, 1)}
	}
	chunk.Ref = ref
	return chunk, reader.Err()
}

// search returns the place of an index in a list.
func (m *manifest) search(list flat.List, index Index) (place int, found bool) {
	reader := flat.NewReader(m.buffer)
	var listed Index
	return sort.Find(list.Len, func(i int) int {
		listed = appendIndex(listed[:0], reader.At(list, i))
		return compareIndexes(index, listed)
	})
}

// encodeManifest returns the file for some chunks of one array, which are in order.
func encodeManifest(id ID, node NodeID, chunks []Chunk) []byte {
	const bytesPerRef, plainLocations = 80, uint8(0)
	w := flat.NewWriter(bytesPerRef * (len(chunks) + 2))
	refs := flat.Each(w, chunks, func(chunk Chunk) flat.Offset {
		index, ref := w.Numbers(chunk.Index), chunk.Ref
		switch {
		case ref.isInline():
			return w.Table(index, w.Elements(ref.Inline, 1))
		case ref.Location == "":
			return w.Table(index, nil, ref.Offset, ref.Length, flat.Struct(ref.Object[:]))
		}
		location, etag := w.OptionalText(ref.Location), w.OptionalText(ref.ETag)
		return w.Table(index, nil, ref.Offset, ref.Length, nil, location, etag, ref.Modified)
	})
	arrays := w.List([]flat.Offset{w.Table(flat.Struct(node[:]), refs)})
	return packFile(manifestFile, w, w.Table(flat.Struct(id[:]), arrays, nil, plainLocations))
}

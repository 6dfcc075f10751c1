package icechunk

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/icechunk/internal/flat"
)

const maxDimensions = 64

// Snapshot is a Zarr hierarchy at one commit. It never changes. Its Parent is unset, since only a History knows that.
type Snapshot struct {
	SnapshotInfo
	// Nodes holds the groups and arrays by path, such as "ocean/sst". The root's is "".
	Nodes map[string]*Node

	repository *Repository
}

// Node is a group or an array.
type Node struct {
	ID NodeID
	// Document is its zarr.json.
	Document []byte
	IsArray  bool
	// Grid is the number of chunks along each dimension.
	Grid []uint32

	shape     []uint64
	dims      []string
	manifests []manifestRef
}

// manifestRef names the manifest that holds an array's references within a box. No two of an array overlap.
type manifestRef struct {
	id ID
	// The box includes from, and ends before to.
	from, to Index
	// size is the bytes of the file, and count its references, of all arrays.
	size  uint64
	count uint32
}

func (m manifestRef) covers(index Index) bool {
	for axis, position := range index {
		if position < m.from[axis] || position >= m.to[axis] {
			return false
		}
	}
	return true
}

// SameChunks reports whether two versions of an array have the very same manifests. If not, their
// chunks may be equal all the same, which Snapshot.ChangedChunks tells.
func (n *Node) SameChunks(other *Node) bool {
	return n.ID == other.ID && slices.EqualFunc(n.manifests, other.manifests, manifestRef.equal)
}

func (m manifestRef) equal(other manifestRef) bool {
	return m.id == other.id && slices.Equal(m.from, other.from) && slices.Equal(m.to, other.to)
}

// has reports whether an index lies within the array.
func (n *Node) has(index Index) bool {
	if !n.IsArray || len(index) != len(n.Grid) {
		return false
	}
	for axis, position := range index {
		if position >= n.Grid[axis] {
			return false
		}
	}
	return true
}

// Snapshot reads one snapshot, but none of its manifests.
func (r *Repository) Snapshot(ctx context.Context, id ID) (*Snapshot, error) {
	if latest := r.latest.Load(); latest != nil && latest.ID == id {
		return latest, nil
	}
	key := keyOf(snapshotsFolder, id)
	snapshot, err := load(ctx, r, key, decodeSnapshot)
	if err != nil {
		return nil, err
	}
	if snapshot.ID != id {
		return nil, r.damaged(key, errors.New("it holds another snapshot"))
	}
	snapshot.repository = r
	r.latest.Store(snapshot)
	return snapshot, nil
}

// The fields of the table Snapshot (snapshot.fbs). The old ones are those of version 1.
const (
	snapshotID = iota
	_
	snapshotNodes
	snapshotTime
	snapshotMessage
	snapshotMetadata
	snapshotOldManifests
	snapshotManifests
)

// The fields of the table NodeSnapshot, and the types of its union.
const (
	nodeID = iota
	nodePath
	nodeDocument
	nodeType
	nodeData

	arrayNode uint8 = 1
	groupNode uint8 = 2
)

// The fields of the table ArrayNodeData.
const (
	arrayOldShape = iota
	arrayDims
	arrayManifests
	arrayShape
)

func decodeSnapshot(file []byte) (*Snapshot, error) {
	buffer, version, err := unpackFile(snapshotFile, file)
	if err != nil {
		return nil, err
	}
	reader := flat.NewReader(buffer)
	root := reader.Root()
	root.Require(snapshotNodes)
	snapshot := &Snapshot{Nodes: map[string]*Node{}}
	root.Struct(snapshotID, snapshot.ID[:])
	snapshot.Time, snapshot.Message = readTime(root, snapshotTime), root.Text(snapshotMessage)
	if version == specVersion { // before that it was MessagePack
		snapshot.metadata = readMetadata(root, snapshotMetadata)
	}
	files := readManifestFiles(root)
	for entry := range root.Tables(snapshotNodes) {
		node := &Node{Document: entry.Bytes(nodeDocument, 1), IsArray: entry.Uint8(nodeType) == arrayNode}
		entry.Struct(nodeID, node.ID[:])
		if node.IsArray {
			node.readShape(reader, entry.Table(nodeData))
			node.readManifests(reader, entry.Table(nodeData), files)
		}
		path, isAbsolute := strings.CutPrefix(entry.Text(nodePath), "/")
		reader.Require(isAbsolute && validPath(path) && snapshot.Nodes[path] == nil)
		reader.Require(node.IsArray || entry.Uint8(nodeType) == groupNode)
		snapshot.Nodes[path] = node
	}
	return snapshot, reader.Err()
}

func validPath(path string) bool { return path == "" || storage.CheckKey(path) == nil }

// readManifestFiles returns the size and the count of each manifest.
func readManifestFiles(root flat.Table) map[ID]manifestRef {
	files := map[ID]manifestRef{}
	const oldSize, oldSizeAt, oldCountAt = 32, 16, 24
	for old := range slices.Chunk(root.Bytes(snapshotOldManifests, oldSize), oldSize) {
		size, count := binary.LittleEndian.Uint64(old[oldSizeAt:]), binary.LittleEndian.Uint32(old[oldCountAt:])
		files[ID(old)] = manifestRef{id: ID(old), size: size, count: count}
	}
	const id, size, count = 0, 1, 2
	for entry := range root.Tables(snapshotManifests) {
		file := manifestRef{size: entry.Uint64(size), count: entry.Uint32(count)}
		entry.Struct(id, file.id[:])
		files[file.id] = file
	}
	return files
}

func (n *Node) readShape(reader *flat.Reader, array flat.Table) {
	const oldSize = 16
	for old := range slices.Chunk(array.Bytes(arrayOldShape, oldSize), oldSize) {
		length, chunk := binary.LittleEndian.Uint64(old), binary.LittleEndian.Uint64(old[8:])
		count := countChunks(length, max(chunk, 1))
		reader.Require(count <= math.MaxUint32 && !array.Has(arrayShape))
		n.shape, n.Grid = append(n.shape, length), append(n.Grid, uint32(count))
	}
	const length, count, name = 0, 1, 0
	for dimension := range array.Tables(arrayShape) {
		n.shape, n.Grid = append(n.shape, dimension.Uint64(length)), append(n.Grid, dimension.Uint32(count))
	}
	for dimension := range array.Tables(arrayDims) {
		n.dims = append(n.dims, dimension.Text(name))
	}
	reader.Require(len(n.Grid) <= maxDimensions)
}

func countChunks(length, chunk uint64) uint64 { return length/chunk + min(length%chunk, 1) }

// rangeSize is the bytes of a ChunkIndexRange, which is two uint32.
const rangeSize = 8

func (n *Node) readManifests(reader *flat.Reader, array flat.Table, files map[ID]manifestRef) {
	const object, extents = 0, 1
	array.Require(arrayManifests)
	for entry := range array.Tables(arrayManifests) {
		var id ID
		entry.Struct(object, id[:])
		manifest, listed := files[id]
		for extent := range slices.Chunk(entry.Bytes(extents, rangeSize), rangeSize) {
			manifest.from = append(manifest.from, binary.LittleEndian.Uint32(extent))
			manifest.to = append(manifest.to, binary.LittleEndian.Uint32(extent[4:]))
		}
		if len(n.Grid) == 0 { // the library may give a scalar one extent
			manifest.from, manifest.to = nil, nil
		}
		reader.Require(listed && len(manifest.from) == len(n.Grid))
		n.manifests = append(n.manifests, manifest)
	}
}

// manifestFiles returns every manifest of the snapshot once.
func (s *Snapshot) manifestFiles() map[ID]manifestRef {
	files := map[ID]manifestRef{}
	for _, node := range s.Nodes {
		for _, manifest := range node.manifests {
			files[manifest.id] = manifest
		}
	}
	return files
}

func (s *Snapshot) encode() []byte {
	const bytesPerNode, bytesPerManifest = 2048, 128
	files := s.manifestFiles()
	w := flat.NewWriter(bytesPerNode*len(s.Nodes) + bytesPerManifest*len(files))
	nodes := flat.Each(w, slices.Sorted(maps.Keys(s.Nodes)), func(path string) flat.Offset {
		node := s.Nodes[path]
		kind, data := node.writeData(w)
		return w.Table(flat.Struct(node.ID[:]), w.Text("/"+path), w.Elements(node.Document, 1), kind, data)
	})
	manifests := flat.Each(w, slices.SortedFunc(maps.Keys(files), compareIDs), func(id ID) flat.Offset {
		return w.Table(flat.Struct(id[:]), files[id].size, files[id].count)
	})
	return packFile(snapshotFile, w, w.Table(flat.Struct(s.ID[:]), nil, nodes, microseconds(s.Time),
		w.Text(s.Message), writeMetadata(w, s.metadata), w.Empty(), manifests))
}

func (n *Node) writeData(w flat.Writer) (kind uint8, data flat.Offset) {
	if !n.IsArray {
		return groupNode, w.Table()
	}
	var dims flat.Offset
	if n.dims != nil {
		dims = flat.Each(w, n.dims, func(name string) flat.Offset { return w.Table(w.OptionalText(name)) })
	}
	manifests := flat.Each(w, n.manifests, func(manifest manifestRef) flat.Offset {
		var extents []byte
		for axis := range manifest.from {
			extents = binary.LittleEndian.AppendUint32(extents, manifest.from[axis])
			extents = binary.LittleEndian.AppendUint32(extents, manifest.to[axis])
		}
		return w.Table(flat.Struct(manifest.id[:]), w.Elements(extents, rangeSize))
	})
	var shape []flat.Offset
	for axis, length := range n.shape {
		shape = append(shape, w.Table(length, n.Grid[axis]))
	}
	return arrayNode, w.Table(w.Empty(), dims, manifests, w.List(shape))
}

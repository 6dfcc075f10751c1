package icechunk

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/firecube/firecube/storage/icechunk/internal/flat"
)

// transaction says what a commit changed (transaction_log.fbs). The library reads it to find
// conflicts when it rebases its own work over that commit.
type transaction struct {
	groups, arrays nodeChanges
	chunks         map[NodeID][]Index
	moves          []move
}

type nodeChanges struct{ created, deleted, updated []NodeID }

type move struct {
	from, to string
	node     *Node
}

func (t *transaction) changesOf(node *Node) *nodeChanges {
	if node.IsArray {
		return &t.arrays
	}
	return &t.groups
}

func pathsByID(nodes map[string]*Node) map[NodeID]string {
	paths := make(map[NodeID]string, len(nodes))
	for path, node := range nodes {
		paths[node.ID] = path
	}
	return paths
}

// compareNodes notes how two sets of nodes differ.
func (t *transaction) compareNodes(before, after map[string]*Node) {
	unmatched := pathsByID(before)
	for path, node := range after {
		changes := t.changesOf(node)
		oldPath, existed := unmatched[node.ID]
		delete(unmatched, node.ID)
		if !existed {
			changes.created = append(changes.created, node.ID)
			continue
		}
		if !bytes.Equal(before[oldPath].Document, node.Document) {
			changes.updated = append(changes.updated, node.ID)
		}
		if oldPath != path {
			t.moves = append(t.moves, move{oldPath, path, node})
		}
	}
	for id, path := range unmatched {
		changes := t.changesOf(before[path])
		changes.deleted = append(changes.deleted, id)
	}
}

func (t *transaction) noteChunks(node NodeID, indexes []Index) {
	if len(indexes) == 0 {
		return
	}
	if t.chunks == nil {
		t.chunks = map[NodeID][]Index{}
	}
	t.chunks[node] = append(t.chunks[node], indexes...)
}

// features returns those that the commit uses.
func (t *transaction) features() []feature {
	used := []feature{committing}
	for wanted, uses := range map[feature]int{
		creatingNodes:  len(t.groups.created) + len(t.arrays.created),
		deletingNodes:  len(t.groups.deleted) + len(t.arrays.deleted),
		updatingArrays: len(t.arrays.updated),
		updatingGroups: len(t.groups.updated),
		updatingChunks: len(t.chunks),
		movingNodes:    len(t.moves),
	} {
		if uses > 0 {
			used = append(used, wanted)
		}
	}
	return used
}

func (t *transaction) encode(id ID) []byte {
	w := flat.NewWriter(1 << 10)
	writeIDs := func(ids []NodeID) flat.Offset {
		var data []byte
		for _, node := range slices.SortedFunc(slices.Values(ids), compareNodeIDs) {
			data = append(data, node[:]...)
		}
		return w.Elements(data, len(NodeID{}))
	}
	chunks := flat.Each(w, slices.SortedFunc(maps.Keys(t.chunks), compareNodeIDs), func(node NodeID) flat.Offset {
		indexes := slices.CompactFunc(slices.SortedFunc(slices.Values(t.chunks[node]), compareIndexes), slices.Equal)
		list := flat.Each(w, indexes, func(index Index) flat.Offset { return w.Table(w.Numbers(index)) })
		return w.Table(flat.Struct(node[:]), list)
	})
	slices.SortFunc(t.moves, func(a, b move) int { return cmp.Compare(a.to, b.to) })
	moves := flat.Each(w, t.moves, func(moved move) flat.Offset {
		var isArray uint8
		if moved.node.IsArray {
			isArray = 1
		}
		return w.Table(w.Text("/"+moved.from), w.Text("/"+moved.to), flat.Struct(moved.node.ID[:]), isArray)
	})
	return packFile(transactionFile, w, w.Table(
		flat.Struct(id[:]),
		writeIDs(t.groups.created), writeIDs(t.arrays.created),
		writeIDs(t.groups.deleted), writeIDs(t.arrays.deleted),
		writeIDs(t.arrays.updated), writeIDs(t.groups.updated),
		chunks, moves,
	))
}

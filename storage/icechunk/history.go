package icechunk

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/storage/icechunk/internal/flat"
	"github.com/firecube/firecube/storage/icechunk/internal/flex"
)

// Main is the branch that every repository has.
const Main = "main"

// History is a repository's snapshots at one moment, with their names.
type History struct {
	Snapshots      map[ID]*SnapshotInfo
	Branches, Tags map[string]ID
}

// SnapshotInfo describes a commit.
type SnapshotInfo struct {
	// Parent is zero for the first snapshot.
	ID, Parent ID
	Time       time.Time
	Message    string

	metadata []metadataItem
	// expired names the transaction logs of the snapshots that lay between Parent and this one, oldest first.
	expired []ID
}

// Ancestry returns a snapshot and those before it, newest first.
func (h *History) Ancestry(id ID) (line []*SnapshotInfo) {
	for info := h.Snapshots[id]; info != nil; info = h.Snapshots[info.Parent] {
		line = append(line, info)
	}
	return line
}

// Resolve returns the snapshot that a branch, a tag or an id names.
func (h *History) Resolve(name string) (ID, error) {
	for _, names := range []map[string]ID{h.Branches, h.Tags} {
		if id, found := names[name]; found {
			return id, nil
		}
	}
	if id, err := ParseID(name); err == nil && h.Snapshots[id] != nil {
		return id, nil
	}
	return ID{}, fmt.Errorf("the repository has no branch, tag or snapshot %q", name)
}

// hasCycle reports whether a snapshot is its own ancestor.
func (h *History) hasCycle() bool {
	reachedFrom := make(map[ID]ID, len(h.Snapshots))
	for start := range h.Snapshots {
		for id := start; !id.IsZero(); id = h.Snapshots[id].Parent {
			if from, seen := reachedFrom[id]; seen {
				if from == start {
					return true
				}
				break
			}
			reachedFrom[id] = start
		}
	}
	return false
}

// metadataItem is a named FlexBuffer. It stays encoded, so that it is carried over exactly.
type metadataItem struct {
	name  string
	value []byte
}

// Metadata returns what the commit's author attached to it, as values of the types nil, bool, int64, float64,
// string, []any and map[string]any. An entry that cannot be decoded is left out.
func (s *SnapshotInfo) Metadata() map[string]any {
	values := make(map[string]any, len(s.metadata))
	for _, item := range s.metadata {
		if value, err := flex.Decode(item.value); err == nil {
			values[item.name] = value
		}
	}
	return values
}

func encodeMetadata(values map[string]any) (items []metadataItem, err error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value, err := flex.Encode(values[name])
		if err != nil {
			return nil, fmt.Errorf("the commit's metadata %s: %w", name, err)
		}
		items = append(items, metadataItem{name, value})
	}
	return items, nil
}

func readMetadata(table flat.Table, field int) (items []metadataItem) {
	const name, value = 0, 1
	for item := range table.Tables(field) {
		items = append(items, metadataItem{item.Text(name), item.Bytes(value, 1)})
	}
	return items
}

func writeMetadata(w flat.Writer, items []metadataItem) flat.Offset {
	return flat.Each(w, items, func(item metadataItem) flat.Offset {
		return w.Table(w.Text(item.name), w.Elements(item.value, 1))
	})
}

func readTime(table flat.Table, field int) time.Time {
	return time.UnixMicro(int64(table.Uint64(field))).UTC()
}

func microseconds(moment time.Time) uint64 { return uint64(moment.UnixMicro()) }

// nowAfter returns the time, or the first one after another if the clock is behind that. Times must rise strictly.
func nowAfter(earlier time.Time) time.Time {
	return time.UnixMicro(max(time.Now().UnixMicro(), earlier.UnixMicro()+1)).UTC()
}

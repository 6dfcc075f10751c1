package icechunk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/firecube/firecube/storage/icechunk/internal/flat"
)

// repoInfo is all that the object "repo" holds (repo.fbs).
type repoInfo struct {
	History
	deletedTags []string
	status      status
	metadata    []metadataItem
	// operations is the newest page of the log of operations, newest first.
	operations []operation
	// earlierPage names the backup in which that log goes on.
	earlierPage string
	// config is a FlexBuffer, and the flags are vectors of uint16.
	config, enabledFlags, disabledFlags, extra []byte
}

// clone returns a copy to edit. It shares the descriptions of snapshots, which are replaced rather than changed.
func (info *repoInfo) clone() *repoInfo {
	own := *info
	own.History = History{maps.Clone(info.Snapshots), maps.Clone(info.Branches), maps.Clone(info.Tags)}
	own.deletedTags, own.operations = slices.Clone(info.deletedTags), slices.Clone(info.operations)
	return &own
}

// The fields of the table Repo.
const (
	repoVersion = iota
	repoTags
	repoBranches
	repoDeletedTags
	repoSnapshots
	repoStatus
	repoMetadata
	repoOperations
	repoEarlierPage
	repoConfig
	repoEnabledFlags
	repoDisabledFlags
	repoExtra
	repoUnknown
)

// The fields of the table SnapshotInfo.
const (
	infoID = iota
	infoParent
	infoTime
	infoMessage
	infoMetadata
	infoExpired
	infoUnknown
)

// noParent is -1, as the position of a snapshot's parent.
const noParent uint32 = math.MaxUint32

var errUnknownFields = fmt.Errorf("it uses features that came after version 2.1 of Icechunk's specification, so %w",
	ErrNewer)

func decodeRepoInfo(file []byte) (*repoInfo, error) {
	buffer, _, err := unpackFile(repoFile, file)
	if err != nil {
		return nil, err
	}
	reader := flat.NewReader(buffer)
	root := reader.Root()
	root.Require(repoTags, repoBranches, repoDeletedTags, repoSnapshots, repoOperations)
	if reader.Err() == nil && (root.Uint8(repoVersion) > specVersion || root.HasFrom(repoUnknown)) {
		return nil, errUnknownFields
	}
	info := &repoInfo{
		deletedTags:   root.Texts(repoDeletedTags),
		status:        readStatus(root.Table(repoStatus)),
		metadata:      readMetadata(root, repoMetadata),
		earlierPage:   root.Text(repoEarlierPage),
		config:        root.Bytes(repoConfig, 1),
		enabledFlags:  root.Bytes(repoEnabledFlags, 2),
		disabledFlags: root.Bytes(repoDisabledFlags, 2),
		extra:         root.Bytes(repoExtra, 1),
	}
	if info.History, err = readHistory(reader, root); err != nil {
		return nil, err
	}
	for entry := range root.Tables(repoOperations) {
		info.operations = append(info.operations, readOperation(reader, entry))
	}
	reader.Require(root.Uint8(repoVersion) == specVersion && len(info.operations) > 0)
	return info, reader.Err()
}

func readHistory(reader *flat.Reader, root flat.Table) (History, error) {
	var ids []ID
	for entry := range root.Tables(repoSnapshots) {
		var id ID
		entry.Struct(infoID, id[:])
		reader.Require(!id.IsZero() && (ids == nil || compareIDs(ids[len(ids)-1], id) < 0))
		ids = append(ids, id)
	}
	idAt := func(position uint32) ID {
		reader.Require(int(position) < len(ids))
		if reader.Err() != nil {
			return ID{}
		}
		return ids[position]
	}
	history := History{Snapshots: make(map[ID]*SnapshotInfo, len(ids))}
	for entry := range root.Tables(repoSnapshots) {
		if entry.HasFrom(infoUnknown) {
			return history, errUnknownFields
		}
		info := &SnapshotInfo{Time: readTime(entry, infoTime), Message: entry.Text(infoMessage)}
		entry.Struct(infoID, info.ID[:])
		info.metadata = readMetadata(entry, infoMetadata)
		if parent := entry.Uint32(infoParent); parent != noParent {
			info.Parent = idAt(parent)
		}
		for id := range slices.Chunk(entry.Bytes(infoExpired, len(ID{})), len(ID{})) {
			info.expired = append(info.expired, ID(id))
		}
		history.Snapshots[info.ID] = info
	}
	readNames := func(field int) map[string]ID {
		const name, position = 0, 1
		names := map[string]ID{}
		for entry := range root.Tables(field) {
			names[entry.Text(name)] = idAt(entry.Uint32(position))
		}
		return names
	}
	history.Tags, history.Branches = readNames(repoTags), readNames(repoBranches)
	if err := reader.Err(); err != nil {
		return history, err
	}
	if history.Branches[Main].IsZero() || history.hasCycle() {
		return history, errors.New("it has no branch main, or a snapshot is its own ancestor")
	}
	return history, nil
}

func (info *repoInfo) encode() []byte {
	const bytesPerEntry = 192
	w := flat.NewWriter(bytesPerEntry*(len(info.Snapshots)+len(info.operations)) + len(info.config))
	ids := slices.SortedFunc(maps.Keys(info.Snapshots), compareIDs)
	positionOf := func(id ID) uint32 {
		if position, found := slices.BinarySearchFunc(ids, id, compareIDs); found {
			return uint32(position)
		}
		return noParent
	}
	writeNames := func(names map[string]ID) flat.Offset {
		return flat.Each(w, slices.Sorted(maps.Keys(names)), func(name string) flat.Offset {
			return w.Table(w.Text(name), positionOf(names[name]))
		})
	}
	snapshots := flat.Each(w, ids, func(id ID) flat.Offset {
		snapshot := info.Snapshots[id]
		var expired []byte
		for _, log := range snapshot.expired {
			expired = append(expired, log[:]...)
		}
		return w.Table(flat.Struct(id[:]), positionOf(snapshot.Parent), microseconds(snapshot.Time),
			w.Text(snapshot.Message), writeMetadata(w, snapshot.metadata), w.OptionalElements(expired, len(ID{})))
	})
	return packFile(repoFile, w, w.Table(
		uint8(specVersion),
		writeNames(info.Tags),
		writeNames(info.Branches),
		flat.Each(w, slices.Sorted(slices.Values(info.deletedTags)), w.Text),
		snapshots,
		info.status.write(w),
		writeMetadata(w, info.metadata),
		flat.Each(w, info.operations, func(entry operation) flat.Offset { return entry.write(w) }),
		w.OptionalText(info.earlierPage),
		w.OptionalElements(info.config, 1),
		w.OptionalElements(info.enabledFlags, 2),
		w.OptionalElements(info.disabledFlags, 2),
		w.OptionalElements(info.extra, 1),
	))
}

// status says whether the repository may be changed.
type status struct {
	availability uint8
	setAt        uint64
	reason       string
}

const online = 0

func readStatus(table flat.Table) status {
	const availability, setAt, reason = 0, 1, 2
	return status{table.Uint8(availability), table.Uint64(setAt), table.Text(reason)}
}

func (s status) write(w flat.Writer) flat.Offset {
	return w.Table(s.availability, s.setAt, w.OptionalText(s.reason))
}

// feature is an operation that a repository's owner can switch off with a flag.
type feature struct {
	flag uint16
	name string
}

var (
	committing     = feature{1, "commit"}
	movingNodes    = feature{3, "move_node"}
	creatingTags   = feature{4, "create_tag"}
	deletingTags   = feature{5, "delete_tag"}
	creatingNodes  = feature{7, "create_new_nodes"}
	deletingNodes  = feature{8, "delete_nodes"}
	updatingChunks = feature{9, "update_chunks"}
	updatingArrays = feature{10, "update_array_metadata"}
	updatingGroups = feature{11, "update_group_metadata"}
	collecting     = feature{15, "garbage_collection"}
	expiring       = feature{16, "expiration"}
	configuring    = feature{18, "update_config"}
)

// allow refuses a change that the repository's status or flags forbid.
func (info *repoInfo) allow(features ...feature) error {
	if info.status.availability != online {
		return fmt.Errorf("the repository is read-only (reason: %q); "+
			"set its status to online with the Icechunk library",
			info.status.reason)
	}
	for _, wanted := range features {
		if hasFlag(info.disabledFlags, wanted.flag) && !hasFlag(info.enabledFlags, wanted.flag) {
			return fmt.Errorf("the repository's feature flag %s is off; set it with the Icechunk library", wanted.name)
		}
	}
	return nil
}

func hasFlag(flags []byte, wanted uint16) bool {
	for flag := range slices.Chunk(flags, 2) {
		if binary.LittleEndian.Uint16(flag) == wanted {
			return true
		}
	}
	return false
}

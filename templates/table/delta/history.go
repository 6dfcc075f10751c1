package delta

import (
	"context"
	"maps"
	"slices"

	"github.com/firecube/firecube/storage"
)

func (l *Log) find(version int64, ending string) (storage.Info, bool) {
	key := logKey(version, ending)
	if i := slices.IndexFunc(l.objects[version], func(object storage.Info) bool { return object.Key == key }); i >= 0 {
		return l.objects[version][i], true
	}
	return storage.Info{}, false
}

// Entry is a version in the history of a table.
type Entry struct {
	// Snapshot is the table after the commit. It changes once the visit is over.
	*Snapshot
	Info    Info
	Actions []Action
}

// Added returns the keys of the files that the commit added.
func (e Entry) Added() (keys []string) {
	for _, action := range e.Actions {
		if action.Add != nil {
			keys = append(keys, keyOf(action.Add.Path))
		}
	}
	return keys
}

// Replay visits every version that a newly opened log can still rebuild, oldest first.
func (l *Log) Replay(ctx context.Context, visit func(Entry)) error {
	base, first := l.oldestStart()
	s, err := l.start(ctx, base)
	if err != nil {
		return err
	}
	if first > base && base >= 0 { // Only the checkpoint is left of this version.
		object, _ := l.find(base, checkpointEnding)
		visit(Entry{Snapshot: s, Info: Info{Timestamp: object.ModTime.UnixMilli()}})
	}
	return l.eachCommit(ctx, first, l.Version, func(version int64, actions []Action) error {
		// A checkpoint already includes its own commit, and to apply that again changes nothing.
		if err := s.apply(version, actions); err != nil {
			return err
		}
		entry := Entry{Snapshot: s, Actions: actions}
		if i := slices.IndexFunc(actions, func(action Action) bool { return action.Info != nil }); i >= 0 {
			entry.Info = *actions[i].Info
		}
		if entry.Info.Timestamp <= 0 {
			object, _ := l.find(version, commitEnding)
			entry.Info.Timestamp = object.ModTime.UnixMilli()
		}
		visit(entry)
		return nil
	})
}

// oldestStart returns the oldest checkpoint, or -1, from which commits lead to the latest version with no gap.
// It also returns the first commit to read from there.
func (l *Log) oldestStart() (base, first int64) {
	base = l.checkpointed
	for version := l.Version; ; version-- {
		if _, has := l.find(version, checkpointEnding); has || version < 0 {
			base = version
		}
		if _, has := l.find(version, commitEnding); !has {
			return base, max(base, version+1)
		}
	}
}

// Obsolete returns the objects of a newly opened log that no version from some version on needs, oldest first.
// This is the protocol's "Metadata Cleanup".
func (l *Log) Obsolete(oldestKept int64) (objects []storage.Info) {
	versions := slices.Sorted(maps.Keys(l.objects))
	for i, version := range slices.Backward(versions) {
		if _, has := l.find(version, checkpointEnding); has && version <= oldestKept {
			for _, earlier := range versions[:i] {
				objects = append(objects, l.objects[earlier]...)
			}
			break
		}
	}
	return objects
}

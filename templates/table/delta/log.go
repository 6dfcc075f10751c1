package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// Folder holds the log, below the table's root.
const Folder = "_delta_log"

const (
	commitEnding, checkpointEnding = ".json", ".checkpoint.parquet"
	lastCheckpointKey              = Folder + "/_last_checkpoint"
	versionDigits                  = 20
	// checkpointInterval bounds the commits that a reader replays. A checkpoint lists every file, so
	// more frequent ones would cost a long history much storage.
	checkpointInterval = 50
)

// ErrUnusable marks a log that is damaged, or needs more of the protocol than this package has.
var ErrUnusable = errors.New("cannot use the Delta log")

// Log is a table's log, and the table at its latest known version.
type Log struct {
	*Snapshot
	store storage.Store
	// objects are those of each version, as they were listed: its commit, and any checkpoint or checksum.
	objects map[int64][]storage.Info
	// checkpointed is the version of the latest checkpoint, or -1.
	checkpointed int64
}

func logKey(version int64, ending string) string {
	return fmt.Sprintf("%s/%0*d%s", Folder, versionDigits, version, ending)
}

// Open lists the log, and reads the latest checkpoint and the commits after it. With no log, the table is new.
func Open(ctx context.Context, store storage.Store) (*Log, error) {
	l := &Log{store: store, objects: map[int64][]storage.Info{}, checkpointed: -1}
	latest := int64(-1)
	for object, err := range store.List(ctx, Folder) {
		if err != nil {
			return nil, err
		}
		digits, _, _ := strings.Cut(strings.TrimPrefix(object.Key, Folder+"/"), ".")
		number, err := strconv.ParseUint(digits, 10, 62)
		if err != nil || len(digits) != versionDigits {
			continue
		}
		version := int64(number)
		l.objects[version] = append(l.objects[version], object)
		switch object.Key {
		case logKey(version, checkpointEnding):
			l.checkpointed, latest = max(l.checkpointed, version), max(latest, version)
		case logKey(version, commitEnding):
			latest = max(latest, version)
		}
	}
	var err error
	if l.Snapshot, err = l.start(ctx, l.checkpointed); err != nil {
		return nil, err
	}
	err = l.eachCommit(ctx, l.checkpointed+1, latest, func(version int64, actions []Action) error {
		return l.apply(version, actions)
	})
	if err != nil {
		return nil, err
	}
	return l, l.checkUsable()
}

func (l *Log) unusable(key string, err error) error {
	return fmt.Errorf("%w: %s/%s: %w", ErrUnusable, l.store.URI(), key, err)
}

func (l *Log) checkUsable() error {
	if err := l.checkWritable(); err != nil {
		return l.unusable(Folder, err)
	}
	return nil
}

// start returns the table at a checkpoint, or for -1 before its first commit.
func (l *Log) start(ctx context.Context, checkpoint int64) (*Snapshot, error) {
	s := newSnapshot()
	if checkpoint < 0 {
		return s, nil
	}
	key := logKey(checkpoint, checkpointEnding)
	data, err := l.store.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	actions, err := parseCheckpoint(data)
	if err == nil {
		err = s.apply(checkpoint, actions)
	}
	if err != nil {
		return nil, l.unusable(key, err)
	}
	return s, nil
}

// eachCommit fetches many commits at a time, and visits them in order. An error of visit is the commit's fault.
func (l *Log) eachCommit(ctx context.Context, first, last int64, visit func(int64, []Action) error) error {
	for ; first <= last; first += storage.Requests {
		fetched := make([][]byte, min(storage.Requests, last-first+1))
		err := contract.Parallel(ctx, len(fetched), len(fetched), func(_, i int) (err error) {
			key := logKey(first+int64(i), commitEnding)
			if fetched[i], err = l.store.Get(ctx, key); errors.Is(err, storage.ErrNotFound) {
				return l.unusable(key, errors.New("it is missing"))
			}
			return err
		})
		if err != nil {
			return err
		}
		for i, data := range fetched {
			actions, err := parseCommit(data)
			if err == nil {
				err = visit(first+int64(i), actions)
			}
			if err != nil {
				return l.unusable(logKey(first+int64(i), commitEnding), err)
			}
		}
	}
	return nil
}

// Commit makes the next version. If that fails or another writer was first, the log must be opened
// again, and the error of the latter is storage.ErrExists.
func (l *Log) Commit(ctx context.Context, actions []Action) error {
	if err := l.store.Create(ctx, logKey(l.Version+1, commitEnding), encodeCommit(actions)); err != nil {
		return err
	}
	if err := l.apply(l.Version+1, actions); err != nil || l.Version-max(l.checkpointed, 0) < checkpointInterval {
		return err
	}
	return l.checkpoint(ctx)
}

func (l *Log) checkpoint(ctx context.Context) error {
	data, rows, err := encodeCheckpoint(l.Snapshot, time.Now())
	if err != nil {
		return err
	}
	if err := l.store.Put(ctx, logKey(l.Version, checkpointEnding), data); err != nil {
		return err
	}
	l.checkpointed = l.Version
	pointer, _ := json.Marshal(map[string]int64{"version": l.Version, "size": rows})
	return l.store.Put(ctx, lastCheckpointKey, pointer)
}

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
		if object, _ := l.find(version, commitEnding); entry.Info.Timestamp <= 0 {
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

package delta

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	if err := l.eachCommit(ctx, l.checkpointed+1, latest, l.apply); err != nil {
		return nil, err
	}
	if err := l.checkWritable(); err != nil {
		return nil, l.unusable(Folder, err)
	}
	return l, nil
}

func (l *Log) unusable(key string, err error) error {
	return fmt.Errorf("%w: %s/%s: %w", ErrUnusable, l.store.URI(), key, err)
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

// Commit makes the next version, or gives storage.ErrExists if another writer was first.
// After any error the log must be opened again.
func (l *Log) Commit(ctx context.Context, actions []Action) error {
	if err := l.store.Create(ctx, logKey(l.Version+1, commitEnding), encodeCommit(actions)); err != nil {
		return err
	}
	if err := l.apply(l.Version+1, actions); err != nil {
		return err
	}
	if l.Version-max(l.checkpointed, 0) < checkpointInterval {
		return nil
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

package icechunk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
)

// ErrNoRepository means that a store has no object "repo".
var ErrNoRepository = errors.New("there is no Icechunk repository")

// Files is the part of a storage.Store that reading a snapshot needs.
type Files interface {
	zarr.Source
	URI() string
}

// Repository is the Icechunk repository at the root of a store. It is safe for concurrent use.
type Repository struct {
	files Files
	// store is files, or nil in a repository that only serves a snapshot.
	store     storage.Store
	manifests manifestCache
	// latest is the snapshot that was last read or written, which the next commit is likely to build on.
	latest atomic.Pointer[Snapshot]
	// lastInfo spares decoding "repo" while it stays the same.
	lastInfo        atomic.Pointer[decodedInfo]
	knownContainers atomic.Pointer[[]namedPrefix]
}

// Open returns the repository of a store, or ErrNoRepository.
func Open(ctx context.Context, store storage.Store) (*Repository, error) {
	r := &Repository{files: store, store: store}
	if _, _, err := r.readInfo(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// Create makes an empty repository, unless the store has one, and opens it.
func Create(ctx context.Context, store storage.Store) (*Repository, error) {
	r, err := Open(ctx, store)
	if !errors.Is(err, ErrNoRepository) {
		return r, err
	}
	r = &Repository{files: store, store: store}
	if failure := r.initialize(ctx); failure != nil {
		// Another writer may have been faster, and may even have committed.
		if r, err = Open(ctx, store); err != nil {
			return nil, failure
		}
	}
	return r, nil
}

func (r *Repository) initialize(ctx context.Context) error {
	if err := r.checkUnused(ctx); err != nil {
		return err
	}
	first := &Snapshot{SnapshotInfo: SnapshotInfo{ID: FirstSnapshot, Time: nowAfter(time.Time{})}}
	first.Message = "Repository initialized"
	first.metadata, _ = encodeMetadata(map[string]any{"__icechunk": map[string]any{"is_root": true}})
	for folder, file := range map[string][]byte{
		snapshotsFolder:    first.encode(),
		transactionsFolder: new(transaction).encode(FirstSnapshot),
	} {
		err := r.store.Create(ctx, keyOf(folder, FirstSnapshot), file)
		if err != nil && !errors.Is(err, storage.ErrExists) {
			return err
		}
	}
	// The stored one counts, which may be that of an earlier attempt.
	first, err := r.Snapshot(ctx, FirstSnapshot)
	if err != nil {
		return err
	}
	info := repoInfo{
		History: History{
			Snapshots: map[ID]*SnapshotInfo{FirstSnapshot: &first.SnapshotInfo},
			Branches:  map[string]ID{Main: FirstSnapshot},
		},
		status:     status{availability: online, setAt: microseconds(first.Time)},
		operations: []operation{{kind: repoInitialized, time: first.Time}},
	}
	return r.store.Create(ctx, RepoKey, info.encode())
}

// checkUnused refuses a store that has snapshots, which a new "repo" would turn into garbage.
func (r *Repository) checkUnused(ctx context.Context) error {
	names, err := r.store.Folders(ctx, "")
	switch {
	case err != nil:
		return err
	case slices.Contains(names, "repo.d"):
		return fmt.Errorf("%s: %w", r.files.URI(), errUnknownFields)
	case slices.Contains(names, path.Dir(path.Dir(oldMainKey))):
		return fmt.Errorf("%s follows version 1 of Icechunk's specification; "+
			"upgrade it with icechunk.upgrade_icechunk_repository", r.files.URI())
	}
	for object, err := range r.store.List(ctx, snapshotsFolder) {
		if err != nil {
			return err
		}
		if object.Key != keyOf(snapshotsFolder, FirstSnapshot) {
			return r.damaged(RepoKey, errors.New("it is missing"))
		}
	}
	return nil
}

// damaged returns the error about a file. It hides the cause's chain, so that no reader takes a
// lost file for a chunk that was never written.
func (r *Repository) damaged(key string, cause error) error {
	if errors.Is(cause, ErrNewer) {
		return fmt.Errorf("%s/%s: %w", r.files.URI(), key, cause)
	}
	advice := "restore that file from a backup"
	if key == RepoKey {
		advice += "; " + backupsFolder + "/ has its earlier versions, the newest first"
	}
	return fmt.Errorf("%s/%s: %s, so %w; %s", r.files.URI(), key, cause.Error(), ErrDamaged, advice)
}

// load reads and decodes a file that must exist.
func load[T any](ctx context.Context, r *Repository, key string, decode func([]byte) (*T, error)) (*T, error) {
	file, err := r.files.Get(ctx, key)
	if err != nil {
		return nil, r.lost(key, err)
	}
	decoded, err := decode(file)
	if err != nil {
		return nil, r.damaged(key, err)
	}
	return decoded, nil
}

// lost returns the error for a failure to read an object that must exist.
func (r *Repository) lost(key string, err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		return r.damaged(key, errors.New("it is missing (unless its snapshot has just expired)"))
	}
	return err
}

func (r *Repository) readInfo(ctx context.Context) (info *repoInfo, file []byte, err error) {
	file, err = r.files.Get(ctx, RepoKey)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, nil, fmt.Errorf("%w at %s", ErrNoRepository, r.files.URI())
	} else if err != nil {
		return nil, nil, err
	}
	if last := r.lastInfo.Load(); last != nil && bytes.Equal(last.file, file) {
		return last.info.clone(), file, nil
	}
	if info, err = decodeRepoInfo(file); err != nil {
		return nil, nil, r.damaged(RepoKey, err)
	}
	r.lastInfo.Store(&decodedInfo{file, info.clone()})
	return info, file, nil
}

type decodedInfo struct {
	file []byte
	info *repoInfo
}

// History reads the repository's snapshots, branches and tags as they are now.
func (r *Repository) History(ctx context.Context) (*History, error) {
	info, _, err := r.readInfo(ctx)
	if err != nil {
		return nil, err
	}
	return &info.History, nil
}

// Tip returns the newest snapshot of the branch main.
func (r *Repository) Tip(ctx context.Context) (*Snapshot, error) {
	history, err := r.History(ctx)
	if err != nil {
		return nil, err
	}
	return r.Snapshot(ctx, history.Branches[Main])
}

const (
	// maxSetbacks bounds how often one change may lose to other writers.
	maxSetbacks     = 1000
	pausePerSetback = 5 * time.Millisecond
	longestPause    = 500 * time.Millisecond
)

// update changes "repo" step by step. Each call of next edits it and returns the operation that it has made, or nil
// if it finds its work done. After a lost race or a lost reply it simply gets the object as that is then.
func (r *Repository) update(ctx context.Context, next func(*repoInfo) (*operation, error)) error {
	info, file, err := r.readInfo(ctx)
	for setbacks := 0; err == nil; {
		var entry *operation
		if entry, err = next(info); entry == nil || err != nil {
			return err
		}
		if err := r.store.Put(ctx, backupsFolder+"/"+info.record(*entry), file); err != nil {
			return err
		}
		old := file
		file = info.encode()
		failure := r.store.Replace(ctx, RepoKey, old, file)
		if failure == nil {
			r.lastInfo.Store(&decodedInfo{file, info.clone()})
			continue
		}
		if setbacks++; setbacks > maxSetbacks {
			return fmt.Errorf("other writers keep changing the repository; run again later: %w", failure)
		}
		time.Sleep(rand.N(min(time.Duration(setbacks)*pausePerSetback, longestPause)))
		info, file, err = r.readInfo(ctx)
		if !errors.Is(failure, storage.ErrChanged) && (err != nil || bytes.Equal(file, old)) {
			return failure
		}
	}
	return err
}

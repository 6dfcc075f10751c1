package icechunk

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// longestUpdate is far more than a writer takes from backing "repo" up to replacing it.
const longestUpdate = time.Hour

// Collection says which of the objects that no snapshot needs may be deleted.
type Collection struct {
	// Before spares younger objects, which a writer may be about to commit.
	Before time.Time
	// Dropped are snapshots that have expired. No writer is waiting to commit their objects, so Before spares none.
	Dropped []*SnapshotInfo
	// Keep, if set, spares further ones by key.
	Keep func(key string) bool
	// DryRun, if set, is the history to count by. Nothing is deleted then.
	DryRun *History
}

// Freed counts deleted objects.
type Freed struct {
	Objects int
	Bytes   int64
}

// Collect deletes the objects that no snapshot of the history needs. If a snapshot or a manifest
// cannot be read, it deletes nothing.
func (r *Repository) Collect(ctx context.Context, collection Collection) (freed Freed, err error) {
	// The listing comes first, so that the history has every commit that was made while it ran.
	garbage, err := r.candidates(ctx, collection)
	if err != nil {
		return Freed{}, err
	}
	info, _, err := r.readInfo(ctx)
	if err != nil {
		return Freed{}, err
	}
	if err := info.allow(collecting); err != nil {
		return Freed{}, err
	}
	if collection.DryRun != nil {
		info.History = *collection.DryRun
	}
	needed, err := r.neededKeys(ctx, info)
	if err != nil {
		return Freed{}, err
	}
	garbage = slices.DeleteFunc(garbage, func(object storage.Info) bool { return needed[object.Key] })
	for _, object := range garbage {
		freed.Objects++
		freed.Bytes += object.Size
	}
	if collection.DryRun != nil || len(garbage) == 0 {
		return freed, nil
	}
	if err := r.recordCollection(ctx, info.operations[0].time); err != nil {
		return Freed{}, err
	}
	deletions, ctx := storage.RequestGroup(ctx)
	for _, object := range garbage {
		deletions.Go(func() error { return r.store.Delete(ctx, object.Key) })
	}
	return freed, deletions.Wait()
}

// candidates lists the format's own objects that the collection does not spare.
func (r *Repository) candidates(ctx context.Context, collection Collection) (found []storage.Info, err error) {
	released := &keySet{keys: map[string]bool{}}
	reads, readsCtx := readGroup(ctx)
	for _, snapshot := range collection.Dropped {
		reads.Go(func() error { return unlessDamaged(r.markSnapshot(readsCtx, snapshot.ID, released)) })
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	for _, folder := range folders {
		for object, err := range r.store.List(ctx, folder) {
			if err != nil {
				return nil, err
			}
			name := strings.TrimPrefix(object.Key, folder+"/")
			if folder == backupsFolder && strings.HasPrefix(name, RepoKey+".") {
				name = strings.TrimPrefix(path.Ext(name), ".")
			}
			_, notOurs := ParseID(name)
			isKept := collection.Keep != nil && collection.Keep(object.Key)
			isSettled := released.keys[object.Key] || object.ModTime.Before(collection.Before)
			isOldBackup := folder == backupsFolder && time.Since(object.ModTime) > longestUpdate
			if notOurs == nil && !isKept && (isSettled || isOldBackup) {
				found = append(found, object)
			}
		}
	}
	return found, nil
}

// recordCollection puts a collection into the log of operations, unless one is there that is later than a time.
func (r *Repository) recordCollection(ctx context.Context, since time.Time) error {
	return r.update(ctx, func(info *repoInfo) (*operation, error) {
		for _, entry := range info.operations {
			if entry.kind == garbageCollected && entry.time.After(since) {
				return nil, nil
			}
		}
		return &operation{kind: garbageCollected}, info.allow(collecting)
	})
}

// readGroup is for tasks that each hold a whole manifest.
func readGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(storage.Requests / 4)
	return group, ctx
}

func unlessDamaged(err error) error {
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

// keySet is filled by many goroutines.
type keySet struct {
	mutex sync.Mutex
	keys  map[string]bool
}

// add reports whether the key is new.
func (s *keySet) add(key string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.keys[key]
	s.keys[key] = true
	return !known
}

func (r *Repository) neededKeys(ctx context.Context, info *repoInfo) (map[string]bool, error) {
	needed := &keySet{keys: map[string]bool{}}
	reads, ctx := readGroup(ctx)
	for id, snapshot := range info.Snapshots {
		for _, log := range append([]ID{id}, snapshot.expired...) {
			needed.add(keyOf(transactionsFolder, log))
		}
		reads.Go(func() error { return r.markSnapshot(ctx, id, needed) })
	}
	// Any backup that the newest page names can become the start of the chain of pages.
	reads.Go(func() error { return r.markPages(ctx, info.earlierPage, needed) })
	for _, entry := range info.operations {
		reads.Go(func() error { return r.markPages(ctx, entry.backup, needed) })
	}
	return needed.keys, reads.Wait()
}

func (r *Repository) markSnapshot(ctx context.Context, id ID, needed *keySet) error {
	needed.add(keyOf(snapshotsFolder, id))
	snapshot, err := r.Snapshot(ctx, id)
	if err != nil {
		return err
	}
	for file := range snapshot.manifestFiles() {
		if !needed.add(keyOf(manifestsFolder, file)) {
			continue
		}
		m, err := r.manifest(ctx, file)
		if err != nil {
			return err
		}
		objects := map[ID]bool{}
		for _, list := range m.arrays {
			for place := range list.Len {
				chunk, err := r.chunkAt(m, list, place)
				if err != nil {
					return err
				}
				objects[chunk.Ref.Object] = true
			}
		}
		for object := range objects {
			needed.add(ChunkKey(object))
		}
	}
	return nil
}

// markPages follows the chain of backups in which the log of operations goes on, as far as it can be read.
func (r *Repository) markPages(ctx context.Context, backup string, needed *keySet) error {
	for backup != "" {
		key := backupsFolder + "/" + path.Base(backup)
		if !needed.add(key) {
			return nil
		}
		page, err := load(ctx, r, key, decodeRepoInfo)
		if err != nil {
			return unlessDamaged(err)
		}
		backup = page.earlierPage
	}
	return nil
}

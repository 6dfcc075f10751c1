package icechunk

import (
	"cmp"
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
	// ReplacedBy adds to them those that expired earlier, if a kept snapshot had followed them by this time.
	// So a collection finishes one that was interrupted.
	ReplacedBy time.Time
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
	return freed, r.deleteAll(ctx, garbage)
}

// deleteAll deletes no object before those that it names, so that a second try can still find them.
func (r *Repository) deleteAll(ctx context.Context, garbage []storage.Info) error {
	for _, folder := range slices.Backward(folders) {
		deletions, ctx := storage.RequestGroup(ctx)
		for _, object := range garbage {
			if path.Dir(object.Key) == folder {
				deletions.Go(func() error { return r.store.Delete(ctx, object.Key) })
			}
		}
		if err := deletions.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// releasedKeys returns the objects of expired snapshots, as far as those can still be read.
func (r *Repository) releasedKeys(
	ctx context.Context, collection Collection, listed []storage.Info,
) (map[string]bool, error) {
	history, err := r.History(ctx)
	if err != nil {
		return nil, err
	}
	expired := map[string]ID{}
	for _, snapshot := range collection.Dropped {
		expired[keyOf(snapshotsFolder, snapshot.ID)] = snapshot.ID
	}
	for _, kept := range history.Snapshots {
		if kept.Time.After(collection.ReplacedBy) {
			continue
		}
		for _, id := range kept.expired {
			expired[keyOf(snapshotsFolder, id)] = id
		}
	}
	released := &keySet{keys: map[string]bool{}}
	reads, ctx := readGroup(ctx)
	for _, object := range listed {
		if id, isExpired := expired[object.Key]; isExpired {
			reads.Go(func() error { return unlessDamaged(r.markSnapshot(ctx, id, released)) })
		}
	}
	return released.keys, reads.Wait()
}

// candidates lists the format's own objects that the collection does not spare.
func (r *Repository) candidates(ctx context.Context, collection Collection) ([]storage.Info, error) {
	var listed []storage.Info
	for _, folder := range folders {
		for object, err := range r.store.List(ctx, folder) {
			if err != nil {
				return nil, err
			}
			if isNamedByFormat(folder, object.Key) {
				listed = append(listed, object)
			}
		}
	}
	released, err := r.releasedKeys(ctx, collection, listed)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(listed, func(object storage.Info) bool {
		isSettled := released[object.Key] || object.ModTime.Before(collection.Before)
		isOldBackup := path.Dir(object.Key) == backupsFolder && time.Since(object.ModTime) > longestUpdate
		return !isSettled && !isOldBackup
	}), nil
}

// isNamedByFormat tells the repository's objects from what a user has put into its folders.
func isNamedByFormat(folder, key string) bool {
	name := strings.TrimPrefix(key, folder+"/")
	if folder == backupsFolder && strings.HasPrefix(name, RepoKey+".") {
		name = strings.TrimPrefix(path.Ext(name), ".")
	}
	_, err := ParseID(name)
	return err == nil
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

// markSnapshot adds the keys of a snapshot. If a manifest is damaged, it adds the others' and then says so.
func (r *Repository) markSnapshot(ctx context.Context, id ID, marked *keySet) (damage error) {
	marked.add(keyOf(snapshotsFolder, id))
	snapshot, err := r.Snapshot(ctx, id)
	if err != nil {
		return err
	}
	for file := range snapshot.manifestFiles() {
		err := r.markManifest(ctx, file, marked)
		if unlessDamaged(err) != nil {
			return err
		}
		damage = cmp.Or(damage, err)
	}
	return damage
}

func (r *Repository) markManifest(ctx context.Context, file ID, marked *keySet) error {
	if !marked.add(keyOf(manifestsFolder, file)) {
		return nil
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
		marked.add(ChunkKey(object))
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

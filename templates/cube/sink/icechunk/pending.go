package icechunk

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// surveyUnfinished says whether the records of dead runs can still be published.
func (f *Format) surveyUnfinished(
	ctx context.Context, store storage.Store, state *chunkmanager.State, main *branch,
) (*sink.Survey, error) {
	records, err := pendingRecords(state)
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, main.has)
	shown := main.tip
	if len(records) > 0 && !records[0].Restores.IsZero() { // the log has gone back, and main is about to
		if shown, err = main.repository.Snapshot(ctx, records[0].Restores); err != nil {
			return nil, err
		}
	}
	survey, err := f.survey(ctx, store, state, main, shown, true)
	if err != nil {
		return nil, err
	}
	view := shownBy(survey.View)
	view.Store = withRecords(view.Store, main.repository, sourcesOf(state), records)
	// What readers do not see yet is in the records, and in no snapshot.
	survey.Behind, survey.Unpublished = nil, len(records) > 0
	for _, r := range records {
		if !r.Restores.IsZero() {
			continue
		}
		collision, err := main.collision(ctx, r, survey.Cube)
		if err != nil {
			return nil, err
		}
		if collision != "" {
			problem := "another tool has " + collision + " since the last commit, which is not published yet"
			survey.Conflicts = append(survey.Conflicts, sink.Finding{Key: ice.Main, Problem: problem})
		}
		for i := range survey.Conflicts {
			survey.Conflicts[i].Advice = adviseReset(r)
		}
		lost, err := lostKeys(ctx, store, r, survey.Cube)
		if err != nil {
			return nil, err
		}
		survey.Lost = append(survey.Lost, lost...)
	}
	return survey, nil
}

// lostKeys returns the Zarr keys of a record's chunks whose objects are not in the store.
func lostKeys(ctx context.Context, store storage.Store, r *record, cube *model.Cube) (lost []string, _ error) {
	keys := map[ice.ID][]string{}
	for _, a := range cube.Arrays {
		if r.Arrays[a.Path] == nil {
			continue
		}
		for _, chunk := range r.Arrays[a.Path].Set {
			if !chunk.Object.IsZero() {
				keys[chunk.Object] = append(keys[chunk.Object], a.Zarr.Key(a.Path, positionOf(chunk.At)))
			}
		}
	}
	var mu sync.Mutex
	requests, ctx := storage.RequestGroup(ctx)
	for object, held := range keys {
		requests.Go(func() error {
			_, err := store.Stat(ctx, ice.ChunkKey(object))
			if errors.Is(err, storage.ErrNotFound) {
				mu.Lock()
				defer mu.Unlock()
				lost = append(lost, held...)
			}
			return storage.UnlessMissing(err)
		})
	}
	err := requests.Wait()
	slices.Sort(lost)
	return lost, err
}

// pendingStore shows a snapshot with the chunks of records that are logged and not yet published. A command
// that takes no claim, such as inspect or a dry run, then finds the values that the log describes.
type pendingStore struct {
	storage.Store
	repository *ice.Repository
	sources    *ice.Sources
	// refs has the changed chunks by key, and nil for a deleted one.
	refs    map[string]*ice.Ref
	rebuilt map[string]bool
}

func withRecords(
	snapshot storage.Store, repository *ice.Repository, sources *ice.Sources, records []*record,
) storage.Store {
	s := &pendingStore{snapshot, repository, sources, map[string]*ice.Ref{}, map[string]bool{}}
	for _, r := range records {
		for path, array := range r.Arrays {
			s.rebuilt[path] = s.rebuilt[path] || array.Rebuilt
			for _, chunk := range array.Set {
				s.refs[ice.ChunkPath(path, chunk.At)] = &chunk.Ref
			}
			for _, index := range array.Deleted {
				s.refs[ice.ChunkPath(path, index)] = nil
			}
		}
	}
	return s
}

// changes reports whether the records have replaced or removed what the snapshot has at a key.
func (s *pendingStore) changes(key string) bool {
	_, isListed := s.refs[key]
	array, _, isChunk := ice.ParseChunkPath(key)
	return isListed || isChunk && s.rebuilt[array]
}

func (s *pendingStore) Stat(ctx context.Context, key string) (storage.Info, error) {
	switch ref := s.refs[key]; {
	case !s.changes(key):
		return s.Store.Stat(ctx, key)
	case ref == nil:
		return storage.Info{}, fmt.Errorf("%s: %w", key, storage.ErrNotFound)
	default:
		return storage.Info{Key: key, Size: int64(ref.Size())}, nil
	}
}

func (s *pendingStore) Get(ctx context.Context, key string) ([]byte, error) {
	if !s.changes(key) {
		return s.Store.Get(ctx, key)
	}
	if _, err := s.Stat(ctx, key); err != nil {
		return nil, err
	}
	return s.repository.Read(ctx, *s.refs[key], s.sources)
}

func (s *pendingStore) Open(ctx context.Context, key string) (storage.Object, error) {
	if !s.changes(key) {
		return s.Store.Open(ctx, key)
	}
	data, err := s.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return sink.Content{data}.Open(ctx, key)
}

func (s *pendingStore) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		for info, err := range s.Store.List(ctx, folder) {
			if (err != nil || !s.changes(info.Key)) && !yield(info, err) {
				return
			}
		}
		for key, ref := range s.refs {
			if ref != nil && (folder == "" || strings.HasPrefix(key, folder+"/")) && !yield(s.Stat(ctx, key)) {
				return
			}
		}
	}
}

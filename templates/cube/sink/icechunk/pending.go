package icechunk

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/firecube/firecube/storage"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/sink"
)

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

// Package memory is a storage driver that keeps its objects in memory, for tests.
package memory

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/firecube/firecube/storage"
)

// Store is a storage.Store whose writers' changes take effect at once.
type Store struct {
	mutex   sync.Mutex
	objects map[string]object
	revoked map[string]bool
}

type object struct {
	data    []byte
	modTime time.Time
}

func (o object) info(key string) storage.Info {
	return storage.Info{Key: key, Size: int64(len(o.data)), ModTime: o.modTime}
}

// New returns an empty store.
func New() *Store {
	return &Store{objects: map[string]object{}, revoked: map[string]bool{}}
}

// Clone returns an independent copy, so that a test can branch from one state.
func (s *Store) Clone() *Store {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return &Store{objects: maps.Clone(s.objects), revoked: maps.Clone(s.revoked)}
}

func (s *Store) URI() string { return "memory://store" }

// locked runs one atomic operation on a key.
func (s *Store) locked(ctx context.Context, key string, operation func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := operation(); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func (s *Store) find(ctx context.Context, key string) (found object, err error) {
	err = s.locked(ctx, key, func() error {
		var ok bool
		if found, ok = s.objects[key]; !ok {
			return storage.ErrNotFound
		}
		return nil
	})
	return found, err
}

func (s *Store) Get(ctx context.Context, key string) ([]byte, error) {
	found, err := s.find(ctx, key)
	return bytes.Clone(found.data), err
}

func (s *Store) Open(ctx context.Context, key string) (storage.Object, error) {
	found, err := s.find(ctx, key)
	if err != nil {
		return nil, err
	}
	return storage.InMemory(found.data), nil
}

func (s *Store) Stat(ctx context.Context, key string) (storage.Info, error) {
	found, err := s.find(ctx, key)
	return found.info(key), err
}

func (s *Store) List(_ context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		prefix, err := storage.Prefix(folder)
		if err != nil {
			yield(storage.Info{}, err)
			return
		}
		for key, found := range s.Clone().objects {
			if strings.HasPrefix(key, prefix) && !yield(found.info(key), nil) {
				return
			}
		}
	}
}

func (s *Store) Folders(ctx context.Context, folder string) ([]string, error) {
	prefix, _ := storage.Prefix(folder) // the listing reports a bad one
	names := map[string]bool{}
	for object, err := range s.List(ctx, folder) {
		if err != nil {
			return nil, err
		}
		if name, _, within := strings.Cut(strings.TrimPrefix(object.Key, prefix), "/"); within {
			names[name] = true
		}
	}
	return slices.Collect(maps.Keys(names)), nil
}

func (s *Store) set(key string, data []byte) {
	s.objects[key] = object{append([]byte{}, data...), time.Now()}
}

func (s *Store) Create(ctx context.Context, key string, data []byte) error {
	return s.locked(ctx, key, func() error {
		if _, taken := s.objects[key]; taken {
			return storage.ErrExists
		}
		s.set(key, data)
		return nil
	})
}

func (s *Store) Put(ctx context.Context, key string, data []byte) error {
	return s.locked(ctx, key, func() error { s.set(key, data); return nil })
}

func (s *Store) Replace(ctx context.Context, key string, old, data []byte) error {
	return s.locked(ctx, key, func() error {
		if found, exists := s.objects[key]; !exists || !bytes.Equal(found.data, old) {
			return storage.ErrChanged
		}
		s.set(key, data)
		return nil
	})
}

func (s *Store) Delete(ctx context.Context, key string) error {
	return s.locked(ctx, key, func() error { delete(s.objects, key); return nil })
}

func (s *Store) Writer(_ context.Context, run string, held func() error) (storage.Writer, error) {
	return &writer{s, run, held}, nil
}

func (s *Store) Revoke(_ context.Context, run string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.revoked[run] = true
	return nil
}

type writer struct {
	store *Store
	run   string
	held  func() error
}

func (w *writer) fenced(ctx context.Context, key string, change func() error) error {
	if err := w.held(); err != nil {
		return err
	}
	return w.store.locked(ctx, key, func() error {
		if w.store.revoked[w.run] {
			return storage.ErrFenced
		}
		return change()
	})
}

func (w *writer) Put(ctx context.Context, key string, data []byte) error {
	return w.fenced(ctx, key, func() error { w.store.set(key, data); return nil })
}

func (w *writer) Stream(ctx context.Context, key string, write func(io.Writer) error) error {
	var buffer bytes.Buffer
	if err := write(&buffer); err != nil {
		return err
	}
	return w.Put(ctx, key, buffer.Bytes())
}

func (w *writer) Move(ctx context.Context, from, to string) error {
	if err := storage.CheckKey(to); err != nil {
		return err
	}
	return w.fenced(ctx, from, func() error {
		moved, found := w.store.objects[from]
		if !found {
			return storage.ErrNotFound
		}
		delete(w.store.objects, from)
		w.store.objects[to] = moved
		return nil
	})
}

func (w *writer) Delete(ctx context.Context, key string) error {
	return w.fenced(ctx, key, func() error { delete(w.store.objects, key); return nil })
}

func (w *writer) Flush(ctx context.Context) error { return ctx.Err() }

func (w *writer) Close() error { return nil }

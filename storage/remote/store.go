package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/firecube/firecube/storage"
)

// Store is a storage.Store over the keys of a bucket that begin with a prefix.
type Store struct {
	bucket      Bucket
	uri, prefix string

	versions versions
	doubts   doubts

	checking sync.Mutex
	checked  bool
}

// New returns the store that is known as uri and lies in a folder ("" for all) of a bucket.
func New(bucket Bucket, uri, folder string) (*Store, error) {
	prefix, err := storage.Prefix(folder)
	if err != nil {
		return nil, fmt.Errorf("%s: the path has an empty, . or .. element", uri)
	}
	if rooted, ok := bucket.(Rooted); ok {
		bucket = rooted.At(prefix)
	}
	return &Store{bucket: bucket, uri: uri, prefix: prefix}, nil
}

func (s *Store) URI() string { return s.uri }

func (s *Store) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := s.get(ctx, key)
	return data, err
}

// get returns an object with its version.
func (s *Store) get(ctx context.Context, key string) (data []byte, version string, err error) {
	if err := storage.CheckKey(key); err != nil {
		return nil, "", err
	}
	for range downloadAttempts {
		body, info, failure := s.bucket.Read(ctx, s.prefix+key, 0, -1)
		if failure != nil {
			return nil, "", failure
		}
		buffer := bytes.NewBuffer(make([]byte, 0, min(max(info.Size, 0), largePut)+bytes.MinRead))
		_, err = buffer.ReadFrom(body)
		body.Close()
		if err == nil {
			s.versions.swap(key, info.Version)
			return buffer.Bytes(), info.Version, nil
		}
	}
	return nil, "", fmt.Errorf("reading %s/%s: %w", s.uri, key, err)
}

func (s *Store) Open(ctx context.Context, key string) (storage.Object, error) {
	info, err := s.stat(ctx, key)
	if err != nil {
		return nil, err
	}
	s.versions.swap(key, info.Version)
	return s.OpenVersion(ctx, info.Info), nil
}

// OpenVersion opens an object that Stat or List has described, with no request.
func (s *Store) OpenVersion(ctx context.Context, info storage.Info) *Object {
	info.Key = s.prefix + info.Key
	return NewObject(ctx, s.bucket, info)
}

func (s *Store) Stat(ctx context.Context, key string) (storage.Info, error) {
	info, err := s.stat(ctx, key)
	return info.Info, err
}

func (s *Store) stat(ctx context.Context, key string) (Info, error) {
	if err := storage.CheckKey(key); err != nil {
		return Info{}, err
	}
	info, err := s.bucket.Stat(ctx, s.prefix+key)
	info.Key = key
	return info, err
}

func (s *Store) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return s.ListPrefix(ctx, folder, "")
}

// ListPrefix is List for the objects whose path within the folder begins with start.
func (s *Store) ListPrefix(ctx context.Context, folder, start string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		prefix, err := storage.Prefix(folder)
		if err != nil {
			yield(storage.Info{}, err)
			return
		}
		for info, err := range s.bucket.List(ctx, s.prefix+prefix+start) {
			// Consoles mark a folder with an empty object whose key ends in a slash.
			marker := strings.HasSuffix(info.Key, "/")
			info.Key = strings.TrimPrefix(info.Key, s.prefix)
			if !marker && !strings.HasPrefix(info.Key, storage.RunsFolder+"/") && !yield(info, err) {
				return
			}
		}
	}
}

func (s *Store) Folders(ctx context.Context, folder string) (names []string, err error) {
	prefix, err := storage.Prefix(folder)
	if err != nil {
		return nil, err
	}
	found, err := s.bucket.Prefixes(ctx, s.prefix+prefix)
	for _, start := range found {
		if name := strings.Trim(strings.TrimPrefix(start, s.prefix+prefix), "/"); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

// check makes sure that a key may be changed and, the first time, that conditions are honoured.
func (s *Store) check(ctx context.Context, key string) error {
	if err := storage.CheckKey(key); err != nil {
		return err
	}
	s.checking.Lock()
	defer s.checking.Unlock()
	if s.checked {
		return nil
	}
	err := s.bucket.Check(ctx, s.prefix+storage.RunsFolder+"/"+rand.Text())
	s.checked = err == nil
	return err
}

func (s *Store) Create(ctx context.Context, key string, data []byte) error {
	if err := s.check(ctx, key); err != nil {
		return err
	}
	_, err := s.bucket.Put(ctx, s.prefix+key, data, Condition{Absent: true})
	if errors.Is(err, storage.ErrChanged) {
		return fmt.Errorf("%s/%s: %w", s.uri, key, storage.ErrExists)
	}
	return err
}

func (s *Store) Put(ctx context.Context, key string, data []byte) error {
	if err := s.check(ctx, key); err != nil {
		return err
	}
	return (&changer{store: s}).put(ctx, key, data)
}

func (s *Store) Replace(ctx context.Context, key string, old, data []byte) error {
	if err := s.check(ctx, key); err != nil {
		return err
	}
	current, version, err := s.get(ctx, key)
	switch {
	case storage.UnlessMissing(err) != nil:
		return err
	case err != nil || !bytes.Equal(current, old):
		return fmt.Errorf("%s/%s: %w", s.uri, key, storage.ErrChanged)
	case version == "":
		return fmt.Errorf("%s/%s: the service sends no ETag, so the object cannot be replaced safely", s.uri, key)
	}
	_, err = s.bucket.Put(ctx, s.prefix+key, data, Condition{Version: version})
	return err
}

func (s *Store) Delete(ctx context.Context, key string) error {
	if err := s.check(ctx, key); err != nil {
		return err
	}
	return (&changer{store: s}).delete(ctx, key)
}

// Revoke leaves a mark, which a writer looks for before it replaces or deletes anything.
// It then drops the run's unfinished uploads.
func (s *Store) Revoke(ctx context.Context, run string) error {
	if err := s.Put(ctx, storage.RunKey(run), nil); err != nil {
		return err
	}
	for receipt, err := range s.bucket.List(ctx, s.receipts(run)) {
		if err != nil {
			return err
		}
		_ = s.bucket.Abort(ctx, receipt.Key) // a lack of that right must not stop a recovery
	}
	return nil
}

// receipts is what the bucket's keys for the receipts of a run's uploads begin with.
func (s *Store) receipts(run string) string { return s.prefix + storage.RunKey(run) + "-upload-" }

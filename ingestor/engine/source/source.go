// Package source finds a run's input items and opens them, whether they are
// local, in a bucket, on a web server or inside archives. It knows no file format
// but those of archives, and nothing of what has been ingested.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/remote"
)

// parallelism is how many files are listed, checked or copied at once.
const parallelism = 16

// Source serves one run, and is safe for concurrent use. Errors about an item do not name it.
type Source struct {
	// SpareDownloads lets a huge object's ETag be its hash, so that reading one variable
	// does not download the rest. Its copy elsewhere then counts as another item.
	SpareDownloads bool

	config    drivers.Config
	workspace string
	scratch   scratch
	expanded  pool

	buckets      memo[*remote.Store]
	materialized memo[materialized]
	// These hold, by URI, what discovery and reading have learnt of an item.
	packed  table[packed]
	broken  table[error]
	urls    table[*webFile]
	digests table[*digests]

	expected atomic.Pointer[queue]
}

// New returns a source that keeps its temporary files in workspace ("" for the system's place).
func New(config drivers.Config, workspace string) *Source {
	return &Source{config: config, workspace: workspace, scratch: scratch{parent: cmp.Or(workspace, os.TempDir())}}
}

// Close removes all temporary files.
func (s *Source) Close() error {
	s.expanded.close()
	return s.scratch.remove()
}

// Forget drops what is known of the items so far, which must be discovered again to be opened.
func (s *Source) Forget() {
	s.packed.values.Clear()
	s.broken.values.Clear()
	s.digests.values.Clear()
}

func infoOf(key string, item ingestor.Item) storage.Info {
	return storage.Info{Key: key, Size: item.Size, ModTime: item.ModTime, ETag: item.ETag}
}

func itemOf(uri, name string, info storage.Info) ingestor.Item {
	return ingestor.Item{URI: uri, Name: name, Size: info.Size, ModTime: info.ModTime, ETag: info.ETag}
}

// described reports whether an item says which version it is. One that a product has listed may not.
func described(item ingestor.Item) bool { return item.ETag != "" || !item.ModTime.IsZero() }

func (s *Source) bucket(ctx context.Context, at drivers.Location) (*remote.Store, error) {
	at.Path = ""
	return s.buckets.get(at.URI(), func() (*remote.Store, error) { return drivers.OpenRemote(ctx, at, s.config) })
}

// Open gives random access to a file: an item with no members, or a member.
func (s *Source) Open(ctx context.Context, item ingestor.Item) (ingestor.File, error) {
	if err, isBroken := s.broken.get(item.URI); isBroken {
		return nil, err
	}
	if len(item.Members) > 0 {
		return nil, errors.New("this item is made of several files; open its members")
	}
	if member, isPacked := s.packed.get(item.URI); isPacked {
		return s.unpack(ctx, member)
	}
	at, err := drivers.Parse(item.URI)
	if err != nil {
		return nil, err
	}
	switch {
	case at.Type == drivers.Local:
		return openLocal(at.Path)
	case at.IsURL():
		return s.openURL(ctx, item)
	}
	bucket, err := s.bucket(ctx, at)
	if err != nil {
		return nil, err
	}
	if !described(item) {
		return bucket.Open(ctx, at.Path)
	}
	s.fetchAhead(ctx, item)
	return s.observed(item, bucket.OpenVersion(ctx, infoOf(at.Path, item))), nil
}

func openLocal(path string) (ingestor.File, error) {
	file, err := local.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Unchanged checks, without reading them, that an item's files are as they were when discovered.
func (s *Source) Unchanged(ctx context.Context, item ingestor.Item) error {
	if len(item.Members) == 0 {
		return s.unchangedFile(ctx, s.outermost(item))
	}
	files := map[string]ingestor.Item{}
	for _, member := range item.Members {
		file := s.outermost(member)
		files[file.URI] = file
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, file := range files {
		group.Go(func() error { return s.Unchanged(ctx, file) })
	}
	return group.Wait()
}

func (s *Source) unchangedFile(ctx context.Context, item ingestor.Item) error {
	if !described(item) {
		return nil
	}
	now, err := s.stat(ctx, item)
	if errors.Is(err, storage.ErrNotFound) || err == nil && !now.Same(infoOf("", item)) {
		return fmt.Errorf("%w; once it is complete, run again with --resume", storage.ErrChanged)
	}
	return err
}

// Exists reports whether there is a file at a URI, or the archive that it points into.
func (s *Source) Exists(ctx context.Context, uri string) (bool, error) {
	uri, _, _ = strings.Cut(uri, "!/")
	_, err := s.stat(ctx, ingestor.Item{URI: uri})
	return err == nil, storage.UnlessMissing(err)
}

func (s *Source) stat(ctx context.Context, item ingestor.Item) (storage.Info, error) {
	at, err := drivers.Parse(item.URI)
	if err != nil {
		return storage.Info{}, err
	}
	switch {
	case at.Type == drivers.Local:
		return local.Stat(at.Path)
	case at.IsURL():
		// Each range that was read has been checked against the version.
		return infoOf("", item), nil
	}
	bucket, err := s.bucket(ctx, at)
	if err != nil {
		return storage.Info{}, err
	}
	return bucket.Stat(ctx, at.Path)
}

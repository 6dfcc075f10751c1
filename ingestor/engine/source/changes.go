package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
)

var (
	// ErrModified means that a file has another size or time than when it was discovered.
	ErrModified = fmt.Errorf("%w; once it is complete, run again with --resume", storage.ErrChanged)
	errReplaced = fmt.Errorf("%w: it was removed or replaced; run again with --resume", storage.ErrChanged)
)

// storedFiles returns the files that an item is read from: its own, its members' and sidecars', or their archives.
func (s *Source) storedFiles(item ingestor.Item) []ingestor.Item {
	if len(item.Members)+len(item.Sidecars) == 0 {
		return []ingestor.Item{s.outermost(item)}
	}
	parts := item.Members
	if len(parts) == 0 {
		parts, item.Sidecars = item.Sidecars, nil
		parts = append(slices.Clip(parts), item)
	}
	files := map[string]ingestor.Item{}
	for _, part := range parts {
		for _, file := range s.storedFiles(part) {
			files[file.URI] = file
		}
	}
	return slices.Collect(maps.Values(files))
}

// Unchanged checks, without reading them, that an item's files are as they were when discovered.
func (s *Source) Unchanged(ctx context.Context, item ingestor.Item) error {
	files := s.storedFiles(item)
	if len(files) == 1 {
		return s.unchangedFile(ctx, files[0])
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for _, file := range files {
		group.Go(func() error { return s.unchangedFile(ctx, file) })
	}
	return group.Wait()
}

func (s *Source) unchangedFile(ctx context.Context, file ingestor.Item) error {
	if !described(file) {
		return nil
	}
	path, _ := localPath(file.URI)
	stamped, swapped := s.pins.check(path)
	if stamped != (stamp{}) && !swapped && stamped.size == file.Size && stamped.modified == file.ModTime.UnixNano() {
		return nil
	}
	now, err := s.stat(ctx, file)
	switch {
	case errors.Is(err, storage.ErrNotFound):
		return errReplaced
	case err != nil:
		return err
	case !now.Same(infoOf("", file)):
		return ErrModified
	case swapped:
		return errReplaced
	}
	return nil
}

// BeingWritten reports whether a local file of an item was modified after a time, and is still open
// for writing. It is false where the system cannot tell.
func (s *Source) BeingWritten(item ingestor.Item, since time.Time) bool {
	return slices.ContainsFunc(s.storedFiles(item), func(file ingestor.Item) bool {
		if !file.ModTime.After(since) {
			return false
		}
		path, isLocal := localPath(file.URI)
		return isLocal && hasWriter(path)
	})
}

func localPath(uri string) (path string, isLocal bool) {
	at, err := drivers.Parse(uri)
	if err != nil || at.Type != drivers.Local {
		return "", false
	}
	return at.Path, true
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

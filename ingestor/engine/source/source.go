// Package source finds a run's input items and opens them, whether they are
// local, in a bucket, on a web server or inside archives. It knows no file format
// but those of archives, and nothing of what has been ingested.
package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/web"
)

// parallelism is how many files are listed, checked or copied at once.
const parallelism = storage.Requests / 4

// Source serves one run, and is safe for concurrent use. Errors about an item do not name it.
type Source struct {
	// SpareDownloads lets a huge object's ETag be its hash, so that reading one variable
	// does not download the rest. Its copy elsewhere then counts as another item.
	SpareDownloads bool
	// ByVersion lets a file's place, size and time or ETag be its hash.
	ByVersion bool

	config      drivers.Config
	web         *web.Client
	workspace   string
	scratch     scratch
	expanded    pool
	descriptors descriptors

	buckets      memo[*remote.Store]
	materialized memo[materialized]
	// These hold, by URI, what discovery and reading have learnt of an item.
	packed  table[packed]
	broken  table[error]
	urls    table[*webFile]
	digests table[*digests]
	infos   table[fs.FileInfo]
	// addresses are the whole URLs of the items that have not been visited.
	addresses table[string]
	// readInParts marks the files that are not worth a download for their hash.
	readInParts table[bool]

	// inputFolders holds the URI of each input, with a slash at its end.
	inputFolders table[bool]

	pins     pins
	expected atomic.Pointer[queue]
}

// New returns a source that keeps its temporary files in workspace ("" for the system's place).
func New(config drivers.Config, workspace string) *Source {
	s := &Source{config: config.ForInputs(), web: web.NewClient(config.Hosts), workspace: workspace}
	s.scratch.parent = cmp.Or(workspace, os.TempDir())
	// Most descriptors are left to the target, to plugins and to the files that are being read.
	limit := descriptorLimit()
	s.descriptors.most, s.expanded.mostIdle = limit/4, min(maxIdle, limit/8)
	return s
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
	s.pins.clear()
	s.infos.values.Clear()
	s.addresses.values.Clear()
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

// Open gives random access to a file: an item with no members, or a member. Any number may be open at once.
func (s *Source) Open(ctx context.Context, item ingestor.Item) (ingestor.File, error) {
	file, err := s.open(ctx, item)
	if err != nil {
		return nil, err
	}
	switch file.(type) {
	case *remote.Object, observedFile: // they hold no descriptor
		return file, nil
	}
	return s.descriptors.lend(file, func() (ingestor.File, error) {
		ctx := context.WithoutCancel(ctx)
		if err := s.unchangedFile(ctx, s.outermost(item)); err != nil {
			return nil, err
		}
		return s.open(ctx, item)
	}), nil
}

// open is Open for the source's own use, which is brief or bounded by the pool.
func (s *Source) open(ctx context.Context, item ingestor.Item) (ingestor.File, error) {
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
		return s.openLocal(at.Path)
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

func (s *Source) openLocal(path string) (ingestor.File, error) {
	s.pins.pin(path)
	file, err := local.Open(path)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// readFull fills data. A file that is shorter than it said has changed.
func readFull(file ingestor.File, data []byte, offset int64) error {
	n, err := file.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case err == io.EOF:
		return storage.ErrChanged
	}
	return err
}

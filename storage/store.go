// Package storage is the one interface to the places where inputs and products
// live, with a driver for each. It knows nothing of formats or runs.
package storage

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"
	"time"
)

// The kinds of error that every driver reports, for errors.Is. A denial is fs.ErrPermission.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	// ErrFenced means that the writer's run was taken over or has lost its lease.
	ErrFenced = errors.New("this run no longer holds its claim")
	// ErrChanged means that an object is no longer the version that was seen.
	ErrChanged = errors.New("changed while it was in use")
)

// UnlessMissing returns err, or nil if that is ErrNotFound.
func UnlessMissing(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// Store holds objects under slash-separated keys, relative to its root. A key is
// never empty and has no empty, "." or ".." element. Every change is atomic:
// readers see an object whole or not at all. A Store is safe for concurrent use,
// and opening one creates nothing.
type Store interface {
	// URI is the root, with no credentials.
	URI() string
	// Get returns a whole object, or ErrNotFound.
	Get(ctx context.Context, key string) ([]byte, error)
	// Open gives random access to an object, or ErrNotFound.
	Open(ctx context.Context, key string) (Object, error)
	// Stat describes an object, or gives ErrNotFound.
	Stat(ctx context.Context, key string) (Info, error)
	// List yields every object below a folder ("" for the root), at any depth
	// and in no set order. A folder that does not exist is empty.
	List(ctx context.Context, folder string) iter.Seq2[Info, error]
	// Folders returns the names of the folders directly within one, in no set order,
	// at a cost that does not depend on what they hold. It may name empty ones too.
	Folders(ctx context.Context, folder string) ([]string, error)
	// Create durably stores an object if the key is free, and otherwise gives
	// ErrExists. Of racing calls one wins. After a lost reply it may give
	// ErrExists, or another error, although its own object was stored.
	Create(ctx context.Context, key string, data []byte) error
	// Put durably stores an object, replacing any other.
	Put(ctx context.Context, key string, data []byte) error
	// Replace durably stores an object if the key still holds the bytes old, and otherwise
	// gives ErrChanged. Of racing calls at most one wins. After a lost reply it may give
	// ErrChanged, or another error, although its own object was stored.
	Replace(ctx context.Context, key string, old, data []byte) error
	// Delete durably removes an object. A missing one is no error.
	Delete(ctx context.Context, key string) error
	// Writer returns the handle through which one run changes data and metadata.
	// held is asked before changes take effect; its error stops them.
	Writer(ctx context.Context, run string, held func() error) (Writer, error)
	// Revoke fences off the writer of a run, in whatever process it is, as far as
	// the store can, and removes what that writer left unfinished.
	Revoke(ctx context.Context, run string) error
}

// Writer makes one run's changes. A change may complete in the background, at any
// time up to the next Flush and in any order, so a key is changed at most once
// between flushes and its failure may be reported by a later call. A Writer is
// safe for concurrent use.
type Writer interface {
	// Put stores an object. The caller may reuse data as soon as Put returns.
	Put(ctx context.Context, key string, data []byte) error
	// Stream stores an object of any size, which write produces before Stream returns.
	Stream(ctx context.Context, key string, write func(io.Writer) error) error
	// Move renames a flushed object, replacing any other. If the source is missing,
	// Move itself returns ErrNotFound, and the Writer can still be used.
	Move(ctx context.Context, from, to string) error
	// Delete removes an object. A missing one is no error.
	Delete(ctx context.Context, key string) error
	// Flush returns once every earlier change is visible and durable.
	Flush(ctx context.Context) error
	// Close drops the changes that have not begun and waits for the rest.
	Close() error
}

// Object is an opened object. ReadAt may be called concurrently.
type Object interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Info describes an object.
type Info struct {
	// Key is relative to the store's root.
	Key     string
	Size    int64
	ModTime time.Time
	// ETag is empty where the store has none.
	ETag string
}

// Same reports whether two descriptions are of one version of an object, as far as both can tell.
func (i Info) Same(other Info) bool {
	if i.ETag != "" && other.ETag != "" {
		return i.Size == other.Size && i.ETag == other.ETag
	}
	return i.Size == other.Size && (i.ModTime.IsZero() || other.ModTime.IsZero() || i.ModTime.Equal(other.ModTime))
}

// IsLocal reports whether a URI names a path of this machine.
func IsLocal(uri string) bool { return strings.HasPrefix(uri, "file://") }

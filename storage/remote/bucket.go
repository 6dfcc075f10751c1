// Package remote makes a storage.Store of an object store's few requests. It holds
// what all such drivers share: fenced writes in the background, and cached ranged reads.
package remote

import (
	"context"
	"io"
	"iter"

	"github.com/firecube/firecube/storage"
)

// Info describes an object to the code that changes it.
type Info struct {
	storage.Info
	// Version is what the service takes in a condition. On S3 it is the ETag, which comes back whenever the
	// same bytes do. Elsewhere it is new with every write, so it cannot serve as an input's ETag.
	Version string
}

// Reader is the part of a Bucket that reading an object needs.
type Reader interface {
	// Read begins to download a range of an object, or all of it if length is
	// negative. It describes the whole object, or gives storage.ErrNotFound.
	Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, Info, error)
}

// Bucket is what a driver implements. Its keys are the bucket's own. It repeats a
// request that fails for a passing reason, and its errors name the object. It gives
// storage.ErrNotFound only where the service itself has said so of that very object.
type Bucket interface {
	Reader
	Stat(ctx context.Context, key string) (Info, error)
	List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error]
	// Prefixes returns the beginnings of the keys with a prefix, each up to and with the next slash.
	Prefixes(ctx context.Context, prefix string) ([]string, error)
	// Put stores an object in one request and returns its version.
	Put(ctx context.Context, key string, data []byte, condition Condition) (string, error)
	// Upload stores an object of any size. If a kill would leave parts behind, it keeps a
	// receipt meanwhile under that key, unless the key is empty. It also gives
	// storage.ErrChanged if the service wants the upload to be made again from its start.
	Upload(ctx context.Context, key string, body io.Reader, condition Condition, receipt string) error
	// Abort removes a receipt, and the parts of its upload.
	Abort(ctx context.Context, receipt string) error
	Copy(ctx context.Context, from Info, to string, condition Condition) error
	Delete(ctx context.Context, key string, condition Condition) error
	// Check refuses a store that ignores conditions. It may use the given key.
	Check(ctx context.Context, scratch string) error
}

// Rooted is a Bucket that needs to know where a store begins.
type Rooted interface {
	// At returns the Bucket for a store whose keys begin with a prefix.
	At(prefix string) Bucket
}

// Condition is what a change depends on. A store that finds the key in another
// state gives storage.ErrChanged. The zero Condition always holds.
type Condition struct {
	Absent bool
	// Version, if set, is the one to be replaced.
	Version string
	// Held, if set, is asked right before each attempt that can change the key. Its error stops the change.
	Held func() error
}

// Ask returns the answer of Held.
func (c Condition) Ask() error {
	if c.Held == nil {
		return nil
	}
	return c.Held()
}

// Package remote makes a storage.Store of an object store's few requests. It holds
// what all such drivers share: fenced writes in the background, and cached ranged reads.
package remote

import (
	"context"
	"io"
	"iter"

	"github.com/firecube/firecube/storage"
)

// Reader is the part of a Bucket that reading an object needs.
type Reader interface {
	// Read begins to download a range of an object, or all of it if length is
	// negative. It describes the whole object, or gives storage.ErrNotFound.
	Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, storage.Info, error)
}

// Bucket is what a driver implements. Its keys are the bucket's own. It repeats a
// request that fails for a passing reason, and its errors name the object.
type Bucket interface {
	Reader
	Stat(ctx context.Context, key string) (storage.Info, error)
	List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error]
	// Put stores an object in one request and returns its ETag, if it has one.
	Put(ctx context.Context, key string, data []byte, condition Condition) (string, error)
	// Upload stores an object of any size. If a kill would leave parts behind, it keeps a
	// receipt meanwhile under that key, unless the key is empty.
	Upload(ctx context.Context, key string, body io.Reader, condition Condition, receipt string) error
	// Abort removes a receipt, and the parts of its upload.
	Abort(ctx context.Context, receipt string) error
	Copy(ctx context.Context, from storage.Info, to string, condition Condition) error
	Delete(ctx context.Context, key string, condition Condition) error
	// Check refuses a store that ignores conditions. It may use the given key.
	Check(ctx context.Context, scratch string) error
}

// Condition is what a change depends on. A store that finds the key in another
// state gives storage.ErrChanged. The zero Condition always holds.
type Condition struct {
	Absent bool
	// ETag, if set, is the version to be replaced. A driver may be unable to enforce it.
	ETag string
	// Held, if set, is asked right before each request, and its error stops the change.
	Held func() error
}

// Ask returns the answer of Held.
func (c Condition) Ask() error {
	if c.Held == nil {
		return nil
	}
	return c.Held()
}

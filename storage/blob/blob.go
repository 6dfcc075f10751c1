// Package blob is the storage driver for Google Cloud Storage and Azure Blob Storage, on gocloud.dev.
// Importing it makes gs:// and azblob:// work; their clients double a binary's size.
package blob

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"time"

	gcs "cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"google.golang.org/api/googleapi"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// Bucket is a remote.Bucket. Of the conditions it enforces Absent and Held: gocloud has no If-Match.
type Bucket struct {
	uri    string
	bucket *blob.Bucket
}

// New returns the Bucket of an opened gocloud bucket that is known as uri.
func New(uri string, bucket *blob.Bucket) *Bucket { return &Bucket{uri, bucket} }

func (b *Bucket) explain(key string, err error) error {
	if err == nil {
		return nil
	}
	// gocloud reports these two as a missing object, which would pass for an empty product.
	google, _ := errors.AsType[*googleapi.Error](err)
	switch code := gcerrors.Code(err); {
	case google != nil && google.Code == http.StatusForbidden:
		err = fmt.Errorf("%w; check the credentials: %w", fs.ErrPermission, google)
	case code == gcerrors.PermissionDenied:
		err = fmt.Errorf("%w; check the credentials: %w", fs.ErrPermission, err)
	case errors.Is(err, gcs.ErrBucketNotExist):
		err = gcs.ErrBucketNotExist
	case code == gcerrors.NotFound:
		err = fmt.Errorf("%w (%v)", storage.ErrNotFound, err)
	case code == gcerrors.FailedPrecondition:
		err = storage.ErrChanged
	}
	return fmt.Errorf("%s/%s: %w", b.uri, key, err)
}

// describe takes the MD5 for an ETag, since gocloud's listings have no other.
func describe(key string, size int64, modified time.Time, md5 []byte) storage.Info {
	return storage.Info{Key: key, Size: size, ModTime: modified.UTC(), ETag: hex.EncodeToString(md5)}
}

func (b *Bucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, storage.Info, error) {
	reader, err := b.bucket.NewRangeReader(ctx, key, offset, length, nil)
	if err != nil {
		return nil, storage.Info{}, b.explain(key, err)
	}
	return reader, storage.Info{Key: key, Size: reader.Size()}, nil
}

func (b *Bucket) Stat(ctx context.Context, key string) (storage.Info, error) {
	object, err := b.bucket.Attributes(ctx, key)
	if err != nil {
		return storage.Info{}, b.explain(key, err)
	}
	return describe(key, object.Size, object.ModTime, object.MD5), nil
}

func (b *Bucket) List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		for objects := b.bucket.List(&blob.ListOptions{Prefix: prefix}); ; {
			object, err := objects.Next(ctx)
			if err != nil && err != io.EOF {
				yield(storage.Info{}, b.explain(prefix, err))
			}
			if err != nil || !yield(describe(object.Key, object.Size, object.ModTime, object.MD5), nil) {
				return
			}
		}
	}
}

func (b *Bucket) Put(ctx context.Context, key string, data []byte, condition remote.Condition) (string, error) {
	// The providers' clients would otherwise set aside megabytes for each small object.
	return "", b.write(ctx, key, bytes.NewReader(data), len(data)+1, condition)
}

func (b *Bucket) Upload(ctx context.Context, key string, body io.Reader, condition remote.Condition, _ string) error {
	return b.write(ctx, key, body, 16<<20, condition)
}

// Abort has nothing to do: both services drop an unfinished upload after a week.
func (b *Bucket) Abort(context.Context, string) error { return nil }

func (b *Bucket) write(ctx context.Context, key string, body io.Reader, bufferSize int, condition remote.Condition) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	options := &blob.WriterOptions{IfNotExist: condition.Absent, BufferSize: bufferSize, ContentType: "application/octet-stream"}
	writer, err := b.bucket.NewWriter(ctx, key, options)
	if err != nil {
		return b.explain(key, err)
	}
	if _, err = io.Copy(writer, body); err == nil {
		err = condition.Ask()
	}
	if err != nil {
		abort()
		writer.Close()
		return b.explain(key, err)
	}
	return b.explain(key, writer.Close())
}

func (b *Bucket) Copy(ctx context.Context, from storage.Info, to string, condition remote.Condition) error {
	if err := condition.Ask(); err != nil {
		return err
	}
	return b.explain(to, b.bucket.Copy(ctx, to, from.Key, nil))
}

func (b *Bucket) Delete(ctx context.Context, key string, condition remote.Condition) error {
	if err := condition.Ask(); err != nil {
		return err
	}
	return b.explain(key, b.bucket.Delete(ctx, key))
}

// Check has nothing to try: both services document their preconditions.
func (b *Bucket) Check(context.Context, string) error { return nil }

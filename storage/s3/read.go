package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

func bare(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// describe gives one form to headers and listings, which may differ in quotes and precision.
func describe(key string, size *int64, modified *time.Time, etag *string) storage.Info {
	modTime := aws.ToTime(modified).UTC().Truncate(time.Second)
	return storage.Info{Key: key, Size: aws.ToInt64(size), ModTime: modTime, ETag: bare(etag)}
}

func versioned(info storage.Info) remote.Info { return remote.Info{Info: info, Version: info.ETag} }

func (b *Bucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, remote.Info, error) {
	var span *string
	if length >= 0 {
		span = new(remote.Range(offset, length))
	}
	object, err := send(ctx, b, key, b.client.GetObject, func() *s3.GetObjectInput {
		return &s3.GetObjectInput{Bucket: &b.name, Key: &key, Range: span}
	})
	if err != nil {
		return nil, remote.Info{}, err
	}
	info := versioned(describe(key, object.ContentLength, object.LastModified, object.ETag))
	if object.ContentRange != nil || offset > 0 {
		if info.Size, err = remote.RangeSize(aws.ToString(object.ContentRange), offset); err != nil {
			object.Body.Close()
			return nil, info, fmt.Errorf("s3://%s/%s: %w", b.name, key, err)
		}
	}
	return object.Body, info, nil
}

func (b *Bucket) head(ctx context.Context, key string) (*s3.HeadObjectOutput, error) {
	return send(ctx, b, key, b.client.HeadObject, func() *s3.HeadObjectInput {
		return &s3.HeadObjectInput{Bucket: &b.name, Key: &key}
	})
}

func (b *Bucket) Stat(ctx context.Context, key string) (remote.Info, error) {
	object, err := b.head(ctx, key)
	if errors.Is(err, storage.ErrNotFound) && !b.exists.Load() {
		// The answer to a HEAD has no body to say whether the object is missing, or the whole bucket.
		body, _, explained := b.Read(ctx, key, 0, -1)
		if explained != nil {
			return remote.Info{}, explained
		}
		// The HEAD still stands: some services answer a GET of a folder as if it were an empty object.
		body.Close()
	}
	if err != nil {
		return remote.Info{}, err
	}
	return versioned(describe(key, object.ContentLength, object.LastModified, object.ETag)), nil
}

func (b *Bucket) List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error] {
	asked := prefix
	if b.isDirectory() {
		// Such a bucket lists only whole folders.
		asked = prefix[:strings.LastIndexByte(prefix, '/')+1]
	}
	return func(yield func(storage.Info, error) bool) {
		for page, err := range b.pages(ctx, asked, nil) {
			if err != nil {
				yield(storage.Info{}, err)
				return
			}
			for _, object := range page.Contents {
				key := decodeKey(page, object.Key)
				unwanted := asked != prefix && !strings.HasPrefix(key, prefix)
				if !unwanted && !yield(describe(key, object.Size, object.LastModified, object.ETag), nil) {
					return
				}
			}
		}
	}
}

func (b *Bucket) Prefixes(ctx context.Context, prefix string) (found []string, err error) {
	for page, err := range b.pages(ctx, prefix, new("/")) {
		if err != nil {
			return nil, err
		}
		for _, common := range page.CommonPrefixes {
			found = append(found, decodeKey(page, common.Prefix))
		}
	}
	return found, nil
}

// pages yields those of a listing. The delimiter may be nil.
func (b *Bucket) pages(
	ctx context.Context, prefix string, delimiter *string,
) iter.Seq2[*s3.ListObjectsV2Output, error] {
	return func(yield func(*s3.ListObjectsV2Output, error) bool) {
		for token, more := (*string)(nil), true; more; {
			page, err := send(ctx, b, prefix, b.client.ListObjectsV2, func() *s3.ListObjectsV2Input {
				return &s3.ListObjectsV2Input{
					Bucket: &b.name, Prefix: &prefix, Delimiter: delimiter,
					ContinuationToken: token, EncodingType: types.EncodingTypeUrl,
				}
			}, confirmed(isListing))
			if !yield(page, err) || err != nil {
				return
			}
			more = aws.ToBool(page.IsTruncated)
			if next := aws.ToString(page.NextContinuationToken); more && (next == "" || next == aws.ToString(token)) {
				yield(nil, fmt.Errorf("s3://%s/%s: %w", b.name, prefix, errNoPages))
				return
			}
			token = page.NextContinuationToken
		}
	}
}

// decodeKey undoes the encoding that lets XML carry every key. Not every service encodes when asked.
func decodeKey(page *s3.ListObjectsV2Output, listed *string) string {
	key := aws.ToString(listed)
	if decoded, err := url.QueryUnescape(key); err == nil && page.EncodingType == types.EncodingTypeUrl {
		return decoded
	}
	return key
}

var errNoPages = errors.New("the service cut the listing short; it must support ListObjectsV2")

// isListing tells the listing of an empty folder from an empty reply.
func isListing(page *s3.ListObjectsV2Output) bool {
	return page.Name != nil || page.IsTruncated != nil || page.KeyCount != nil || len(page.Contents) > 0
}

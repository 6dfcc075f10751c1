package blob

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// azure is a remote.Bucket on Azure Blob Storage. An object's version is Azure's ETag, and its ETag is its MD5.
type azure struct {
	service
	uri       string
	container *container.Client
}

func (a *azure) At(prefix string) remote.Bucket {
	return guardEscapes(a, a.uri, prefix, escapedOnAzure)
}

func (a *azure) explain(key string, err error) error {
	if err == nil {
		return nil
	}
	switch failure, answered := errors.AsType[*azcore.ResponseError](err); {
	case !answered:
		err = withoutURL(err)
	case bloberror.HasCode(err, bloberror.BlobNotFound):
		err = storage.ErrNotFound
	case bloberror.HasCode(err, bloberror.BlobAlreadyExists):
		err = storage.ErrChanged
	case bloberror.HasCode(err, bloberror.ContainerNotFound):
		err = errors.New("the container does not exist; create it, or check its name and the account")
	case bloberror.HasCode(err, bloberror.BlobArchived):
		err = errors.New("the blob is archived; rehydrate it first")
	default:
		// The reply's own text is left out, since it can quote a signature.
		err = refusal(failure.StatusCode, cmp.Or(failure.ErrorCode, http.StatusText(failure.StatusCode)))
	}
	return fmt.Errorf("%s/%s: %w", a.uri, key, err)
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func describeBlob(key string, size *int64, modified *time.Time, md5 []byte, etag *azcore.ETag) remote.Info {
	info := storage.Info{Key: key, Size: valueOf(size), ModTime: valueOf(modified).UTC(), ETag: hex.EncodeToString(md5)}
	return remote.Info{Info: info, Version: string(valueOf(etag))}
}

// isFolder knows the empty blobs by which an account with a hierarchical namespace shows its folders.
func isFolder(metadata map[string]*string) bool {
	for name, value := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") && strings.EqualFold(valueOf(value), "true") {
			return true
		}
	}
	return false
}

func (a *azure) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, remote.Info, error) {
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: max(length, 0)}}
	reply, err := a.container.NewBlobClient(key).DownloadStream(ctx, options)
	if err != nil {
		return nil, remote.Info{}, a.explain(key, err)
	}
	info := describeBlob(key, reply.ContentLength, reply.LastModified, reply.BlobContentMD5, reply.ETag)
	if isFolder(reply.Metadata) {
		err = storage.ErrNotFound
	} else if reply.ContentRange != nil || offset > 0 {
		info.Size, err = remote.RangeSize(valueOf(reply.ContentRange), offset)
	}
	if err != nil {
		reply.Body.Close()
		return nil, remote.Info{}, a.explain(key, err)
	}
	return reply.Body, info, nil
}

func (a *azure) Stat(ctx context.Context, key string) (remote.Info, error) {
	reply, err := a.container.NewBlobClient(key).GetProperties(ctx, nil)
	if err == nil && isFolder(reply.Metadata) {
		err = storage.ErrNotFound
	}
	if err != nil {
		return remote.Info{}, a.explain(key, err)
	}
	return describeBlob(key, reply.ContentLength, reply.LastModified, reply.ContentMD5, reply.ETag), nil
}

func (a *azure) List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		options := &container.ListBlobsFlatOptions{Prefix: &prefix, Include: container.ListBlobsInclude{Metadata: true}}
		for pages := a.container.NewListBlobsFlatPager(options); pages.More(); {
			page, err := pages.NextPage(ctx)
			if err == nil && page.Segment == nil {
				err = errNoListing
			}
			if err != nil {
				yield(storage.Info{}, a.explain(prefix, err))
				return
			}
			for _, item := range page.Segment.BlobItems {
				about := valueOf(item.Properties)
				info := describeBlob(valueOf(item.Name), about.ContentLength, about.LastModified, about.ContentMD5, nil)
				if !isFolder(item.Metadata) && !yield(info.Info, nil) {
					return
				}
			}
		}
	}
}

var errNoListing = errors.New("the reply holds no listing; run again with --resume")

func (a *azure) Prefixes(ctx context.Context, prefix string) (found []string, err error) {
	options := &container.ListBlobsHierarchyOptions{Prefix: &prefix}
	for pages := a.container.NewListBlobsHierarchyPager("/", options); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err == nil && page.Segment == nil {
			err = errNoListing
		}
		if err != nil {
			return nil, a.explain(prefix, err)
		}
		for _, folder := range page.Segment.BlobPrefixes {
			found = append(found, valueOf(folder.Name))
		}
	}
	return found, nil
}

func accessConditions(condition remote.Condition) *blob.AccessConditions {
	var headers blob.ModifiedAccessConditions
	if condition.Absent {
		headers.IfNoneMatch = new(azcore.ETagAny)
	} else if condition.Version != "" {
		headers.IfMatch = new(azcore.ETag(condition.Version))
	}
	return &blob.AccessConditions{ModifiedAccessConditions: &headers}
}

// write makes a request that stores a blob.
func (a *azure) write(key string, condition remote.Condition, request func(*blockblob.Client) error) error {
	if strings.Contains(key, `\`) {
		return a.explain(key, errors.New("a name on Azure cannot hold a backslash; rename the variable or the target"))
	}
	err := request(a.container.NewBlockBlobClient(key))
	if condition.Version != "" && bloberror.HasCode(err, bloberror.BlobNotFound) {
		err = storage.ErrChanged
	}
	return a.explain(key, err)
}

func (a *azure) Put(ctx context.Context, key string, data []byte, condition remote.Condition) (string, error) {
	var version string
	err := a.write(key, condition, func(client *blockblob.Client) error {
		options := &blockblob.UploadOptions{AccessConditions: accessConditions(condition)}
		reply, err := client.Upload(asking(ctx, condition), streaming.NopCloser(bytes.NewReader(data)), options)
		version = string(valueOf(reply.ETag))
		return err
	})
	return version, err
}

func (a *azure) Upload(ctx context.Context, key string, body io.Reader, condition remote.Condition, _ string) error {
	return a.write(key, condition, func(client *blockblob.Client) error {
		_, err := client.UploadStream(asking(ctx, condition), body, &blockblob.UploadStreamOptions{
			BlockSize: partSize, Concurrency: remote.PartsInFlight, AccessConditions: accessConditions(condition),
		})
		return err
	})
}

func (a *azure) Copy(ctx context.Context, from remote.Info, to string, condition remote.Condition) error {
	return a.write(to, condition, func(client *blockblob.Client) error {
		options := &blob.StartCopyFromURLOptions{AccessConditions: accessConditions(condition)}
		source := a.container.NewBlobClient(from.Key).URL()
		started, err := client.StartCopyFromURL(asking(ctx, condition), source, options)
		if err != nil {
			return err
		}
		return awaitCopy(ctx, client, valueOf(started.CopyStatus))
	})
}

// awaitCopy waits for a copy that the service has chosen to make in the background.
func awaitCopy(ctx context.Context, target *blockblob.Client, status blob.CopyStatusType) error {
	for poll := 1; status == blob.CopyStatusTypePending; poll++ {
		time.Sleep(remote.Backoff(poll))
		properties, err := target.GetProperties(ctx, nil)
		if err != nil {
			return err
		}
		status = valueOf(properties.CopyStatus)
	}
	if status != blob.CopyStatusTypeSuccess {
		return fmt.Errorf("a copy ended as %q; run again with --resume", status)
	}
	return nil
}

func (a *azure) Delete(ctx context.Context, key string, condition remote.Condition) error {
	options := &blob.DeleteOptions{AccessConditions: accessConditions(condition)}
	_, err := a.container.NewBlobClient(key).Delete(asking(ctx, condition), options)
	return a.explain(key, err)
}

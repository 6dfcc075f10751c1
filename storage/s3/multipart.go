package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// partSize doubles after every 1,000 parts. That keeps within S3's 10,000 parts of
// 5 MiB to 5 GiB for an object of up to 5 TiB, whose size is not known beforehand.
func partSize(index int) int64 { return 8 << 20 << (index / 1000) }

// upload names an upload in parts. A receipt holds it as JSON.
type upload struct{ Key, ID string }

// uploadTag is the object's metadata by which an upload knows its own result.
const uploadTag = "firecube-upload"

func (b *Bucket) Upload(
	ctx context.Context, key string, body io.Reader, condition remote.Condition, receipt string,
) (err error) {
	tag := rand.Text()
	created, err := send(ctx, b, key, b.client.CreateMultipartUpload, func() *s3.CreateMultipartUploadInput {
		input := &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: &key, Metadata: map[string]string{uploadTag: tag}}
		if b.isDirectory() {
			input.ChecksumAlgorithm = types.ChecksumAlgorithmCrc32c
		}
		return input
	})
	if err != nil {
		return err
	}
	u := upload{key, aws.ToString(created.UploadId)}
	defer func() {
		// Parts are billed until they are aborted. If that fails, the receipt stays for a takeover.
		if ctx := context.WithoutCancel(ctx); (err == nil || b.abort(ctx, u) == nil) && receipt != "" {
			_ = b.Delete(ctx, receipt, remote.Condition{})
		}
	}()
	if receipt != "" {
		encoded, _ := json.Marshal(u) // strings only
		if _, err := b.Put(ctx, receipt, encoded, remote.Condition{}); err != nil {
			return err
		}
	}
	parts, err := b.uploadParts(ctx, key, &u.ID, body)
	if err != nil {
		return err
	}
	return b.complete(ctx, u, parts, tag, condition)
}

func (b *Bucket) complete(
	ctx context.Context, u upload, parts []types.CompletedPart, tag string, condition remote.Condition,
) error {
	hasETag := func(reply *s3.CompleteMultipartUploadOutput) bool { return reply.ETag != nil }
	err := withFeature(&b.plainUploads, func(conditional bool) error {
		_, err := send(ctx, b, u.Key, b.client.CompleteMultipartUpload, func() *s3.CompleteMultipartUploadInput {
			input := &s3.CompleteMultipartUploadInput{Bucket: &b.name, Key: &u.Key, UploadId: &u.ID}
			input.MultipartUpload = &types.CompletedMultipartUpload{Parts: parts}
			if conditional {
				input.IfMatch, input.IfNoneMatch = b.headers(condition)
			}
			return input
		}, asking(condition), confirmed(hasETag))
		return err
	})
	if err == nil {
		return nil
	}
	// After a lost reply, the repeated request finds the upload gone or the key taken.
	if stored, unknown := b.head(ctx, u.Key); unknown == nil && stored.Metadata[uploadTag] == tag {
		return nil
	}
	if reply(err).StatusCode == http.StatusConflict {
		return fmt.Errorf("s3://%s/%s: %w", b.name, u.Key, storage.ErrChanged)
	}
	return gone(err, condition)
}

func (b *Bucket) Abort(ctx context.Context, receipt string) error {
	body, _, err := b.Read(ctx, receipt, 0, -1)
	if err != nil {
		return err
	}
	defer body.Close()
	var u upload
	if err := json.NewDecoder(body).Decode(&u); err != nil {
		return err
	}
	if err := b.abort(ctx, u); err != nil {
		return err
	}
	return b.Delete(ctx, receipt, remote.Condition{})
}

func (b *Bucket) abort(ctx context.Context, u upload) error {
	_, err := send(ctx, b, u.Key, b.client.AbortMultipartUpload, func() *s3.AbortMultipartUploadInput {
		return &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: &u.Key, UploadId: &u.ID}
	})
	if reply(err).StatusCode == http.StatusNotFound {
		return nil
	}
	return storage.UnlessMissing(err)
}

func (b *Bucket) uploadParts(
	ctx context.Context, key string, id *string, body io.Reader,
) ([]types.CompletedPart, error) {
	group, ctx := errgroup.WithContext(ctx)
	buffers := make(chan *bytes.Buffer, remote.PartsInFlight)
	for range remote.PartsInFlight {
		buffers <- new(bytes.Buffer)
	}
	var parts []types.CompletedPart
	for ctx.Err() == nil {
		buffer, size := <-buffers, partSize(len(parts))
		buffer.Reset()
		buffer.Grow(int(size) + bytes.MinRead)
		if n, err := buffer.ReadFrom(io.LimitReader(body, size)); err != nil || n == 0 && len(parts) > 0 {
			return parts, cmp.Or(group.Wait(), err)
		}
		part := types.CompletedPart{PartNumber: new(int32(len(parts) + 1)), ETag: new("")}
		if b.isDirectory() {
			// Such a bucket takes no Content-MD5.
			part.ChecksumCRC32C = crcHeader(buffer.Bytes())
		}
		parts = append(parts, part)
		group.Go(func() error {
			defer func() { buffers <- buffer }()
			stored, err := send(ctx, b, key, b.client.UploadPart, func() *s3.UploadPartInput {
				input := &s3.UploadPartInput{
					Bucket: &b.name, Key: &key, UploadId: id, PartNumber: part.PartNumber,
					Body: bytes.NewReader(buffer.Bytes()), ChecksumCRC32C: part.ChecksumCRC32C,
				}
				if input.ChecksumCRC32C == nil {
					input.ContentMD5 = md5Header(buffer.Bytes())
				}
				return input
			}, unsigned)
			if err == nil {
				*part.ETag = `"` + bare(stored.ETag) + `"`
			}
			return err
		})
	}
	return nil, cmp.Or(group.Wait(), ctx.Err())
}

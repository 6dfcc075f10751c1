package s3

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage/remote"
)

const partsInFlight = 4

// partSize doubles after every 1,000 parts. That keeps within S3's 10,000 parts of
// 5 MiB to 5 GiB for an object of up to 5 TiB, whose size is not known beforehand.
func partSize(index int) int64 { return 8 << 20 << (index / 1000) }

func (b *Bucket) Upload(ctx context.Context, key string, body io.Reader, condition remote.Condition) error {
	upload, err := send(ctx, b, key, b.client.CreateMultipartUpload, func() *s3.CreateMultipartUploadInput {
		return &s3.CreateMultipartUploadInput{Bucket: &b.name, Key: &key}
	})
	if err != nil {
		return err
	}
	parts, err := b.uploadParts(ctx, key, upload.UploadId, body)
	if err == nil {
		_, err = send(ctx, b, key, b.client.CompleteMultipartUpload, func() *s3.CompleteMultipartUploadInput {
			input := &s3.CompleteMultipartUploadInput{Bucket: &b.name, Key: &key, UploadId: upload.UploadId}
			input.MultipartUpload = &types.CompletedMultipartUpload{Parts: parts}
			input.IfMatch, input.IfNoneMatch = b.headers(condition)
			return input
		}, asking(condition))
	}
	if err != nil {
		// Parts are billed until they are aborted.
		_, _ = send(context.WithoutCancel(ctx), b, key, b.client.AbortMultipartUpload, func() *s3.AbortMultipartUploadInput {
			return &s3.AbortMultipartUploadInput{Bucket: &b.name, Key: &key, UploadId: upload.UploadId}
		})
	}
	return err
}

func (b *Bucket) uploadParts(ctx context.Context, key string, upload *string, body io.Reader) ([]types.CompletedPart, error) {
	group, ctx := errgroup.WithContext(ctx)
	buffers := make(chan *bytes.Buffer, partsInFlight)
	for range partsInFlight {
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
		parts = append(parts, part)
		group.Go(func() error {
			defer func() { buffers <- buffer }()
			stored, err := send(ctx, b, key, b.client.UploadPart, func() *s3.UploadPartInput {
				return &s3.UploadPartInput{
					Bucket: &b.name, Key: &key, UploadId: upload, PartNumber: part.PartNumber,
					Body: bytes.NewReader(buffer.Bytes()), ContentMD5: md5Header(buffer.Bytes()),
				}
			}, unsigned)
			if err == nil {
				*part.ETag = `"` + bare(stored.ETag) + `"`
			}
			return err
		})
	}
	return nil, cmp.Or(group.Wait(), ctx.Err())
}

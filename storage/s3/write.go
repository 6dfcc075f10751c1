package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// maxCopy is the largest object that CopyObject takes.
const maxCopy = 5 << 30

// headers returns If-Match and If-None-Match.
func (b *Bucket) headers(condition remote.Condition) (match, noneMatch *string) {
	switch {
	case condition.Absent:
		return nil, new("*")
	case condition.Version == "":
		return nil, nil
	case b.bareETags.Load():
		return &condition.Version, nil
	}
	return new(`"` + condition.Version + `"`), nil
}

// unsigned spares the SHA-256 of a body, which a checksum in a signed header covers.
func unsigned(options *s3.Options) {
	options.APIOptions = append(options.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
}

func md5Header(data []byte) *string {
	sum := md5.Sum(data)
	return new(base64.StdEncoding.EncodeToString(sum[:]))
}

func crcHeader(data []byte) *string {
	sum := crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
	return new(base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum)))
}

// otherCauses are the codes of a bad request that do not mean that the service lacks a feature.
var otherCauses = []string{
	"BadDigest", "ExpiredToken", "InvalidToken", "InvalidPart", "TokenRefreshRequired", "RequestTimeout",
	"IncompleteBody",
}

// withFeature tries a request with a part of the protocol that older services lack.
// If it is refused and works without, later requests leave that part out.
func withFeature(lacking *atomic.Bool, request func(use bool) error) error {
	if lacking.Load() {
		return request(false)
	}
	err := request(true)
	status, hasOtherCause := reply(err).StatusCode, slices.Contains(otherCauses, errorCode(err))
	if status == http.StatusNotImplemented || status == http.StatusBadRequest && !hasOtherCause {
		if err = request(false); err == nil {
			lacking.Store(true)
		}
	}
	return err
}

// gone is for If-Match on a key with no object, which S3 answers with 404.
func gone(err error, condition remote.Condition) error {
	if condition.Version != "" && errors.Is(err, storage.ErrNotFound) {
		return storage.ErrChanged
	}
	return err
}

func (b *Bucket) Put(
	ctx context.Context, key string, data []byte, condition remote.Condition,
) (etag string, err error) {
	err = withFeature(&b.rejectsCRC, func(crc bool) error {
		stored, err := send(ctx, b, key, b.client.PutObject, func() *s3.PutObjectInput {
			input := &s3.PutObjectInput{Bucket: &b.name, Key: &key, Body: bytes.NewReader(data)}
			input.IfMatch, input.IfNoneMatch = b.headers(condition)
			if crc || b.isDirectory() {
				input.ChecksumCRC32C = crcHeader(data)
			} else {
				input.ContentMD5 = md5Header(data)
			}
			return input
		}, asking(condition), unsigned)
		if err == nil {
			etag = bare(stored.ETag)
		}
		return err
	})
	return etag, gone(err, condition)
}

func (b *Bucket) Copy(ctx context.Context, from remote.Info, to string, condition remote.Condition) error {
	if from.Size > maxCopy {
		body, _, err := b.Read(ctx, from.Key, 0, -1)
		if err != nil {
			return err
		}
		defer body.Close()
		return b.Upload(ctx, to, body, condition, "")
	}
	source := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(b.name + "/" + from.Key))
	hasResult := func(reply *s3.CopyObjectOutput) bool { return reply.CopyObjectResult != nil }
	return gone(withFeature(&b.plainCopies, func(conditional bool) error {
		_, err := send(ctx, b, to, b.client.CopyObject, func() *s3.CopyObjectInput {
			input := &s3.CopyObjectInput{Bucket: &b.name, Key: &to, CopySource: &source}
			if conditional {
				input.IfMatch, input.IfNoneMatch = b.headers(condition)
			}
			return input
		}, asking(condition), confirmed(hasResult))
		return err
	}), condition)
}

func (b *Bucket) Delete(ctx context.Context, key string, condition remote.Condition) error {
	return withFeature(&b.plainDeletes, func(conditional bool) error {
		_, err := send(ctx, b, key, b.client.DeleteObject, func() *s3.DeleteObjectInput {
			input := &s3.DeleteObjectInput{Bucket: &b.name, Key: &key}
			if conditional {
				input.IfMatch, _ = b.headers(condition)
			}
			return input
		}, asking(condition))
		return err
	})
}

package blob

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"google.golang.org/api/googleapi"
	gcs "google.golang.org/api/storage/v1"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// google is a remote.Bucket on Google Cloud Storage. An object's version is its generation, and its ETag is its MD5.
type google struct {
	service
	name    string
	objects *gcs.ObjectsService
}

func (g *google) At(prefix string) remote.Bucket {
	return guardEscapes(g, "gs://"+g.name, prefix, escapedOnGoogle)
}

func hexOfBase64(text string) string {
	sum, _ := base64.StdEncoding.DecodeString(text) // an object made of others has no MD5
	return hex.EncodeToString(sum)
}

func describeObject(object *gcs.Object) remote.Info {
	updated, _ := time.Parse(time.RFC3339, object.Updated) // the zero time stands for an unknown one
	info := storage.Info{Key: object.Name, Size: int64(object.Size), ModTime: updated.UTC()}
	info.ETag = hexOfBase64(object.Md5Hash)
	return remote.Info{Info: info, Version: strconv.FormatInt(object.Generation, 10)}
}

func (g *google) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, remote.Info, error) {
	call := g.objects.Get(g.name, key).Context(ctx)
	if length >= 0 {
		call.Header().Set("Range", remote.Range(offset, length))
	}
	var reply *http.Response
	err := g.send(ctx, key, remote.Condition{}, func() (err error) {
		reply, err = call.Download()
		return err
	})
	if err != nil {
		return nil, remote.Info{}, err
	}
	info := remote.Info{Version: reply.Header.Get("X-Goog-Generation")}
	info.Key, info.Size = key, reply.ContentLength
	for hash := range strings.SplitSeq(strings.Join(reply.Header.Values("X-Goog-Hash"), ","), ",") {
		if md5, found := strings.CutPrefix(strings.TrimSpace(hash), "md5="); found {
			info.ETag = hexOfBase64(md5)
		}
	}
	switch span := reply.Header.Get("Content-Range"); {
	case length >= 0 && span == "" && reply.Header.Get("X-Goog-Stored-Content-Encoding") == "gzip":
		err = errors.New("the object has Content-Encoding: gzip, so the service sends no ranges; download it first")
	case span != "" || offset > 0:
		info.Size, err = remote.RangeSize(span, offset)
	}
	if err != nil {
		reply.Body.Close()
		return nil, remote.Info{}, g.explain(key, err)
	}
	return reply.Body, info, nil
}

func (g *google) Stat(ctx context.Context, key string) (info remote.Info, err error) {
	err = g.send(ctx, key, remote.Condition{}, func() error {
		object, err := g.objects.Get(g.name, key).Context(ctx).Do()
		if err == nil {
			info = describeObject(object)
		}
		return err
	})
	return info, err
}

// pageSize is the most entries that Google puts on a page of a listing.
const pageSize = 1000

func (g *google) page(ctx context.Context, prefix, delimiter, token string, size int64) (page *gcs.Objects, err error) {
	call := g.objects.List(g.name).Prefix(prefix).PageToken(token).MaxResults(size).Context(ctx)
	call.Fields("nextPageToken", "prefixes", "items(name,size,updated,md5Hash)")
	if delimiter != "" {
		call.Delimiter(delimiter)
	}
	err = remote.Retry(ctx, func() (again bool, err error) {
		page, err = call.Do()
		return passesOnGoogle(err), err
	})
	return page, g.explain(prefix, err)
}

// pages yields all of a listing, and ends at an error. The client's own Pages would repeat no request.
func (g *google) pages(ctx context.Context, prefix, delimiter string) iter.Seq2[*gcs.Objects, error] {
	return func(yield func(*gcs.Objects, error) bool) {
		token := ""
		for {
			page, err := g.page(ctx, prefix, delimiter, token, pageSize)
			if !yield(page, err) || err != nil || page.NextPageToken == "" {
				return
			}
			token = page.NextPageToken
		}
	}
}

func (g *google) List(ctx context.Context, prefix string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		for page, err := range g.pages(ctx, prefix, "") {
			if err != nil {
				yield(storage.Info{}, err)
				return
			}
			for _, object := range page.Items {
				if !yield(describeObject(object).Info, nil) {
					return
				}
			}
		}
	}
}

func (g *google) Prefixes(ctx context.Context, prefix string) (found []string, _ error) {
	for page, err := range g.pages(ctx, prefix, "/") {
		if err != nil {
			return nil, err
		}
		found = append(found, page.Prefixes...)
	}
	return found, nil
}

// precondition returns a condition as the options of a call. The generation 0 stands for no object.
func precondition(condition remote.Condition) []googleapi.CallOption {
	if condition.Absent {
		condition.Version = "0"
	}
	if condition.Version == "" {
		return nil
	}
	return []googleapi.CallOption{googleapi.QueryParameter("ifGenerationMatch", condition.Version)}
}

func (g *google) Put(ctx context.Context, key string, data []byte, condition remote.Condition) (string, error) {
	sum := binary.BigEndian.AppendUint32(nil, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
	object := &gcs.Object{Name: key, ContentType: contentType, Crc32c: base64.StdEncoding.EncodeToString(sum)}
	var version string
	err := g.send(ctx, key, condition, func() error {
		call := g.objects.Insert(g.name, object).Context(ctx)
		call.Media(bytes.NewReader(data), googleapi.ContentType(contentType), googleapi.ChunkSize(0))
		stored, err := call.Do(precondition(condition)...)
		if err == nil {
			version = describeObject(stored).Version
		}
		return err
	})
	return version, err
}

func (g *google) Upload(ctx context.Context, key string, body io.Reader, condition remote.Condition, _ string) error {
	// The client repeats each part itself, and shows this function the outcome of every attempt.
	failures := 0
	again := func(err error) bool {
		failures++
		if err == nil {
			failures = 0
		}
		return passesOnGoogle(err) && failures < remote.Attempts
	}
	call := g.objects.Insert(g.name, &gcs.Object{Name: key, ContentType: contentType}).Context(ctx)
	call.WithRetry(nil, again)
	call.Media(askAtEnd{body, condition},
		googleapi.ContentType(contentType), googleapi.ChunkSize(partSize), googleapi.EnableAutoChecksum())
	_, err := call.Do(precondition(condition)...)
	if status := statusOf(err); status == http.StatusNotFound || status == http.StatusGone {
		// The service has forgotten the upload, which must begin again.
		err = storage.ErrChanged
	}
	return g.explain(key, err)
}

// askAtEnd asks whether the run holds its claim before the last part is sent, which stores the object.
type askAtEnd struct {
	body      io.Reader
	condition remote.Condition
}

func (a askAtEnd) Read(data []byte) (int, error) {
	n, err := a.body.Read(data)
	if err != io.EOF {
		return n, err
	}
	if err := a.condition.Ask(); err != nil {
		return n, err
	}
	return n, io.EOF
}

func (g *google) Copy(ctx context.Context, from remote.Info, to string, condition remote.Condition) error {
	// A large copy takes several requests, each of which goes on from the one before.
	for progress := new(gcs.RewriteResponse); !progress.Done; {
		call := g.objects.Rewrite(g.name, from.Key, g.name, to, &gcs.Object{}).Context(ctx)
		if progress.RewriteToken != "" {
			call.RewriteToken(progress.RewriteToken)
		}
		err := g.send(ctx, from.Key, condition, func() (err error) {
			progress, err = call.Do(precondition(condition)...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *google) Delete(ctx context.Context, key string, condition remote.Condition) error {
	return g.send(ctx, key, condition, func() error {
		return g.objects.Delete(g.name, key).Context(ctx).Do(precondition(condition)...)
	})
}

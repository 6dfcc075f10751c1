// Package web reads a single file from an http(s) URL. Its errors never show the
// URL's credentials or query.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// ErrNoRanges means that a file can only be downloaded whole: its server sends no
// ranges, compresses them, or gives nothing by which to tell that two are of one version.
var ErrNoRanges = errors.New("the server does not send ranges")

const maxRedirects = 10

var errRedirects = errors.New("the server redirects without end, probably to log in; download the file first")

var client = sync.OnceValue(func() *http.Client {
	client := remote.NewClient()
	client.CheckRedirect = func(next *http.Request, earlier []*http.Request) error {
		// It would show the next server the query, which may hold a token.
		next.Header.Del("Referer")
		if len(earlier) >= maxRedirects {
			return errRedirects
		}
		return nil
	}
	return client
})

// File is a remote.Reader of the file at a URL, whatever the key.
type File struct{ url string }

// New returns the file at a URL.
func New(url string) *File { return &File{url} }

// Stat describes the file, or gives ErrNoRanges. It reads a byte, since a signed URL is not valid for HEAD.
func (f *File) Stat(ctx context.Context) (storage.Info, error) {
	body, info, err := f.Read(ctx, "", 0, 1)
	if err == nil {
		body.Close()
	}
	return info.Info, err
}

func (f *File) Read(ctx context.Context, _ string, offset, length int64) (io.ReadCloser, remote.Info, error) {
	var info remote.Info
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, info, errors.New("not a valid URL")
	}
	request.Header.Set("User-Agent", "firecube")
	request.Header.Set("Accept-Encoding", "identity")
	if length >= 0 {
		request.Header.Set("Range", remote.Range(offset, length))
	}
	var response *http.Response
	err = remote.Retry(ctx, func() (again bool, err error) {
		response, again, err = try(request)
		return again, err
	})
	if err != nil {
		return nil, info, err
	}
	// Mirrors of one site agree on the time more often than on the ETag.
	if info.ModTime, err = http.ParseTime(response.Header.Get("Last-Modified")); err != nil {
		info.ETag = strings.Trim(response.Header.Get("ETag"), `"`)
	}
	if length < 0 {
		info.Size = -1
		body, err := decode(response, request.URL.Path)
		return body, info, err
	}
	info.Size, err = remote.RangeSize(response.Header.Get("Content-Range"), offset)
	unversioned := info.ModTime.IsZero() && info.ETag == ""
	if err != nil || unversioned || isEncoded(response, request.URL.Path) {
		response.Body.Close()
		return nil, info, ErrNoRanges
	}
	return response.Body, info, nil
}

func try(request *http.Request) (response *http.Response, again bool, err error) {
	response, err = client().Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The client has no type for this error, which quotes the whole address.
		if strings.HasPrefix(failure.Err.Error(), "failed to parse Location") {
			return nil, false, errors.New("the server redirects to an address that is not valid")
		}
		return nil, !errors.Is(err, errRedirects), failure.Err
	}
	switch status := response.StatusCode; {
	case status == http.StatusNotFound, status == http.StatusGone:
		err = storage.ErrNotFound
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		err = fmt.Errorf("%w: the server answered %s", fs.ErrPermission, response.Status)
	case status == http.StatusRequestedRangeNotSatisfiable:
		err = ErrNoRanges
	case status != http.StatusOK && status != http.StatusPartialContent:
		again, err = remote.Passing(status), fmt.Errorf("the server answered %s", response.Status)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && request.URL.Host != response.Request.URL.Host:
		err = fmt.Errorf("%w: the server redirected to a web page on %s, probably to log in; download the file first", fs.ErrPermission, response.Request.URL.Host)
	default:
		return response, false, nil
	}
	response.Body.Close()
	return nil, again, err
}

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
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// ErrNoRanges means that a file can only be downloaded whole: its server sends no
// ranges, or nothing by which to tell that two ranges are of one version.
var ErrNoRanges = errors.New("the server does not send ranges")

var client = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	remote.Tune(transport)
	return &http.Client{Transport: transport}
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
	return info, err
}

func (f *File) Read(ctx context.Context, _ string, offset, length int64) (io.ReadCloser, storage.Info, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, storage.Info{}, errors.New("not a valid URL")
	}
	request.Header.Set("User-Agent", "firecube")
	if length >= 0 {
		request.Header.Set("Range", remote.Range(offset, length))
	}
	response, err := send(request)
	if err != nil {
		return nil, storage.Info{}, err
	}
	// Mirrors of one site agree on the time more often than on the ETag.
	info := storage.Info{Size: response.ContentLength}
	if info.ModTime, err = http.ParseTime(response.Header.Get("Last-Modified")); err != nil {
		info.ETag = strings.Trim(response.Header.Get("ETag"), `"`)
	}
	if length >= 0 {
		info.Size, err = remote.RangeSize(response.Header.Get("Content-Range"), offset)
		if err != nil || info.ModTime.IsZero() && info.ETag == "" {
			response.Body.Close()
			return nil, info, ErrNoRanges
		}
	}
	return response.Body, info, nil
}

func send(request *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		response, again, err := try(request)
		if !again || attempt == remote.Attempts {
			return response, err
		}
		select {
		case <-time.After(remote.Backoff(attempt)):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
}

func try(request *http.Request) (response *http.Response, again bool, err error) {
	response, err = client().Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, true, failure.Err
	}
	switch status := response.StatusCode; {
	case status == http.StatusNotFound, status == http.StatusGone:
		err = storage.ErrNotFound
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		err = fmt.Errorf("%w: the server answered %s", fs.ErrPermission, response.Status)
	case status == http.StatusRequestedRangeNotSatisfiable:
		err = ErrNoRanges
	case status != http.StatusOK && status != http.StatusPartialContent:
		again, err = status >= 500 || status == http.StatusTooManyRequests, fmt.Errorf("the server answered %s", response.Status)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") && request.URL.Host != response.Request.URL.Host:
		err = fmt.Errorf("%w: the server redirected to a web page on %s, probably to log in; download the file first", fs.ErrPermission, response.Request.URL.Host)
	default:
		return response, false, nil
	}
	response.Body.Close()
	return nil, again, err
}

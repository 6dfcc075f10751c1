// Package web reads files from http(s) URLs, and logs in where their hosts ask for it. Its errors
// never show a URL's credentials or query.
package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/remote"
)

// ErrNoRanges means that a file can only be downloaded whole: its server sends no
// ranges, compresses them, or gives nothing by which to tell that two are of one version.
var ErrNoRanges = errors.New("the server does not send ranges")

var errBadURL = errors.New("not a valid URL")

// File is a remote.Reader of the file at a URL, whatever the key.
type File struct {
	client *Client
	url    string
}

// File returns the file at a URL.
func (c *Client) File(url string) *File { return &File{c, url} }

// Stat describes the file, or gives ErrNoRanges. It reads a byte, since a signed URL is not valid for HEAD.
func (f *File) Stat(ctx context.Context) (storage.Info, error) {
	body, info, err := f.Read(ctx, "", 0, 1)
	if err == nil {
		body.Close()
	}
	return info.Info, err
}

// Read gives ErrNoRanges for a range that cannot be had. The size of a whole download is unknown.
func (f *File) Read(ctx context.Context, _ string, offset, length int64) (io.ReadCloser, remote.Info, error) {
	var info remote.Info
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, info, errBadURL
	}
	request.Header.Set("Accept-Encoding", "identity")
	if length >= 0 {
		request.Header.Set("Range", remote.Range(offset, length))
	}
	response, err := f.client.send(request)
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

// Fetch begins to download a whole document, and returns the URL at which any redirects ended.
// A request with a body of JSON is a POST. The header goes only to the URL's own host,
// but the body follows a redirect, and so must hold no credentials.
func (c *Client) Fetch(
	ctx context.Context, url string, header map[string]string, body []byte,
) (content io.ReadCloser, found string, err error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, "", errBadURL
	}
	for name, value := range header {
		request.Header.Set(name, value)
	}
	request.Header.Set("Accept-Encoding", "gzip")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.send(request)
	if err != nil {
		return nil, "", err
	}
	content, err = decode(response, request.URL.Path)
	return content, response.Request.URL.String(), err
}

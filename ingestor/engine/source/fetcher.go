package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
)

// These methods make a Source the ingestor.Fetcher of its run.

func (s *Source) Find(ctx context.Context, input string, extensions []string) ([]ingestor.Item, error) {
	return s.Discover(ctx, Query{Inputs: []string{input}, Extensions: extensions})
}

func (s *Source) Fetch(ctx context.Context, request ingestor.Request) (document ingestor.Document, err error) {
	begin := func() (body io.ReadCloser, err error) {
		body, document.Location, err = s.begin(ctx, request)
		return body, err
	}
	document.Content, err = readWhole(ctx, begin, func(body io.Reader) ([]byte, error) {
		return io.ReadAll(io.LimitReader(body, request.Limit+1))
	})
	if int64(len(document.Content)) > request.Limit {
		err = fmt.Errorf("it is past the limit of %s", humanize.IBytes(uint64(request.Limit)))
	}
	return document, err
}

func (s *Source) begin(ctx context.Context, request ingestor.Request) (body io.ReadCloser, found string, _ error) {
	at, err := drivers.Parse(request.Location)
	if err != nil {
		return nil, "", err
	}
	if at.IsURL() {
		body, found, err = s.web.Fetch(ctx, request.Location, request.Header, request.Body)
		return webBody{body}, found, err
	}
	file, err := s.open(ctx, ingestor.Item{URI: at.URI()})
	if err != nil {
		return nil, "", err
	}
	return struct {
		io.Reader
		io.Closer
	}{whole(file), file}, at.URI(), nil
}

func (s *Source) Locate(location string) (ingestor.Item, error) {
	at, err := drivers.Parse(location)
	if err != nil {
		return ingestor.Item{}, err
	}
	item := ingestor.Item{URI: at.URI(), Name: path.Base(at.URI())}
	if at.IsURL() && location != item.URI {
		// No record holds this URI, so it may change with a signature. A token may also be what names the file.
		item.URI += fmt.Sprintf("#%016x", xxh3.HashString(location))
		s.addresses.set(item.URI, location)
	}
	return item, nil
}

func (s *Source) Beside(item ingestor.Item, name string) string {
	if at, err := drivers.Parse(item.URI); err != nil || !at.IsURL() {
		return strings.TrimSuffix(item.URI, item.Name) + name
	}
	address, _ := url.Parse(s.addressOf(item.URI)) // it has been parsed before
	return address.ResolveReference(&url.URL{Path: name, RawQuery: address.RawQuery}).String()
}

// addressOf returns the whole URL of an item.
func (s *Source) addressOf(uri string) string {
	if file, known := s.urls.get(uri); known {
		return file.input
	}
	if address, known := s.addresses.get(uri); known {
		return address
	}
	return uri
}

func (s *Source) OpenParts(ctx context.Context, item ingestor.Item) (ingestor.File, error) {
	at, err := drivers.Parse(item.URI)
	_, isPacked := s.packed.get(item.URI)
	_, isBroken := s.broken.get(item.URI)
	if err != nil || at.Type == drivers.Local || isPacked || isBroken || !described(item) || !s.SpareDownloads {
		return nil, errors.ErrUnsupported
	}
	object, err := s.objectOf(ctx, at, item)
	if err != nil {
		return nil, err
	}
	s.readInParts.set(item.URI, true)
	return object.InParts(), nil
}

func (s *Source) objectOf(ctx context.Context, at drivers.Location, item ingestor.Item) (*remote.Object, error) {
	if !at.IsURL() {
		bucket, err := s.bucket(ctx, at)
		if err != nil {
			return nil, err
		}
		return bucket.OpenVersion(ctx, infoOf(at.Path, item)), nil
	}
	file, err := s.webFileOf(ctx, item)
	if err != nil {
		return nil, err
	}
	if file.downloaded {
		return nil, errors.ErrUnsupported
	}
	return remote.NewObject(ctx, file.File, file.info), nil
}

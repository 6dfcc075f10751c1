package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/web"
)

// webFile is a file on a web server, with the whole URL that its item does not show.
type webFile struct {
	*web.File
	info storage.Info
	// downloaded says that the server sends no ranges, so that reads go to a copy.
	downloaded bool
}

// signing matches the query parameters of signed URLs and the like, which change while the file does not.
var signing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(x-amz-.*|x-goog-.*|sig|s[eipstv]|spr|sr|sk[a-z]{1,3}|expires|policy|key-pair-id|.*(signature|token|accesskeyid|accessid|api_?key))$`)
})

// urlIdentity tells apart URLs that differ in their query, by a hash that does not reveal it.
func urlIdentity(at drivers.Location, address *url.URL) string {
	query, err := url.ParseQuery(address.RawQuery)
	for name := range query {
		if signing().MatchString(name) {
			delete(query, name)
		}
	}
	text := query.Encode()
	if err != nil {
		text = address.RawQuery
	}
	if text == "" {
		return at.URI()
	}
	return fmt.Sprintf("%s#%016x", at.URI(), xxh3.HashString(text))
}

func (s *Source) listURL(ctx context.Context, at drivers.Location, input string) (listing, error) {
	address, err := url.Parse(input)
	if err != nil {
		return listing{}, errors.New("an input is not a valid URL")
	}
	uri := urlIdentity(at, address)
	file, err := s.visit(ctx, uri, input)
	if err != nil {
		return listing{}, fmt.Errorf("%s: %w", at.URI(), err)
	}
	return single(itemOf(uri, path.Base(address.Host+address.Path), file.info), uri), nil
}

func (s *Source) visit(ctx context.Context, uri, address string) (_ *webFile, err error) {
	file := &webFile{File: web.New(address)}
	if file.info, err = file.Stat(ctx); errors.Is(err, web.ErrNoRanges) {
		// Nothing says whether it has changed since it was ingested, so its hash must.
		file.downloaded, file.info = true, storage.Info{}
		var content ingestor.File
		if content, err = s.download(ctx, file); err == nil {
			file.info.Size = content.Size()
			file.info.ETag, err = hashBlocks(ctx, content, nil)
			content.Close()
		}
	}
	if err == nil {
		s.urls.set(uri, file)
	}
	return file, err
}

func (s *Source) download(ctx context.Context, file *webFile) (ingestor.File, error) {
	return s.expanded.get(fmt.Sprintf("%p", file), func() (ingestor.File, error) {
		body, _, err := file.Read(ctx, "", 0, -1)
		if err != nil {
			return nil, err
		}
		defer body.Close()
		content, err := s.scratch.keep(body)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errors.New("the download broke off")
		} else if err == nil && file.info.Size != 0 && content.Size() != file.info.Size {
			content.Close()
			return nil, storage.ErrChanged
		}
		return content, err
	})
}

// webFileOf also serves a URL that a product has listed itself.
func (s *Source) webFileOf(ctx context.Context, item ingestor.Item) (*webFile, error) {
	if file, known := s.urls.get(item.URI); known {
		return file, nil
	}
	return s.visit(ctx, item.URI, item.URI)
}

func (s *Source) openURL(ctx context.Context, item ingestor.Item) (ingestor.File, error) {
	file, err := s.webFileOf(ctx, item)
	if err != nil {
		return nil, err
	}
	if file.downloaded {
		return s.download(ctx, file)
	}
	return s.observed(itemOf(item.URI, "", file.info), remote.NewObject(ctx, file.File, file.info)), nil
}

package source

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/series"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/remote"
	"github.com/firecube/firecube/storage/web"
)

// webFile is a file on a web server, with the whole URL that its item does not show.
type webFile struct {
	*web.File
	input, name string
	// uri is its identity, and former the one that format 1 gave it.
	uri, former string
	info        storage.Info
	// downloaded says that the server sends no ranges, so that reads go to a copy.
	downloaded bool
}

// visitURLs looks at the inputs that are URLs, and returns their items by input.
func (s *Source) visitURLs(ctx context.Context, inputs []string) (map[string]ingestor.Item, error) {
	var visited table[*webFile]
	_, err := gather(inputs, func(input string) ([]file, error) {
		at, err := drivers.Parse(input)
		if err != nil || !at.IsURL() || series.Is(input) {
			return nil, nil
		}
		found, err := s.visitInput(ctx, at, input)
		visited.set(input, found)
		return nil, explainMissing(at, err)
	})
	if err != nil {
		return nil, err
	}
	byIdentity := map[string][]*webFile{}
	for _, input := range inputs {
		if found, isURL := visited.get(input); isURL {
			byIdentity[found.uri] = append(byIdentity[found.uri], found)
		}
	}
	items := map[string]ingestor.Item{}
	for _, alike := range byIdentity {
		if err := s.tellApart(ctx, alike); err != nil {
			return nil, err
		}
		for _, found := range alike {
			s.urls.set(found.uri, found)
			items[found.input] = itemOf(found.uri, found.name, found.info)
		}
	}
	return items, nil
}

func (s *Source) visitInput(ctx context.Context, at drivers.Location, input string) (*webFile, error) {
	address, err := url.Parse(input)
	if err != nil {
		return nil, errors.New("an input is not a valid URL")
	}
	found, err := s.visit(ctx, input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at.URI(), err)
	}
	found.uri, found.former = urlIdentity(at, address, grantsAccess), formerIdentity(at, address)
	found.name = nameOf(address)
	return found, nil
}

func nameOf(address *url.URL) string { return path.Base(address.Host + address.Path) }

// tellApart gives URLs of one identity a variant each, unless they all have the same content.
func (s *Source) tellApart(ctx context.Context, alike []*webFile) error {
	if len(alike) == 1 {
		return nil
	}
	hashes := make([]string, len(alike))
	for i, found := range alike {
		if found.downloaded {
			hashes[i] = found.info.ETag
			continue
		}
		opened := remote.NewObject(ctx, found.File, found.info)
		content, err := hashBlocks(ctx, opened)
		if err := errors.Join(err, opened.Close()); err != nil {
			return fmt.Errorf("%s: %w", found.uri, err)
		}
		hashes[i] = content.Hash
	}
	if slices.Min(hashes) == slices.Max(hashes) {
		return nil
	}
	for _, found := range alike {
		found.uri += fmt.Sprintf("%s%016x", variantMark, xxh3.HashString(found.input))
	}
	return nil
}

func (s *Source) visit(ctx context.Context, address string) (_ *webFile, err error) {
	file := &webFile{File: s.web.File(address), input: address}
	if file.info, err = file.Stat(ctx); errors.Is(err, web.ErrNoRanges) {
		// Nothing says whether it has changed since it was ingested, so its hash must.
		file.downloaded, file.info = true, storage.Info{}
		var content ingestor.File
		if content, err = s.download(ctx, file); err == nil {
			var hashed Content
			hashed, err = hashBlocks(ctx, content)
			file.info.Size, file.info.ETag = hashed.Length, hashed.Hash
			content.Close()
		}
	}
	return file, err
}

// webFileOf also serves a URL that a product has listed itself.
func (s *Source) webFileOf(ctx context.Context, item ingestor.Item) (*webFile, error) {
	if file, known := s.urls.get(item.URI); known {
		return file, nil
	}
	file, err := s.visit(ctx, s.addressOf(item.URI))
	if err == nil {
		s.urls.set(item.URI, file)
	}
	return file, err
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

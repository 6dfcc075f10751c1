package source

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// unpackedAt returns where an item of an archive would be, had the archive been unpacked in place.
func unpackedAt(uri string) []string {
	archive, member, _ := strings.Cut(uri, "!/")
	packing, stem := packingOf(archive)
	switch {
	case packing == nil:
		return nil
	case member == "":
		return []string{stem}
	}
	folder, _ := path.Split(archive)
	return []string{folder + member, stem + "/" + member}
}

// withoutTwins keeps one of an archived item and its unpacked copy, as gzip -k and unzip leave them,
// since both together would double their rows. If one has grown or is cut short, it keeps the longer.
func (s *Source) withoutTwins(ctx context.Context, sorted []ingestor.Item) []ingestor.Item {
	byURI := func(item ingestor.Item, uri string) int { return strings.Compare(item.URI, uri) }
	twins := map[string]bool{}
	for _, item := range sorted {
		for _, uri := range unpackedAt(item.URI) {
			i, found := slices.BinarySearchFunc(sorted, uri, byURI)
			switch {
			case !found:
			case s.beginsWith(ctx, sorted[i], item):
				twins[item.URI] = true
			case s.beginsWith(ctx, item, sorted[i]):
				twins[uri] = true
			}
		}
	}
	return slices.DeleteFunc(sorted, func(item ingestor.Item) bool { return twins[item.URI] })
}

// beginsWith reports whether an item has all of another's content, and perhaps more after it.
// It is false if either is unreadable, which shows when that is ingested.
func (s *Source) beginsWith(ctx context.Context, item, start ingestor.Item) bool {
	want, err := s.Content(ctx, start)
	if err != nil {
		return false
	}
	if len(item.Members) > 0 {
		hash, err := s.Hash(ctx, item)
		return err == nil && hash == want.Hash
	}
	starts, _, err := s.HashStarts(ctx, item, Lengths{AnyHead: {want.Length}})
	return err == nil && (want.Length == 0 || slices.Contains(starts, want.Hash))
}

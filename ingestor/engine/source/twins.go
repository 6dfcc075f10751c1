package source

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// unpackedAt returns where an item of an archive would be, had the archive been unpacked in place.
func unpackedAt(item ingestor.Item) []string {
	archive, member, _ := strings.Cut(item.URI, "!/")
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

// withoutTwins leaves out each archived item whose unpacked copy is among the sorted
// items too, as after gzip -k or unzip, since both together would double their rows.
func (s *Source) withoutTwins(ctx context.Context, items []ingestor.Item) []ingestor.Item {
	byURI := func(item ingestor.Item, uri string) int { return strings.Compare(item.URI, uri) }
	twins := map[string]bool{}
	for _, item := range items {
		for _, uri := range unpackedAt(item) {
			if i, found := slices.BinarySearchFunc(items, uri, byURI); found && s.sameContent(ctx, item, items[i]) {
				twins[item.URI] = true
			}
		}
	}
	return slices.DeleteFunc(items, func(item ingestor.Item) bool { return twins[item.URI] })
}

// sameContent is false if either item is unreadable, which shows when it is ingested.
func (s *Source) sameContent(ctx context.Context, a, b ingestor.Item) bool {
	first, firstErr := s.Hash(ctx, a)
	second, secondErr := s.Hash(ctx, b)
	return firstErr == nil && secondErr == nil && first == second
}

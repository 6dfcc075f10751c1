package source

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
)

// Realm names the kind of store, or the web server, that a URI is in. A file that turns up
// in another realm has been uploaded, downloaded or mirrored.
func Realm(uri string) string {
	if at, err := drivers.Parse(uri); err == nil && at.IsURL() {
		_, address, _ := strings.Cut(uri, "://")
		host, _, _ := strings.Cut(address, "/")
		return host
	}
	return drivers.Type(uri)
}

// Exists reports whether there is a file or a folder at a URI, or the archive that it points into.
// Web servers are not asked, since a URI lacks the query and the credentials.
func (s *Source) Exists(ctx context.Context, uri string) (bool, error) {
	uri, _, _ = strings.Cut(uri, "!/")
	at, err := drivers.Parse(uri)
	if err != nil { // a product's own name for a group
		return false, nil
	}
	if _, err := s.stat(ctx, ingestor.Item{URI: uri}); !errors.Is(err, storage.ErrNotFound) {
		return err == nil, err
	}
	if at.Type == drivers.Local {
		_, err := os.Stat(at.Path)
		return err == nil, nil
	}
	bucket, err := s.bucket(ctx, at)
	if err != nil {
		return false, storage.UnlessMissing(err)
	}
	for _, err := range bucket.List(ctx, at.Path) {
		return err == nil, storage.UnlessMissing(err)
	}
	return false, nil
}

// Holds reports whether what was seen at a URI is still there, with or without more bytes at its end.
// Of an archive, a folder or a web server it asks only whether that exists. What is out of reach is not there.
func (s *Source) Holds(ctx context.Context, seen ingestor.Item, hash string) (held bool, err error) {
	defer func() {
		if errors.Is(err, fs.ErrPermission) {
			held, err = false, nil
		}
	}()
	now, err := s.stat(ctx, seen)
	if err != nil || strings.Contains(seen.URI, "!/") {
		return s.Exists(ctx, seen.URI)
	}
	if now.Same(infoOf("", seen)) {
		return true, nil
	}
	starts, _, err := s.HashStarts(ctx, itemOf(seen.URI, seen.Name, now), Lengths{AnyHead: {seen.Size}})
	return slices.Contains(starts, hash), err
}

// SameFile reports whether a URI is another way to an item: through a link, packed or
// unpacked in place, or as a URL that was spelled otherwise.
func (s *Source) SameFile(item ingestor.Item, uri string) bool {
	if slices.Contains(unpackedAt(item.URI), uri) || slices.Contains(unpackedAt(uri), item.URI) {
		return true
	}
	if _, isURL := s.urls.get(s.outermost(item).URI); isURL {
		return uri == s.FormerURI(item) || withoutVariant(uri) == withoutVariant(item.URI)
	}
	own, ownMember, _ := strings.Cut(item.URI, "!/")
	other, otherMember, _ := strings.Cut(uri, "!/")
	return ownMember == otherMember && os.SameFile(s.localInfo(own), s.localInfo(other))
}

// localInfo is nil for anything but an existing local file or folder.
func (s *Source) localInfo(uri string) fs.FileInfo {
	info, known := s.infos.get(uri)
	if path, isLocal := localPath(uri); !known && isLocal {
		info, _ = os.Stat(path)
		s.infos.set(uri, info)
	}
	return info
}

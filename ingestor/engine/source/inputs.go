package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/local"
)

// file is a candidate for an item.
type file struct {
	ingestor.Item
	// key is its path within the folder or archive where it was found.
	key string
	// real is its URI with symbolic links resolved.
	real string
	// named says that the user named it, so that its extension does not matter.
	named bool
	// doubtful says that only its first bytes can make it an item.
	doubtful bool
}

// listing is the files at any depth of a folder or an archive, or one file on its own.
type listing struct {
	files []file
	// uri, real and trail, each followed by a file's key, give that file's. A trail
	// is the path that filters see.
	uri, real, trail string
	// name is empty unless the listing as a whole could be an item.
	name string
	// within is set for an archive.
	within *nesting
	// sidecars holds, by URI, the files that may belong to others.
	sidecars map[string]ingestor.Item
}

func single(item ingestor.Item, real string) listing {
	return listing{files: []file{{Item: item, key: item.Name, real: real, named: true}}}
}

func (d *discovery) listInput(ctx context.Context, input string) (listing, error) {
	at, err := drivers.Parse(input)
	if err != nil {
		return listing{}, fmt.Errorf("an input: %w", err)
	}
	if d.inTarget(file{real: realOf(at)}) {
		return listing{}, fmt.Errorf("input %s is within the target; give the target a folder of its own", asTyped(at))
	}
	var found listing
	switch {
	case at.Type == drivers.Local:
		found, err = d.listLocal(ctx, at)
	case at.IsURL():
		found = single(d.urlItems[input], d.urlItems[input].URI)
	default:
		found, err = d.listBucket(ctx, at)
	}
	return found, explainMissing(at, err)
}

// asTyped spells a location for a message.
func asTyped(at drivers.Location) string { return strings.TrimPrefix(at.URI(), "file://") }

func explainMissing(input drivers.Location, err error) error {
	if errors.Is(err, storage.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("input %s: %w; check the path", asTyped(input), storage.ErrNotFound)
	}
	return err
}

// splitGlob returns the elements before the first with a wildcard, and the rest.
// Leading elements for which exists holds are taken as they are.
func splitGlob(location string, exists func(string) bool) (folder, pattern string, err error) {
	elements := strings.Split(location, "/")
	for i, element := range elements {
		if strings.ContainsAny(element, "*?[{") && !exists(strings.Join(elements[:i+1], "/")) {
			if pattern = strings.Join(elements[i:], "/"); !doublestar.ValidatePattern(pattern) {
				return "", "", fmt.Errorf("input %s neither exists nor is a valid glob", location)
			}
			return strings.Join(elements[:i], "/"), pattern, nil
		}
	}
	return location, "", nil
}

// outside reports whether nothing at or below key can match a glob.
func outside(pattern, key string) bool {
	if pattern == "" || strings.Contains(pattern, "{") {
		return false
	}
	elements := strings.Split(pattern, "/")
	depth := strings.Count(key, "/")
	if depth >= len(elements) || slices.Contains(elements[:depth+1], "**") {
		return false
	}
	return !doublestar.MatchUnvalidated(elements[depth], path.Base(key))
}

func newListing(uri, real, pattern string) listing {
	uri = strings.TrimSuffix(uri, "/")
	found := listing{uri: uri + "/", real: strings.TrimSuffix(real, "/") + "/"}
	if pattern == "" {
		found.name = path.Base(uri)
	}
	return found
}

// add takes in a file, if the glob is empty or covers it.
func (l *listing) add(info storage.Info, real, pattern string) {
	if pattern == "" || covers(pattern, info.Key) {
		uri := l.uri + info.Key
		info.Key = uri[len(l.uri):] // the key and the name then need no memory of their own
		item := itemOf(uri, path.Base(info.Key), info)
		named := pattern != "" && spellsOut(pattern, info.Key)
		l.files = append(l.files, file{Item: item, key: info.Key, real: cmp.Or(real, item.URI), named: named})
	}
}

func (d *discovery) listLocal(ctx context.Context, at drivers.Location) (listing, error) {
	root, pattern, err := splitGlob(filepath.ToSlash(at.Path), func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	})
	if err != nil {
		return listing{}, err
	}
	root = filepath.FromSlash(cmp.Or(root, "/"))
	info, err := os.Stat(root)
	if err != nil {
		return listing{}, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return listing{}, fmt.Errorf("input %s is a pipe or a device; save its content to a file first", root)
	}
	real := realURI(root)
	if !info.IsDir() && pattern == "" {
		item := ingestor.Item{URI: local.URI(root), Name: info.Name(), Size: info.Size(), ModTime: info.ModTime()}
		return d.alone(ctx, item, real)
	}
	found := newListing(local.URI(root), real, pattern)
	target, _ := strings.CutPrefix(d.target, found.real)
	skip := func(key string) bool {
		if d.query.skips(path.Base(key)) || key == target || key == local.LostAndFound {
			return true
		}
		return (outside(pattern, key) || d.filters.excludes(key)) && !d.mayBeSidecar(key)
	}
	for entry, err := range local.Walk(ctx, root, skip) {
		if err != nil {
			return found, err
		}
		d.noteSidecar(&found, entry.Info)
		found.add(entry.Info, local.URI(entry.Real), pattern)
	}
	return found, nil
}

func realOf(at drivers.Location) string {
	if at.Type == drivers.Local {
		return realURI(at.Path)
	}
	return at.URI()
}

func realURI(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	return local.URI(path)
}

func (d *discovery) listBucket(ctx context.Context, at drivers.Location) (listing, error) {
	bucket, err := d.bucket(ctx, at)
	if err != nil {
		return listing{}, err
	}
	// Any failure here shows again, and better explained, in the listing.
	if info, err := bucket.Stat(ctx, at.Path); err == nil {
		return d.alone(ctx, itemOf(at.URI(), path.Base(at.Path), info), at.URI())
	}
	var pattern string
	if at.Path, pattern, err = splitGlob(at.Path, func(string) bool { return false }); err != nil {
		return listing{}, err
	}
	found, exists := newListing(at.URI(), at.URI(), pattern), at.Path == "" || pattern != ""
	// A glob's literal beginning narrows the listing of what may be a huge folder.
	for info, err := range bucket.ListPrefix(ctx, at.Path, pattern[:max(0, strings.IndexAny(pattern, `*?[{\`))]) {
		if exists = true; err != nil {
			return found, err
		}
		if at.Path != "" {
			info.Key = info.Key[len(at.Path)+1:]
		}
		if !d.query.skipsAny(info.Key) {
			d.noteSidecar(&found, info)
			found.add(info, "", pattern)
		}
	}
	if !exists {
		return found, storage.ErrNotFound
	}
	return found, nil
}

package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
)

// mayBeSidecar reports whether a name ends as the product's sidecars do.
func (d *discovery) mayBeSidecar(name string) bool {
	return slices.ContainsFunc(d.sidecarEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// noteSidecar keeps a file that may belong to another, whether or not globs and filters let it through.
func (d *discovery) noteSidecar(in *listing, info storage.Info) {
	if !d.mayBeSidecar(info.Key) {
		return
	}
	if in.sidecars == nil {
		in.sidecars = map[string]ingestor.Item{}
	}
	in.sidecars[in.uri+info.Key] = itemOf(in.uri+info.Key, path.Base(info.Key), info)
}

// sidecarURIs returns where a file's sidecars would be.
func (d *discovery) sidecarURIs(f file) (uris []string) {
	for _, name := range d.query.Sidecars(f.Name) {
		uris = append(uris, strings.TrimSuffix(f.URI, f.Name)+name)
	}
	return uris
}

// attachSidecars gives each file those of the listing's sidecars that are its own.
func (d *discovery) attachSidecars(in listing, files []file) {
	if len(in.sidecars) == 0 {
		return
	}
	for i := range files {
		for _, uri := range d.sidecarURIs(files[i]) {
			if sidecar, exists := in.sidecars[uri]; exists {
				files[i].Sidecars = append(files[i].Sidecars, sidecar)
			}
		}
	}
}

// alone is the listing of a file that was named outright. Its folder is not listed, so its sidecars are asked for.
func (d *discovery) alone(ctx context.Context, item ingestor.Item, real string) (listing, error) {
	found := single(item, real)
	if d.query.Sidecars == nil {
		return found, nil
	}
	found.sidecars = map[string]ingestor.Item{}
	for _, uri := range d.sidecarURIs(found.files[0]) {
		info, err := d.stat(ctx, ingestor.Item{URI: uri})
		missing := errors.Is(err, storage.ErrNotFound) || errors.Is(err, syscall.ENAMETOOLONG)
		// A bucket that may not be listed answers for a missing object as for a forbidden one.
		if missing || errors.Is(err, fs.ErrPermission) {
			continue
		} else if err != nil {
			return found, err
		}
		found.sidecars[uri] = itemOf(uri, path.Base(uri), info)
	}
	return found, nil
}

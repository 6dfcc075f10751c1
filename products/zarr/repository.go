package zarr

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/zarr"
)

// isRepository reports whether an item is an Icechunk repository, whose one member names its snapshots.
func isRepository(item ingestor.Item) bool {
	return len(item.Members) == 1 && icechunk.IsHead(item.Members[0].Name)
}

// repositoryFiles reads the objects that lie beside a repository's member.
type repositoryFiles struct {
	ctx  ingestor.Context
	item ingestor.Item
}

func (r repositoryFiles) URI() string { return r.item.URI }

func (r repositoryFiles) Open(_ context.Context, key string) (storage.Object, error) {
	head := r.item.Members[0]
	if key == head.Name {
		return r.ctx.Open(head)
	}
	if icechunk.IsHead(key) {
		return nil, storage.ErrNotFound
	}
	return r.ctx.Open(ingestor.Item{URI: strings.TrimSuffix(head.URI, head.Name) + key, Name: key})
}

func (r repositoryFiles) Get(ctx context.Context, key string) ([]byte, error) {
	file, err := r.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	return readWhole(file, key)
}

// snapshot is the store of the branch main.
type snapshot struct {
	storage.Store
	tip *icechunk.Snapshot
}

func openSnapshot(ctx ingestor.Context, item ingestor.Item, trusted []string) (*snapshot, error) {
	tip, err := icechunk.ReadTip(ctx, repositoryFiles{ctx, item})
	if err != nil {
		return nil, err
	}
	sources := &icechunk.Sources{Allow: func(address string) error { return checkTrusted(address, trusted) }}
	return &snapshot{tip.Store(sources), tip}, nil
}

func (s *snapshot) load(ctx context.Context) (*zarr.Hierarchy, error) {
	sizes := map[string]int64{}
	for name, node := range s.tip.Nodes {
		if document, err := s.Stat(ctx, zarr.MetadataKeys(3, name)[0]); err == nil {
			sizes[document.Key] = int64(len(node.Document))
		}
	}
	hierarchy, err := zarr.Load(ctx, s, sizes)
	if errors.Is(err, zarr.ErrNoMetadata) {
		return nil, errors.New("the branch main of this Icechunk repository holds no group or array yet")
	} else if err != nil {
		return nil, err
	}
	for _, array := range hierarchy.Arrays {
		array.Keys = zarr.KeysV3 // Icechunk knows a chunk by its index, whatever the metadata says of keys
	}
	return hierarchy, nil
}

func (s *snapshot) version(ctx context.Context, key string) (version string, isKnown bool) {
	chunk, err := s.Stat(ctx, key)
	if err != nil {
		return "", errors.Is(err, storage.ErrNotFound)
	}
	return fmt.Sprintln(key, chunk.ETag), true
}

// size returns the bytes of all chunks, wherever they lie.
func (s *snapshot) size(ctx context.Context) (total int64, err error) {
	for name := range s.tip.Nodes {
		for chunk, err := range s.tip.Chunks(ctx, name) {
			if err != nil {
				return 0, err
			}
			total += int64(chunk.Ref.Size())
		}
	}
	return total, nil
}

// checkTrusted refuses a file that is below none of the folders that the user has named.
func checkTrusted(address string, trusted []string) error {
	if slices.ContainsFunc(trusted, func(folder string) bool { return strings.HasPrefix(address, folder) }) {
		return nil
	}
	folder, _ := path.Split(address)
	return fmt.Errorf("it refers to %s; if you trust it with the files there, "+
		"add that folder or one above it, as in --virtual-sources '%s'", address, folder)
}

// trustedFolders returns paths and URLs in the form of addresses, each with a slash at its end.
func trustedFolders(given []string) (folders []string, err error) {
	for _, folder := range given {
		if folder == "" || strings.HasSuffix(folder, "://") {
			return nil, fmt.Errorf("virtual_sources: %q is no folder", folder)
		}
		if strings.Contains(folder, "://") {
			folder, err = icechunk.AddressOf(folder)
		} else {
			folder, err = filepath.Abs(folder)
		}
		if err != nil {
			return nil, fmt.Errorf("virtual_sources: %w", err)
		}
		folders = append(folders, strings.TrimSuffix(filepath.ToSlash(folder), "/")+"/")
	}
	return folders, nil
}

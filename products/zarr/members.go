package zarr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
)

// rootDocuments are the files of which one makes a folder a store.
var rootDocuments = []string{"zarr.json", ".zgroup", ".zarray"}

// members is a zarr.Source over an item's files.
type members struct {
	ctx   ingestor.Context
	files []ingestor.Item
	// root is the store's folder within the item, with its slash: zip tools keep the folder's name.
	root string
}

func openMembers(ctx ingestor.Context, item ingestor.Item) (*members, error) {
	var roots []string
	for _, file := range item.Members {
		if folder, name := path.Split(file.Name); slices.Contains(rootDocuments, name) {
			roots = append(roots, folder)
		}
	}
	if len(roots) == 0 {
		return nil, errors.New("not a Zarr store; name the folder or zip file that holds zarr.json, .zgroup or .zarray")
	}
	root, last := slices.Min(roots), slices.Max(roots)
	if !strings.HasPrefix(last, root) {
		return nil, fmt.Errorf("it has no root group, but holds %s and %s; ingest each of those by itself", root, last)
	}
	return &members{ctx, item.Members, root}, nil
}

func (m *members) metadataKeys() []string {
	var keys []string
	for _, file := range m.files {
		if key, inside := strings.CutPrefix(file.Name, m.root); inside && zarr.IsMetadata(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (m *members) Open(_ context.Context, key string) (storage.Object, error) {
	at, found := slices.BinarySearchFunc(m.files, m.root+key, func(file ingestor.Item, name string) int {
		return strings.Compare(file.Name, name)
	})
	if !found {
		return nil, storage.ErrNotFound
	}
	file, err := m.ctx.Open(m.files[at])
	return file, notAbsent(err)
}

// notAbsent keeps a file that has gone from passing for a chunk that was never written.
func notAbsent(err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		return errors.New("it was removed while the store was being read")
	}
	return err
}

func (m *members) Get(ctx context.Context, key string) ([]byte, error) {
	file, err := m.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Size() > zarr.MaxChunkBytes {
		return nil, fmt.Errorf("%s is over the limit of 2 GiB", key)
	}
	data := codec.Buffer(int(file.Size()))
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data)
	return data, notAbsent(err)
}

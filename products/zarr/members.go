package zarr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
)

const (
	maxObject = 2 * rawdata.MaxWholeChunk
)

// store is where one item's metadata and chunks are read.
type store interface {
	zarr.Source
	load(ctx context.Context) (*zarr.Hierarchy, error)
	// version returns a text that changes whenever an object does. It is empty for an absent one.
	version(ctx context.Context, key string) (version string, isKnown bool)
	// size returns the bytes that are stored.
	size(ctx context.Context) (int64, error)
}

// members is the store of an item's files.
type members struct {
	ctx   ingestor.Context
	files []ingestor.Item
}

func (m *members) load(ctx context.Context) (*zarr.Hierarchy, error) {
	sizes := map[string]int64{}
	for _, file := range m.files {
		if zarr.IsMetadata(file.Name) {
			sizes[file.Name] = file.Size
		}
	}
	hierarchy, err := zarr.Load(ctx, m, sizes)
	if errors.Is(err, zarr.ErrNoMetadata) {
		return nil, errors.New("not a Zarr store; name the folder or zip file that holds zarr.json, .zgroup or .zarray")
	}
	return hierarchy, err
}

func (m *members) find(key string) (ingestor.Item, bool) {
	at, found := slices.BinarySearchFunc(m.files, key, func(file ingestor.Item, name string) int {
		return strings.Compare(file.Name, name)
	})
	if !found {
		return ingestor.Item{}, false
	}
	return m.files[at], true
}

func (m *members) version(_ context.Context, key string) (version string, isKnown bool) {
	file, found := m.find(key)
	if !found {
		return "", true
	}
	isKnown = !file.ModTime.IsZero() || file.ETag != ""
	return fmt.Sprintln(file.Name, file.Size, file.ModTime.UnixNano(), file.ETag), isKnown
}

func (m *members) size(context.Context) (total int64, _ error) {
	for _, file := range m.files {
		total += file.Size
	}
	return total, nil
}

func (m *members) Open(_ context.Context, key string) (storage.Object, error) {
	member, found := m.find(key)
	if !found {
		return nil, storage.ErrNotFound
	}
	file, err := m.ctx.Open(member)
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
	data, err := readWhole(file, key)
	return data, notAbsent(err)
}

// readWhole reads and closes a file.
func readWhole(file storage.Object, key string) ([]byte, error) {
	defer file.Close()
	if file.Size() > maxObject {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a chunk that is read whole", key, maxObject>>20)
	}
	data := codec.Buffer(int(file.Size()))
	_, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data)
	return data, err
}

// Pooled makes members a zarr.PooledSource.
func (*members) Pooled() {}

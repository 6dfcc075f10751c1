package icechunk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage"
)

// relativeScheme begins a location that lies below a named container.
const relativeScheme = "vcc://"

// Read returns the bytes of a chunk. Nil sources refuse a virtual one.
func (r *Repository) Read(ctx context.Context, ref Ref, sources *Sources) ([]byte, error) {
	chunk, err := r.open(ctx, ref, sources)
	if err != nil {
		return nil, err
	}
	defer chunk.Close()
	data := make([]byte, chunk.Size())
	if n, err := chunk.ReadAt(data, 0); n < len(data) {
		return nil, err
	}
	return data, nil
}

// part is a chunk within an opened object.
type part struct {
	*io.SectionReader
	io.Closer
	// explain gives the error for a failure to read.
	explain func(error) error
}

func (p part) ReadAt(data []byte, offset int64) (int, error) {
	n, err := p.SectionReader.ReadAt(data, offset)
	if err != nil && err != io.EOF {
		err = p.explain(err)
	}
	return n, err
}

// open never gives storage.ErrNotFound, which Zarr's readers take to mean fill values.
func (r *Repository) open(ctx context.Context, ref Ref, sources *Sources) (storage.Object, error) {
	if ref.isInline() {
		return storage.InMemory(ref.Inline), nil
	}
	var whole storage.Object
	var err error
	explain := func(err error) error { return r.lost(ChunkKey(ref.Object), err) }
	if ref.Location == "" {
		whole, err = r.files.Open(ctx, ChunkKey(ref.Object))
	} else if ref.Location, err = r.absolute(ctx, ref.Location); err == nil {
		explain = ref.lostSource
		whole, err = sources.open(ctx, ref)
	}
	if err != nil {
		return nil, explain(err)
	}
	if !ref.fitsIn(whole.Size()) {
		whole.Close()
		if ref.Location != "" {
			return nil, ref.Changed()
		}
		return nil, r.damaged(ChunkKey(ref.Object), errors.New("it is cut short"))
	}
	return part{io.NewSectionReader(whole, int64(ref.Offset), int64(ref.Length)), whole, explain}, nil
}

func (r Ref) fitsIn(size int64) bool {
	return r.Offset <= uint64(size) && r.Length <= uint64(size)-r.Offset
}

// absolute expands a location that is relative to a named container.
func (r *Repository) absolute(ctx context.Context, location string) (string, error) {
	relative, isRelative := strings.CutPrefix(location, relativeScheme)
	if !isRelative {
		return location, nil
	}
	containers, err := r.containers(ctx)
	if err != nil {
		return "", err
	}
	name, path, _ := strings.Cut(relative, "/")
	for _, container := range containers {
		if name != "" && container.name == name {
			return container.prefix + path, nil
		}
	}
	return "", fmt.Errorf("the repository's configuration has no container for the virtual chunk in %s", location)
}

// Prefixes returns, in order, the locations below which the configuration expects virtual chunks.
func (r *Repository) Prefixes(ctx context.Context) (prefixes []string, err error) {
	containers, err := r.containers(ctx)
	for _, container := range containers {
		prefixes = append(prefixes, container.prefix)
	}
	slices.Sort(prefixes)
	return prefixes, err
}

// containers returns those of the configuration, which is read the first time.
func (r *Repository) containers(ctx context.Context) ([]namedPrefix, error) {
	if known := r.knownContainers.Load(); known != nil {
		return *known, nil
	}
	info, _, err := r.readInfo(ctx)
	if err != nil {
		return nil, err
	}
	config, err := info.decodeConfig()
	if err != nil {
		return nil, err
	}
	containers := containersOf(config)
	r.knownContainers.Store(&containers)
	return containers, nil
}

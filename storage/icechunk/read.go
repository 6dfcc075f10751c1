package icechunk

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/firecube/firecube/storage"
)

// Sources opens the file at a virtual chunk's location, or refuses to. The caller closes it.
type Sources func(ctx context.Context, location string) (storage.Object, storage.Info, error)

// ErrSourceChanged is in the chain of the error about a virtual chunk whose file has changed or gone.
var ErrSourceChanged error = damage("the source of a virtual chunk is not as it was")

// relativeScheme begins a location that lies below a named container.
const relativeScheme = "vcc://"

// Read returns the bytes of a chunk. Nil sources refuse a virtual one.
func (r *Repository) Read(ctx context.Context, ref Ref, sources Sources) ([]byte, error) {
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

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// open never gives storage.ErrNotFound, which Zarr's readers take to mean fill values.
func (r *Repository) open(ctx context.Context, ref Ref, sources Sources) (storage.Object, error) {
	if ref.isInline() {
		return inMemory{bytes.NewReader(ref.Inline)}, nil
	}
	var whole storage.Object
	var err error
	explain := func(err error) error { return r.lost(ChunkKey(ref.Object), err) }
	if ref.Location == "" {
		whole, err = r.store.Open(ctx, ChunkKey(ref.Object))
	} else {
		explain = ref.lostSource
		whole, err = r.openSource(ctx, ref, sources)
	}
	if err != nil {
		return nil, explain(err)
	}
	if !ref.fitsIn(whole.Size()) {
		whole.Close()
		return nil, r.damaged(ChunkKey(ref.Object), errors.New("it is cut short"))
	}
	return part{io.NewSectionReader(whole, int64(ref.Offset), int64(ref.Length)), whole, explain}, nil
}

func (r Ref) fitsIn(size int64) bool {
	return r.Offset <= uint64(size) && r.Length <= uint64(size)-r.Offset
}

func (r *Repository) openSource(ctx context.Context, ref Ref, sources Sources) (storage.Object, error) {
	location, err := r.absolute(ctx, ref.Location)
	if err != nil {
		return nil, err
	}
	if sources == nil {
		return nil, fmt.Errorf("a virtual chunk lies in %s, and none may be read here", location)
	}
	file, info, err := sources(ctx, location)
	if err != nil {
		return nil, err
	}
	if err := ref.CheckSource(info); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// CheckSource refuses a file that is not the one to which a virtual chunk referred. As in
// the library, a time counts as a change only if it is later.
func (r Ref) CheckSource(file storage.Info) error {
	otherETag := r.ETag != "" && file.ETag != "" && strings.Trim(r.ETag, `"`) != file.ETag
	later := r.Modified != 0 && file.ModTime.Unix() > int64(r.Modified)
	if otherETag || later || !r.fitsIn(file.Size) {
		return fmt.Errorf("%w: %s has changed", ErrSourceChanged, r.Location)
	}
	return nil
}

func (r Ref) lostSource(err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("%w: %s is gone", ErrSourceChanged, r.Location)
	}
	return err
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

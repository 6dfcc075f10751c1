package zarr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
)

// ErrDamaged marks a chunk or shard that was fetched, and is not what its metadata says.
var ErrDamaged = errors.New("damaged")

// cachedExtents bounds the shard indexes that one Reader keeps.
const cachedExtents = 1 << 18

// Reader reads one array; it is an ingestor.Reader, TextReader and ChunkReader.
// It remembers shard indexes and one chunk, so changed values need a new Reader.
type Reader struct {
	ctx      context.Context
	source   Source
	name     string
	array    *Array
	chain    *Chain
	sharding *Sharding

	mu      sync.Mutex
	indexes map[string][]Extent
	last    atomic.Pointer[sliced]
}

// sliced is the chunk that a small part was last read of.
type sliced struct {
	box    ingestor.Region
	once   sync.Once
	values any
	err    error
}

// NewReader returns a reader of the array at that path. It reads nothing yet.
func NewReader(ctx context.Context, source Source, name string, array *Array) (*Reader, error) {
	chain, err := array.Chain()
	if err != nil {
		return nil, err
	}
	sharding, err := array.Sharding()
	if err != nil {
		return nil, err
	}
	return &Reader{ctx: ctx, source: source, name: name, array: array, chain: chain, sharding: sharding}, nil
}

// Read fills dst with a region's values, little-endian, in C order.
func (r *Reader) Read(region ingestor.Region, dst []byte) error {
	numbers := decoder[byte]{r, r.array.Type.Size(), r.chain.Decode, r.array.FillChunk, codec.Buffer, codec.Recycle}
	return numbers.read(region, dst)
}

// ReadText is Read for a String array.
func (r *Reader) ReadText(region ingestor.Region, dst []string) error {
	fill := func(values []string) {
		text := string(r.array.Fill)
		for i := range values {
			values[i] = text
		}
	}
	obtain := func(n int) []string { return make([]string, n) }
	texts := decoder[string]{r, 1, r.chain.DecodeText, fill, obtain, func([]string) {}}
	return texts.read(region, dst)
}

// decoder is what differs between reading numbers and reading strings.
type decoder[T any] struct {
	*Reader
	width   int
	decode  func(values []T, stored []byte) error
	fill    func(values []T)
	obtain  func(n int) []T
	release func([]T)
}

func (d decoder[T]) read(region ingestor.Region, dst []T) error {
	if len(region.Shape) != len(d.array.Shape) || len(dst) != region.Len()*d.width {
		return fmt.Errorf("%s: the region %v does not suit the array or the buffer", d.name, region)
	}
	for position, box := range region.Chunks(d.array.Chunks) {
		if values, err := d.recall(region, box); err != nil {
			return err
		} else if values != nil {
			ingestor.CopyRegion(dst, region, values, box, d.width)
			continue
		}
		found, err := d.withChunk(position, func(stored []byte) error {
			return d.place(dst, region, box, func(values []T) error { return d.decode(values, stored) })
		})
		if err == nil && !found {
			err = d.place(dst, region, box.Intersect(region), func(values []T) error { d.fill(values); return nil })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recall returns a chunk's values once small parts of it are read in a row, as
// when steps are inserted between its own. Otherwise it returns nil.
func (d decoder[T]) recall(region, box ingestor.Region) ([]T, error) {
	if box.Equal(region) || 4*box.Intersect(region).Len() > box.Len() {
		return nil, nil
	}
	last := d.last.Load()
	if last == nil || !last.box.Equal(box) {
		d.last.Store(&sliced{box: ingestor.Region{Start: slices.Clone(box.Start), Shape: slices.Clone(box.Shape)}})
		return nil, nil
	}
	last.once.Do(func() {
		values := make([]T, box.Len()*d.width)
		last.values, last.err = values, d.read(last.box, values)
	})
	return last.values.([]T), last.err
}

// place has produce make the values of box, and puts those within region in dst.
func (d decoder[T]) place(dst []T, region, box ingestor.Region, produce func([]T) error) error {
	if box.Equal(region) {
		return produce(dst)
	}
	values := d.obtain(box.Len() * d.width)
	defer d.release(values)
	if err := produce(values); err != nil {
		return err
	}
	ingestor.CopyRegion(dst, region, values, box, d.width)
	return nil
}

// ReadPlanes fills dst with one whole chunk as planes, if that saves a shuffle and the chunk is stored.
func (r *Reader) ReadPlanes(chunk []int, dst []byte) (bool, error) {
	if !r.chain.TakesPlanes() {
		return false, nil
	}
	return r.withChunk(chunk, func(stored []byte) error { return r.chain.decodePlanes(dst, stored) })
}

// ReadStored appends the chunk at a grid position as it is stored, still encoded.
// The result is nil if the chunk is absent.
func (r *Reader) ReadStored(chunk []int, dst []byte) ([]byte, error) {
	found, err := r.withChunk(chunk, func(stored []byte) error {
		dst = append(dst, stored...)
		if len(stored) == 0 {
			return errors.New("it is empty")
		}
		return nil
	})
	if !found {
		return nil, err
	}
	return dst, nil
}

// withChunk lends use the stored bytes of the chunk at a grid position, if there are any.
func (r *Reader) withChunk(position []int, use func(stored []byte) error) (found bool, err error) {
	number := 0
	if r.sharding != nil {
		position, number = r.sharding.Locate(position)
	}
	key := r.array.Key(r.name, position)
	stored, found, err := r.fetch(key, number)
	if found && err == nil {
		if err = use(stored); err != nil {
			err = fmt.Errorf("%w: %w", ErrDamaged, err)
		}
		if _, pooled := r.source.(PooledSource); pooled || r.sharding != nil {
			codec.Recycle(stored)
		}
	}
	if found && err != nil {
		return false, fmt.Errorf("chunk %s: %w", key, err)
	}
	return found, nil
}

// fetch reports false only for a chunk that was never written.
func (r *Reader) fetch(key string, number int) (stored []byte, found bool, err error) {
	if r.sharding == nil {
		stored, err = r.source.Get(r.ctx, key)
		return stored, !errors.Is(err, storage.ErrNotFound), err
	}
	shard, err := r.source.Open(r.ctx, key)
	if err != nil {
		return nil, !errors.Is(err, storage.ErrNotFound), err
	}
	defer shard.Close()
	extents, err := r.index(key, shard)
	if err != nil || extents[number].Length == 0 {
		return nil, err != nil, err
	}
	stored = codec.Buffer(int(extents[number].Length))
	return stored, true, readAt(shard, stored, extents[number].Offset)
}

func (r *Reader) index(key string, shard storage.Object) ([]Extent, error) {
	r.mu.Lock()
	extents, known := r.indexes[key]
	r.mu.Unlock()
	if known {
		return extents, nil
	}
	extents, err := r.sharding.ReadIndex(shard, shard.Size())
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.indexes == nil || len(r.indexes)*len(extents) > cachedExtents {
		r.indexes = map[string][]Extent{}
	}
	r.indexes[key] = extents
	return extents, nil
}

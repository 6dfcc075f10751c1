package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
)

const (
	// requests is how many reads hide a store's latency.
	requests = 16
	// wholeShard is the largest shard that is fetched in one request.
	wholeShard = 16 << 20
)

// damage is a fault of an object, as opposed to a failure to read it.
type damage struct{ error }

var errMissing = damage{errors.New("it is missing")}

// objects are the stored chunks or shards of one array.
type objects struct {
	*Audit
	name     string
	array    *zarr.Array
	chain    *zarr.Chain
	sharding *zarr.Sharding
	sizes    map[string]int64
}

// checkArrays lists several arrays at once and then reads their objects, so that many small ones do not each wait for the store.
func (a *Audit) checkArrays(ctx context.Context, names []string) error {
	arrays := make([]objects, len(names))
	err := contract.Parallel(ctx, requests, len(names), func(_, i int) (err error) {
		arrays[i], err = a.list(ctx, names[i])
		return err
	})
	if err != nil {
		return err
	}
	type object struct {
		of  *objects
		key string
	}
	var due []object
	memory := int64(1)
	for i, o := range arrays {
		present := o.checkPresence()
		if left := a.scope.MaxChunks - a.processed.Load() - int64(len(due)); a.scope.MaxChunks > 0 && int64(len(present)) > left {
			present, a.report.BudgetExceeded = present[int64(len(present))-left:], true // the latest are the least tried
		}
		for _, key := range present {
			due = append(due, object{&arrays[i], key})
		}
		memory = max(memory, o.memory())
	}
	workers := min(int64(max(a.job.Workers, requests)), a.job.MemoryLimit/memory)
	return contract.Parallel(ctx, int(workers), len(due), func(_, i int) error { return due[i].of.check(ctx, due[i].key) })
}

func (a *Audit) list(ctx context.Context, name string) (o objects, err error) {
	o = objects{Audit: a, name: name, array: a.Hierarchy.Arrays[name], sizes: map[string]int64{}}
	if o.chain, err = o.array.Chain(); err == nil {
		o.sharding, err = o.array.Sharding()
	}
	if err != nil {
		return o, fmt.Errorf("%s: %w", name, err)
	}
	for object, err := range a.job.Store.List(ctx, name) {
		if err != nil {
			return o, err
		}
		o.sizes[object.Key] = object.Size
	}
	return o, nil
}

// memory is what checking one object takes.
func (o objects) memory() int64 {
	if o.sharding != nil {
		return 2*int64(o.chain.Size()) + wholeShard
	}
	return 2 * int64(o.chain.Size())
}

func (o objects) check(ctx context.Context, key string) error {
	position, _ := o.array.Position(o.name, key)
	err := o.verify(ctx, key, position)
	if errors.Is(err, storage.ErrNotFound) {
		err = errMissing
	}
	if fault, ok := errors.AsType[damage](err); ok {
		o.blame(key, position, fault)
	} else if err != nil {
		return err
	}
	o.processed.Add(1)
	return nil
}

// checkPresence compares the listing with what is expected, and returns the keys that are both.
func (o objects) checkPresence() (present []string) {
	unexpected := maps.Clone(o.sizes)
	for position := range ingestor.Whole(o.array.Shape).Chunks(o.array.ObjectShape()) {
		if o.skips(position) || !o.Expects(o.name, position) {
			continue
		}
		key := o.array.Key(o.name, position)
		o.report.Expected++
		if _, found := unexpected[key]; found {
			present = append(present, key)
			delete(unexpected, key)
		} else {
			o.blame(key, position, errMissing)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unexpected)) {
		if position, isChunk := o.array.Position(o.name, key); isChunk && !o.skips(position) {
			o.report.Extra = append(o.report.Extra, key)
			o.add(Problem{Key: key, Problem: "it is a chunk where the cube should have none; remove it"})
		}
	}
	return present
}

func (o objects) skips(position []int) bool { return o.Skips != nil && o.Skips(o.name, position) }

func (o objects) blame(key string, position []int, fault damage) {
	o.add(Problem{key, fault.Error(), o.Times(o.name, position), o.Items(o.name, position)})
}

func (o objects) verify(ctx context.Context, key string, position []int) error {
	if o.sharding != nil && o.sizes[key] > wholeShard {
		shard, err := o.job.Store.Open(ctx, key)
		if err != nil {
			return err
		}
		defer shard.Close()
		return o.verifyShard(shard, shard.Size())
	}
	stored, err := o.job.Store.Get(ctx, key)
	if err != nil {
		return err
	}
	if o.sharding != nil {
		err = o.verifyShard(bytes.NewReader(stored), int64(len(stored)))
	} else if err = o.chain.Verify(stored); err != nil {
		err = damage{err}
	}
	if err != nil || o.Values[o.name] == nil {
		return err
	}
	return o.compare(ctx, position)
}

func (o objects) verifyShard(shard io.ReaderAt, size int64) error {
	extents, err := o.sharding.ReadIndex(shard, size)
	if errors.Is(err, zarr.ErrDamaged) {
		return damage{err}
	}
	for number, extent := range extents {
		if extent.Length == 0 {
			continue
		}
		stored := codec.Buffer(int(extent.Length))
		if n, err := shard.ReadAt(stored, extent.Offset); n < len(stored) {
			return err
		}
		if err := o.chain.Verify(stored); err != nil {
			return damage{fmt.Errorf("its chunk %d: %w", number, err)}
		}
		codec.Recycle(stored)
	}
	return err
}

// compare checks a sound object against the values that it is known to hold.
func (o objects) compare(ctx context.Context, position []int) error {
	box := o.array.ObjectAt(position).Intersect(ingestor.Whole(o.array.Shape))
	got, want := make([]byte, box.Len()*o.array.Type.Size()), make([]byte, box.Len()*o.array.Type.Size())
	reader, err := zarr.NewReader(ctx, o.job.Store, o.name, o.array)
	if err == nil {
		err = errors.Join(reader.Read(box, got), o.Values[o.name].Read(box, want))
	}
	if err == nil && !bytes.Equal(got, want) {
		return damage{errors.New("its values differ from those in the log")}
	}
	return err
}

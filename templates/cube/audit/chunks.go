package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/codec"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// wholeObject is the largest object that is fetched in one request. Reading a larger one in parts holds no more.
const wholeObject = 16 << 20

// objects are the stored chunks or shards of one array.
type objects struct {
	*Audit
	array    *model.Array
	chain    *zarr.Chain
	sharding *zarr.Sharding
	sizes    map[string]int64
}

// checkArrays lists several arrays at once and then reads their objects,
// so that many small ones do not each wait for the store.
func (a *Audit) checkArrays(ctx context.Context, arrays []*model.Array) error {
	listed := make([]objects, len(arrays))
	err := contract.Parallel(ctx, storage.Requests, len(arrays), func(_, i int) (err error) {
		listed[i], err = a.list(ctx, arrays[i])
		return err
	})
	if err != nil {
		return err
	}
	type object struct {
		of       *objects
		position []int
	}
	var due []object
	for i, o := range listed {
		present, err := o.checkPresence()
		if err != nil {
			return err
		}
		left := a.scope.MaxChunks - a.processed.Load() - int64(len(due))
		if a.scope.MaxChunks > 0 && int64(len(present)) > left {
			present, a.report.BudgetExceeded = present[int64(len(present))-left:], true // the latest are the least tried
		}
		for _, position := range present {
			due = append(due, object{&listed[i], position})
		}
	}
	return contract.Parallel(ctx, max(a.workers, storage.Requests), len(due), func(_, i int) error {
		o, position := due[i].of, due[i].position
		release, err := a.fetched.Take(ctx, min(o.sizes[o.key(position)], wholeObject))
		if err != nil {
			return err
		}
		defer release()
		defer a.processed.Add(1)
		return o.judge(position, o.verify(ctx, position))
	})
}

func (a *Audit) list(ctx context.Context, array *model.Array) (o objects, err error) {
	o = objects{Audit: a, array: array, sizes: map[string]int64{}}
	if o.chain, err = array.Zarr.Chain(); err == nil {
		o.sharding, err = array.Zarr.Sharding()
	}
	if err != nil {
		return o, fmt.Errorf("%s: %w", array.Path, err)
	}
	for object, err := range a.stored.Store.List(ctx, array.Path) {
		if err != nil {
			return o, err
		}
		o.sizes[object.Key] = object.Size
	}
	return o, nil
}

func (o objects) key(position []int) string { return o.array.Zarr.Key(o.array.Path, position) }

func (o objects) skips(position []int) bool { return o.Skips != nil && o.Skips(o.array, position) }

// judge reports damage as a problem, and returns any other error.
func (o objects) judge(position []int, err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		err = sink.ErrMissing
	}
	if !errors.Is(err, zarr.ErrDamaged) {
		return err
	}
	o.add(Problem{
		Key: o.key(position), Problem: err.Error(),
		Times: timesAt(o.stored.Cube, o.array, position), Items: Restorers(o.stored, o.array, position),
	})
	return nil
}

// checkPresence compares the listing with what is expected, and returns the positions that are both.
func (o objects) checkPresence() (present [][]int, err error) {
	unexpected := maps.Clone(o.sizes)
	for position := range o.stored.Positions(o.array) {
		if o.skips(position) || !o.stored.Expects(o.array, position) {
			continue
		}
		o.report.Expected++
		if _, found := unexpected[o.key(position)]; found {
			present = append(present, position)
			delete(unexpected, o.key(position))
		} else if err := o.judge(position, o.stored.VerifyAbsence(o.array, position)); err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unexpected)) {
		if position, isChunk := o.array.Zarr.Position(o.array.Path, key); isChunk && !o.skips(position) {
			o.report.Extra = append(o.report.Extra, key)
			o.add(Problem{Key: key, Problem: sink.ErrStray.Error(), Times: timesAt(o.stored.Cube, o.array, position)})
		}
	}
	return present, nil
}

// verify goes by the log's digest. Most are of the stored bytes, and need no room for values.
func (o objects) verify(ctx context.Context, position []int) error {
	key := o.key(position)
	object := o.stored.InStore(key)
	if o.sizes[key] <= wholeObject {
		data, recycle, err := o.fetch(ctx, key)
		if err != nil {
			return err
		}
		defer recycle()
		object = sink.Content{data}
	}
	if !sink.DigestsValues(o.array) {
		if verified, err := o.stored.Verify(o.array, position, object); verified || err != nil {
			return err
		}
	}
	// A chunk is decoded in one piece, so its stored bytes are held beside its values.
	release, err := o.decoded.Take(ctx, 2*int64(o.chain.Size()))
	if err != nil {
		return err
	}
	defer release()
	if o.sizes[key] > wholeObject && o.sharding == nil {
		data, err := o.stored.Store.Get(ctx, key)
		if err != nil {
			return err
		}
		object = sink.Content{data}
	}
	return o.verifyValues(ctx, position, object)
}

// fetch reads a file into reused memory, since a disk makes garbage faster than it is collected.
// In a bucket that would cost one more request.
func (o objects) fetch(ctx context.Context, key string) (data []byte, recycle func(), err error) {
	if !storage.IsLocal(o.stored.Store.URI()) {
		data, err = o.stored.Store.Get(ctx, key)
		return data, func() {}, err
	}
	file, err := o.stored.Store.Open(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	data = codec.Buffer(int(file.Size()))
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data)
	return data, func() { codec.Recycle(data) }, err
}

// verifyValues checks what may have to be decoded. Without a digest, an object must at least be whole.
func (o objects) verifyValues(ctx context.Context, position []int, object sink.Object) error {
	if verified, err := o.stored.Verify(o.array, position, object); verified || err != nil {
		return err
	}
	if err := o.checkWhole(ctx, o.key(position), object); err != nil {
		return err
	}
	switch {
	case o.Found != nil:
		digest, err := sink.DigestOf(ctx, o.array, position, object)
		o.Found.Add(o.array, position, digest)
		return err
	case o.array.Role == intake.Time:
		return o.stored.CompareTimes(o.array, position)
	}
	return nil
}

func (o objects) checkWhole(ctx context.Context, key string, object sink.Object) error {
	if o.sharding != nil {
		shard, err := object.Open(ctx, key)
		if err != nil {
			return err
		}
		defer shard.Close()
		return o.checkShard(shard, shard.Size())
	}
	chunk, _ := object.Get(ctx, key) // it is in memory
	if err := o.chain.Verify(chunk); err != nil {
		return sink.Damaged(err)
	}
	return nil
}

func (o objects) checkShard(shard io.ReaderAt, size int64) error {
	extents, err := o.sharding.ReadIndex(shard, size)
	for number, extent := range extents {
		if extent.Length == 0 {
			continue
		}
		chunk := codec.Buffer(int(extent.Length))
		if n, err := shard.ReadAt(chunk, extent.Offset); n < len(chunk) {
			return err
		}
		if err := o.chain.Verify(chunk); err != nil {
			return sink.Damaged(fmt.Errorf("its chunk %d: %w", number, err))
		}
		codec.Recycle(chunk)
	}
	return err
}

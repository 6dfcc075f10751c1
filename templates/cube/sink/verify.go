package sink

import (
	"context"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// Object is one chunk or shard, in memory or in the store.
type Object interface {
	// Source gives the object under any key.
	zarr.Source
	digest() (chunkmanager.Digest, error)
}

// Content is an object in memory, in parts. With none it is absent.
type Content [][]byte

// Get returns the object, whatever the key.
func (c Content) Get(context.Context, string) ([]byte, error) {
	switch len(c) {
	case 0:
		return nil, storage.ErrNotFound
	case 1:
		return c[0], nil
	}
	return slices.Concat(c...), nil
}

// Open is Get for a shard.
func (c Content) Open(ctx context.Context, key string) (storage.Object, error) {
	data, err := c.Get(ctx, key)
	return storage.InMemory(data), err
}

func (c Content) digest() (chunkmanager.Digest, error) { return c.Digest(), nil }

// Digest is that of the object's bytes.
func (c Content) Digest() chunkmanager.Digest {
	if len(c) == 1 {
		return chunkmanager.DigestOf(c[0])
	}
	hash := xxh3.New()
	for _, part := range c {
		_, _ = hash.Write(part) // never fails
	}
	return chunkmanager.Digest(hash.Sum64())
}

// InStore is the object at a key, which is read in parts.
func (s *Stored) InStore(key string) Object { return inStore{s.Store, s.ctx, key} }

type inStore struct {
	storage.Store
	ctx context.Context
	key string
}

func (o inStore) digest() (chunkmanager.Digest, error) {
	return surely(func() (chunkmanager.Digest, error) { return chunkmanager.DigestAt(o.ctx, o.Store, o.key) })
}

// hasDigests is false where the log knows the values themselves, or nothing of them.
func hasDigests(a *model.Array) bool { return a.Role != intake.Time && !a.Foreign }

// DigestsValues reports whether an array's digests are of its values and not of their bytes.
// xarray writes whatever it takes for a coordinate again, in its own bytes, when it adds a variable.
func DigestsValues(a *model.Array) bool {
	return a.Role != intake.Data || len(a.Zarr.Shape) <= 1 || a.Form().IsTime()
}

// DigestOf returns what the log records of an object, to tie it to its place.
func DigestOf(ctx context.Context, a *model.Array, position []int, object Object) (chunkmanager.Digest, error) {
	if !DigestsValues(a) {
		return object.digest()
	}
	reader, err := zarr.NewReader(ctx, object, a.Path, a.Zarr)
	if err != nil {
		return 0, err
	}
	box := a.Zarr.ObjectAt(position)
	digest, err := view.Digest(&ingestor.Variable{
		Type: a.Zarr.Type, Shape: box.Shape, Chunks: a.Zarr.Chunks,
		Data: objectReader{reader, box.Start}, Text: objectReader{reader, box.Start},
	})
	return chunkmanager.Digest(digest), err
}

// objectReader reads an array from the corner of one of its objects.
type objectReader struct {
	array  *zarr.Reader
	corner []int
}

func (r objectReader) place(region ingestor.Region) ingestor.Region {
	placed := ingestor.Region{Start: slices.Clone(region.Start), Shape: region.Shape}
	for d, start := range r.corner {
		placed.Start[d] += start
	}
	return placed
}

func (r objectReader) Read(region ingestor.Region, dst []byte) error {
	return r.array.Read(r.place(region), dst)
}

func (r objectReader) ReadText(region ingestor.Region, dst []string) error {
	return r.array.ReadText(r.place(region), dst)
}

// Verify checks an object against the log's digest. It reports false if the log has none, as in format 1.
func (s *Stored) Verify(a *model.Array, position []int, object Object) (verified bool, err error) {
	if !hasDigests(a) {
		return false, nil
	}
	logged, err := s.digests.find(a, position)
	if err != nil || logged.digest == 0 {
		return false, err
	}
	found, err := DigestOf(s.ctx, a, position, object)
	if err == nil && found != logged.digest {
		err = ErrForeign
	}
	return err == nil, err
}

// VerifyAbsence gives ErrMissing for an expected object, unless it held only the
// fill value. Another tool removes such a chunk when it writes the same values again.
func (s *Stored) VerifyAbsence(a *model.Array, position []int) error {
	if !DigestsValues(a) {
		return ErrMissing
	}
	verified, err := s.Verify(a, position, Content{})
	if err != nil && !errors.Is(err, ErrForeign) {
		return err
	}
	if !verified {
		return ErrMissing
	}
	return nil
}

// AcceptRebuilt reports whether an object that a run has encoded again from its stored values is what the log says.
// One that this version encoded must come out the same, or else it was damaged before. The digests of
// others are added to changed.
func (s *Stored) AcceptRebuilt(
	run *chunkmanager.Run, a *model.Array, position []int, content Content, changed *DigestList,
) (bool, error) {
	if !hasDigests(a) {
		return true, nil
	}
	logged, err := s.digests.find(a, position)
	if err != nil {
		return false, err
	}
	rebuilt, err := DigestOf(s.ctx, a, position, content)
	switch {
	case err != nil:
		return false, err
	case logged.digest == 0 || logged.digest == rebuilt:
		return true, nil
	case DigestsValues(a) || logged.encoder == encoderOf(run):
		return false, nil
	}
	changed.Add(a, position, rebuilt)
	return true, nil
}

package sink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/model"
)

// Damage is a fault of a stored object, as opposed to a failure to read it.
type Damage struct{ error }

// Is makes it a zarr.ErrDamaged.
func (Damage) Is(target error) bool { return target == zarr.ErrDamaged }

// Damaged marks a cause as Damage.
func Damaged(cause error) Damage { return Damage{cause} }

// The kinds of damage that only the log can show.
var (
	ErrMissing = Damaged(errors.New("it is missing"))
	ErrForeign = Damaged(errors.New("it is not the one that was written to this place"))
	ErrStray   = Damaged(errors.New("it is a chunk where the cube should have none"))
)

// Stored is a cube as it is in the store. It is safe for concurrent use.
type Stored struct {
	*model.Cube
	State *chunkmanager.State
	// Store has the cube's objects under the keys of plain Zarr.
	Store storage.Store
	View  View

	ctx                 context.Context
	digests             *digests
	checked             checkedChunks
	unverified          bool
	variables, unstored sync.Map
}

// Open returns the cube that a state describes. It reads nothing yet.
func Open(ctx context.Context, view View, state *chunkmanager.State, cube *model.Cube) *Stored {
	digests := newDigests(ctx, view.Product, state)
	return &Stored{Cube: cube.WithLevels(), State: state, Store: view.Zarr, View: view, ctx: ctx, digests: digests}
}

// OpenUnverified is Open for the recovery of a run that has added to stored objects, which are read as they are.
func OpenUnverified(ctx context.Context, view View, state *chunkmanager.State, cube *model.Cube) *Stored {
	stored := Open(ctx, view, state, cube)
	stored.unverified = true
	return stored
}

// Expects reports whether the store should have the chunk or shard at a position of
// an array. It should not if no item covers it, or if it holds only fill values.
func (s *Stored) Expects(a *model.Array, position []int) bool {
	return !a.Foreign && s.Covers(a, a.Zarr.ObjectAt(position)) && !s.isUnstored(a, position)
}

// Positions yields those of all objects within an array's shape.
func (s *Stored) Positions(a *model.Array) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for position := range ingestor.Whole(s.Shaped(a).Shape).Chunks(a.Zarr.ObjectShape()) {
			if !yield(position) {
				return
			}
		}
	}
}

// Variable reads an array. A lost or misplaced object is an error, and never passes for values.
func (s *Stored) Variable(a *model.Array) *ingestor.Variable {
	if known, ok := s.variables.Load(a.Path); ok {
		return known.(*ingestor.Variable)
	}
	shaped := s.Shaped(a)
	v := &ingestor.Variable{Name: a.Path, Type: shaped.Type, Shape: slices.Clone(shaped.Shape), Chunks: shaped.Chunks}
	for d, size := range v.Chunks { // so that a tile is always a whole chunk
		v.Shape[d] = max(v.Shape[d], size)
	}
	if reader, err := zarr.NewReader(s.ctx, &guarded{stored: s, array: a}, a.Path, shaped); err == nil {
		v.Data, v.Text = reader, reader
	} else {
		v.Data, v.Text = unreadable{err}, unreadable{err}
	}
	known, _ := s.variables.LoadOrStore(a.Path, v)
	return known.(*ingestor.Variable)
}

type unreadable struct{ err error }

func (u unreadable) Read(ingestor.Region, []byte) error       { return u.err }
func (u unreadable) ReadText(ingestor.Region, []string) error { return u.err }

// guarded reads one array's objects, and checks each against the log.
type guarded struct {
	stored *Stored
	array  *model.Array
	// shards has the check of each shard that was opened, since it is opened for each of its chunks.
	shards sync.Map
}

func (g *guarded) Get(ctx context.Context, key string) ([]byte, error) {
	if !g.mayExist(key) {
		return nil, storage.ErrNotFound
	}
	if data, found := g.stored.checked.take(key); found {
		return data, nil
	}
	data, err := surely(func() ([]byte, error) { return g.stored.Store.Get(ctx, key) })
	if err != nil {
		return nil, g.judgeAbsence(key, err)
	}
	return data, g.verify(key, Content{data})
}

func (g *guarded) Open(ctx context.Context, key string) (storage.Object, error) {
	if !g.mayExist(key) {
		return nil, storage.ErrNotFound
	}
	shard, err := surely(func() (storage.Object, error) { return g.stored.Store.Open(ctx, key) })
	if err != nil {
		return nil, g.judgeAbsence(key, err)
	}
	check, _ := g.shards.LoadOrStore(key, sync.OnceValue(func() error { return g.verify(key, g.stored.InStore(key)) }))
	if err := check.(func() error)(); err != nil {
		return nil, errors.Join(g.judgeAbsence(key, err), shard.Close())
	}
	return shard, nil
}

// mayExist is false where the log says that the array has only fill values, whatever lies in the store.
func (g *guarded) mayExist(key string) bool {
	position, _ := g.array.Zarr.Position(g.array.Path, key)
	return g.array.Foreign || g.stored.Expects(g.array, position)
}

func (g *guarded) verify(key string, object Object) error {
	if g.stored.unverified {
		return nil
	}
	position, _ := g.array.Zarr.Position(g.array.Path, key)
	_, err := g.stored.Verify(g.array, position, object)
	return err
}

func (g *guarded) judgeAbsence(key string, err error) error {
	position, _ := g.array.Zarr.Position(g.array.Path, key)
	if !errors.Is(err, storage.ErrNotFound) || g.array.Foreign {
		return err
	}
	if fault := g.stored.VerifyAbsence(g.array, position); fault != nil {
		return fault
	}
	return err
}

// surely asks once more before it believes that an object is missing, since that belief may cost its values.
func surely[T any](read func() (T, error)) (T, error) {
	if found, err := read(); !errors.Is(err, storage.ErrNotFound) {
		return found, err
	}
	return read()
}

// CheckTimes refuses a cube whose latest times are not those of the log. An append would write the log's over them.
func (s *Stored) CheckTimes() error {
	for axis, steps := range s.Timelines {
		a := s.TimeArray(axis)
		if steps.Len() == 0 {
			continue
		}
		position := []int{(steps.Len() - 1) / a.RowSteps()}
		if err := s.CompareTimes(a, position); errors.Is(err, errOtherTimes) {
			return fmt.Errorf("%s: %w", a.Zarr.Key(a.Path, position), err)
		} else if err != nil && !model.IsDamage(err) { // a lost one is written again from the log
			return err
		}
	}
	return nil
}

var errOtherTimes = Damaged(errors.New("its values differ from those in the log"))

// CompareTimes checks an object of a time coordinate against the log.
func (s *Stored) CompareTimes(a *model.Array, position []int) error {
	box := a.Zarr.ObjectAt(position).Intersect(ingestor.Whole(s.Shaped(a).Shape))
	got, want := make([]byte, box.Len()*a.Zarr.Type.Size()), make([]byte, box.Len()*a.Zarr.Type.Size())
	if err := errors.Join(s.Variable(a).Data.Read(box, got), s.Derived(a).Read(box, want)); err != nil {
		return err
	}
	if !bytes.Equal(got, want) {
		return errOtherTimes
	}
	return nil
}

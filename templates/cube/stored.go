package cube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// stored is a cube as it is in the store. It is safe for concurrent use.
type stored struct {
	*cube
	ctx   context.Context
	store storage.Store
	state *chunkmanager.State

	variables, blanks sync.Map
}

// blanks lists, by array, the objects of a row that items cover but that are not
// stored, because they hold nothing but fill values. Each row has a document of its
// own, so that slot workers never share one.
type blanks map[string]timeline.Numbers

// blankOf returns the document that lists an object, and its number there.
func blankOf(a *array, position []int) (document string, number int) {
	step := 0
	for d, size := range a.Zarr.ObjectShape() {
		if d == a.Along {
			step = position[d] * size
		} else {
			number = number*((a.Zarr.Shape[d]+size-1)/size) + position[d]
		}
	}
	return fmt.Sprintf("cube/blank/%d/%d", a.Axis, step), number
}

func (s *stored) blanksIn(document string) blanks {
	if s.state.Documents[document] == nil {
		return nil
	}
	if known, ok := s.blanks.Load(document); ok {
		return known.(blanks)
	}
	var listed blanks
	_ = json.Unmarshal(s.state.Documents[document], &listed) // a damaged one lists nothing, and its objects count as lost
	s.blanks.Store(document, listed)
	return listed
}

// expects reports whether the store should have an object of the array numbered id.
func (s *stored) expects(id int, position []int) bool {
	a := s.Arrays[id]
	if !s.covers(id, a.Zarr.ObjectAt(position)) {
		return false
	}
	document, number := blankOf(a, position)
	return !s.blanksIn(document)[a.Path].Has(number)
}

func (c *cube) covers(id int, box ingestor.Region) bool {
	a := c.Arrays[id]
	if !a.timed() {
		return slices.ContainsFunc(a.Parts, func(p part) bool { return p.Box.Intersect(box).Len() > 0 })
	}
	holds := func(h *timeline.Holder) bool { return a.holdsWithin(id, h, box) }
	return slices.ContainsFunc(c.stepsOf(a, box), func(step timeline.Step) bool {
		return a.Role.IsDerived() || a.StandIn || slices.ContainsFunc(step.Crew.Holders(), holds)
	})
}

// stepsOf returns the steps that a box of an array spans.
func (c *cube) stepsOf(a *array, box ingestor.Region) timeline.Timeline {
	steps, from := c.steps[a.Axis], box.Start[a.Along]
	return steps[min(from, len(steps)):min(from+box.Shape[a.Along], len(steps))]
}

// keys lists the objects that the store should have of an array.
func (s *stored) keys(id int) []string {
	var keys []string
	a := s.Arrays[id]
	for position := range ingestor.Whole(s.shaped(a).Shape).Chunks(a.Zarr.ObjectShape()) {
		if s.expects(id, position) {
			keys = append(keys, a.Zarr.Key(a.Path, position))
		}
	}
	return keys
}

// view shows a stored array with its time dimension, if it has none then a repeated one,
// at along. The view's step i is the stored step i+shift.
func (s *stored) view(id, along, shift int) view.View {
	a := s.Arrays[id]
	mapping := view.Identity(len(a.Zarr.Shape))
	if a.timed() {
		mapping[a.Along].Offset = shift
	} else {
		mapping = withTime(mapping, along, view.Dim{Source: view.Repeat})
	}
	return view.View{Variable: s.variable(id), Mapping: mapping, From: a.form}
}

func (s *stored) variable(id int) *ingestor.Variable {
	if known, ok := s.variables.Load(id); ok {
		return known.(*ingestor.Variable)
	}
	a := s.Arrays[id]
	shaped := s.shaped(a)
	v := &ingestor.Variable{Name: a.Path, Type: shaped.Type, Shape: slices.Clone(shaped.Shape), Chunks: shaped.Chunks}
	for d, size := range v.Chunks { // so that a tile is always a whole chunk
		v.Shape[d] = max(v.Shape[d], size)
	}
	if reader, err := zarr.NewReader(s.ctx, guarded{s, id}, a.Path, shaped); err == nil {
		v.Data, v.Text = reader, reader
	} else {
		v.Data, v.Text = unreadable{err}, unreadable{err}
	}
	s.variables.Store(id, v)
	return v
}

type unreadable struct{ err error }

func (u unreadable) Read(ingestor.Region, []byte) error       { return u.err }
func (u unreadable) ReadText(ingestor.Region, []string) error { return u.err }

// guarded reads one array's objects. It keeps a lost one from passing as fill values.
type guarded struct {
	*stored
	id int
}

var errLost = errors.New("it is missing")

func (g guarded) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := g.store.Get(ctx, key)
	return data, g.judge(key, err)
}

func (g guarded) Open(ctx context.Context, key string) (storage.Object, error) {
	object, err := g.store.Open(ctx, key)
	return object, g.judge(key, err)
}

func (g guarded) judge(key string, err error) error {
	if a := g.Arrays[g.id]; errors.Is(err, storage.ErrNotFound) {
		if position, ok := a.Zarr.Position(a.Path, key); ok && g.expects(g.id, position) {
			return errLost
		}
	}
	return err
}

func isLocal(store storage.Store) bool { return strings.HasPrefix(store.URI(), "file:") }

// isDamage reports whether an error is that of a lost or corrupt object of the cube.
func isDamage(err error) bool {
	if _, blamed := errors.AsType[*ingestor.ItemError](err); blamed {
		return false
	}
	return errors.Is(err, errLost) || errors.Is(err, zarr.ErrDamaged)
}

func explainDamage(err error) error {
	if isDamage(err) {
		return fmt.Errorf("the cube is damaged: %w; `firecube zarr validate` names the items to ingest again", err)
	}
	return err
}

// checkNotEmptied notices `rm -r cube.zarr/*`, which leaves the hidden log. New metadata
// would show the lost chunks as fill values. Only a forced run, which mends, may go on.
func checkNotEmptied(job *templates.Job, c *cube) error {
	if job.Force || len(c.Arrays) == 0 {
		return nil
	}
	key := zarr.GroupKeys(c.Options.Version(), "")[0]
	_, err := job.Store.Stat(job.Context, key)
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("%s has a log but no %s, as if it was emptied; remove the whole folder to start again, "+
			"or mend it with --force-reingest of all its inputs", job.Store.URI(), key)
	}
	return err
}

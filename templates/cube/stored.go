package cube

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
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

func isLocal(store storage.Store) bool { return strings.HasPrefix(store.URI(), "file:") }

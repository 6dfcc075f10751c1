package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// lines are the dimensions of which the items have parts, by the path of each one's coordinate.
type lines map[string]*growth.Line

// along returns the line of a stored array's dimension, from its group or the nearest above, or nil.
func (l lines) along(path, dim string, length int) *growth.Line {
	if len(l) == 0 {
		return nil
	}
	for group := range intake.GroupsAbove(path) {
		if line := l[zarr.Join(group, dim)]; line != nil && len(line.Stored) == length {
			return line
		}
	}
	return nil
}

// of returns the line of each dimension of a stored array's steps. It is nil if there is none at all.
func (l lines) of(a *model.Array) (along []*growth.Line) {
	shape := a.WholeStep().Shape
	for d, dim := range model.WithoutTime(a.Zarr.Dims, a.Along) {
		if line := l.along(a.Path, dim, shape[d]); line != nil {
			if along == nil {
				along = make([]*growth.Line, len(shape))
			}
			along[d] = line
		}
	}
	return along
}

// shapeOf is that of a stored array's steps once it has grown.
func (l lines) shapeOf(a *model.Array) []int {
	shape := slices.Clone(a.WholeStep().Shape)
	for d, line := range l.of(a) {
		if line != nil {
			shape[d] = len(line.Labels)
		}
	}
	return shape
}

func (l lines) grow() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(l)), (*growth.Line).Grows)
}

// distinctLabels lists the labels of some items by the path of their coordinate.
func distinctLabels(headers []*intake.Header) map[string][]*growth.Labels {
	byPath, seen := map[string][]*growth.Labels{}, map[*growth.Labels]bool{}
	for _, h := range headers {
		for _, labels := range h.Labels {
			if !seen[labels] {
				seen[labels], byPath[labels.Path] = true, append(byPath[labels.Path], labels)
			}
		}
	}
	return byPath
}

// layLines gives every label of the items a position. It leaves out those that do not fit, and holds the late ones.
func (p *planner) layLines() error {
	p.lines = lines{}
	brought, awaited := distinctLabels(p.Headers), distinctLabels(slices.Concat(p.Skipped, p.Settling))
	for _, path := range slices.Sorted(maps.Keys(brought)) {
		stored, err := p.storedLabels(brought[path][0])
		if err == nil {
			p.lines[path], err = growth.Lay(stored, brought[path], awaited[path])
		}
		if err != nil {
			return fmt.Errorf("the dimension %s: %w", path, err)
		}
	}
	for _, h := range p.Headers {
		if err := p.skip(p.admitLabels(h)); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) storedLabels(like *growth.Labels) ([]growth.Label, error) {
	group, dim := zarr.Split(like.Path)
	a := cmp.Or(p.Cube.Array(like.Path), p.Cube.Array(like.Identifier))
	switch {
	case like.Order == growth.Padded:
		return growth.Counting(p.storedLength(group, dim)), nil
	case a == nil:
		return nil, nil
	case a.Labels != nil:
		return a.Labels, nil
	case a.Timed() || !slices.Equal(a.Zarr.Dims, []string{dim}):
		return nil, errors.New("the cube has a variable of that name which is no dimension; ingest into another target")
	}
	return growth.Read(p.Stored.Variable(a), a.Form(), a.Zarr.Shape[0], like.Order != growth.Lattice)
}

// storedLength is that of a dimension in a group of the cube, or 0.
func (p *planner) storedLength(group, dim string) int {
	for _, a := range p.Cube.Arrays {
		if parent, _ := zarr.Split(a.Path); parent == group {
			if d := slices.Index(a.Zarr.Dims, dim); d >= 0 {
				return a.Zarr.Shape[d]
			}
		}
	}
	return 0
}

// mayMoveLabels reports whether the run may give stored labels other positions.
func (p *planner) mayMoveLabels() bool { return p.InsertLate && p.Share == nil && !p.Preallocate }

func (p *planner) admitLabels(h *intake.Header) error {
	for _, labels := range h.Labels {
		place := p.lines[labels.Path].Places[labels]
		if place.Err != nil {
			return contract.Blame(*h.Item, fmt.Errorf("%s: %w", labels.Path, place.Err))
		}
		if place.Late == nil || p.mayMoveLabels() {
			continue
		}
		reason := fmt.Errorf("it is held, because its %s %s belongs before stored ones, and moving them would show "+
			"an open client other values; while no client has the cube open, run `ingest` with --resume --on-late insert",
			labels.Path, place.Late)
		if labels.Order == growth.Lattice {
			reason = fmt.Errorf("%w, and add --grid-bounds XMIN,YMIN,XMAX,YMAX to make room for the files to come", reason)
		}
		p.hold(h.Item, reason)
		return nil
	}
	return nil
}

// showLabels makes a coordinate hold the labels of its line. stored is its array in the cube, or nil.
func (p *planner) showLabels(s *spec, stored *model.Array) {
	s.line = p.lines[s.path]
	made := &change.Source{Mapping: view.Identity(1)}
	made.Made, made.Form = s.line.Coordinate(s.form)
	part := staticPart{Part: model.Part{Box: ingestor.Whole(s.shape)}, source: made, repeats: stored != nil}
	repairs := p.Force && p.Share == nil
	part.unwritten = stored != nil && !s.line.Grows() && made.Form == stored.Form() && !repairs
	s.parts = []staticPart{part}
}

// spread returns a supply for each combination of runs. runs has them by dimension, or nil for one that does not grow.
func spread(whole supply, runs [][]growth.Run) []supply {
	supplies := []supply{whole}
	for d := range runs {
		if runs[d] == nil {
			continue
		}
		var next []supply
		for _, s := range supplies {
			for _, run := range runs[d] {
				s.part = ingestor.Region{Start: slices.Clone(s.part.Start), Shape: slices.Clone(s.part.Shape)}
				s.part.Start[d], s.part.Shape[d] = run.Start, run.Len
				s.mapping = slices.Clone(s.mapping)
				if s.mapping[d].Source != view.Repeat {
					run.Source = s.mapping[d].Source
					s.mapping[d] = run.Dim
				}
				next = append(next, s)
			}
		}
		supplies = next
	}
	return supplies
}

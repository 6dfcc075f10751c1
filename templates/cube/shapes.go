package cube

import (
	"fmt"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/view"
)

// request describes a new array, or one that gains time, to the chooser of chunks.
func (p *plan) request(id int) chunking.Request {
	s := &p.specs[id]
	r := chunking.Request{Dims: s.dims, Shape: s.shape, Along: s.along, Width: chunkwriter.Width(p.formOf(id).Type)}
	steps, sourceSteps := 1, 1
	switch v := s.sample; {
	case v == nil:
		r.Source = p.base().Arrays[id].Zarr.Chunks
	case v.Suggested != nil:
		r.Source, r.Exact = v.Suggested, true
	case v.Box == nil:
		r.Source, r.Exact = withoutTime(v.Chunks, v.Along), p.final.Options.Keeps() && v.Deflated && v.Chunks != nil
		if v.Along != static {
			if steps = max(v.Shape[v.Along], 1); v.Chunks != nil {
				sourceSteps = v.Chunks[v.Along]
			}
		}
	}
	if !s.timed() {
		r.Index = s.role.IsGrid() && len(s.dims) < 2 || s.role == intake.Bounds && len(s.dims) == 2
		return r
	}
	axis := p.axes[s.axis]
	r.Dims, r.Shape = withTime(r.Dims, s.along, axis.Dim), withTime(r.Shape, s.along, steps)
	if r.Length, r.ForWorkers = p.final.Lengths[s.axis], p.allocating; r.Source != nil {
		r.Source = withTime(r.Source, s.along, sourceSteps)
	}
	if r.Steps, r.ShardSteps = axis.Steps, axis.ShardSteps; s.role == intake.Time {
		r.Index, r.Steps = true, chunking.TimeChunk
	}
	return r
}

func (p *plan) shapeOf(id int, form view.Form) (*zarr.Array, error) {
	s, r := &p.specs[id], p.request(id)
	chunks, shards, err := p.final.Options.Shapes(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	dims := append([]string{}, r.Dims...)
	return &zarr.Array{Type: form.Type, Dims: dims, Shape: withTime(append([]int{}, s.shape...), s.along, 0), Chunks: chunks, Shards: shards}, nil
}

// shareSteps gives the new arrays of an axis with slots the sizes along time of its
// main array, so that one range of slots suits them all.
func (p *plan) shareSteps() (err error) {
	for x := range p.axes {
		axis, id := &p.axes[x], p.mainSpec(x)
		if axis.Steps != 0 || axis.Grid == nil && !p.allocating || id < 0 {
			continue
		}
		var shape *zarr.Array
		if stored := p.base().Arrays; id < len(stored) && stored[id].timed() {
			shape = stored[id].Zarr
		} else if shape, err = p.shapeOf(id, p.formOf(id)); err != nil {
			return err
		}
		if axis.Steps = shape.Chunks[p.specs[id].along]; shape.Shards != nil {
			axis.ShardSteps = shape.Shards[p.specs[id].along]
		}
	}
	p.final.Axes = p.axes
	return nil
}

// mainSpec is the array of an axis whose chunks the product chose, or else that has the largest steps, or -1.
func (p *plan) mainSpec(axis int) int {
	main, most := -1, -1
	for id, s := range p.specs {
		weight := ingestor.Whole(s.shape).Len() * chunkwriter.Width(s.form.Type)
		if s.sample != nil && s.sample.Suggested != nil {
			weight = math.MaxInt
		}
		if s.axis == axis && s.role != intake.Time && weight > most {
			main, most = id, weight
		}
	}
	return main
}

package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

// shapeOf chooses the chunks of a new array, or of one that gains time.
func (r *realizer) shapeOf(s *spec) (*zarr.Array, error) {
	request := r.chunkRequest(cmp.Or(r.specs[s.Beside], s)) // a companion has the chunks of its owner
	chunks, shards, err := r.shapes(request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	if layout := r.referredLayoutOf(s); layout != nil {
		chunks = layout.chunks
	}
	if s.line != nil {
		chunks[0] = max(chunks[0], chunking.LabelChunk)
	}
	dims, shape := append([]string{}, request.Dims...), model.WithTime(append([]int{}, s.shape...), s.along, 0)
	return &zarr.Array{Type: r.formOf(s).Type, Dims: dims, Shape: shape, Chunks: chunks, Shards: shards}, nil
}

func (r *realizer) chunkRequest(s *spec) chunking.Request {
	request := chunking.Request{Dims: s.dims, Shape: s.shape, Along: s.along, Width: chunkwriter.Width(r.formOf(s).Type)}
	itemSteps, sourceSteps := 1, 1
	switch v := s.sample; {
	case v == nil:
		request.Source = r.base.Array(s.path).Zarr.Chunks
	case v.Suggested != nil && len(v.Gains) == 0:
		request.Source, request.Exact = v.Suggested, true
	case v.Box == nil:
		request.Source = model.WithoutTime(v.Chunks, v.Along)
		request.Exact = r.final.Options.Keeps() && v.Deflated && v.Chunks != nil
		if v.Along != model.Static {
			itemSteps = max(v.Shape[v.Along], 1)
		}
		if v.Along != model.Static && v.Chunks != nil {
			sourceSteps = v.Chunks[v.Along]
		}
	}
	request.Index = s.role.IsGrid() && len(s.dims) < 2 || s.role == intake.Bounds && len(s.dims) == 2
	awaited := false
	if s.grows && s.sample != nil {
		awaited = s.followItem(&request)
	}
	if !s.timed() {
		return request
	}
	request.Index = false
	if request.Share != nil {
		request.Share = model.WithTime(request.Share, s.along, 0)
	}
	axis := r.axes[s.axis]
	request.Dims, request.Shape = model.WithTime(s.dims, s.along, axis.Dim), model.WithTime(s.shape, s.along, itemSteps)
	if request.Source != nil {
		request.Source = model.WithTime(request.Source, s.along, sourceSteps)
	}
	request.Length, request.ForWorkers = r.final.Lengths[s.axis], r.Preallocate
	request.Steps, request.ShardSteps = axis.ChunkSteps, axis.ShardSteps
	request.SingleSteps = awaited
	if s.role == intake.Time {
		request.Index, request.Steps = true, chunking.TimeChunk
	}
	return request
}

// followItem keeps the objects of an array that grows within what its first item has of it.
// It reports whether room was made for items that are still to come.
func (s *spec) followItem(request *chunking.Request) (awaited bool) {
	v := s.sample
	dims, shape := stepOf(v)
	if request.Source == nil {
		request.Source = shape
	} else {
		request.Source = slices.Concat(shape[:len(v.Gains)], request.Source)
	}
	if request.Index {
		request.Source = nil
		return false
	}
	request.Share = make([]int, len(dims))
	for d, dim := range dims {
		labels := s.origin.LabelsAlong(v.Path, dim, shape[d])
		if labels != nil && labels.Order != growth.Padded {
			request.Share[d], awaited = max(shape[d], 1), awaited || len(labels.Room) > 0
		}
	}
	return awaited
}

// shareSteps gives the new arrays of an axis with slots the sizes along time of its
// main array, so that one range of slots suits them all.
func (r *realizer) shareSteps() (err error) {
	for number := range r.axes {
		axis, main := &r.axes[number], r.mainSpec(number)
		if axis.ChunkSteps != 0 || axis.Grid == nil && !r.Preallocate || main == nil {
			continue
		}
		var shape *zarr.Array
		if stored := r.base.Array(main.path); stored != nil && stored.Timed() {
			shape = stored.Zarr
		} else if shape, err = r.shapeOf(main); err != nil {
			return err
		}
		axis.ChunkSteps = shape.Chunks[main.along]
		if shape.Shards != nil {
			axis.ShardSteps = shape.Shards[main.along]
		}
	}
	r.final.Axes = r.axes
	return nil
}

// mainSpec is the array of an axis whose chunks the product chose, or else that has the largest steps, or nil.
func (r *realizer) mainSpec(axis int) (main *spec) {
	most := -1
	for _, path := range r.paths {
		s := r.specs[path]
		weight := ingestor.Whole(s.shape).Len() * chunkwriter.Width(s.form.Type)
		if s.sample != nil && s.sample.Suggested != nil {
			weight = math.MaxInt
		}
		if s.axis == axis && s.role != intake.Time && !s.foreign && weight > most {
			main, most = s, weight
		}
	}
	return main
}

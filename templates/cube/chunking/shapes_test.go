package chunking

import (
	"slices"
	"testing"
)

func TestShapes(t *testing.T) {
	field := func(shape, source []int) Request {
		return Request{Dims: []string{"t", "y", "x"}, Shape: shape, Source: source, Width: 4, Length: 30}
	}
	scene := field([]int{1, 2000, 2000}, []int{1, 1000, 1000})
	for name, c := range map[string]struct {
		options        Options
		request        Request
		chunks, shards []int
	}{
		"sensible chunks stay":           {request: scene, chunks: []int{1, 1000, 1000}},
		"no chunks gives a step each":    {request: field([]int{8, 721, 1440}, nil), chunks: []int{1, 721, 1440}},
		"huge ones split in time first":  {request: field([]int{8, 1000, 1000}, []int{8, 1000, 1000}), chunks: []int{2, 1000, 1000}},
		"and then in space":              {request: field([]int{1, 4000, 4000}, nil), chunks: []int{1, 1000, 2000}},
		"tiny ones merge along time":     {request: field([]int{1, 72, 144}, []int{1, 72, 144}), chunks: []int{16, 72, 144}},
		"rows merge in space first":      {request: field([]int{1, 2000, 1024}, []int{1, 1, 1024}), chunks: []int{1, 256, 1024}},
		"merging has an end":             {request: field([]int{1, 1, 1}, nil), chunks: []int{1024, 1, 1}},
		"sizes that are given":           {options: Options{ChunkShape: map[string]int{"time": 16, "y": 9000, "x": 128}}, request: scene, chunks: []int{16, 2000, 128}},
		"all steps so far":               {options: Options{ChunkShape: map[string]int{"time": -1, "y": 8, "x": 8}}, request: scene, chunks: []int{30, 8, 8}},
		"default shards":                 {options: Options{Sharding: new(true)}, request: scene, chunks: []int{1, 1000, 1000}, shards: []int{1, 2000, 2000}},
		"chunks shrink to divide shards": {options: Options{ShardShape: map[string]int{"t": 3, "y": 1500, "x": -1}}, request: scene, chunks: []int{1, 750, 1000}, shards: []int{3, 1500, 2000}},
	} {
		chunks, shards, err := c.options.Shapes(c.request)
		if err != nil || !slices.Equal(chunks, c.chunks) || !slices.Equal(shards, c.shards) {
			t.Errorf("%s: got %v in %v (%v), want %v in %v", name, chunks, shards, err, c.chunks, c.shards)
		}
	}
	for _, bad := range []Options{
		{ChunkShape: map[string]int{"time": 2}, ShardShape: map[string]int{"t": 3}},
		{ChunkShape: map[string]int{"x": 300}, ShardShape: map[string]int{"x": 1000}},
	} {
		if _, _, err := bad.Shapes(scene); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

package chunkwriter

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
)

// counted is a source that counts the tiles it would have to decode.
type counted struct {
	values  []byte
	whole   ingestor.Region
	tile    []int
	decoded atomic.Int64
	failure func() error
}

func newCounted(shape, tile []int) *counted {
	c := &counted{whole: ingestor.Whole(shape), tile: tile, failure: func() error { return nil }}
	for i := range 2 * c.whole.Len() {
		c.values = append(c.values, byte(i*7+i/251))
	}
	return c
}

func (c *counted) Read(region ingestor.Region, dst []byte) error {
	if c.tile != nil {
		c.decoded.Add(int64(gridOf(region, c.tile).Len()))
	}
	ingestor.CopyRegion(dst, region, c.values, c.whole, 2)
	return c.failure()
}

// write stores a source through a writer, and reads it back.
func write(t *testing.T, w Writer, source *counted, chunks, shards []int) ([]byte, error) {
	t.Helper()
	store, array := memory.New(), zarr.NewArray(3, ingestor.Uint16, nil, source.whole.Shape, chunks, nil)
	array.Shards = shards
	job := Job{
		Array: array, To: array.Shape[0],
		Store: func(o Object, content [][]byte) error {
			if len(content) == 0 {
				return errors.New("an object was omitted")
			}
			return store.Put(t.Context(), array.Key("v", o.Position), slices.Concat(content...))
		},
	}
	job.Pieces = func(from, to int) []Piece {
		box := source.whole.Intersect(ingestor.Region{Start: []int{from, 0, 0}, Shape: []int{to - from, 1 << 20, 1 << 20}})
		return []Piece{{Box: box, Change: Added, Source: source, Tile: source.tile, Origin: []int{0, 0, 0}}}
	}
	if _, err := w.Write(t.Context(), []Job{job}); err != nil {
		return nil, err
	}
	reader, err := zarr.NewReader(t.Context(), store, "v", array)
	if err != nil {
		t.Fatal(err)
	}
	stored := make([]byte, len(source.values))
	return stored, reader.Read(source.whole, stored)
}

func TestEachTileIsDecodedOnce(t *testing.T) {
	shape := []int{12, 200, 210}
	for name, c := range map[string]struct {
		tile, chunks, shards []int
		memory               int
		spills               bool
	}{
		"the same chunks":            {tile: []int{1, 101, 106}, chunks: []int{1, 101, 106}, memory: 1 << 20},
		"merged along time":          {tile: []int{1, 100, 105}, chunks: []int{5, 32, 32}, memory: 1 << 20},
		"one huge tile":              {tile: shape, chunks: []int{1, 64, 64}, memory: 1 << 16},
		"tiles across rows":          {tile: []int{3, 100, 105}, chunks: []int{2, 50, 64}, memory: 1 << 20},
		"into shards":                {tile: []int{1, 100, 105}, chunks: []int{2, 32, 32}, shards: []int{8, 64, 128}, memory: 4 << 20},
		"a source without tiles":     {chunks: []int{12, 16, 16}, memory: 1 << 16},
		"time series beyond memory":  {tile: []int{1, 200, 210}, chunks: []int{12, 16, 16}, memory: 1 << 17, spills: true},
		"sharded series past memory": {tile: []int{1, 200, 210}, chunks: []int{6, 16, 16}, shards: []int{12, 32, 32}, memory: 1 << 17, spills: true},
	} {
		t.Run(name, func(t *testing.T) {
			source, workspace := newCounted(shape, c.tile), filepath.Join(os.DevNull, "scratch")
			w := Writer{Workers: 3, Memory: c.memory, Workspace: workspace}
			if c.spills {
				if _, err := write(t, w, source, c.chunks, c.shards); err == nil || !strings.Contains(err.Error(), "workspace") {
					t.Fatalf("with no scratch folder got %v", err)
				}
				w.Workspace = t.TempDir()
			}
			stored, err := write(t, w, source, c.chunks, c.shards)
			if err != nil || !bytes.Equal(stored, source.values) {
				t.Fatalf("the array differs from its source (%v)", err)
			}
			if c.tile != nil && source.decoded.Load() != int64(gridOf(source.whole, c.tile).Len()) {
				t.Errorf("%d tiles were decoded, of %d", source.decoded.Load(), gridOf(source.whole, c.tile).Len())
			}
			if left, _ := os.ReadDir(w.Workspace); len(left) > 0 {
				t.Errorf("the workspace still holds %v", left)
			}
		})
	}
}

func TestArraysOfScatteredTilesGoOneAtATime(t *testing.T) {
	series := Job{Array: &zarr.Array{Shape: []int{8, 4}, Chunks: []int{4, 2}}}
	for _, scattered := range []bool{false, true} {
		w := Writer{Scattered: scattered}
		first, second := &array{Job: series, Writer: w, layout: layout{width: 4}}, &array{Job: series, Writer: w, layout: layout{width: 4}}
		if got := sweeps([]*array{first, second}, 1<<20); (len(got[0]) == 1) != scattered || first.inStep == scattered {
			t.Errorf("scattered is %v, and the first sweep has %d arrays", scattered, len(got[0]))
		}
	}
}

func TestASourceThatPanicsGivesAnError(t *testing.T) {
	source := newCounted([]int{4, 2, 2}, nil)
	source.failure = func() error { panic("out of range") }
	if _, err := write(t, Writer{Workers: 2, Memory: 1 << 20}, source, []int{1, 2, 2}, nil); err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v", err)
	}
}

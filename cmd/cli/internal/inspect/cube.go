package inspect

import (
	"context"
	"errors"
	"math/rand/v2"
	"path"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/census"
	"github.com/firecube/firecube/templates/cube/model"
)

// What all arrays together may cost. One with more objects than its share of
// listedObjects is sampled: of drawnObjects the log says which exist, and sizedObjects are asked for.
const (
	listedObjects = 20_000
	drawnObjects  = 200_000
	sizedObjects  = 1024
	requests      = storage.Requests / 4
)

func (r *Report) describeCube(ctx context.Context, state *chunkmanager.State) (err error) {
	if r.cube, err = cube.Open(ctx, r.store, state); err != nil {
		return err
	}
	r.hierarchy, r.store = r.cube.Hierarchy(), r.cube.Store
	if r.cube.Pyramid != nil { // the levels would only repeat each variable
		r.PyramidLevels = r.cube.Pyramid.Levels
		r.hierarchy = r.cube.FinestHierarchy()
	}
	r.Kind, r.ZarrFormat, r.axes = "cube", r.hierarchy.Format, map[string]timeAxis{}
	r.Dataset = r.hierarchy.Dataset(ctx, r.store)
	r.addDataset(r.Dataset)
	for number, axis := range r.cube.Axes {
		steps, held := r.cube.Timelines[number], []int{}
		for i, step := range steps.All() {
			if !step.Vacant() {
				held = append(held, i)
			}
		}
		isHeld := func(i int) bool { return !steps.At(i).Vacant() }
		covered := coverage.Of(r.cube.TimeArray(number).Path, axis.Calendar, steps.Times(), isHeld)
		r.axes[path.Join(axis.Group, axis.Dim)] = timeAxis{covered, held}
		r.Times = append(r.Times, covered)
	}
	for _, v := range r.Variables {
		if array := r.hierarchy.Arrays[v.Name]; array != nil {
			v.Chunks, v.Shards, v.Source.Chunks = array.Chunks, array.Shards, array.Chunks
		}
	}
	return nil
}

// Model is what the log says of a cube. Its axes are in the order of Times.
func (r *Report) Model() *model.Cube { return r.cube.Cube }

type timeAxis struct {
	*coverage.Coverage
	// held are the steps that have data.
	held []int
}

func (r *Report) axisOf(v *Variable) (int, timeAxis) {
	for group := v.Group.Path; ; group, _ = zarr.Split(group) {
		for d, dim := range v.Dims {
			if axis, found := r.axes[path.Join(group, dim)]; found {
				return d, axis
			}
		}
		if group == "" {
			return -1, timeAxis{}
		}
	}
}

// TimeAxis returns which dimension of a cube's variable is appended along, or -1, and the steps that hold data.
func (r *Report) TimeAxis(v *Variable) (d int, held []int) {
	d, axis := r.axisOf(v)
	return d, axis.held
}

// CoverageOf describes the times of a cube's variable, and is nil for a static one.
func (r *Report) CoverageOf(v *Variable) *coverage.Coverage {
	_, axis := r.axisOf(v)
	return axis.Coverage
}

func (r *Report) measureCube(ctx context.Context) error {
	counted := census.Of(r.cube.WithoutLevels())
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for _, v := range r.Variables {
		v.Census = counted[v.Name]
		if array := r.hierarchy.Arrays[v.Name]; array != nil {
			group.Go(func() error { return r.measureArray(ctx, v, array) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, v := range r.Variables {
		r.add(v.Size)
	}
	return nil
}

// objectGrid is the chunks or shards that an array may have: along time, only those in some rows.
type objectGrid struct {
	counts, rows []int
	along        int
}

func (g objectGrid) len() int { return ingestor.Whole(g.counts).Len() }

// draw is at random, since a regular stride could keep time with the grid.
func (g objectGrid) draw(random *rand.Rand) []int {
	position := make([]int, len(g.counts))
	for d, count := range g.counts {
		position[d] = random.IntN(count)
		if d == g.along {
			position[d] = g.rows[position[d]]
		}
	}
	return position
}

func (r *Report) measureArray(ctx context.Context, v *Variable, array *zarr.Array) (err error) {
	filled, objects := slices.Clone(v.Shape), objectGrid{counts: slices.Clone(v.Shape)}
	for d, size := range array.ObjectShape() {
		objects.counts[d] = ingestor.CeilDiv(v.Shape[d], size)
	}
	// Steps that are only reserved would flatter the ratio, and leave a sample empty.
	var held []int
	objects.along, held = r.TimeAxis(v)
	if objects.along >= 0 {
		size := array.ObjectShape()[objects.along]
		for _, step := range held {
			objects.rows = append(objects.rows, step/size)
		}
		objects.rows = slices.Compact(objects.rows)
		filled[objects.along], objects.counts[objects.along] = len(held), len(objects.rows)
	}
	size := Size{Bytes: int64(ingestor.Whole(filled).Len() * v.Type.Size())}
	size.Estimated = objects.len() > max(listedObjects/len(r.Variables), 1000)
	if size.Estimated {
		size.StoredBytes, err = r.estimateStored(ctx, v.Name, array, objects)
	} else {
		size.StoredBytes, err = r.listStored(ctx, v.Name, array)
	}
	v.add(size)
	return err
}

func (r *Report) listStored(ctx context.Context, name string, array *zarr.Array) (stored int64, err error) {
	for object, err := range r.store.List(ctx, name) {
		if err != nil {
			return 0, err
		}
		if _, isChunk := array.Position(name, object.Key); isChunk {
			stored += object.Size
		}
	}
	return stored, nil
}

func (r *Report) estimateStored(ctx context.Context, name string, array *zarr.Array, grid objectGrid) (int64, error) {
	random, draws := rand.New(rand.NewPCG(1, 1)), max(drawnObjects/len(r.Variables), 1000)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests / 2)
	var bytes atomic.Int64
	present, sized := 0, 0
	for range draws {
		position := grid.draw(random)
		if logged := r.cube.Array(name); !logged.Foreign && !r.cube.Expects(logged, position) {
			continue
		}
		present++
		if sized < max(sizedObjects/len(r.Variables), 16) {
			sized++
			key := array.Key(name, position)
			group.Go(func() error {
				object, err := r.store.Stat(ctx, key)
				bytes.Add(object.Size)
				if errors.Is(err, storage.ErrNotFound) {
					return nil
				}
				return err
			})
		}
	}
	err := group.Wait()
	mean, share := float64(bytes.Load())/float64(max(sized, 1)), float64(present)/float64(draws)
	return int64(mean * share * float64(grid.len())), err
}

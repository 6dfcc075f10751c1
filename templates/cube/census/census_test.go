package census

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

func box(y, x, rows, columns int) ingestor.Region {
	return ingestor.Region{Start: []int{y, x}, Shape: []int{rows, columns}}
}

// cubeOf has the variable v over time, y and x. Each box of each step has its own holder.
func cubeOf(rows, columns int, steps [][]ingestor.Region, others ...*model.Array) *model.Cube {
	shape := []int{0, rows, columns}
	dims := []string{"time", "y", "x"}
	v := model.Array{Path: "v"}.WithZarr(zarr.NewArray(3, ingestor.Float32, dims, shape, shape, nil))
	var edits model.TimelineEdits
	footprints := map[[4]int]*model.Footprint{}
	for step, boxes := range steps {
		time := timeline.Times{{Seconds: int64(step) * 3600}}
		edits.Reserve(time)
		for _, part := range boxes {
			key := [4]int{part.Start[0], part.Start[1], part.Shape[0], part.Shape[1]}
			if footprints[key] == nil {
				footprints[key] = model.NewFootprint(map[string][]ingestor.Region{"v": {part}})
			}
			edits.Join(&model.Holder{Footprint: footprints[key]}, time)
		}
	}
	layout := model.Layout{Axes: []model.Axis{{Dim: "time", Calendar: cf.Standard}}, Arrays: append(others, v)}
	cube, _ := new(model.Cube).Next(layout, []model.TimelineEdits{edits})
	return cube
}

func numbers(dim string, values ...float64) *model.Array {
	a := model.Array{Path: dim, Role: intake.Coordinate, Axis: model.Static, Along: model.Static}
	for _, value := range values {
		a.Labels = append(a.Labels, growth.Label{Number: value})
	}
	return a.WithZarr(zarr.NewArray(3, ingestor.Float64, []string{dim}, []int{len(values)}, []int{1}, nil))
}

func TestHolesAreNamedByTheirLabels(t *testing.T) {
	// y ascends, and x came in another order.
	labels := []*model.Array{numbers("y", 0, 6, 12, 18), numbers("x", 2, 9, 3, 1)}
	for name, c := range map[string]struct {
		boxes []ingestor.Region
		want  string
	}{
		"nothing":          {nil, "[]"},
		"the last rows":    {[]ingestor.Region{box(0, 0, 1, 4)}, "[{y  false {3 [{6 18 3}]} {0 []}}]"},
		"scattered labels": {[]ingestor.Region{box(0, 1, 4, 1)}, "[{x  false {3 [{1 3 3}]} {0 []}}]"},
		"a row and a cell": {
			[]ingestor.Region{box(0, 0, 2, 4), box(2, 0, 1, 1), box(1, 2, 2, 2)},
			"[{y  false {1 [{18 18 1}]} {1 [{12 12 1}]}} {x  false {0 []} {1 [{9 9 1}]}}]",
		},
	} {
		v := Of(cubeOf(4, 4, [][]ingestor.Region{c.boxes}, labels...))["v"]
		if got := fmt.Sprint(v.Holes[0].Dims); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestPaddingIsNotMissing(t *testing.T) {
	cube := cubeOf(2, 9, [][]ingestor.Region{{box(0, 0, 2, 9)}, {box(0, 0, 2, 4)}})
	cube.Growth.Pad = []string{"x"}
	if v := Of(cube)["v"]; v.Present != 1 || v.Holes != nil {
		t.Errorf("got %+v", v)
	}
}

func TestSharesAgreeWithCountingEachCell(t *testing.T) {
	const size = 5
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		steps := make([][]ingestor.Region, 1+random.IntN(300))
		held, incomplete := 0, 0
		for step := range steps {
			cells := map[[2]int]bool{}
			for range random.IntN(30) {
				y, x := random.IntN(size), random.IntN(size)
				part := box(y, x, 1+random.IntN(size-y), 1+random.IntN(size-x))
				steps[step] = append(steps[step], part)
				for cell := range part.Chunks([]int{1, 1}) {
					cells[[2]int(cell)] = true
				}
			}
			if held += len(cells); len(cells) < size*size {
				incomplete++
			}
		}
		v := Of(cubeOf(size, size, steps))["v"]
		counted := v.UnlistedSteps
		for _, hole := range v.Holes {
			counted += hole.Times.Count
		}
		want := float64(held) / float64(size*size*len(steps))
		if math.Abs(v.Present-want) > 1e-9 || counted != incomplete {
			t.Fatalf("%v is present, with %d incomplete steps; want %v and %d", v.Present, counted, want, incomplete)
		}
	}
}

// largeCube has 100,000 steps, of which every other is empty, and then a forecast that lacks one of 5,000 fields.
func largeCube() *model.Cube {
	steps := make([][]ingestor.Region, 100_001)
	for step := 0; step < 100_000; step += 2 {
		steps[step] = []ingestor.Region{box(0, 0, 100, 50)}
	}
	for field := 1; field < 5000; field++ {
		steps[100_000] = append(steps[100_000], box(field/50, field%50, 1, 1))
	}
	return cubeOf(100, 50, steps)
}

func TestALargeCubeHasAShortAccount(t *testing.T) {
	v := Of(largeCube())["v"]
	if len(v.Holes) != 2 || len(v.Profile) != profileLength || math.Abs(v.Profile[7]-0.5) > 0.01 {
		t.Fatalf("got %d holes, and the profile %v", len(v.Holes), v.Profile)
	}
	if got := fmt.Sprint(v.Holes[0].Dims); got != "[{y  true {0 []} {1 [{0 0 1}]}} {x  true {0 []} {1 [{0 0 1}]}}]" {
		t.Errorf("the latest hole is %s", got)
	}
	empty := v.Holes[1].Times
	latest := cf.Standard.Format(cf.Time{Seconds: 99_999 * 3600})
	if empty.Count != 50_000 || len(empty.List) != Listed || empty.List[Listed-1].Last != latest {
		t.Errorf("%d steps are empty, of which these are listed: %v", empty.Count, empty.List)
	}
}

func BenchmarkOf(b *testing.B) {
	cube := largeCube()
	for b.Loop() {
		Of(cube)
	}
}

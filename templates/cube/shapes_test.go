package cube_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
)

// cells are the values that are not missing, each by its variable and labels.
type cells map[string]float64

// eachCell calls visit with the name of every element, in the order in which they are stored.
func eachCell(name string, labels [][]string, visit func(cell string)) {
	if len(labels) == 0 {
		visit(name)
		return
	}
	for _, label := range labels[0] {
		eachCell(name+" "+label, labels[1:], visit)
	}
}

func spelled(dim string, numbers []float64) (labels []string) {
	for _, number := range numbers {
		labels = append(labels, fmt.Sprintf("%s=%.4g", dim, number))
	}
	return labels
}

func upTo(n int) (numbers []float64) {
	for i := range n {
		numbers = append(numbers, float64(i))
	}
	return numbers
}

// cellsOf names some values of an array by the coordinates that a reader has.
func (c opened) cellsOf(path string, values []float64, into cells) {
	var labels [][]string
	for d, dim := range c.arrays[path].Dims {
		switch coordinate, exists := c.arrays[dim]; {
		case !exists:
			labels = append(labels, spelled(dim, upTo(c.arrays[path].Shape[d])))
		case coordinate.texts != nil:
			labels = append(labels, coordinate.texts)
		default:
			labels = append(labels, spelled(dim, coordinate.values))
		}
	}
	eachCell(path, labels, func(cell string) {
		if !math.IsNaN(values[0]) {
			into[cell] = values[0]
		}
		values = values[1:]
	})
}

func (c opened) cells() cells {
	all := cells{}
	for path, a := range c.arrays {
		if strings.HasPrefix(path, "v") {
			c.cellsOf(path, a.values, all)
		}
	}
	return all
}

// cellsNow is what a reader sees who still has the metadata and the coordinates of earlier.
func (c opened) cellsNow(t *testing.T, store storage.Store) cells {
	t.Helper()
	all := cells{}
	for path, a := range c.arrays {
		reader, err := zarr.NewReader(t.Context(), store, path, a.Array)
		must(t, err)
		values, err := cf.ReadFloats(&ingestor.Variable{Shape: a.Shape, Type: a.Type, Attrs: attrs(a.Attrs), Data: reader})
		if err == nil && strings.HasPrefix(path, "v") {
			c.cellsOf(path, values, all)
		}
	}
	return all
}

// collection says which dimensions the files of a random collection have.
type collection struct {
	timed, members, levels, tiles, padded bool
	// counts says that the values are integers with no fill value.
	counts bool
}

func drawCollection(random *rand.Rand) (a collection, given options) {
	half := func() bool { return random.IntN(2) == 0 }
	a = collection{timed: random.IntN(4) > 0, members: half(), levels: half(), tiles: half(), counts: random.IntN(4) == 0}
	a.padded, a.members = a.timed && random.IntN(4) == 0, a.members || !a.levels && !a.tiles
	given = options{"grow_dims": "level", "pad": "sample", "grid_bounds": "union"}
	if a.tiles && half() {
		given["grid_bounds"] = "0,0,70,5"
	}
	if random.IntN(5) == 0 {
		return a, merged(given, options{"zarr_keep_source_chunks": true})
	}
	if a.tiles && half() {
		given["zarr_chunk_shape"] = map[string]int{"y": 1 + random.IntN(3), "x": 1 + random.IntN(4)}
	} else if a.levels && half() {
		given["zarr_chunk_shape"] = map[string]int{"level": 2}
	}
	return a, merged(given, []options{nil, nil, {"zarr_format": 2}, {"zarr_sharding": true}}[random.IntN(4)])
}

// piece is a file of an archive. Its value in each cell follows from the cell and the version alone.
type piece struct {
	file
	cells cells
}

func (a collection) draw(random *rand.Rand, name string, version int) piece {
	var variables []*ingestor.Variable
	var dims []string
	var labels [][]string
	along := func(dim string, numbers []float64) {
		if random.IntN(3) == 0 && dim != "time" && dim != "sample" {
			slices.Reverse(numbers)
		}
		dims, labels = append(dims, fmt.Sprint(dim, "=", len(numbers))), append(labels, spelled(dim, numbers))
	}
	span := func(step float64) (numbers []float64) {
		for first, i := random.IntN(4), 0; i < 2+random.IntN(3); i++ {
			numbers = append(numbers, step*float64(first+i))
		}
		return numbers
	}
	if first := float64(random.IntN(4)); a.timed {
		times := []float64{first, first + 1}[:1+random.IntN(2)]
		along("time", times)
		variables = append(variables, hours(times...))
	}
	if a.members {
		member := text("member", "", fmt.Sprint("r", 8+random.IntN(4)))
		member.Attrs = attrs{ingestor.AttrLabels: ingestor.Unordered}
		texts, _ := cf.ReadText(member)
		variables, labels = append(variables, member), append(labels, texts)
	}
	coordinate := func(dim string, numbers []float64) {
		along(dim, numbers)
		variables = append(variables, variable(dim, dims[len(dims)-1], nil, numbers...))
	}
	if a.levels {
		var levels []float64
		for _, level := range random.Perm(5)[:1+random.IntN(3)] {
			levels = append(levels, float64(100*level))
		}
		if random.IntN(4) > 0 {
			slices.Sort(levels)
		}
		coordinate("level", levels)
	}
	if a.padded {
		along("sample", upTo(1+random.IntN(3)))
	}
	if a.tiles {
		coordinate("y", span(0.5))
		coordinate("x", span(10))
	}
	path, p := []string{"v", "v", "v2"}[random.IntN(3)], piece{cells: cells{}}
	var stored []int16
	eachCell(path, labels, func(cell string) {
		value := int16(1 + version)
		for _, letter := range cell {
			value = (value*31 + int16(letter)) % 997
		}
		if a.tiles && !a.counts && random.IntN(4) == 0 {
			value = -1
		} else {
			p.cells[cell] = float64(value)
		}
		stored = append(stored, value)
	})
	v := variable(path, strings.Join(dims, " "), attrs{"_FillValue": int16(-1)}, stored...)
	if a.counts {
		v.Attrs = nil
	}
	if random.IntN(2) == 0 {
		v.Chunks = slices.Repeat([]int{2}, len(dims))
		v.Data = shuffled{*v}
	}
	p.file = newFile(name, append(variables, v)...)
	return p
}

func filesOf(pieces []piece) (files []file) {
	for _, p := range pieces {
		files = append(files, p.file)
	}
	return files
}

func sameCells(t *testing.T, what string, got, want cells) {
	t.Helper()
	for _, cell := range slices.Sorted(maps.Keys(merged(toOptions(got), toOptions(want)))) {
		value, has := got[cell]
		if wanted, should := want[cell]; value != wanted || has != should {
			t.Fatalf("%s: %s is %v (%t), want %v (%t)", what, cell, value, has, wanted, should)
		}
	}
}

func toOptions(c cells) options {
	keys := options{}
	for cell := range c {
		keys[cell] = nil
	}
	return keys
}

func TestPiecesOfAnyShapeGiveTheSameCellsInAnyOrder(t *testing.T) {
	for seed := range historyCount() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 15))
			a, given := drawCollection(random)
			store, want := memory.New(), cells{}
			var pieces []piece
			for run := range 5 {
				var arrivals []piece
				for range 1 + random.IntN(3) {
					arrivals = append(arrivals, a.draw(random, fmt.Sprint("f", len(pieces)+len(arrivals)), 0))
				}
				pieces = append(pieces, arrivals...)
				for _, p := range arrivals {
					maps.Copy(want, p.cells)
				}
				batches := options{"pipeline_batch_size": random.IntN(3)}
				holdThenInsert(t, store, merged(given, resume, batches), arrivals, want, run > 0)
				sameCells(t, fmt.Sprint("run ", run), open(t, store).cells(), want)
				agreesWithLog(t, store)
			}
			must(t, ingest(store, force, filesOf(pieces)...))
			sameCells(t, "forced", open(t, store).cells(), want)

			other, policy := a.draw(random, "other", 1), []string{"keep", "replace"}[random.IntN(2)]
			must(t, ingest(store, merged(resume, insert, options{"on_overlap": policy}), other.file))
			for cell, value := range other.cells {
				if _, stored := want[cell]; !stored || policy == "replace" {
					want[cell] = value
				}
			}
			sameCells(t, policy, open(t, store).cells(), want)
			agreesWithLog(t, store)
		})
	}
}

// holdThenInsert checks that a run at the defaults shows an open reader no other label's value.
func holdThenInsert(t *testing.T, store storage.Store, given options, arrivals []piece, want cells, exists bool) {
	t.Helper()
	var reader opened
	if exists {
		reader = open(t, store)
	}
	err := ingest(store, given, filesOf(arrivals)...)
	for cell, value := range reader.cellsNow(t, store) {
		if wanted, has := want[cell]; !has || wanted != value {
			t.Fatalf("an open reader has %v for %s, want %v", value, cell, wanted)
		}
	}
	if err != nil {
		refused(t, err, "is held", "--on-late insert")
		must(t, ingest(store, merged(given, insert), filesOf(arrivals)...))
	}
}

func tile(name string, time, x, y float64, values ...float32) file {
	return newFile(name, hours(time), variable("y", "y=2", nil, y, y+1), variable("x", "x=2", nil, x, x+1),
		variable("v", "time=1 y=2 x=2", nil, values...))
}

func TestAFaultWhileADimensionGrowsShowsNothingWrongAndIsResumed(t *testing.T) {
	blank := float32(nan)
	layout := options{"grid_bounds": "union", "zarr_chunk_shape": `{"time":1,"y":1,"x":3}`}
	for name, c := range map[string]struct {
		given   options
		arrival file
	}{
		"beside":         {nil, tile("c", 1, 2, 1, 9, 10, 11, 12)},
		"at a new time":  {nil, tile("c", 2, 3, 2, 9, 10, 11, 12)},
		"overlapping":    {nil, tile("c", 1, 1, 0, 9, 10, blank, 12)},
		"before":         {insert, tile("c", 1, -2, -1, 9, 10, 11, 12)},
		"with a rewrite": {options{"on_overlap": "replace"}, tile("b", 1, 1, 0, 9, 10, 11, 12)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := filled(t, layout, tile("a", 0, 0, 0, 1, 2, blank, blank), tile("b", 1, 0, 0, 5, blank, 7, 8))
			undisturbed := base.Clone()
			counter := faulty.Wrap(undisturbed, faulty.Plan{})
			must(t, ingest(counter, merged(resume, c.given), c.arrival))
			before, after := open(t, base).cells(), open(t, undisturbed).cells()
			// Another item takes the same positions, so that anything left of the first would show.
			rival := tile("d", 1, 3, 3, blank, blank, blank, 20)
			for plan := range counter.Sweep(faulty.Faults...) {
				store := base.Clone()
				disturbed := faulty.Wrap(store, plan)
				_ = ingest(disturbed, merged(resume, c.given), c.arrival) // some faults are survived
				showsOnly(t, store, disturbed.Struck(), before, after)
				must(t, ingest(store, resume, rival))
				showsOnly(t, store, disturbed.Struck(), before, after, cells{"v time=1 y=4 x=4": 20})
				agreesWithLog(t, store)
				must(t, ingest(store, merged(resume, c.given), c.arrival))
				got := open(t, store).cells()
				delete(got, "v time=1 y=4 x=4")
				sameCells(t, disturbed.Struck(), got, after)
			}
		})
	}
}

func showsOnly(t *testing.T, store storage.Store, fault string, right ...cells) {
	t.Helper()
	shown := open(t, store)
	if shown.Arrays["x"] == nil || shown.Arrays["y"] == nil {
		return // the values have no labels while a rewrite hides those
	}
	for cell, value := range shown.cells() {
		if !slices.ContainsFunc(right, func(c cells) bool { return c[cell] == value }) {
			t.Fatalf("%s: %s is %v", fault, cell, value)
		}
	}
}

func TestTheAdviceOnAnotherShapeWorks(t *testing.T) {
	profile := func(name string, hour float64, depths ...float32) file {
		return newFile(name, hours(hour), variable("v", fmt.Sprint("time=1 n=", len(depths)), nil, depths...))
	}
	level := func(name string, pressure float64) file {
		return newFile(name, hours(0), variable("level", "level=1", nil, pressure), variable("v", "time=1 level=1", nil, pressure))
	}
	for advice, c := range map[string]struct {
		first, second file
		want          []float64
	}{
		"pad=n":             {profile("a", 0, 1), profile("b", 1, 2, 3), []float64{1, nan, 2, 3}},
		"grow_dims=level":   {level("a", 500), level("b", 850), []float64{500, 850}},
		"grid_bounds=union": {tile("a", 0, 0, 0, 1, 2, 3, 4), tile("b", 0, 2, 0, 5, 6, 7, 8), []float64{1, 2, 5, 6, 3, 4, 7, 8}},
	} {
		store := filled(t, nil, c.first)
		refused(t, ingest(store, resume, c.second), "--"+strings.NewReplacer("grid_", "grid-", "grow_", "grow-", "=", " ").Replace(advice))
		name, value, _ := strings.Cut(advice, "=")
		must(t, ingest(store, merged(resume, options{name: value}), c.second))
		open(t, store).expect(t, values{"v": c.want})
	}
}

func TestTilesAreNeverResampledNorOverwrittenUnasked(t *testing.T) {
	store := filled(t, options{"grid_bounds": "union"}, tile("a", 0, 0, 0, 1, 2, 3, 4))
	refused(t, ingest(store, resume, tile("b", 0, 2.5, 0, 5, 6, 7, 8)), "lies between", "nothing is resampled")
	refused(t, ingest(store, resume, tile("b", 0, 1, 0, 5, 6, 7, 8)), "different values of v")
	open(t, store).expect(t, values{"v": {1, 2, 3, 4}, "x": {0, 1}})
}

func TestAnOptionForGrowthIsRememberedWithNothingNew(t *testing.T) {
	first := tile("a", 0, 0, 0, 1, 2, 3, 4)
	store := filled(t, nil, first)
	must(t, ingest(store, merged(resume, options{"grid_bounds": "union"}), first))
	must(t, ingest(store, resume, tile("b", 0, 2, 0, 5, 6, 7, 8)))
	open(t, store).expect(t, values{"x": {0, 1, 2, 3}})
}

func TestBoundsCropAndMakeRoom(t *testing.T) {
	store := filled(t, options{"grid_bounds": "1,1,3,1"}, tile("a", 0, 0, 0, 1, 2, 3, 4), tile("outside", 1, 8, 0, 1, 2, 3, 4))
	open(t, store).expect(t, values{"time": {0}, "x": {1, 2, 3}, "y": {1}, "v": {4, nan, nan}})
}

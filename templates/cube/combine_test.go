package cube_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/cube/audit"
)

var dailyMeans = options{"time_bin": "1d", "combine": "mean"}

func isValid(t *testing.T, store storage.Store) {
	t.Helper()
	report, err := validate(store, audit.Scope{})
	if must(t, err); !report.Valid {
		t.Fatalf("validation finds %s", report.Summary())
	}
}

func TestABinHasItsMeanCountAndBounds(t *testing.T) {
	store := filled(t, dailyMeans, series("a", []float64{0, 6, 23, 24}, 1, 2, float32(nan), 8))
	must(t, ingest(store, resume, series("b", []float64{12, 72}, 6, 5)))
	c := open(t, store)
	c.expect(t, values{
		"time": {0, 24, 48, 72}, "time_bnds": {0, 24, 24, 48, 48, 72, 72, 96},
		"v": {3, 8, nan, 5}, "v_count": {3, 1, 0, 1},
	})
	if len(c.Arrays) != 4 || c.Arrays["v"].Attrs["cell_methods"] != "time: mean" ||
		c.Arrays["time"].Attrs["bounds"] != "time_bnds" {
		t.Fatalf("readers see %v", c.Arrays)
	}
	agreesWithLog(t, store)
}

// The start of January is also the middle of December and January.
func TestSlotsOfSeveralMonthsAreAtTheirStarts(t *testing.T) {
	store := filled(t, options{"time_bin": "2mo", "combine": "max", "time_end": "1970-04-10"},
		series("a", []float64{30}, 1))
	open(t, store).expect(t, values{"time": {0, 59 * 24}, "v": {1, nan}})
}

func TestExtremesKeepTheirPackingUntilAFileHasAnother(t *testing.T) {
	packed := func(name string, hour, scale float64, counts ...int16) file {
		packing := attrs{"scale_factor": scale, "add_offset": 0.5, "_FillValue": int16(-99)}
		return newFile(name, hours(hour), variable("v", "time=1 x=3", packing, counts...))
	}
	store := filled(t, options{"time_bin": "1d", "combine": "min"}, packed("a", 0, 0.25, -32768, 7, -99))
	must(t, ingest(store, nil, packed("b", 1, 0.25, 1, -3, -99), packed("c", 24, 0.25, 32767, 0, 2)))
	c := open(t, store)
	if c.expect(t, values{"v": {-8191.5, -0.25, nan, 8192.25, 0.5, 1}}); c.Arrays["v"].Type != ingestor.Int16 {
		t.Fatalf("v holds %s", c.Arrays["v"].Type)
	}
	must(t, ingest(store, nil, packed("d", 2, 0.125, 0, -7, 1)))
	open(t, store).expect(t, values{"v": {-8191.5, -0.375, 0.625, 8192.25, 0.5, 1}, "v_count": {3, 3, 1, 1, 1, 1}})
	agreesWithLog(t, store)
}

func TestASumKeepsTheDigitsThatItsResultLacks(t *testing.T) {
	store := filled(t, options{"time_bin": "1d", "combine": "sum"}, series("a", []float64{0, 1}, 1e10, 1))
	must(t, ingest(store, resume, series("b", []float64{2}, -1e10)))
	open(t, store).expect(t, values{"v": {1}})
}

func TestACopyOrAGrownFileCountsOnce(t *testing.T) {
	store := filled(t, dailyMeans, series("a", []float64{0, 1}, 1, 2), series("copy", []float64{0, 1}, 1, 2))
	must(t, ingest(store, resume, series("a", []float64{0, 1, 2, 3}, 1, 2, 3, float32(nan))))
	must(t, ingest(store, resume, series("overlap", []float64{2, 4}, 3, 6)))
	open(t, store).expect(t, values{"v": {3}, "v_count": {4}})
	must(t, ingest(store, resume, series("a", []float64{2, 3}, 3, 8)))
	open(t, store).expect(t, values{"v": {4}, "v_count": {5}})
	agreesWithLog(t, store)
}

func TestTakingAContributionOutNeedsTheBinsOtherFiles(t *testing.T) {
	a, b, other := series("a", []float64{0}, 1), series("b", []float64{1}, 2), series("c", []float64{30}, 7)
	corrected, replace := series("a", []float64{0}, 4), merged(resume, options{"on_overlap": "replace"})
	store := filled(t, dailyMeans, a, b, other)
	refused(t, ingest(store, resume, corrected), "has changed", "--on-overlap replace")
	refused(t, ingest(store, resume, series("d", []float64{1}, 3)), "it and b both hold v", "prefer")
	refused(t, ingest(store, replace, corrected), "files that the run lacks: b;")
	refused(t, ingest(store, force, corrected), "files that the run lacks: b;")
	must(t, ingest(store, force, a))
	open(t, store).expect(t, values{"v": {1.5, 7}, "v_count": {2, 1}})
	must(t, ingest(store, replace, corrected, b))
	open(t, store).expect(t, values{"v": {3, 7}, "v_count": {2, 1}})

	must(t, ingest(store, force, series("c", []float64{2}, 9)))
	open(t, store).expect(t, values{"v": {5, nan}, "v_count": {3, 0}})
	refused(t, deleteSpan(store, contract.Deletion{URIs: map[string]bool{b.URI: true}}), "cannot be parted")
	must(t, deleteSpan(store, contract.Deletion{From: hour(0), To: hour(0)}))
	must(t, ingest(store, resume, b))
	open(t, store).expect(t, values{"v": {2, nan}, "v_count": {1, 0}})
	agreesWithLog(t, store)
}

func TestTheOptionsOfCombiningCannotChange(t *testing.T) {
	next := series("b", []float64{1}, 2)
	refused(t, ingest(memory.New(), options{"time_bin": "1d"}, next), "--combine mean")
	refused(t, ingest(memory.New(), options{"combine": `{"*":"mean","vv":"sum"}`}, next), "did you mean 'v'")
	refused(t, ingest(filled(t, nil, series("a", []float64{0}, 1)), dailyMeans, next), "contradicts")
	store := filled(t, dailyMeans, series("a", []float64{0}, 1))
	refused(t, ingest(store, options{"time_bin": "1mo"}, next), "contradicts")
	refused(t, ingest(store, options{"combine": "max"}, next), "the cube's has --combine mean")
	refused(t, ingest(store, nil, step("c", 2, variable("v_count", "time=1", nil, 1.0))), "name of both")
}

func TestThePreferredFileWinsInAnyOrder(t *testing.T) {
	files := []file{
		series("early", []float64{0, 1, 2}, 10, 20, 30), series("x_final", []float64{1}, 2),
		series("x_mid", []float64{1, 2}, 5, 6),
	}
	prefer := merged(resume, options{"prefer": "*_final,*_mid"})
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for want, given := range map[*[]float64]options{{10, 2, 6}: insert, {6}: dailyMeans} {
			given = merged(given, prefer)
			store := memory.New()
			var arrived []file
			for _, i := range order {
				arrived = append(arrived, files[i])
				must(t, ingest(store, given, arrived...))
			}
			open(t, store).expect(t, values{"v": *want})
			must(t, ingest(store, merged(given, force, options{"resume_existing": nil}), files...))
			open(t, store).expect(t, values{"v": *want})
			open(t, filled(t, given, arrived...)).expect(t, values{"v": *want})
		}
	}
}

// patch is a tile of a row of patchCells, at some hours.
type patch struct {
	name   string
	first  int
	hours  []float64
	values [][]float32
}

const patchCells = 12

func drawPatches(random *rand.Rand, timeless bool) (patches []patch) {
	for i := range 5 {
		width := 3 + i
		p := patch{name: fmt.Sprint("p", random.IntN(100), "_", i), first: random.IntN(patchCells - width + 1)}
		for hour := 12 * random.IntN(3); hour < 72; hour += 12 * (1 + random.IntN(3)) {
			row := make([]float32, width)
			for x := range row {
				if row[x] = float32(random.IntN(50)); random.IntN(4) == 0 {
					row[x] = float32(nan)
				}
			}
			if p.hours, p.values = append(p.hours, float64(hour)), append(p.values, row); timeless {
				p.hours[0] = 0
				break
			}
		}
		patches = append(patches, p)
	}
	return patches
}

// file has the time last, or chunks, or neither.
func (p patch) file(timeless bool) file {
	width := len(p.values[0])
	xs := make([]float64, width)
	for i := range xs {
		xs[i] = float64(p.first+i) + 0.5
	}
	x := variable("x", fmt.Sprint("x=", width), attrs{"standard_name": "projection_x_coordinate"}, xs...)
	if timeless {
		return newFile(p.name, x, variable("v", fmt.Sprint("x=", width), nil, p.values[0]...))
	}
	v := variable("v", fmt.Sprintf("time=%d x=%d", len(p.hours), width), nil, slices.Concat(p.values...)...)
	if p.first%2 == 0 {
		v.Chunks = []int{2, 2}
	}
	return newFile(p.name, hours(p.hours...), x, v)
}

// combined works out one cell of a bin directly, and counts its values.
func combined(patches []patch, method string, from, to float64, x int) (result, count float64) {
	type sample struct {
		order string
		value float64
	}
	var samples []sample
	for _, p := range patches {
		for i, hour := range p.hours {
			if at := x - p.first; from <= hour && hour < to && at >= 0 && at < len(p.values[i]) &&
				isNumber(float64(p.values[i][at])) {
				samples = append(samples, sample{fmt.Sprintf("%03.0f %s", hour, p.name), float64(p.values[i][at])})
			}
		}
	}
	if len(samples) == 0 {
		return nan, 0
	}
	slices.SortFunc(samples, func(a, b sample) int { return strings.Compare(a.order, b.order) })
	sum, least, most := 0.0, math.Inf(1), math.Inf(-1)
	for _, s := range samples {
		sum, least, most = sum+s.value, min(least, s.value), max(most, s.value)
	}
	count = float64(len(samples))
	results := map[string]float64{
		"mean": float64(float32(sum / count)), "sum": sum, "min": least, "max": most,
		"first": samples[0].value, "last": samples[len(samples)-1].value,
	}
	return results[method], count
}

func expectCombined(t *testing.T, store storage.Store, patches []patch, method string, binHours float64) {
	t.Helper()
	c, want := open(t, store), values{}
	times := c.arrays["time"].values
	if times == nil {
		times = []float64{0}
	}
	for _, time := range times {
		for _, x := range c.arrays["x"].values {
			result, count := combined(patches, method, time, time+binHours, int(x))
			want["v"], want["v_count"] = append(want["v"], result), append(want["v_count"], count)
		}
	}
	if method == "first" || method == "last" {
		delete(want, "v_count")
	}
	c.expect(t, want)
	isValid(t, store)
}

var methods = []string{"mean", "sum", "min", "max", "first", "last"}

func TestTilesCombineAlikeInAnyOrderWithTheEarlierFilesGone(t *testing.T) {
	layouts := []options{
		nil, {"zarr_chunk_shape": `{"x":5}`, "zarr_format": 2}, {"zarr_compression": false},
		{"zarr_chunk_shape": `{"x":2}`, "zarr_shard_shape": `{"x":4}`}, {"pipeline_batch_size": 1}, inRepository,
	}
	for seed := range 90 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 17))
			method, timeless, binHours := methods[seed%6], seed/6%5 == 0, 1.0
			given := merged(resume, insert, layouts[random.IntN(len(layouts))])
			given["combine"], given["grid_bounds"] = method, "union"
			if seed/6%5 > 1 {
				given["time_bin"], binHours = "1d", 24
			}
			patches, store := drawPatches(random, timeless), memory.New()
			var files []file
			for _, p := range patches {
				files = append(files, p.file(timeless))
			}
			for rest := files; len(rest) > 0; {
				count := 1 + random.IntN(min(len(rest), 2))
				must(t, ingest(store, given, rest[:count]...))
				rest = rest[count:]
			}
			expectCombined(t, store, patches, method, binHours)

			changed := random.IntN(len(patches))
			patches[changed].values[0][0], patches[changed].values[0][1] = 99, float32(nan)
			files[changed] = patches[changed].file(timeless)
			must(t, ingest(store, merged(given, options{"on_overlap": "replace"}), files...))
			expectCombined(t, store, patches, method, binHours)
		})
	}
}

func TestALateTileChangesOnlyItsOwnChunks(t *testing.T) {
	tile := func(name string, first int) file {
		return patch{name, first, []float64{0}, [][]float32{{1, 2, 3, 4}}}.file(false)
	}
	given := merged(dailyMeans, options{"grid_bounds": "union", "zarr_chunk_shape": `{"time":1,"x":2}`})
	store := filled(t, given, tile("a", 0), tile("b", 4), tile("c", 8))
	before := objects(t, store)
	must(t, ingest(store, resume, tile("late", 2)))
	want := []string{"v/c/0/1", "v/c/0/2", "v_count/c/0/1", "v_count/c/0/2"}
	if changed := differing(before, objects(t, store)); !slices.Equal(changed, want) {
		t.Fatalf("it changes %v", changed)
	}
}

func TestAFaultAtAnyOperationCountsNothingTwice(t *testing.T) {
	tile := func(name string, first int, value float32, hours ...float64) file {
		rows := slices.Repeat([][]float32{{value, value + 0.1, float32(nan)}}, len(hours))
		return patch{name, first, hours, rows}.file(false)
	}
	a, b, late := tile("a", 0, 1, 1, 30), tile("b", 3, 2, 2), tile("c", 2, 4, 0, 26, 50)
	for name, c := range map[string]struct {
		method string
		files  []file
	}{
		"a late tile of means":  {"mean", []file{late}},
		"a late tile of firsts": {"first", []file{late}},
		"a correction":          {"mean", []file{tile("a", 0, 7, 1, 30), b}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			given := options{"time_bin": "1d", "combine": c.method, "grid_bounds": "union"}
			given["zarr_chunk_shape"] = `{"time":2,"x":4}`
			change := func(store storage.Store) error {
				return ingest(store, merged(resume, options{"on_overlap": "replace"}), c.files...)
			}
			base := filled(t, given, a, b)
			undisturbed := base.Clone()
			counter := faulty.Wrap(undisturbed, faulty.Plan{})
			must(t, change(counter))
			before, after, want := open(t, base).byTime(), open(t, undisturbed).byTime(), objects(t, undisturbed)
			for plan := range counter.Sweep(faulty.Faults...) {
				store := base.Clone()
				disturbed := faulty.Wrap(store, plan)
				_ = change(disturbed) // some faults are survived
				showsOnlyCellsOf(t, store, disturbed.Struck(), before, after)
				if err := change(store); err != nil {
					t.Fatalf("%s: %v", disturbed.Struck(), err)
				}
				if keys := differing(objects(t, store), want); len(keys) > 0 {
					t.Fatalf("%s: the resumed cube differs from an undisturbed one in %v", disturbed.Struck(), keys)
				}
			}
		})
	}
}

// showsOnlyCellsOf checks that a reader sees each cell as it was before a change or is after it.
func showsOnlyCellsOf(t *testing.T, store storage.Store, fault string, before, after map[string][]float64) {
	t.Helper()
	for what, shown := range open(t, store).byTime() {
		for i := range shown {
			isIn := func(cube map[string][]float64) bool {
				return cube[what] != nil && sameValues(shown[i:i+1], cube[what][i:i+1])
			}
			if !isIn(before) && !isIn(after) {
				t.Fatalf("%s: %s is %v", fault, what, shown)
			}
		}
	}
}

func TestSlotWorkersShareOutTheBins(t *testing.T) {
	var files []file
	for i := range 6 {
		at := float64(18 * i)
		files = append(files, series(fmt.Sprint(i), []float64{at, at + 6, at + 12}, float32(i), 0.1, float32(nan)))
	}
	for _, method := range []string{"mean", "last"} {
		given := options{"time_bin": "1d", "combine": method, "zarr_chunk_shape": `{"time":1}`}
		store := memory.New()
		must(t, preallocate(store, given, files...))
		for _, slots := range [][2]int{{3, 5}, {0, 1}, {1, 3}, {0, 1}} {
			must(t, work(store, slots[0], slots[1], resume, files...))
		}
		must(t, work(store, 1, 3, force, files...))
		must(t, ingest(store, resume, files...))
		if keys := differing(objects(t, store), objects(t, filled(t, given, files...))); len(keys) > 0 {
			t.Fatalf("under %s, the workers' cube differs from that of one run in %v", method, keys)
		}
	}
}

func TestGatheredPixelsAreEachCounted(t *testing.T) {
	orbit := func(name string, cells ...combine.Cell) file {
		v := variable("v", "time=1 x=2", attrs{combine.AttrPlace: name}, float32(0), 0)
		v.Data = combine.Gathered{Reader: v.Data, Cells: func(region ingestor.Region, dst []combine.Cell) (bool, error) {
			return len(cells) > 0 && copy(dst, cells[region.Start[1]:]) > 0, nil
		}}
		return newFile(name, hours(0), v)
	}
	store := filled(t, dailyMeans, orbit("a", combine.Cell{Value: 6, Count: 3}, combine.Cell{Value: 9}), orbit("empty"))
	must(t, ingest(store, resume, orbit("b", combine.Cell{Value: 4, Count: 1}, combine.Cell{})))
	open(t, store).expect(t, values{"v": {2.5, nan}, "v_count": {4, 0}})
}

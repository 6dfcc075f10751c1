package cube_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
)

// meansOf returns the mean of each two by two cells of an array that ends in y and x.
func meansOf(fine decoded) (means []float64) {
	rows, columns := fine.Shape[len(fine.Shape)-2], fine.Shape[len(fine.Shape)-1]
	for plane := range slices.Chunk(fine.values, rows*columns) {
		for row := 0; row < rows; row += 2 {
			for column := 0; column < columns; column += 2 {
				sum, count := 0.0, 0.0
				for _, at := range [][2]int{{row, column}, {row, column + 1}, {row + 1, column}, {row + 1, column + 1}} {
					if at[0] < rows && at[1] < columns && !math.IsNaN(plane[at[0]*columns+at[1]]) {
						sum, count = sum+plane[at[0]*columns+at[1]], count+1
					}
				}
				means = append(means, sum/count)
			}
		}
	}
	return means
}

// levelsAgree checks two levels against the finest, and against the log.
func levelsAgree(t *testing.T, what string, store storage.Store) {
	t.Helper()
	shown := open(t, store)
	for path := range shown.arrays {
		name, isFinest := strings.CutPrefix(path, "0/")
		for level := 1; isFinest && level <= 2; level++ {
			fine, coarse := shown.arrays[fmt.Sprint(level-1, "/", name)], shown.arrays[fmt.Sprint(level, "/", name)]
			want, tolerance := fine.values, 1e-4
			switch {
			case name == "x" || name == "y":
				want = nil
				finest := shown.arrays[path].values
				for i := 0; i < len(fine.values); i += 2 {
					want = append(want, fine.values[i]+(finest[1]-finest[0])*float64(level)/2)
				}
			case strings.HasPrefix(name, "v") && !fine.Type.IsFloat():
				want, tolerance = meansOf(fine), 0.5
			case strings.HasPrefix(name, "v"):
				want = meansOf(fine)
			}
			near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance || math.IsNaN(a) && math.IsNaN(b) }
			if !slices.EqualFunc(coarse.values, want, near) || !slices.Equal(coarse.texts, fine.texts) {
				t.Fatalf("%s: level %d of %s is %v, want %v", what, level, name, coarse.values, want)
			}
		}
	}
	agreesWithLog(t, store)
}

func TestLevelsFollowEveryChange(t *testing.T) {
	for seed := range historyCount() / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 18))
			a, given := drawCollection(random)
			a.tiles, given["pyramid"] = true, 2
			delete(given, "zarr_keep_source_chunks")
			given["zarr_chunk_shape"] = map[string]int{"y": 2, "x": 2 + 2*random.IntN(2)}
			store := memory.New()
			for run := range 4 {
				arrivals := []piece{a.draw(random, fmt.Sprint("f", run), 0), a.draw(random, fmt.Sprint("g", run), 0)}
				must(t, ingest(store, merged(given, resume, insert, options{"pipeline_batch_size": random.IntN(2)}), filesOf(arrivals)...))
				levelsAgree(t, fmt.Sprint("run ", run), store)
			}
			must(t, ingest(store, merged(resume, insert, options{"on_overlap": "replace"}), a.draw(random, "other", 1).file))
			levelsAgree(t, "replaced", store)
			if a.timed {
				must(t, deleteSpan(store, contract.Deletion{From: hour(2), To: hour(2)}))
				levelsAgree(t, "deleted", store)
			}
		})
	}
}

func TestAFaultInAPyramidLeavesItsLevelsInStep(t *testing.T) {
	layout := options{"pyramid": 2, "grid_bounds": "union", "zarr_chunk_shape": `{"time":2,"y":2,"x":2}`}
	for name, c := range map[string]struct {
		given   options
		arrival file
	}{
		"beside":         {nil, tile("c", 0, 2, 1, 9, 10, 11, 12)},
		"at a new time":  {nil, tile("c", 1, 0, 0, 9, 10, 11, 12)},
		"with a rewrite": {options{"on_overlap": "replace"}, tile("c", 0, 1, 0, 9, 10, 11, 12)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := filled(t, layout, tile("a", 0, 0, 0, 1, 2, 3, 4))
			counter := faulty.Wrap(base.Clone(), faulty.Plan{})
			must(t, ingest(counter, merged(resume, c.given), c.arrival))
			for plan := range counter.Sweep(faulty.Crash) {
				store := base.Clone()
				disturbed := faulty.Wrap(store, plan)
				_ = ingest(disturbed, merged(resume, c.given), c.arrival) // some faults are survived
				must(t, ingest(store, resume, tile("d", 2, 4, 2, 1, 1, 1, 1)))
				levelsAgree(t, disturbed.Struck(), store)
			}
		})
	}
}

func TestLevelsTakeTheModeOfClassesAndSkipWhatIsMissing(t *testing.T) {
	const plane = "time=1 y=2 x=3"
	store := filled(t, options{"pyramid": "auto", "pyramid_mode": "cover"}, newFile("a", hours(0),
		variable[int8]("flag", plane, attrs{"flag_values": []int8{1, 7}}, 1, 7, 1, 7, 7, 1),
		variable[uint8]("cover", plane, attrs{"_FillValue": uint8(0)}, 0, 0, 0, 0, 30, 0),
		variable[int16]("around", plane, attrs{"_FillValue": int16(0), "missing_value": int16(99)}, -1, 1, 99, -1, 1, 4),
		variable[float32]("wind", plane, attrs{"standard_name": "wind_from_direction", "units": "degree"}, 359, 1, 10, 359, 1, 20),
		variable[float32]("colour", "time=1 y=2 x=3 band=2", nil, 1, 10, 3, 30, 5, 50, 1, 10, 3, 30, 7, 70),
	))
	open(t, store).expect(t, values{
		"1/flag": {7, 1}, "1/cover": {30, nan}, "1/around": {-1, 4}, "1/wind": {359, 15}, "1/colour": {2, 20, 6, 60}, "1/time": {0},
	})
}

func TestLevelsMakeNoValueOutOfCodes(t *testing.T) {
	const plane = "time=1 y=2 x=4"
	classes := []uint8{10, 30, 4, 4, 30, 30, 4, 8}
	coded := newFile("a", hours(0),
		variable("painted", plane, attrs{"colormap": []int{0, 1, 2}}, classes...),
		variable("QA_PIXEL", plane, nil, classes...),
		variable("resampled", plane, attrs{"cell_methods": "area: mode"}, classes...),
		variable("qc", plane, attrs{"units": "g kg-1"}, classes...),
		variable[uint8]("snow", plane, attrs{"valid_range": []uint8{0, 100}}, 10, 252, 236, 250, 20, 30, 250, 200),
	)
	open(t, filled(t, options{"pyramid": 1}, coded)).expect(t, values{
		"1/painted": {30, 4}, "1/QA_PIXEL": {30, 4}, "1/resampled": {30, 4}, "1/qc": {25, 5}, "1/snow": {20, 250},
	})
	open(t, filled(t, options{"pyramid": 1, "valid_range": "ignore"}, coded)).expect(t, values{"1/snow": {78, 234}})
}

func TestAGapLeavesLevelsTheirCommonestValues(t *testing.T) {
	at := func(name string, hour float64) file {
		return newFile(name, hours(hour), variable[int64]("id", "time=1 y=2 x=2", nil, 1, 7, 7, 7))
	}
	store := filled(t, options{"pyramid": 1, "time_step": "1h"}, at("a", 0), at("c", 2))
	open(t, store).expect(t, values{"1/id": {7, nan, 7}})
	must(t, ingest(store, nil, at("b", 1)))
	open(t, store).expect(t, values{"1/id": {7, 7, 7}})
}

func TestOnlyTheDimensionsOfPlacesAreHalved(t *testing.T) {
	north := attrs{"units": "degrees_north"}
	swath := newFile("a", hours(0),
		variable[float32]("lat", "scan=2 pixel=2", north, 1, 1, 2, 2),
		variable[float32]("v", "time=1 scan=2 pixel=2 channel=2", attrs{"coordinates": "lat"}, 1, 10, 2, 20, 3, 30, 6, 60))
	open(t, filled(t, options{"pyramid": 1}, swath)).expect(t, values{"1/v": {3, 30}})
	stations := newFile("a", hours(0),
		variable[float32]("lat", "station=2", north, 1, 2),
		variable[float32]("v", "time=1 depth=2 station=2", attrs{"coordinates": "lat"}, 1, 2, 3, 4))
	refused(t, ingest(memory.New(), options{"pyramid": 1}, stations), "--grid-crs")
}

func TestAPyramidIsChosenWhenACubeIsCreated(t *testing.T) {
	first, second := tile("a", 0, 0, 0, 1, 2, 3, 4), tile("b", 1, 0, 0, 5, 6, 7, 8)
	refused(t, ingest(filled(t, nil, first), merged(resume, options{"pyramid": 1}), second), "ingest zarr")
	refused(t, ingest(memory.New(), options{"pyramid": 1}, series("a", []float64{0}, 1)), "two dimensions")
	refused(t, ingest(memory.New(), options{"pyramid": 1, "zarr_chunk_shape": `{"x":1}`}, first), "even size")
	store := filled(t, options{"pyramid": 1}, first)
	must(t, ingest(store, resume, second))
	open(t, store).expect(t, values{"1/v": {2.5, 6.5}, "1/x": {0.5}})
}

func TestTheCountsOfTimeBinsHaveLevelsToo(t *testing.T) {
	for _, format := range []options{nil, inRepository} {
		given := merged(format, options{"pyramid": 1, "time_bin": "1d", "combine": "mean"})
		store := filled(t, given, tile("a", 0, 0, 0, 1, 2, 3, 4))
		must(t, ingest(store, given, tile("b", 1, 0, 0, 3, 4, 5, 6), tile("c", 24, 0, 0, 1, 1, 1, 1)))
		open(t, store).expect(t, values{"1/v": {3.5, 1}, "1/v_count": {2, 1}})
		agreesWithLog(t, store)
	}
}

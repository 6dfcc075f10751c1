package cube_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
)

// keeping resumes with a keep_last, which may be empty, and agrees to what that deletes.
func keeping(store storage.Store, length string, given options, files ...file) (*engine.Result, error) {
	r, err := request(store, merged(resume, given), files...)
	if err != nil {
		return nil, err
	}
	r.Options.KeepLast, r.Confirm = length, func(string) error { return nil }
	return engine.Ingest(context.Background(), r)
}

func keep(t *testing.T, store storage.Store, length string, given options, files ...file) *engine.Result {
	t.Helper()
	result, err := keeping(store, length, given, files...)
	if must(t, err); len(result.Failed) > 0 {
		t.Fatal(result.Failed)
	}
	agreesWithLog(t, store)
	return result
}

// timed has each step's hour as its value, on a grid.
func timed(times ...float64) file {
	var cells []float32
	for _, time := range times {
		cells = append(cells, slices.Repeat([]float32{float32(time)}, 16)...)
	}
	return newFile(fmt.Sprint("from ", times[0]), hours(times...),
		variable("y", "y=4", attrs{"axis": "Y"}, 0.0, 1, 2, 3), variable("x", "x=4", attrs{"axis": "X"}, 0.0, 1, 2, 3),
		variable("v", fmt.Sprintf("time=%d y=4 x=4", len(times)), attrs{"_FillValue": nan}, cells...))
}

// firstCells returns a value for each step of an array.
func (c opened) firstCells(path string) (cells []float64) {
	a := c.arrays[path]
	for step := range a.Shape[0] {
		cells = append(cells, a.values[step*len(a.values)/a.Shape[0]])
	}
	return cells
}

func showsHours(t *testing.T, store storage.Store, want ...float64) {
	t.Helper()
	if got := open(t, store).firstCells("v"); !sameValues(got, want) {
		t.Fatalf("v is %v, want %v", got, want)
	}
}

func TestKeepLastLeavesJustTheWindowInEveryLayout(t *testing.T) {
	layouts := map[string]options{
		"steps":   {"zarr_chunk_shape": `{"time":1}`},
		"chunks":  {"zarr_chunk_shape": `{"time":2,"x":2}`},
		"shards":  {"zarr_chunk_shape": `{"time":1}`, "zarr_shard_shape": `{"time":3}`},
		"slots":   {"zarr_chunk_shape": `{"time":2}`, "time_step": "1h", "time_start": hour(0)},
		"bins":    {"zarr_chunk_shape": `{"time":1}`, "time_bin": "2h", "combine": "mean"},
		"pyramid": {"zarr_chunk_shape": `{"time":1,"y":2,"x":2}`, "pyramid": "1"},
	}
	for name, layout := range layouts {
		for _, sink := range []options{nil, inRepository} {
			t.Run(fmt.Sprint(name, sink), func(t *testing.T) { rollWindow(t, merged(layout, sink)) })
		}
	}
}

// rollWindow appends files under a keep_last that changes, and compares the cube with one that keeps all.
func rollWindow(t *testing.T, given options) {
	random, store, whole := rand.New(rand.NewPCG(1, 2)), memory.New(), memory.New()
	group := ""
	if given["pyramid"] != nil {
		group = "1/"
	}
	var files []file
	next, newest := 0.0, 0.0
	for _, length := range []int{4, 4, 4, 4, 4, 2, 9, 3, 3, 100} {
		var times []float64
		for range 1 + random.IntN(4) {
			times, next = append(times, next), next+1
		}
		files = append(files, timed(times...))
		keep(t, store, fmt.Sprint(length, "h"), given, files...)
		must(t, ingest(whole, merged(resume, given), files...))

		all := open(t, whole)
		labels, want := all.arrays[group+"time"].values, all.firstCells(group+"v")
		old, _ := slices.BinarySearch(labels, newest-float64(length))
		if newest = labels[len(labels)-1]; given[outputFormat] != nil {
			labels, want = labels[old:], want[old:]
		} else {
			copy(want, slices.Repeat([]float64{nan}, old))
		}
		kept := open(t, store)
		if kept.expect(t, values{group + "time": labels}); !sameValues(kept.firstCells(group+"v"), want) {
			t.Fatalf("under %dh v is %v, want %v", length, kept.firstCells(group+"v"), want)
		}
	}
}

func TestOldFilesAreOpenedOnceAndCounted(t *testing.T) {
	files := []file{timed(10), timed(11), timed(12, 13)}
	store := filled(t, nil, files...)
	refused(t, ingest(store, merged(resume, options{"keep_last": "2h"}), files...), "Delete 1 time step")
	showsHours(t, store, 10, 11, 12, 13)

	files = append(files, timed(1, 2), timed(3, 14))
	if result := keep(t, store, "2h", nil, files...); result.TooOld != 1 || result.Items != 1 || result.Deleted != 1 {
		t.Fatalf("the result is %+v", result)
	}
	showsHours(t, store, nan, 11, 12, 13, 14)
	for _, f := range files {
		f.opens.Store(0)
	}
	if result := keep(t, store, "", nil, files...); result.TooOld != 2 || result.Skipped != 3 {
		t.Fatalf("the result is %+v", result)
	}
	if slices.ContainsFunc(files, func(f file) bool { return f.opens.Load() > 0 }) {
		t.Fatal("a file was opened again")
	}
	keep(t, store, "all", insert, files...)
	showsHours(t, store, 1, 2, 3, 10, 11, 12, 13, 14)
}

func TestAMisdatedFileMakesNothingOld(t *testing.T) {
	const past, future = 1000, 2_000_000
	for _, misdated := range [][]float64{{past}, {future}, {past, future}} {
		store, files := memory.New(), []file{timed(0), timed(1), timed(2)}
		for _, time := range misdated {
			files = append(files, timed(time))
		}
		for range 3 {
			keep(t, store, "1h", inRepository, files...)
		}
		showsHours(t, store, append([]float64{1, 2}, misdated...)...)
	}
	store := memory.New()
	for range 2 {
		keep(t, store, "1h", inRepository, timed(0), timed(past), timed(past+1))
	}
	showsHours(t, store, past, past+1)
}

func TestACrashWhileOldStepsGoIsResumed(t *testing.T) {
	files := []file{timed(2, 3), timed(4, 5, 6), timed(7), timed(0), timed(1, 8)}
	for _, sink := range []options{nil, inRepository} {
		base := filled(t, merged(sink, options{"zarr_chunk_shape": `{"time":2}`}), files[:3]...)
		want := []float64{6, 7, 8}
		if sink == nil {
			want = append([]float64{nan, nan, nan, nan}, want...)
		}
		for at, struck := 1, true; struck; at++ {
			store := base.Clone()
			crashing := faulty.Wrap(store, faulty.Plan{Fault: faulty.Crash, At: at})
			_, _ = keeping(crashing, "2h", nil, files...)
			seen := open(t, store)
			if shown := seen.firstCells("v"); sink == nil && len(shown) < 6 {
				t.Fatalf("after %s, readers see only %v", crashing.Struck(), shown)
			}
			for step, value := range seen.firstCells("v") {
				if time := seen.arrays["time"].values[step]; value != time && !sameValues([]float64{value}, []float64{nan}) {
					t.Fatalf("after %s, hour %v shows %v", crashing.Struck(), time, value)
				}
			}
			_, err := keeping(store, "2h", nil, files...)
			must(t, err)
			keep(t, store, "", nil, files...)
			showsHours(t, store, want...)
			struck = crashing.Struck() != ""
		}
	}
}

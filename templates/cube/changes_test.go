package cube_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
)

var (
	force  = options{"force_reingest": true}
	resume = options{"resume_existing": true}
	insert = options{"on_late": "insert"}
)

func TestOverlapsAndChangedItems(t *testing.T) {
	a, b := series("a", []float64{0, 1, 2}, 1, 2, 3), series("b", []float64{2, 3}, 8, 9)
	changed := series("a", []float64{0, 2, 4}, 5, 6, 7)
	for name, c := range map[string]struct {
		given options
		next  file
		want  values
	}{
		"keep a stored time":     {options{"on_overlap": "keep"}, b, values{"time": {0, 1, 2, 3}, "v": {1, 2, 3, 9}}},
		"replace a stored time":  {options{"on_overlap": "replace"}, b, values{"time": {0, 1, 2, 3}, "v": {1, 2, 8, 9}}},
		"force a stored time":    {force, b, values{"time": {0, 1, 2, 3}, "v": {1, 2, 8, 9}}},
		"keep a changed item":    {options{"on_overlap": "keep"}, changed, values{"time": {0, 1, 2, 4}, "v": {1, 2, 3, 7}}},
		"force a changed item":   {force, changed, values{"time": {0, 1, 2, 4}, "v": {5, nan, 6, 7}}},
		"force a rolled item":    {force, series("a", []float64{2, 3}, 4, 5), values{"time": {0, 1, 2, 3}, "v": {1, 2, 4, 5}}},
		"force a shorter item":   {force, series("a", []float64{1}, 4), values{"time": {0, 1, 2}, "v": {nan, 4, nan}}},
		"replace a changed item": {options{"on_overlap": "replace"}, changed, values{"time": {0, 1, 2, 4}, "v": {5, 2, 6, 7}}},
	} {
		t.Run(name, func(t *testing.T) {
			store := filled(t, options{"zarr_chunk_shape": `{"time":2}`}, a)
			must(t, ingest(store, c.given, c.next))
			open(t, store).expect(t, c.want)
			agreesWithLog(t, store)
		})
	}
}

func TestAFileOfOtherVariablesNeverDisplacesOne(t *testing.T) {
	field := func(name string, samples float64) file {
		return step(name, 0, variable(name, "time=1 x=2", nil, 1.0, 2), variable("samples", "time=1", nil, samples))
	}
	store := filled(t, nil, field("p", 1))
	for _, given := range []options{nil, force, {"on_overlap": "keep"}, {"on_overlap": "replace"}} {
		refused(t, ingest(store, given, field("q", 2)), "different variables", "--drop-variables samples")
	}
	open(t, store).expect(t, values{"p": {1, 2}})
}

func TestAWatchedFileMayGrowAndRollOnButNotChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.New()
		r, err := request(store, nil, series("latest", []float64{0}, 1))
		must(t, err)
		later := []file{series("latest", []float64{0, 1}, 1, 2), series("latest", []float64{2}, 3), series("latest", []float64{2}, 4)}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		must(t, engine.Watch(ctx, r, time.Second, func(*engine.Result) {
			if len(later) > 0 {
				(*r.Product.(*shelf))[0], later = later[0], later[1:]
			}
		}))
		open(t, store).expect(t, values{"time": {0, 1, 2}, "v": {1, 2, 3}})
		refused(t, errors.New(state(t, store).Failed["test:latest"].Error), "other values of v at 1970-01-01T02:00:00")
	})
}

func TestAStaticVariableIsReplacedWithAllItsItems(t *testing.T) {
	gain := func(name string, hour, value float64) file { return step(name, hour, variable("gain", "", nil, value)) }
	store := filled(t, nil, gain("a", 0, 1), gain("b", 1, 1))
	must(t, ingest(store, force, gain("a", 0, 2), gain("b", 1, 2)))
	open(t, store).expect(t, values{"gain": {2}})
	must(t, ingest(store, force, gain("b", 1, 3)))
	open(t, store).expect(t, values{"gain": {2, 3}})
	agreesWithLog(t, store)

	rolled := filled(t, nil, gain("latest", 0, 1))
	must(t, ingest(rolled, force, gain("latest", 1, 2)))
	open(t, rolled).expect(t, values{"gain": {1, 2}})
}

func TestAFileWithNoTimeAxisIsTheWholeCube(t *testing.T) {
	mask := newFile("mask", variable("v", "x=2", nil, int8(0), 1)).with(nil, &ingestor.Dataset{Name: "g", Variables: []*ingestor.Variable{text("s", "", "x")}})
	store := filled(t, nil, mask)
	open(t, store).expect(t, values{"v": {0, 1}})
	refused(t, ingest(store, nil, step("other", 0)), "no time axis", "mask")

	must(t, ingest(store, force, newFile("mask", variable("v", "x=3", nil, 4.0, 5, 6))))
	open(t, store).expect(t, values{"v": {4, 5, 6}})
	agreesWithLog(t, store)

	must(t, deleteSpan(store, contract.Deletion{Run: state(t, store).Items["test:mask"].Run}))
	agreesWithLog(t, store)
	must(t, ingest(store, nil, series("rays", []float64{1, 1}, 1, 2)))
	open(t, store).expect(t, values{"time": {1, 1}, "v": {1, 2}})
}

func TestDeletedStepsAreMissingAndCanBeIngestedAgain(t *testing.T) {
	counts := func(name string, times ...float64) file {
		return newFile(name, hours(times...), variable("v", "time=2", nil, int8(0), 1))
	}
	files := []file{counts("a", 0, 1), counts("b", 2, 3), counts("c", 24, 25)}
	store := filled(t, nil, files...)
	must(t, deleteSpan(store, contract.Deletion{From: hour(1), To: "1970-01-01"}))
	open(t, store).expect(t, values{"time": {0, 1, 2, 3, 24, 25}, "v": {0, nan, nan, nan, 0, 1}})
	agreesWithLog(t, store)

	must(t, ingest(store, resume, files...))
	must(t, deleteSpan(store, contract.Deletion{From: hour(0), Spare: []string{state(t, store).Items["test:a"].Run}}))
	open(t, store).expect(t, values{"v": {0, 1, 0, 1, nan, nan}})
}

func TestOnlyAffectedChunksAreWritten(t *testing.T) {
	base := filled(t, options{"zarr_chunk_shape": `{"time":2}`}, series("a", []float64{0, 2, 4, 6}, 1, 2, 3, 4), series("b", []float64{8}, 5))
	for name, c := range map[string]struct {
		given options
		next  file
		want  int
	}{
		"append":      {nil, series("c", []float64{9}, 6), 1},
		"late insert": {insert, series("c", []float64{5}, 6), 2},
		"force":       {force, series("c", []float64{2}, 6), 1},
	} {
		store, written := counting.Wrap(base.Clone()), make(chan string, 100)
		store.Observe = func(method, key string) {
			if method == "Writer.Put" && !zarr.IsMetadata(key) && !strings.Contains(key, "/digests/") {
				written <- key
			}
		}
		must(t, ingest(store, c.given, c.next))
		if got := len(written) - 1; got != c.want {
			t.Errorf("%s wrote %d chunks beside the time axis, want %d", name, got, c.want)
		}
	}
}

func TestInterleavedStepsDoNotFetchAStoredChunkEach(t *testing.T) {
	var times [2][]float64
	for hour := range 200 {
		times[hour%2] = append(times[hour%2], float64(hour))
	}
	own := func(name string, times []float64) file {
		return newFile(name, hours(times...), variable("v", "time=100", nil, times...))
	}
	store, fetched := counting.Wrap(filled(t, nil, own("even", times[0]))), atomic.Int64{}
	store.Observe = func(_, key string) {
		if key == "v/c/0" {
			fetched.Add(1)
		}
	}
	must(t, ingest(store, merged(insert, options{"pipeline_workers": 1}), own("odd", times[1])))
	if n := fetched.Load(); n > 5 {
		t.Errorf("the stored chunk was asked for %d times", n)
	}
	c := open(t, store)
	c.expect(t, values{"v": c.arrays["time"].values})
}

func TestDamageStopsAnAppendAndForceRepairsIt(t *testing.T) {
	a := step("a", 0, variable("x", "x=1", nil, 1.0), variable("v", "time=1 x=1", nil, 2.0))
	b := step("b", 1, variable("x", "x=1", nil, 1.0), variable("v", "time=1 x=1", nil, 3.0))
	store := filled(t, nil, a)
	whole := objects(t, store)
	for key := range whole {
		if !zarr.IsMetadata(key) {
			must(t, store.Delete(t.Context(), key))
		}
	}
	refused(t, ingest(store, nil, b), "damaged", "v/c/0/0", "zarr validate")
	must(t, ingest(store, force, a))
	if !maps.Equal(whole, objects(t, store)) {
		t.Error("force did not restore the cube")
	}
}

func TestTheLayoutComesFromTheCube(t *testing.T) {
	field := func(name string, hour float64, variable ...string) file {
		f := step(name, hour)
		for _, name := range variable {
			f.Variables = append(f.Variables, ingestor.NewVariable(name, []string{"time", "x"}, []int{1, 4}, make([]float32, 4), nil))
		}
		return f
	}
	given := options{"zarr_chunk_shape": `{"time":3,"x":2}`, "zarr_format": 2, "zarr_compression": false}
	store := filled(t, given, field("a", 0, "v"))
	must(t, ingest(store, nil, field("b", 1, "v", "w")))
	must(t, ingest(store, given, field("c", 2, "v")))
	c := open(t, store)
	if w := c.arrays["w"]; c.Format != 2 || !slices.Equal(w.Chunks, []int{3, 2}) || len(w.Codecs) != 1 {
		t.Errorf("a later variable has version %d, chunks %v and codecs %v", c.Format, w.Chunks, w.Codecs)
	}
	for option, value := range (options{"zarr_chunk_shape": `{"x":4}`, "zarr_format": 3, "zarr_compression": true, "zarr_sharding": true, "zarr_codecs": "gzip"}) {
		refused(t, ingest(store, options{option: value}, field("d", 3, "v")), strings.ReplaceAll(option, "_", "-"), "contradicts")
	}
	refused(t, ingest(memory.New(), options{"zarr_chunk_shape": `{"xx":2}`}, field("a", 0, "v")), "did you mean 'x'")
}

func TestTimeFromComesFromTheCube(t *testing.T) {
	store := filled(t, options{"time_from": "filename:%Y%m%d"}, series("19700102", []float64{0}, 1))
	must(t, ingest(store, nil, series("19700103", []float64{0}, 2)))
	must(t, ingest(store, options{"time_from": "variable:time"}, series("dated", []float64{50}, 3)))
	open(t, store).expect(t, values{"time": {24, 48, 50}, "v": {1, 2, 3}})
}

func TestAChunkOfFillValuesIsNotStored(t *testing.T) {
	masked := func(value int8) file {
		return step("a", 0, variable("v", "time=1 x=2", attrs{"_FillValue": int8(-1)}, value, 0), variable("zero", "time=1", nil, int8(0)))
	}
	store := filled(t, options{"zarr_chunk_shape": `{"x":1}`}, masked(5))
	must(t, ingest(store, force, masked(-1)))
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(objects(t, store))), zarr.IsMetadata)
	if got := strings.Join(keys, " "); got != "time/c/0 v/c/0/1 zero/c/0" {
		t.Errorf("the chunks are %s", got)
	}
	agreesWithLog(t, store)
}

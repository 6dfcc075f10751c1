package cube_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/cube"
)

func preallocate(store storage.Store, given options, files ...file) error {
	r, err := request(store, given, files...)
	if err != nil {
		return err
	}
	return preallocateRequest(r)
}

func preallocateRequest(r engine.Request) error {
	return engine.Maintain(context.Background(), r, func(m *engine.Maintenance) error {
		items, err := m.Discover()
		if err == nil {
			_, err = r.Template.(*cube.Template).Preallocate(m.Job, items, m.Begin)
		}
		return err
	})
}

func work(store storage.Store, start, end int, given options, files ...file) error {
	return workOn(store, "", start, end, given, files...)
}

func workOn(store storage.Store, group string, start, end int, given options, files ...file) error {
	r, err := request(store, given, files...)
	if r.Slots = (&chunkmanager.SlotRange{Group: group, Start: int64(start), End: int64(end)}); err == nil {
		_, err = engine.Ingest(context.Background(), r)
	}
	return err
}

func remaining(t *testing.T, store storage.Store, query cube.SlotQuery) [][2]int {
	t.Helper()
	groups, err := cube.Slots(state(t, store), query)
	must(t, err)
	return groups[0].Work
}

// record is files of three steps each, so that many straddle two workers' ranges.
func record(count int) (files []file) {
	for i := range count {
		at := float64(3 * i)
		f := series(fmt.Sprintf("%02d", i), []float64{at, at + 1, at + 2}, float32(at), float32(nan), 2)
		f.Variables = append(f.Variables, variable("x", "x=2", nil, 1.0, 2), variable("gain", "", nil, float64(i)),
			variable("w", "time=3 x=2", attrs{"_FillValue": int16(-1)}, int16(i), 1, -1, -1, 4, 5))
		files = append(files, f.with(attrs{"id": f.Item.Name, "time_coverage_end": f.Item.Name}))
	}
	return files
}

func TestSixteenWorkersSomeKilledGiveTheCubeOfOneRun(t *testing.T) {
	chunked := options{"zarr_chunk_shape": `{"time":2,"x":1}`, "pipeline_batch_size": 1}
	for name, layout := range map[string]options{
		"chunks":   chunked,
		"shards":   merged(chunked, options{"zarr_shard_shape": `{"time":4}`, "time_step": "1h"}),
		"icechunk": merged(chunked, inRepository),
	} {
		t.Run(name, func(t *testing.T) {
			files, store := record(21), memory.New()
			must(t, preallocate(store, layout, files...))
			ranges := remaining(t, store, cube.SlotQuery{Size: 4})
			if len(ranges) != 16 {
				t.Fatalf("the ranges are %v", ranges)
			}
			var workers sync.WaitGroup
			for i, slots := range ranges {
				workers.Go(func() {
					random := rand.New(rand.NewPCG(uint64(i), 2))
					for range i % 4 {
						killed := faulty.Wrap(store, faulty.Plan{Fault: faulty.Crash, At: 5 + random.IntN(40)})
						_ = work(killed, slots[0], slots[1], merged(layout, resume), files...) // it may have ended first
					}
					if err := work(store, slots[0], slots[1], merged(layout, resume), files...); err != nil {
						t.Error(err)
					}
				})
			}
			workers.Wait()
			if left := remaining(t, store, cube.SlotQuery{}); left != nil {
				t.Errorf("the ranges %v still have work", left)
			}
			agreesWithLog(t, store)
			serial := open(t, filled(t, layout, files...))
			got := open(t, store)
			if !maps.EqualFunc(got.arrays, serial.arrays, func(a, b decoded) bool { return sameValues(a.values, b.values) }) || !maps.Equal(got.Groups[""], serial.Groups[""]) {
				t.Errorf("the workers' cube is %v, and one run's is %v", got.byTime(), serial.byTime())
			}
			refused(t, ingest(store, nil, files...), "already ingested")
		})
	}
}

func TestAWorkerMayEmptyASlotOnceItsItemIsPreallocatedAgain(t *testing.T) {
	store := filled(t, nil, newFile("a", hours(0, 1), variable("v", "time=2", nil, int8(1), 2)))
	shorter := step("a", 0, variable("v", "time=1", nil, int8(3)))
	must(t, preallocate(store, force, shorter))
	must(t, work(store, 0, 2, force, shorter))
	open(t, store).expect(t, values{"v": {3, nan}})
}

func TestAWorkerOpensOnlyItsOwnItems(t *testing.T) {
	files, store := record(4), memory.New()
	must(t, preallocate(store, options{"zarr_chunk_shape": `{"time":2}`}, files...))
	for _, f := range files {
		f.opens.Store(0)
	}
	must(t, work(store, 4, 8, nil, files...))
	for i, f := range files {
		if opened := f.opens.Load() > 0; opened != (i == 1 || i == 2) {
			t.Errorf("file %d was opened: %t", i, opened)
		}
	}
	open(t, store).expect(t, values{"gain": {nan, nan, nan, nan, 1, 1, 2, 2, nan, nan, nan, nan}})
	if left := remaining(t, store, cube.SlotQuery{Size: 4}); !slices.Equal(left, [][2]int{{0, 4}, {8, 12}}) {
		t.Errorf("the ranges left are %v", left)
	}
	must(t, ingest(store, resume, files...))
	open(t, store).expect(t, values{"gain": {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}})
}

func TestAWorkerIsRefusedWhatNeedsPreallocating(t *testing.T) {
	files, store := record(2), memory.New()
	refused(t, work(store, 0, 4, nil, files...), "zarr preallocate")
	must(t, preallocate(store, options{"zarr_chunk_shape": `{"time":4}`, "time_step": "1h", "time_end": hour(11)}, files...))
	version := state(t, store).Version
	must(t, preallocate(store, nil, files...))
	if state(t, store).Version != version {
		t.Error("preallocating again changed the cube")
	}
	refused(t, work(store, 3, 7, nil, files...), "--slot-start 4 --slot-end 8")
	refused(t, work(store, 12, 16, nil, files...), "past the end")

	novel := step("novel", 9, variable("extra", "time=1", nil, int8(0)))
	refused(t, work(store, 8, 12, nil, novel), "extra", "zarr preallocate")
	must(t, preallocate(store, nil, novel))
	must(t, work(store, 8, 100, nil, novel))
	must(t, work(store, 8, 12, nil, series("unforeseen", []float64{11}, 7)))
	must(t, work(store, 8, 12, force, series("unforeseen", []float64{10}, 8)))
	c := open(t, store)
	if v, extra := c.arrays["v"].values[8:], c.arrays["extra"].values[8:]; !sameValues(v, []float64{nan, nan, 8, nan}) || !sameValues(extra, []float64{nan, 0, nan, nan}) {
		t.Errorf("the last slots hold %v and %v", v, extra)
	}
	agreesWithLog(t, store)
}

func TestARegularAxis(t *testing.T) {
	at := func(name string, hour float64) file { return series(name, []float64{hour}, float32(hour)) }
	store := filled(t, options{"time_start": hour(2), "time_end": hour(4), "time_step": "60min"}, at("a", 3))
	open(t, store).expect(t, values{"time": {2, 3, 4}, "v": {nan, 3, nan}})

	refused(t, ingest(store, nil, at("off", 2.25)), "off: ", "--time-tolerance")
	refused(t, ingest(store, nil, at("late", 6)), "late: ", "--time-end")
	refused(t, ingest(store, nil, at("early", 0)), "early: ", "--time-start")
	refused(t, ingest(store, options{"time_step": "1d"}, at("b", 4)), "contradicts")

	must(t, ingest(store, options{"time_tolerance": "15min"}, at("off", 2.25)))
	wider := options{"time_start": hour(0), "time_end": hour(6)}
	refused(t, ingest(store, wider, at("late", 6)), "open client", "--on-late insert")
	must(t, ingest(store, merged(insert, wider), at("late", 6)))
	open(t, store).expect(t, values{"time": {0, 1, 2, 3, 4, 5, 6}, "v": {nan, nan, 2.25, 3, nan, nan, 6}})
	agreesWithLog(t, store)
}

func TestARegularAxisBeginsWithASlotForASkippedItem(t *testing.T) {
	at := func(name string, hour float64) file { return series(name, []float64{hour}, float32(hour)) }
	bad := at("a", 0)
	bad.Variables[1].Data = ingestor.ReaderFunc(func(ingestor.Region, []byte) error { return errors.New("it is cut short") })
	given := options{"time_step": "1h", "on_error": "skip"}
	store := filled(t, given, at("misdated", -300_000), bad, at("b", 2), at("c", 3))
	open(t, store).expect(t, values{"time": {0, 1, 2, 3}, "v": {nan, nan, 2, 3}})
	must(t, ingest(store, resume, at("a", 0)))
	open(t, store).expect(t, values{"v": {0, nan, 2, 3}})
}

func TestEachGroupHasItsOwnSlots(t *testing.T) {
	fast := &ingestor.Dataset{Name: "fast", Variables: series("", []float64{0, 0.5, 1}, 4, 5, 6).Variables}
	both, store := series("a", []float64{0, 1}, 1, 2).with(nil, fast), memory.New()
	must(t, preallocate(store, options{"zarr_chunk_shape": `{"time":1}`}, both))
	refused(t, work(store, 0, 1, nil, both), "--slot-group", "/, fast")
	for _, slots := range []chunkmanager.SlotRange{{Group: "fast", Start: 1, End: 3}, {Group: "/", Start: 0, End: 1}} {
		r, err := request(store, nil, both)
		must(t, err)
		r.Slots = &slots
		_, err = engine.Ingest(t.Context(), r)
		must(t, err)
	}
	open(t, store).expect(t, values{"v": {1, nan}, "fast/v": {nan, 5, 6}})
	must(t, ingest(store, resume, both))
	open(t, store).expect(t, values{"v": {1, 2}, "fast/v": {4, 5, 6}})
	agreesWithLog(t, store)
}

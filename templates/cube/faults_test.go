package cube_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/memory"
)

// byTime is what a cube shows of each variable at each time.
func (c opened) byTime() map[string][]float64 {
	shown, times := map[string][]float64{}, c.arrays["time"].values
	for path, a := range c.arrays {
		for i, time := range times {
			if len(a.Dims) > 0 && a.Dims[0] == "time" {
				size := len(a.values) / len(times)
				shown[fmt.Sprint(path, " at ", time)] = a.values[i*size : (i+1)*size]
			} else {
				shown[fmt.Sprint(path, " at ", time)] = a.values
			}
		}
	}
	return shown
}

// The key of a scalar's chunk is the folder of its chunks once it has gained time.
func TestACrashWhileAScalarGainsTimeOnDiskIsResumed(t *testing.T) {
	gain := func(name string, hour float64) file { return step(name, hour, variable("gain", "", nil, hour)) }
	first, second := gain("a", 0), gain("b", 1)
	for at, struck := 1, true; struck; at++ {
		store := local.New(t.TempDir())
		must(t, ingest(store, nil, first))
		crashing := faulty.Wrap(store, faulty.Plan{Fault: faulty.Crash, At: at})
		_ = ingest(crashing, nil, second)
		must(t, ingest(store, resume, second))
		open(t, store).expect(t, values{"gain": {0, 1}})
		struck = crashing.Struck() != ""
	}
}

func TestAFaultAtAnyOperationShowsNothingWrongAndIsResumed(t *testing.T) {
	scene := func(name string, scale, gain float64, times ...float64) file {
		var counts []int16
		for _, time := range times {
			counts = append(counts, int16(time)+int16(name[0]), -1)
		}
		packing := attrs{"scale_factor": scale, "_FillValue": int16(-1)}
		return newFile(name, hours(times...), variable("gain", "", nil, gain), variable("v", fmt.Sprintf("time=%d x=2", len(times)), packing, counts...))
	}
	ingesting := func(given options, files ...file) func(storage.Store) error {
		return func(store storage.Store) error { return ingest(store, merged(resume, given), files...) }
	}
	chunked := options{"zarr_chunk_shape": `{"time":2,"x":1}`}
	sharded := merged(chunked, options{"zarr_shard_shape": `{"time":4}`})
	for name, c := range map[string]struct {
		layout options
		change func(storage.Store) error
	}{
		"append":            {chunked, ingesting(options{"pipeline_batch_size": 1}, scene("c", 1, 1, 8, 9), scene("d", 1, 1, 10))},
		"append to a shard": {sharded, ingesting(nil, scene("c", 1, 1, 8, 9))},
		"force":             {chunked, ingesting(merged(force, insert), scene("b", 1, 1, 4))},
		"late insert":       {merged(chunked, options{"zarr_format": 2}), ingesting(insert, scene("c", 1, 1, 3))},
		"widening":          {chunked, ingesting(nil, scene("c", 2, 2, 8))},
		"fill a slot":       {merged(chunked, options{"time_step": "1h"}), ingesting(nil, scene("c", 1, 1, 3))},
		"delete": {sharded, func(store storage.Store) error {
			return deleteSpan(store, contract.Deletion{From: hour(2), To: hour(5)})
		}},
	} {
		first := []file{scene("a", 1, 1, 0, 1, 2), scene("b", 1, 1, 5, 6)}
		t.Run(name, func(t *testing.T) { sweepFaults(t, filled(t, c.layout, first...), c.change, everyFault) })
		t.Run(name+" in icechunk", func(t *testing.T) {
			// Every change to a repository makes the same kinds of request, so one of them meets every fault.
			faults := []faulty.Fault{faulty.Crash}
			if name == "append" {
				faults = everyFault
			}
			base := filled(t, merged(c.layout, inRepository, options{"zarr_format": 3}), first...)
			sweepFaults(t, base, c.change, faults)
		})
	}
}

var everyFault = append([]faulty.Fault{faulty.NotFound, faulty.Late}, faulty.Faults...)

// sweepFaults makes a change with a fault at each of its operations, and then again with none.
func sweepFaults(t *testing.T, base *memory.Store, change func(storage.Store) error, faults []faulty.Fault) {
	t.Parallel()
	undisturbed := base.Clone()
	counter := faulty.Wrap(undisturbed, faulty.Plan{})
	must(t, change(counter))
	reader := open(t, base)
	before, after, want := reader.byTime(), open(t, undisturbed).byTime(), objects(t, undisturbed)

	for plan := range counter.Sweep(faults...) {
		for _, moment := range landings(plan) {
			store := base.Clone()
			disturbed := faulty.Wrap(store, plan)
			_ = change(disturbed) // some faults are survived
			fault := fmt.Sprint(disturbed.Struck(), moment)
			if moment == afterTheRun {
				disturbed.Land()
			}
			showsNothingWrong(t, store, fault, before, after)
			err := change(store)
			if err == nil && moment == afterTheRecovery {
				// It may bring back the metadata that hid a rewrite, which any later run publishes anew.
				disturbed.Land()
				showsNothingWrong(t, store, fault, after)
				err = ingest(store, resume)
			}
			if err != nil {
				t.Fatalf("%s: %v", fault, err)
			}
			if keys := differing(objects(t, store), want); len(keys) > 0 {
				t.Fatalf("%s: the resumed cube differs from an undisturbed one in %v", fault, keys)
			}
			if !reader.snapshot.IsZero() {
				reader.staysTheSame(t, store)
			}
		}
	}
}

// showsNothingWrong checks that a reader sees at each time what one of some right cubes has, or a new vacant step.
func showsNothingWrong(t *testing.T, store storage.Store, fault string, right ...map[string][]float64) {
	t.Helper()
	for what, shown := range open(t, store).byTime() {
		agrees := func(cube map[string][]float64) bool { return sameValues(shown, cube[what]) }
		vacant := right[0][what] == nil && !slices.ContainsFunc(shown, isNumber)
		if !slices.ContainsFunc(right, agrees) && !vacant {
			t.Fatalf("%s: %s is %v", fault, what, shown)
		}
	}
}

// landing is when a late request takes effect, as the words that follow its description.
type landing string

const (
	never            landing = ""
	afterTheRun      landing = ", which lands after the run"
	afterTheRecovery landing = ", which lands after the recovery"
)

func landings(plan faulty.Plan) []landing {
	if plan.Fault != faulty.Late {
		return []landing{never}
	}
	return []landing{afterTheRun, afterTheRecovery}
}

func isNumber(value float64) bool { return !math.IsNaN(value) }

// differing lists the keys at which two sets of objects differ.
func differing(a, b map[string]string) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	maps.DeleteFunc(both, func(key, _ string) bool { return a[key] == b[key] })
	return slices.Sorted(maps.Keys(both))
}

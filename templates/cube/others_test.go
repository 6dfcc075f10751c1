package cube_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/audit"
)

// editMetadata changes the published metadata as another tool would.
func editMetadata(t *testing.T, store storage.Store, edit func(*zarr.Hierarchy)) {
	t.Helper()
	asAnotherTool(t, store, func(store storage.Store) {
		h, err := zarr.LoadConsolidated(t.Context(), store)
		must(t, err)
		edit(h)
		putMetadata(t, store, h)
	})
}

// editValues is editMetadata for an edit that also writes chunks, to the store that it is given.
func editValues(t *testing.T, store storage.Store, edit func(*zarr.Hierarchy, storage.Store)) {
	t.Helper()
	asAnotherTool(t, store, func(store storage.Store) {
		editMetadata(t, store, func(h *zarr.Hierarchy) { edit(h, store) })
	})
}

// addArray stores a variable of one dimension as another tool would, two values a chunk.
func addArray(t *testing.T, store storage.Store, v *ingestor.Variable) {
	t.Helper()
	editValues(t, store, func(h *zarr.Hierarchy, store storage.Store) {
		h.Arrays[v.Name] = zarr.NewArray(h.Format, v.Type, v.Dims, v.Shape, []int{2}, attrs{"_FillValue": nan})
		putValues(t, store, h.Arrays[v.Name], v)
	})
}

func putValues(t *testing.T, store storage.Store, a *zarr.Array, v *ingestor.Variable) {
	t.Helper()
	chain, err := a.Chain()
	must(t, err)
	for position, box := range ingestor.Whole(v.Shape).Chunks(a.Chunks) {
		chunk := make([]byte, chain.Size())
		a.FillChunk(chunk)
		must(t, v.Data.Read(box, chunk))
		encoded, err := chain.Encode(nil, chunk)
		must(t, err)
		must(t, store.Put(t.Context(), a.Key(v.Name, position), encoded))
	}
}

func kelvin(name string, hour float64) file {
	return step(name, hour, variable("v", "time=1", attrs{"units": "K", "long_name": "warmth"}, float32(hour)))
}

func TestDescriptiveEditsStayAndOthersAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		attribute string
		value     any
		refusal   string
	}{
		"a description":     {"long_name", "temperature", ""},
		"another spelling":  {"units", "kelvin", ""},
		"other units":       {"units", "degC", "units were changed"},
		"packing":           {"scale_factor", 2.0, "packing"},
		"a missing value":   {"missing_value", 1.0, "packing, fill value"},
		"a new description": {"doi", "10.1000/1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			store := filled(t, nil, kelvin("b", 1))
			editMetadata(t, store, func(h *zarr.Hierarchy) { h.Arrays["v"].Attrs[c.attribute] = c.value })
			edited := objects(t, store)
			if c.refusal == "" {
				must(t, ingest(store, insert, kelvin("a", 0)))
				must(t, ingest(store, force, kelvin("a", 0)))
				if got := open(t, store).Arrays["v"].Attrs[c.attribute]; got != c.value {
					t.Fatalf("the attribute is %v", got)
				}
				return
			}
			for _, given := range []options{resume, force} {
				refused(t, ingest(store, given, kelvin("c", 2)), c.refusal, "zarr adopt", "remove v/zarr.json")
			}
			refused(t, deleteSpan(store, contract.Deletion{From: hour(0)}), c.refusal)
			if !maps.Equal(objects(t, store), edited) {
				t.Fatal("a refused run changed the cube")
			}
			adopted := store.Clone()
			must(t, adopt(adopted))
			agreesWithLog(t, adopted)
			must(t, store.Delete(t.Context(), "v/zarr.json"))
			must(t, ingest(store, resume, kelvin("c", 2)))
			open(t, store).expect(t, values{"v": {1, 2}})
			agreesWithLog(t, store)
		})
	}
}

func TestEditsMadeAfterAKillSurviveTheRecovery(t *testing.T) {
	base := filled(t, options{"zarr_chunk_shape": `{"time":1}`}, kelvin("a", 0), kelvin("c", 2))
	earlier := step("early", -1, variable("v", "time=1", attrs{"units": "K"}, float32(-1))).with(attrs{"title": "new"})
	late := func(store storage.Store) error { return ingest(store, merged(resume, insert), earlier) }
	counter := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, late(counter))
	for plan := range counter.Sweep(faulty.Crash) {
		store := base.Clone()
		_ = late(faulty.Wrap(store, plan))
		editMetadata(t, store, func(h *zarr.Hierarchy) { h.Groups[""]["doi"] = "10.1000/1" })
		must(t, late(store))
		c := open(t, store)
		c.expect(t, values{"v": {-1, 0, 2}})
		if c.Groups[""]["doi"] == nil || c.Groups[""]["title"] != "new" || c.Arrays["v"].Attrs["long_name"] != nil {
			t.Fatalf("after a crash at %d the attributes are %v and %v", plan.At, c.Groups[""], c.Arrays["v"].Attrs)
		}
	}
}

func TestAnotherToolsArrayMayBeFilledAndRemoved(t *testing.T) {
	store := filled(t, nil, kelvin("a", 0))
	addArray(t, store, variable("derived", "time=1", nil, 10.0))
	must(t, ingest(store, nil, kelvin("c", 2), kelvin("d", 3)))
	open(t, store).expect(t, values{"derived": {10, nan, nan}})

	addArray(t, store, variable("derived", "time=3", nil, 10.0, 12, 13))
	must(t, ingest(store, insert, kelvin("b", 1)))
	open(t, store).expect(t, values{"derived": {10, nan, 12, 13}})
	refused(t, ingest(store, nil, step("e", 4, variable("derived", "time=1", nil, 1.0))), "another tool", "--drop-variables derived")

	must(t, store.Delete(t.Context(), "derived/zarr.json"))
	must(t, ingest(store, nil, kelvin("e", 4)))
	if _, kept := open(t, store).Arrays["derived"]; kept {
		t.Error("the removed array is back")
	}
}

// appendByHand adds a step as xarray would.
func appendByHand(t *testing.T, store storage.Store, times []float64, v ...float32) {
	t.Helper()
	editValues(t, store, func(h *zarr.Hierarchy, store storage.Store) {
		var counts []int64
		for _, time := range times {
			counts = append(counts, int64(time*3600e6))
		}
		for _, grown := range []*ingestor.Variable{ingestor.NewVariable("time", nil, []int{len(v)}, counts, nil), ingestor.NewVariable("v", nil, []int{len(v)}, v, nil)} {
			h.Arrays[grown.Name].Shape = grown.Shape
			putValues(t, store, h.Arrays[grown.Name], grown)
		}
	})
}

func TestStepsThatAnotherToolAddedAreRefusedUntilTheyAreAdopted(t *testing.T) {
	for name, killed := range map[string]bool{"at rest": false, "after a kill": true} {
		t.Run(name, func(t *testing.T) {
			a := kelvin("a", 0)
			store := filled(t, nil, a)
			for at := 1; killed && len(state(t, store).Claims()) == 0; at++ {
				_ = ingest(faulty.Wrap(store, faulty.Plan{Fault: faulty.Crash, At: at}), nil, kelvin("c", 2))
			}
			appendByHand(t, store, []float64{0, 1}, 0, 7)
			for _, given := range []options{resume, force} {
				refused(t, ingest(store, given, a, kelvin("c", 2)), "2 steps", "zarr adopt")
			}
			must(t, adopt(store))
			must(t, ingest(store, resume, a, kelvin("c", 2)))
			open(t, store).expect(t, values{"time": {0, 1, 2}, "v": {0, 7, 2}})
			agreesWithLog(t, store)
			must(t, deleteSpan(store, contract.Deletion{URIs: map[string]bool{"test:a": true}}))
			open(t, store).expect(t, values{"v": {nan, 7, 2}})
		})
	}
}

func TestValuesThatAnotherToolChangedOrFilledInAreAdopted(t *testing.T) {
	store := filled(t, options{"time_step": "1h"}, kelvin("a", 0), kelvin("c", 2))
	appendByHand(t, store, []float64{0, 1, 2}, 5, 6, 2)
	refused(t, ingest(store, nil, kelvin("d", 3)), "damaged", "zarr adopt")
	must(t, adopt(store))
	must(t, ingest(store, nil, kelvin("d", 3)))
	open(t, store).expect(t, values{"v": {5, 6, 2, 3}})
	agreesWithLog(t, store)
}

func TestACopyWithAStaleLogIsRefusedBeforeAnyWrite(t *testing.T) {
	all := []file{kelvin("a", 0), kelvin("b", 1), kelvin("c", 2)}
	original := filled(t, options{"zarr_chunk_shape": `{"time":1}`}, all[0], all[2])
	old := original.Clone()
	must(t, ingest(original, insert, all[1]))
	copied := piecedFrom(t, old, original)
	refused(t, ingest(copied, merged(force, insert), all...), "copy it again", ".firecube")
	if !maps.Equal(objects(t, copied), objects(t, original)) {
		t.Fatal("the refused run changed the copy")
	}
	must(t, adopt(copied))
	must(t, ingest(copied, resume, all...))
	open(t, copied).expect(t, values{"v": {0, 1, 2}})
	agreesWithLog(t, copied)
}

func TestAnEmptiedCubeIsRefusedUntilItIsForced(t *testing.T) {
	files := []file{kelvin("a", 0), kelvin("b", 1)}
	store := piecedFrom(t, filled(t, nil, files...), memory.New())
	refused(t, ingest(store, resume, kelvin("c", 2)), "emptied", "--force-reingest", "test:a, test:b")
	must(t, ingest(store, force, files...))
	open(t, store).expect(t, values{"v": {0, 1}})
	agreesWithLog(t, store)
}

func TestSwappedChunksAreNamedAndNeverPassForGood(t *testing.T) {
	field := func(name string, hour float64) file {
		return step(name, hour, variable("v", "time=1 x=2", nil, hour, hour))
	}
	files := []file{field("a", 0), field("b", 1), field("c", 2), field("d", 3), field("e", 4)}
	store := filled(t, options{"zarr_chunk_shape": `{"time":2}`}, files...)
	sound := objects(t, store)
	must(t, store.Put(t.Context(), "v/c/0/0", []byte(sound["v/c/2/0"])))
	must(t, store.Put(t.Context(), "v/c/2/0", []byte(sound["v/c/0/0"])))
	refused(t, ingest(store, nil, field("f", 5)), "damaged", "v/c/2/0")
	report, err := validate(store, audit.Scope{})
	if must(t, err); len(report.Problems) != 2 || len(report.Items) != 3 {
		t.Fatalf("got %+v", report)
	}
	must(t, ingest(store, force, files[0], files[1], files[4]))
	if !maps.Equal(objects(t, store), sound) {
		t.Error("the named items did not restore the cube")
	}
}

func TestARewriteWhoseStagedObjectsAreLostIsRefusedUntilItsItemsAreForced(t *testing.T) {
	files := []file{kelvin("a", 0), kelvin("c", 2), kelvin("d", 3), kelvin("b", 1)}
	base := filled(t, options{"zarr_chunk_shape": `{"time":1}`}, files[:3]...)
	late := func(store storage.Store) error { return ingest(store, merged(resume, insert), files...) }
	counter, refusals := faulty.Wrap(base.Clone(), faulty.Plan{}), 0
	must(t, late(counter))
	for plan := range counter.Sweep(faulty.Crash) {
		crashed := base.Clone()
		_ = late(faulty.Wrap(crashed, plan))
		store := piecedFrom(t, crashed, crashed.Clone())
		if err := late(store); err != nil {
			refusals++
			refused(t, err, "unfinished rewrite", "--force-reingest", "test:")
			if !maps.Equal(objects(t, store), objects(t, crashed)) {
				t.Fatal("the refused run changed the cube")
			}
			must(t, ingest(store, force, namedIn(err, files)...))
		}
		open(t, store).expect(t, values{"time": {0, 1, 2, 3}, "v": {0, 1, 2, 3}})
		agreesWithLog(t, store)
	}
	if refusals == 0 {
		t.Error("no crash left anything staged")
	}
}

// namedIn returns the files that an error names.
func namedIn(err error, files []file) (named []file) {
	for _, f := range files {
		if strings.Contains(err.Error(), f.URI) {
			named = append(named, f)
		}
	}
	return named
}

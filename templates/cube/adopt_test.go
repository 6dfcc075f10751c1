package cube_test

import (
	"context"
	"maps"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
)

func adopt(store storage.Store) error {
	template := cube.New(nil).(*cube.Template)
	return engine.Maintain(context.Background(), engine.Request{Template: template, Store: store}, func(m *engine.Maintenance) error {
		_, err := template.Adopt(m.Job, "", m.Adopt)
		return err
	})
}

// foreignCube holds variables along time in a group, two steps a chunk, with no chunk of fill values.
func foreignCube(t *testing.T, format int, group string, variables ...*ingestor.Variable) *memory.Store {
	t.Helper()
	store, h := memory.New(), zarr.Hierarchy{Format: format, Arrays: map[string]*zarr.Array{}}
	for _, v := range variables {
		a := zarr.NewArray(format, v.Type, v.Dims, v.Shape, []int{2}, v.Attrs)
		h.Arrays[group+v.Name] = a
		chain, err := a.Chain()
		must(t, err)
		for position, box := range ingestor.Whole(v.Shape).Chunks(a.Chunks) {
			values := make([]byte, chain.Size())
			a.FillChunk(values)
			must(t, v.Data.Read(box, values))
			if encoded, err := chain.Encode(nil, values); !a.IsFill(values) {
				must(t, err)
				must(t, store.Put(t.Context(), a.Key(group+v.Name, position), encoded))
			}
		}
	}
	documents, err := h.Documents()
	must(t, err)
	for _, document := range documents {
		must(t, store.Put(t.Context(), document.Key, document.Data))
	}
	return store
}

func TestAFaultAtAnyOperationOfAnAdoptionShowsNothingWrongAndIsMadeGood(t *testing.T) {
	for _, format := range []int{2, 3} {
		base := foreignCube(t, format, "", hours(0, 1, 2), variable[int16]("v", "time=3", nil, 0, 0, 7))
		undisturbed := base.Clone()
		counter := faulty.Wrap(undisturbed, faulty.Plan{})
		must(t, adopt(counter))
		before, want := open(t, base).byTime(), objects(t, undisturbed)
		for plan := range faulty.Sweep(counter.Operations(), faulty.Faults...) {
			store := base.Clone()
			disturbed := faulty.Wrap(store, plan)
			_ = adopt(disturbed) // some faults are survived
			for what, shown := range open(t, store).byTime() {
				if !sameValues(shown, before[what]) {
					t.Fatalf("after %v at %s, %s is %v", plan.Fault, disturbed.Struck(), what, shown)
				}
			}
			if err := adopt(store); err != nil || !maps.Equal(objects(t, store), want) {
				t.Fatalf("after %v at %s the cube differs from an undisturbed one: %v", plan.Fault, disturbed.Struck(), err)
			}
		}
		must(t, ingest(undisturbed, nil, newFile("next", hours(2.5), variable[int16]("v", "time=1", nil, 8))))
		open(t, undisturbed).expect(t, values{"time": {0, 1, 2, 2.5}, "v": {0, 0, 7, 8}})
		agreesWithLog(t, undisturbed)
	}
}

func TestATimeAxisThatIsFineEnoughIsNotRewritten(t *testing.T) {
	store := foreignCube(t, 3, "", variable[int64]("time", "time=1", attrs{"units": "nanoseconds since 1970-01-01"}, 3600e9), variable[float32]("v", "time=1", nil, 1))
	before := objects(t, store)
	must(t, adopt(store))
	if !maps.Equal(objects(t, store), before) {
		t.Fatal("adopting changed an object")
	}
	must(t, ingest(store, insert, series("early", []float64{0}, 5)))
	open(t, store).expect(t, values{"time": {0, 1}, "v": {5, 1}})
}

func TestAnAdoptedPresenceArrayFollowsTheSteps(t *testing.T) {
	const state = "default/firecube_timestamp_state"
	store := foreignCube(t, 3, "default/", hours(0, 1, 2), variable("v", "time=3", nil, 1, float32(nan), 3),
		variable[uint8]("firecube_timestamp_state", "time=3", nil, 1, 2, 1))
	must(t, adopt(store))
	must(t, ingest(store, insert, series("late", []float64{0.5, 4}, 5, 6)))
	open(t, store).expect(t, values{state: {1, 1, 2, 1, 1}, "default/v": {1, 5, nan, 3, 6}})

	must(t, preallocate(store, nil, series("slots", []float64{1, 5}, 2, 7)))
	open(t, store).expect(t, values{state: {1, 1, 2, 1, 1, 2}})
	must(t, work(store, 0, 6, nil, series("slots", []float64{1, 5}, 2, 7)))
	open(t, store).expect(t, values{state: {1, 1, 1, 1, 1, 1}, "default/v": {1, 5, 2, 3, 6, 7}})
	agreesWithLog(t, store)
}

func TestMetadataThatWouldGoOutOfDateIsRemoved(t *testing.T) {
	store := foreignCube(t, 2, "g/", hours(0), variable[float32]("v", "time=1", nil, 1))
	must(t, store.Put(t.Context(), "g/.zmetadata", []byte("{}")))
	must(t, adopt(store))
	agreesWithLog(t, store)
}

func TestValuesAtADeletedStepAreRefused(t *testing.T) {
	store := foreignCube(t, 3, "", hours(0, 1), variable[float32]("v", "time=2", nil, 1, 2), variable[uint8]("firecube_timestamp_state", "time=2", nil, 1, 3))
	refused(t, adopt(store), "v holds values", "ingest zarr")
}

package cube_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/audit"
)

func validate(store storage.Store, scope audit.Scope) (report *audit.Report, err error) {
	template := cube.New(nil).(*cube.Template)
	err = engine.Maintain(context.Background(), engine.Request{Template: template, Store: store}, func(m *engine.Maintenance) error {
		report, err = template.Audit(m.Job, scope)
		return err
	})
	return report, err
}

func TestDamageToAnyObjectIsFoundAndMendedByTheItemsNamed(t *testing.T) {
	files := record(3)
	for _, layout := range []options{nil, {"zarr_format": 2}, {"zarr_shard_shape": `{"time":4}`}} {
		base := filled(t, merged(layout, options{"zarr_chunk_shape": `{"time":2}`, "validate_zarr": true}), files...)
		sound := objects(t, base)
		for key, data := range sound {
			for _, damaged := range []string{"", "\x00\x00\x00\x00", data[:len(data)-1], data[:len(data)-2] + string([]byte{^data[len(data)-2]}) + data[len(data)-1:]} {
				store := base.Clone()
				if must(t, store.Put(t.Context(), key, []byte(damaged))); damaged == "" {
					must(t, store.Delete(t.Context(), key))
				}
				report, err := validate(store, audit.Scope{})
				if err != nil || report.Valid || len(report.Problems) != 1 || report.Problems[0].Key != key {
					t.Fatalf("%v: %s as %q gives %+v, %v", layout, key, damaged, report, err)
				}
				named := slices.DeleteFunc(slices.Clone(files), func(f file) bool { return !slices.Contains(report.Items, f.URI) })
				if err := ingest(store, merged(force, options{"validate_zarr": true}), named...); err != nil {
					t.Fatalf("%v: mending %s with %v: %v", layout, key, report.Items, err)
				}
			}
		}
	}
}

func TestASoundChunkInTheWrongPlaceIsFound(t *testing.T) {
	store := filled(t, options{"zarr_chunk_shape": `{"time":1}`}, series("a", []float64{0, 1}, 1, float32(nan)))
	other := objects(t, filled(t, options{"zarr_chunk_shape": `{"time":1}`}, series("a", []float64{0, 2, 3}, 1, 2, 3)))
	for _, key := range []string{"time/c/0", "v/c/1", "v/c/2"} {
		must(t, store.Put(t.Context(), key, []byte(other[key])))
	}
	report, err := validate(store, audit.Scope{})
	if err != nil || len(report.Problems) != 3 || report.Problems[0].Key != "time/c/0" || fmt.Sprint(report.Extra) != "[v/c/1 v/c/2]" {
		t.Fatalf("got %+v, %v", report, err)
	}
}

func TestABudgetLimitsReadsButNotTheCheckOfPresence(t *testing.T) {
	store := filled(t, options{"zarr_chunk_shape": `{"time":1}`}, record(2)...)
	must(t, store.Delete(t.Context(), "x/c/0"))
	report, err := validate(store, audit.Scope{MaxChunks: 3})
	if err != nil || report.Processed != 3 || !report.BudgetExceeded || len(report.Problems) != 1 {
		t.Fatalf("got %+v, %v", report, err)
	}
}

func TestAFailureToReadIsNotCalledDamage(t *testing.T) {
	store := filled(t, options{"zarr_shard_shape": `{"time":2}`, "zarr_chunk_shape": `{"time":1}`}, record(1)...)
	counter := faulty.Wrap(store, faulty.Plan{})
	_, err := validate(counter, audit.Scope{})
	must(t, err)
	for plan := range faulty.Sweep(counter.Operations(), faulty.Fail) {
		if report, err := validate(faulty.Wrap(store, plan), audit.Scope{}); err == nil && !report.Valid {
			t.Fatalf("got %+v", report)
		}
	}
}

func TestASlotWorkerValidatesItsOwnSlots(t *testing.T) {
	files, given := record(2), options{"zarr_chunk_shape": `{"time":3}`, "validate_zarr": true}
	store := memory.New()
	must(t, preallocate(store, given, files...))
	must(t, work(store, 0, 3, given, files...))
	must(t, work(store, 3, 6, given, files...))
	must(t, store.Delete(t.Context(), "x/c/0"))
	refused(t, work(store, 3, 6, merged(given, force), files...), "damaged", "x/c/0")
}

package table_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/storagetest"
	"github.com/firecube/firecube/templates/table"
)

var resume = options{"resume_existing": true}

func repair(t testing.TB, store storage.Store) error {
	r := request(t, store, nil, force)
	r.Template.(*table.Template).Overrule()
	return engine.Maintain(context.Background(), r, func(m *engine.Maintenance) error {
		run, err := m.Begin()
		if err == nil {
			_, err = r.Template.(*table.Template).Repair(m.Job, run)
		}
		return err
	})
}

func get(t testing.TB, store storage.Store, key string) []byte {
	t.Helper()
	data, err := store.Get(context.Background(), key)
	must(t, err)
	return slices.Clone(data)
}

func TestAnEmptiedTableIsRefusedEvenWithNothingNew(t *testing.T) {
	store, input := memory.New(), files{{"a", "n\n1\n"}}
	must(t, ingest(t, store, input, nil))
	must(t, store.Delete(t.Context(), look(t, store).keys[0]))
	wantError(t, ingest(t, store, input, resume), "is not as its log says", "parquet repair")
}

func TestATableThatDisagreesWithItsLogIsRefusedAndRepaired(t *testing.T) {
	ctx := context.Background()
	input := files{{"a", "n\n1\n"}, {"b", "n\n2\n"}, {"c", "n\n3\n"}, {"d", "n\n4\n"}}
	for name, test := range map[string]struct {
		damage func(store *memory.Store, parts []string)
		// found is how many files validation names. Only their bytes give swapped parts away.
		found   int
		refused bool
	}{
		"emptied": {func(store *memory.Store, parts []string) {
			for _, key := range parts {
				must(t, store.Delete(ctx, key))
			}
		}, 2, true},
		"cut short": {func(store *memory.Store, parts []string) { must(t, store.Put(ctx, parts[0], []byte("PAR1"))) }, 1, true},
		"foreign": {func(store *memory.Store, parts []string) {
			must(t, store.Put(ctx, "old/copy.parquet", get(t, store, parts[0])))
		}, 1, true},
		"refreshed without its log": {func(store *memory.Store, _ []string) {
			original := store.Clone()
			must(t, ingest(t, original, input[:3], resume))
			must(t, consolidate(t, original))
			key := look(t, original).keys[0]
			must(t, store.Put(ctx, key, get(t, original, key)))
		}, 1, true},
		"swapped": {func(store *memory.Store, parts []string) {
			first, second := get(t, store, parts[0]), get(t, store, parts[1])
			must(t, store.Put(ctx, parts[0], second))
			must(t, store.Put(ctx, parts[1], first))
		}, 2, false},
	} {
		t.Run(name, func(t *testing.T) {
			store := memory.New()
			must(t, ingest(t, store, input[:2], options{"pipeline_batch_size": 1}))
			test.damage(store, look(t, store).keys)
			damages := damagesOf(t, store)
			if len(damages) != test.found {
				t.Fatalf("validation found %+v", damages)
			}
			before := storagetest.Keys(t, store, "")
			if test.refused {
				wantError(t, ingest(t, store, input, resume), "is not as its log says", "parquet repair")
				if after := storagetest.Keys(t, store, ""); !slices.Equal(before, after) {
					t.Errorf("the refused run left %v", after)
				}
			}
			wantError(t, consolidate(t, store), "parquet repair")

			must(t, repair(t, store))
			aside := strings.Join(storagetest.Keys(t, store, ""), " ")
			for _, damage := range damages {
				if slices.Contains(before, damage.Path) && !strings.Contains(aside, damage.Path+".aside") {
					t.Errorf("%s was not kept", damage.Path)
				}
			}
			must(t, ingest(t, store, input, resume))
			if got := fmt.Sprint(sorted(look(t, store).lines())); got != "[n=1 n=2 n=3 n=4]" || damagesOf(t, store) != nil {
				t.Errorf("after the repair the table holds %s", got)
			}
		})
	}
}

func TestARepairedTableGrowsWithoutTheLostItemsFiles(t *testing.T) {
	store := memory.New()
	must(t, ingest(t, store, files{{"a", "k,n\nx,1\ny,2\n"}}, options{"parquet_partition_by": "k"}))
	must(t, store.Delete(context.Background(), look(t, store).keys[0]))
	must(t, repair(t, store))
	must(t, ingest(t, store, files{{"b", "k,n\nz,3\n"}}, resume))
	wantRows(t, store, "k=y n=2", "k=z n=3")
	must(t, ingest(t, store, files{{"a", "k,n\nx,1\ny,2\n"}}, resume))
	wantRows(t, store, "k=x n=1", "k=y n=2", "k=z n=3")
}

func TestPartsThatWereLostFromStagingAreNeverPassedOver(t *testing.T) {
	base, input := memory.New(), files{{"a", "n\n1\n"}, {"b", "n\n2\n"}}
	must(t, ingest(t, base, input, options{"pipeline_batch_size": 1}))
	undisturbed, refusals := faulty.Wrap(base.Clone(), faulty.Plan{}), 0
	must(t, consolidate(t, undisturbed))
	for plan := range undisturbed.Sweep(faulty.Crash) {
		store := base.Clone()
		_ = consolidate(t, faulty.Wrap(store, plan))
		for _, key := range storagetest.Keys(t, store, "") {
			if strings.HasPrefix(key, ".firecube/staging/") {
				must(t, store.Delete(context.Background(), key))
			}
		}
		if err := ingest(t, store, input, resume); err != nil {
			refusals++
			forced := store.Clone()
			must(t, ingest(t, forced, input, force))
			wantRows(t, forced, "n=1", "n=2")
			must(t, repair(t, store))
			must(t, ingest(t, store, input, resume))
		}
		wantRows(t, store, "n=1", "n=2")
	}
	if refusals == 0 {
		t.Error("no crash lost a staged part")
	}
}

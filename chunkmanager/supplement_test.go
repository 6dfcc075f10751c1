package chunkmanager

import (
	"crypto/rand"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/memory"
)

// largeProduct has a snapshot that is large enough to get supplements.
func largeProduct(t *testing.T, runs int) storage.Store {
	store, uris := memory.New(), make([]string, 1000)
	for i := range uris {
		uris[i] = rand.Text()
	}
	ingest(t, store, nil, span(uris...))
	for i := range runs {
		ingest(t, store, nil, span(fmt.Sprint(i)))
	}
	return store
}

func checkOpensAsItsLog(t *testing.T, store storage.Store) {
	t.Helper()
	whole, cached := newManager(store, nil), open(t, store)
	must(t, whole.Refresh(t.Context()))
	want, got := whole.State(), cached.State()
	if len(got.Items) != len(want.Items) || got.Version != want.Version || cached.epoch != whole.epoch {
		t.Fatalf("got %d items at version %d, want %d at %d", len(got.Items), got.Version, len(want.Items), want.Version)
	}
	if diff := cmp.Diff(want.Runs, got.Runs, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(diff)
	}
}

func TestSupplementsSpareMostSnapshots(t *testing.T) {
	inner := largeProduct(t, 4)
	store, snapshots := counting.Wrap(inner), map[int64]bool{}
	for i := range 90 {
		if i%20 == 0 { // the next run merges this lane
			ingest(t, store, &SlotRange{End: 8}, span(fmt.Sprint("worker", i)))
		}
		ingest(t, store, nil, span(fmt.Sprint("later", i)))
		before := store.Counts().Requests
		snapshots[open(t, store).snapshotAt] = true
		if requests := store.Counts().Requests - before; requests > maxTailEntries+5 {
			t.Fatalf("opening took %d requests", requests)
		}
		if i%15 == 1 {
			checkOpensAsItsLog(t, inner)
		}
	}
	if len(snapshots) < 2 || len(snapshots) > 5 {
		t.Errorf("90 runs had %d snapshots", len(snapshots))
	}
}

func TestASupplementIsOnlyACache(t *testing.T) {
	store := largeProduct(t, 9)
	own, err := store.Get(t.Context(), supplementKey)
	must(t, err)
	foreign, err := largeProduct(t, 9).Get(t.Context(), supplementKey)
	must(t, err)
	for _, data := range [][]byte{own[:len(own)/2], foreign, own} {
		must(t, store.Put(t.Context(), supplementKey, data))
		checkOpensAsItsLog(t, store)
	}

	// A copy that was made during a run may have a supplement that is ahead of its log.
	m := open(t, store)
	for _, key := range m.MainLogKeys(m.snapshotAt + 3) {
		must(t, store.Delete(t.Context(), key))
	}
	checkOpensAsItsLog(t, store)
	ingest(t, store, nil, span("other"))
	ingest(t, store, nil, span("history"))
	ingest(t, store, nil, span("follows"))
	checkOpensAsItsLog(t, store)
}

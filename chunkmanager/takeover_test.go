package chunkmanager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/memory"
)

func TestOfTwoRunsThatWatchADeadOneOnlyOneTakesOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.New()
		elsewhere(t, store, 0)
		var retries sync.WaitGroup
		var refused atomic.Int32
		for i := range 2 {
			retries.Go(func() {
				time.Sleep(time.Duration(i) * 300 * time.Millisecond)
				run, err := tryBegin(t.Context(), store, nil, &publisher{}, true)
				if errors.As(err, new(*ClaimError)) {
					refused.Add(1)
					return
				}
				time.Sleep(2 * defaultLease)
				if err := errors.Join(err, run.Commit(t.Context(), span("a")), run.End(t.Context(), nil)); err != nil {
					t.Error("a live run was taken over:", err)
				}
			})
		}
		retries.Wait()
		if refused.Load() != 1 {
			t.Errorf("%d runs were refused, want 1", refused.Load())
		}
	})
}

func TestManyDeadWorkersAreWatchedTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, start := memory.New(), time.Now()
		ingest(t, store, nil, span("preallocated"))
		for i := range int64(10) {
			slots := SlotRange{Start: i, End: i + 1}
			data, _ := json.Marshal(entry{
				Format: FormatVersion, ID: "x", Kind: runStarted, Run: fmt.Sprint("far", i), Time: time.Now(),
				Claim: &Claim{Format: "zarr", Lease: time.Minute, Slots: &slots}, Owner: &Owner{Host: "node7"},
			})
			must(t, store.Create(t.Context(), Folder+"/slots/0/"+laneName(slots)+"/000000000001.json", data))
		}
		ingest(t, store, nil, span("later"))
		if waited := time.Since(start); waited > time.Minute {
			t.Errorf("waited %v, want one lease", waited)
		}
	})
}

func TestATakeoverWaitsUntilTheHolderHasStoppedWhateverItsClockSays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, start := memory.New(), time.Now()
		elsewhere(t, store, -10*time.Minute)
		ingest(t, store, nil, span("later"))
		if waited := time.Since(start); waited < defaultLease*2/3 {
			t.Errorf("took over after %v, when the holder may still write", waited)
		}
	})
}

// meddled calls a function after the first entry that is created through it.
type meddled struct {
	storage.Store
	after func()
}

func (m *meddled) Create(ctx context.Context, key string, data []byte) error {
	err := m.Store.Create(ctx, key, data)
	if after := m.after; after != nil {
		m.after = nil
		after()
	}
	return err
}

func TestASignalWhileClaimingLeavesNoDeadRun(t *testing.T) {
	store := memory.New()
	ctx, cancel := context.WithCancel(t.Context())
	if run, err := tryBegin(ctx, &meddled{store, cancel}, nil, &publisher{}, false); err == nil {
		must(t, run.End(ctx, ctx.Err()))
	}
	if claims := open(t, store).State().Claims(); len(claims) > 0 {
		t.Errorf("run %s still holds its claim", claims[0].ID)
	}
}

func TestARunThatIsAbandonedAsItStartsDoesNotBegin(t *testing.T) {
	store := memory.New()
	ingest(t, store, nil, span("first"))
	_, err := tryBegin(t.Context(), &meddled{store, func() {
		other := open(t, store)
		must(t, other.Abandon(t.Context(), other.State().Claims()[0].ID, "test"))
		begin(t, store, nil)
	}}, nil, &publisher{}, true)
	if !errors.Is(err, storage.ErrFenced) {
		t.Errorf("got %v, want ErrFenced", err)
	}
}

func TestALogWithAGapIsRefused(t *testing.T) {
	store := memory.New()
	ingest(t, store, nil, span("a"))
	ingest(t, store, nil, span("b"))
	must(t, store.Delete(t.Context(), Folder+"/log/000000000004.json"))
	if _, err := tryBegin(t.Context(), store, nil, &publisher{}, true); err == nil || !strings.Contains(err.Error(), "000000000004.json") {
		t.Errorf("got %v, want the missing entry named", err)
	}
}

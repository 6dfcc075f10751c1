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

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
)

// publisher notes whom it cleaned up after.
type publisher struct{ cleaned []string }

func (*publisher) Hide(context.Context, *Run, json.RawMessage) error { return nil }
func (*publisher) Publish(context.Context, *Run) error               { return nil }
func (p *publisher) Clean(_ context.Context, _ *Run, left RunRecord) error {
	p.cleaned = append(p.cleaned, left.ID)
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, store storage.Store) *Manager {
	t.Helper()
	m, err := Open(t.Context(), store)
	must(t, err)
	return m
}

func tryBegin(ctx context.Context, store storage.Store, slots *SlotRange, p *publisher, takeOver bool) (*Run, error) {
	m, err := OpenSlots(ctx, store, slots)
	if err != nil {
		return nil, err
	}
	return m.Begin(ctx, NewRunID("test"), Claim{Plugin: "test", Format: "zarr"}, p, takeOver)
}

func begin(t *testing.T, store storage.Store, slots *SlotRange) *Run {
	t.Helper()
	run, err := tryBegin(t.Context(), store, slots, &publisher{}, true)
	must(t, err)
	t.Cleanup(run.release)
	return run
}

func span(uris ...string) Commit {
	commit := Commit{Batch: "batch-" + uris[0]}
	for _, uri := range uris {
		commit.Items = append(commit.Items, Item{URI: uri, Name: uri, Hash: uri, Batch: commit.Batch})
	}
	return commit
}

func ingest(t *testing.T, store storage.Store, slots *SlotRange, commit Commit) {
	t.Helper()
	run := begin(t, store, slots)
	must(t, run.Commit(t.Context(), commit))
	must(t, run.End(t.Context(), nil))
}

// elsewhere logs the start of a run on another host, whose clock is off by skew.
func elsewhere(t *testing.T, store storage.Store, skew time.Duration) {
	t.Helper()
	data, _ := json.Marshal(entry{
		Format: FormatVersion, ID: "x", Kind: runStarted, Run: "far", Time: time.Now().Add(skew),
		Claim: &Claim{Format: "zarr", Lease: time.Minute}, Owner: &Owner{Host: "node7"},
	})
	must(t, store.Create(t.Context(), Folder+"/log/000000000001.json", data))
}

func TestALiveRunRefusesOthers(t *testing.T) {
	store := memory.New()
	holder := begin(t, store, nil)
	for _, slots := range []*SlotRange{nil, {Start: 0, End: 4}} {
		_, err := tryBegin(t.Context(), store, slots, &publisher{}, true)
		if refusal, ok := errors.AsType[*ClaimError](err); !ok || refusal.Dead || !strings.Contains(err.Error(), holder.ID()) {
			t.Errorf("got %v, want a refusal that names the live run", err)
		}
	}
}

func TestADeadRunIsRecoveredOnlyWhenAsked(t *testing.T) {
	store := memory.New()
	dead := begin(t, store, nil)
	staged := dead.StagingKey()
	must(t, dead.Writer().Put(t.Context(), staged, []byte("new")))
	must(t, dead.Note(t.Context(), Commit{Rewrite: &Rewrite{Moves: []Move{{From: staged, To: "chunk"}}}}))
	dead.release()

	if _, err := tryBegin(t.Context(), store, nil, &publisher{}, false); err == nil || !strings.Contains(err.Error(), "--resume") {
		t.Fatalf("got %v, want a pointer to --resume", err)
	}
	p := &publisher{}
	run, err := tryBegin(t.Context(), store, nil, p, true)
	must(t, err)
	must(t, run.End(t.Context(), nil))
	if data, _ := store.Get(t.Context(), "chunk"); string(data) != "new" || !cmp.Equal(p.cleaned, []string{dead.ID()}) {
		t.Errorf("the chunk is %q after cleaning %v; want the logged move finished and the dead run cleaned", data, p.cleaned)
	}
}

func TestAWriterThatWakesAfterATakeoverChangesNothing(t *testing.T) {
	store := memory.New()
	paused := begin(t, store, nil)
	must(t, open(t, store).Abandon(t.Context(), paused.ID(), "test"))
	ingest(t, store, nil, span("winner"))

	wrote := errors.Join(paused.Writer().Put(t.Context(), "chunk", []byte("stale")), paused.Writer().Flush(t.Context()))
	for _, err := range []error{wrote, paused.Commit(t.Context(), span("loser")), paused.End(t.Context(), wrote)} {
		if !errors.Is(err, storage.ErrFenced) {
			t.Errorf("got %v, want ErrFenced", err)
		}
	}
	if _, err := store.Get(t.Context(), "chunk"); err == nil || open(t, store).State().Items["loser"] != nil {
		t.Error("the paused writer changed the product")
	}
}

func TestAnotherHostsRunIsWatchedWhateverItsClockSays(t *testing.T) {
	for _, skew := range []time.Duration{-10 * time.Minute, 0, 10 * time.Minute} {
		for _, beating := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				store, start := memory.New(), time.Now()
				elsewhere(t, store, skew)
				if beating {
					time.AfterFunc(10*time.Second, func() {
						_ = store.Put(t.Context(), heartbeatKey("far"), []byte(time.Now().Add(skew).Format(time.RFC3339Nano)))
					})
				}
				run, err := tryBegin(t.Context(), store, nil, &publisher{}, true)
				if _, refused := errors.AsType[*ClaimError](err); refused != beating || time.Since(start) > time.Minute {
					t.Errorf("skew %v, beating %v: got %v after %v", skew, beating, err, time.Since(start))
				}
				if err == nil {
					must(t, run.End(t.Context(), nil))
				}
			})
		}
	}
}

func TestAWriterThatCannotRenewStopsBeforeItsLeaseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &outage{Store: memory.New()}
		run := begin(t, store, nil)
		time.Sleep(5 * defaultLease)
		must(t, run.lease.held())
		store.down.Store(true)
		time.Sleep(defaultLease * 3 / 4)
		if err := run.Writer().Put(t.Context(), "chunk", nil); !errors.Is(err, storage.ErrFenced) {
			t.Errorf("got %v, want ErrFenced", err)
		}
	})
}

type outage struct {
	storage.Store
	down atomic.Bool
}

func (o *outage) Put(ctx context.Context, key string, data []byte) error {
	if o.down.Load() {
		return errors.New("down")
	}
	return o.Store.Put(ctx, key, data)
}

func TestOfRacingRunsNoTwoHoldOneSlot(t *testing.T) {
	claims := []*SlotRange{nil, nil, {Start: 0, End: 8}, {Start: 0, End: 8}, {Start: 4, End: 12}, {Start: 8, End: 16}, {Group: "g", Start: 12, End: 20}, {Start: 20, End: 24}}
	for seed := range 30 {
		synctest.Test(t, func(t *testing.T) {
			store := memory.New()
			ingest(t, store, nil, span("preallocated"))
			var holders [24]atomic.Int32
			var racers sync.WaitGroup
			for i, slots := range claims {
				slow := faulty.Wrap(store, faulty.Plan{Latency: time.Duration(1+(seed*7+i*i*seed+i)%13) * time.Millisecond})
				racers.Go(func() {
					run, err := tryBegin(t.Context(), slow, slots, &publisher{}, true)
					for errors.As(err, new(*ClaimError)) {
						run, err = tryBegin(t.Context(), slow, slots, &publisher{}, true)
					}
					if err != nil {
						t.Error(err)
						return
					}
					held := holders[:]
					if slots != nil {
						held = held[slots.Start:slots.End]
					}
					for slot := range held {
						if held[slot].Add(1) > 1 {
							t.Errorf("seed %d: %s is held twice", seed, run.claim.Domain())
						}
					}
					err = run.Commit(t.Context(), span(fmt.Sprint(i)))
					for slot := range held {
						held[slot].Add(-1)
					}
					if err := errors.Join(err, run.End(t.Context(), nil)); err != nil {
						t.Error(err)
					}
				})
			}
			racers.Wait()
			if state := open(t, store).State(); len(state.Items) != len(claims)+1 || len(state.Claims()) != 0 {
				t.Errorf("seed %d: %d items and %d claims remain", seed, len(state.Items), len(state.Claims()))
			}
		})
	}
}

func TestSlotWorkersCostTheSameRequestsHoweverManyThereAre(t *testing.T) {
	const commits = 5
	for _, workers := range []int64{2, 200} {
		synctest.Test(t, func(t *testing.T) {
			inner := memory.New()
			ingest(t, inner, nil, span("preallocated"))
			store, start := counting.Wrap(faulty.Wrap(inner, faulty.Plan{Latency: 30 * time.Millisecond})), time.Now()
			var all sync.WaitGroup
			for worker := range workers {
				all.Go(func() {
					run, err := tryBegin(t.Context(), store, &SlotRange{Start: worker * commits, End: (worker + 1) * commits}, &publisher{}, true)
					for i := 0; i < commits && err == nil; i++ {
						err = run.Commit(t.Context(), span(fmt.Sprint(worker, "-", i)))
					}
					if err != nil || run.End(t.Context(), nil) != nil {
						t.Error("a worker failed:", err)
					}
				})
			}
			all.Wait()
			perWorker := store.Counts().Requests / workers
			t.Logf("%d workers: %d requests each, all done after %v", workers, perWorker, time.Since(start))
			if items := int64(len(open(t, inner).State().Items)); items != workers*commits+1 || perWorker > 15+2*commits {
				t.Errorf("%d workers logged %d items with %d requests each", workers, items, perWorker)
			}
		})
	}
}

func TestAnItemAcrossTwoRangesIsWholeOnceBothAreWritten(t *testing.T) {
	store := memory.New()
	part := func(start, end int64) Commit {
		commit := span("long")
		commit.Items[0].Missing = []Lack{{Start: start, End: end}}
		return commit
	}
	ingest(t, store, nil, part(0, 8))
	ingest(t, store, &SlotRange{Start: 0, End: 4}, part(4, 8))
	if missing := open(t, store).State().Items["long"].Missing; !cmp.Equal(missing, []Lack{{Start: 4, End: 8}}) {
		t.Errorf("after one worker %v is missing", missing)
	}
	ingest(t, store, &SlotRange{Start: 4, End: 8}, part(0, 4))
	ingest(t, store, nil, span("later")) // merges the lanes
	if m := open(t, store); len(m.lanes) > 0 || m.State().Items["long"].Missing != nil {
		t.Errorf("after both, %d lanes remain and %v is missing", len(m.lanes), m.State().Items["long"].Missing)
	}
}

func TestAWorkerRecoversADeadRunOfAnotherRange(t *testing.T) {
	store := memory.New()
	ingest(t, store, nil, span("preallocated"))
	dead := begin(t, store, &SlotRange{Start: 0, End: 16})
	must(t, dead.Declare(t.Context(), json.RawMessage(`"all"`)))
	dead.release()
	p := &publisher{}
	for _, slots := range []*SlotRange{{Start: 0, End: 8}, {Start: 8, End: 16}} {
		run, err := tryBegin(t.Context(), store, slots, p, true)
		must(t, err)
		defer run.release()
	}
	if !cmp.Equal(p.cleaned, []string{dead.ID()}) {
		t.Errorf("cleaned up after %v, want once after the dead run", p.cleaned)
	}
}

func TestOpeningCostsAFewRequestsHoweverLongTheLogIs(t *testing.T) {
	inner := memory.New()
	for i := range 150 {
		ingest(t, inner, nil, span(fmt.Sprint(i)))
		store := counting.Wrap(inner)
		if items := len(open(t, store).State().Items); items != i+1 || store.Counts().Requests > maxTailEntries+4 {
			t.Fatalf("after %d runs: %d items in %d requests", i+1, items, store.Counts().Requests)
		}
	}
}

func TestASnapshotIsOnlyACache(t *testing.T) {
	store, other := memory.New(), memory.New()
	for i := range 9 {
		ingest(t, store, nil, span(fmt.Sprint(i)))
		ingest(t, other, nil, span(fmt.Sprint("other", i)))
	}
	want := open(t, store).State()
	foreign, err := other.Get(t.Context(), SnapshotKey)
	must(t, err)
	for name, data := range map[string][]byte{"damaged": []byte("junk"), "another product's": foreign} {
		must(t, store.Put(t.Context(), SnapshotKey, data))
		if diff := cmp.Diff(want, open(t, store).State()); diff != "" {
			t.Errorf("with a %s snapshot: %s", name, diff)
		}
	}
}

func TestALogOfANewerFormatIsRefused(t *testing.T) {
	store := memory.New()
	must(t, store.Put(t.Context(), Folder+"/log/000000000001.json", []byte(`{"format":3, "kind": ["new"]}`)))
	if _, err := Open(t.Context(), store); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v, want advice to upgrade", err)
	}
}

func FuzzLog(f *testing.F) {
	f.Add([]byte(`{"format":1,"id":"a","kind":"run_started","run":"r","claim":{"format":"zarr"},"owner":{}}`),
		[]byte(`{"format":1,"id":"b","kind":"committed","run":"r","commit":{"batch":"b","items":[{"uri":"u","batch":"b"}],"documents":{"d":null}}}`))
	f.Add([]byte(`{"format":1,"id":"a","kind":"run_started","run":"r","claim":{},"owner":{}}`),
		[]byte(`{"format":1,"id":"b","kind":"lanes_merged","run":"r","merged":[{"format":1,"id":"c","kind":"run_withdrawn","run":"r"}]}`))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		store := memory.New()
		for key, data := range map[string][]byte{Folder + "/log/000000000001.json": first, Folder + "/log/000000000002.json": second, SnapshotKey: second} {
			must(t, store.Put(t.Context(), key, data))
		}
		m, err := Open(t.Context(), store)
		if err != nil {
			return
		}
		must(t, m.writeSnapshot(t.Context()))
		if again := open(t, store).State(); len(again.Items) != len(m.State().Items) || len(again.Runs) != len(m.State().Runs) {
			t.Error("the snapshot differs from the log")
		}
	})
}

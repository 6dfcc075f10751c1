package chunkmanager

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/storagetest"
)

// grow adds one run with so many commits.
func grow(t *testing.T, store storage.Store, commits int) {
	t.Helper()
	run := begin(t, store, nil)
	for i := range commits {
		must(t, run.Commit(t.Context(), span(fmt.Sprint(run.ID(), i))))
	}
	must(t, run.End(t.Context(), nil))
}

func copyOf(t *testing.T, store storage.Store) storage.Store {
	t.Helper()
	copied := memory.New()
	for _, key := range storagetest.Keys(t, store, "") {
		data, err := store.Get(t.Context(), key)
		must(t, err)
		must(t, copied.Put(t.Context(), key, data))
	}
	return copied
}

func wantItems(t *testing.T, store storage.Store, want int) {
	t.Helper()
	checkOpensAsItsLog(t, store)
	if got := len(open(t, store).State().Items); got != want {
		t.Fatalf("the log has %d items, want %d", got, want)
	}
}

func TestOldEntriesArePackedAndNoHistoryIsLost(t *testing.T) {
	const runs = 200
	store := memory.New()
	for i := range runs {
		ingest(t, store, nil, span(fmt.Sprint(i)))
		if files := len(storagetest.Keys(t, store, Folder+"/log")); files > blockEntries+looseEntries+3 {
			t.Fatalf("the log has %d files after run %d", files, i)
		}
	}
	if packs := storagetest.Keys(t, store, Folder+"/packs"); len(packs) != 2 {
		t.Errorf("got the packs %v, want two", packs)
	}
	must(t, open(t, store).RebuildSnapshot(t.Context()))
	wantItems(t, store, runs)
	for _, version := range []int64{1, 100, runs} {
		state, err := StateAt(t.Context(), store, version)
		must(t, err)
		if int64(len(state.Items)) != version || int64(len(state.Spans)) != version {
			t.Errorf("commit %d has %d items and %d spans", version, len(state.Items), len(state.Spans))
		}
	}
}

func TestAManagerThatSleptThroughPackingMissesNothing(t *testing.T) {
	// The sleeper's next number lies within a block, at its end, and at the start of the next.
	for _, length := range []int{5, blockEntries - 1, blockEntries} {
		store := memory.New()
		grow(t, store, length-2)
		reader, watcher, writer := open(t, store), open(t, store), open(t, store)
		grow(t, store, 2*blockEntries+looseEntries)
		items := len(open(t, store).State().Items)

		run, err := writer.Begin(t.Context(), "late", Claim{Format: "zarr"}, &publisher{}, true)
		must(t, err)
		must(t, run.Commit(t.Context(), span("late")))
		must(t, run.End(t.Context(), nil))
		wantItems(t, store, items+1)

		// These two come upon the file of the writer's first attempt, which does not count.
		must(t, reader.Refresh(t.Context()))
		must(t, watcher.Revisit(t.Context()))
		for _, m := range []*Manager{reader, watcher, writer} {
			if state := m.State(); len(state.Items) != items+1 || len(state.Runs) != 3 || !state.AtRest() {
				t.Errorf("after %d entries: got %d items and the runs %v", length, len(state.Items), state.Runs)
			}
		}
	}
}

func TestASlotWorkerThatSleptThroughPackingSeesItsRival(t *testing.T) {
	store := memory.New()
	grow(t, store, 1)
	worker, err := OpenSlots(t.Context(), store, &SlotRange{End: 4})
	must(t, err)
	grow(t, store, blockEntries+looseEntries)
	begin(t, store, nil)
	_, err = worker.Begin(t.Context(), "worker", Claim{Format: "zarr"}, &publisher{}, true)
	if _, refused := errors.AsType[*ClaimError](err); !refused {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestARunThatWakesAfterPackingIsStillFenced(t *testing.T) {
	for _, replyLost := range []bool{false, true} {
		store := memory.New()
		paused, items := begin(t, store, nil), blockEntries+looseEntries
		if replyLost {
			unseen := entry{Kind: committed, Run: paused.ID(), Commit: new(span("unseen"))}
			must(t, open(t, store).append(t.Context(), nil, unseen))
			paused.manager.main.leads = false
			items++
		}
		must(t, open(t, store).Abandon(t.Context(), paused.ID(), "test"))
		grow(t, store, blockEntries+looseEntries)

		var err error
		if replyLost {
			err = paused.Rollback(t.Context())
		} else {
			err = paused.log(t.Context(), entry{Kind: committed, Commit: new(span("loser"))})
		}
		if cleaned := paused.publisher.(*publisher).cleaned; !errors.Is(err, storage.ErrFenced) || cleaned != nil {
			t.Errorf("got %v after cleaning %v, want ErrFenced and no cleaning", err, cleaned)
		}
		wantItems(t, store, items)
	}
}

func TestPackingSurvivesAFaultAtAnyOperation(t *testing.T) {
	due, items := memory.New(), blockEntries+looseEntries-3
	grow(t, due, items)
	job := func(store storage.Store) {
		if run, err := tryBegin(t.Context(), store, nil, &publisher{}, true); err == nil {
			_ = run.End(t.Context(), nil)
		}
	}
	counted := faulty.Wrap(copyOf(t, due), faulty.Plan{})
	job(counted)
	if counted.Operations() < 2*blockEntries {
		t.Fatalf("the run made %d operations, so it has not packed", counted.Operations())
	}
	for plan := range counted.Sweep(faulty.Crash, faulty.LoseReply, faulty.Fail, faulty.Late, faulty.NotFound) {
		// Most operations are the reads and deletions of single entries, which are alike.
		position := (plan.At + 4) % (counted.Operations() / 2)
		if testing.Short() && position > 20 && position%128 != 0 {
			continue
		}
		store := copyOf(t, due)
		struck := faulty.Wrap(store, plan)
		job(struck)
		wantItems(t, store, items)
		ingest(t, store, nil, span("next"))
		struck.Land()
		wantItems(t, store, items+1)
		if files := len(storagetest.Keys(t, store, Folder+"/log")); files > 2*looseEntries {
			t.Fatalf("%+v: the next run left %d files", plan, files)
		}
	}
}

// interleaved calls a function before one of the reads and creations that go through it.
type interleaved struct {
	storage.Store
	countdown int
	meanwhile func()
}

func (s *interleaved) step() {
	if s.countdown--; s.countdown == 0 {
		s.meanwhile()
	}
}

func (s *interleaved) Get(ctx context.Context, key string) ([]byte, error) {
	s.step()
	return s.Store.Get(ctx, key)
}

func (s *interleaved) Create(ctx context.Context, key string, data []byte) error {
	s.step()
	return s.Store.Create(ctx, key, data)
}

func TestARunMayBePausedAtAnyRequestWhileItsEntriesArePacked(t *testing.T) {
	const others = blockEntries + looseEntries
	for _, slots := range []*SlotRange{nil, {End: 4}} {
		for at, paused := 1, true; paused; at++ {
			store := memory.New()
			grow(t, store, 1)
			slow := &interleaved{Store: store, countdown: at, meanwhile: func() {
				rival := open(t, store)
				for _, holder := range rival.State().Claims() {
					must(t, rival.Abandon(t.Context(), holder.ID, "test"))
				}
				grow(t, store, others)
			}}
			want := 1
			run, err := tryBegin(t.Context(), slow, slots, &publisher{}, true)
			if err == nil {
				if err = run.Note(t.Context(), span("slow")); err == nil {
					want++
				}
				err = errors.Join(err, run.End(t.Context(), err))
			}
			if err != nil && !errors.Is(err, storage.ErrFenced) {
				t.Errorf("slots %v, paused at request %d: %v", slots, at, err)
			}
			if paused = slow.countdown <= 0; paused {
				want += others
			}
			wantItems(t, store, want)
		}
	}
}

func TestRacingRunsAndReadersLoseNothingToPacking(t *testing.T) {
	const runsEach, commits = 4, 40
	claims := []*SlotRange{nil, nil, nil, nil, {End: 4}, {Start: 4, End: 8}}
	for seed := range 3 {
		synctest.Test(t, func(t *testing.T) {
			store := memory.New()
			var racers sync.WaitGroup
			for i, slots := range claims {
				// The slowest racers read a log that is packed long before they write to it.
				latency := time.Millisecond << (2 * ((i + seed) % len(claims)))
				slow := faulty.Wrap(store, faulty.Plan{Latency: latency})
				racers.Go(func() {
					for range runsEach {
						if err := growInTurn(t.Context(), slow, slots, commits); err != nil {
							t.Error(err)
						}
					}
				})
			}
			racers.Wait()
			wantItems(t, store, len(claims)*runsEach*commits)
			if packs := storagetest.Keys(t, store, Folder+"/packs"); len(packs) < 2 {
				t.Errorf("got the packs %v, want at least two", packs)
			}
		})
	}
}

// growInTurn is grow for a run that waits until no other is in its way.
func growInTurn(ctx context.Context, store storage.Store, slots *SlotRange, commits int) error {
	run, err := tryBegin(ctx, store, slots, &publisher{}, true)
	for errors.As(err, new(*ClaimError)) {
		time.Sleep(time.Second)
		run, err = tryBegin(ctx, store, slots, &publisher{}, true)
	}
	if err != nil {
		return err
	}
	for i := 0; i < commits && err == nil; i++ {
		err = run.Commit(ctx, span(fmt.Sprint(run.ID(), i)))
	}
	return errors.Join(err, run.End(ctx, err))
}

func FuzzPack(f *testing.F) {
	entry := `{"format":2,"id":"a","kind":"applied","run":"r"}` + "\n"
	f.Add(strings.Repeat(entry, blockEntries))
	f.Add(entry + "[")
	compressor, _ := zstd.NewWriter(nil) // only options can be wrong
	f.Fuzz(func(t *testing.T, text string) {
		store := memory.New()
		must(t, store.Put(t.Context(), FirstEntryKey, []byte(entry)))
		must(t, store.Put(t.Context(), block(0).key(), compressor.EncodeAll([]byte(text), nil)))
		if m, err := Open(t.Context(), store); err == nil && m.main.length != blockEntries {
			t.Errorf("a pack of %d entries was accepted", m.main.length)
		}
	})
}

func TestTheFilesThatTheFirstReleaseReadsStay(t *testing.T) {
	for _, length := range []int64{10, blockEntries} {
		store := memory.New()
		run := begin(t, store, nil)
		for range length - 2 {
			must(t, run.Note(t.Context(), Commit{}))
		}
		must(t, run.End(t.Context(), nil))
		for _, key := range storagetest.Keys(t, store, Folder+"/log") {
			data, err := store.Get(t.Context(), key)
			must(t, err)
			must(t, store.Put(t.Context(), key, bytes.Replace(data, []byte(`"format":2`), []byte(`"format":1`), 1)))
		}
		grow(t, store, 2*blockEntries+looseEntries)
		keys, main := storagetest.Keys(t, store, Folder+"/log"), open(t, store).main
		if keys[length] != main.key(length+1) || keys[length+1] == main.key(length+2) {
			t.Errorf("after %d entries of format 1, the files go on with %v", length, keys[length:length+2])
		}
	}
}

func TestALostOrDamagedPackIsNamed(t *testing.T) {
	store := memory.New()
	grow(t, store, blockEntries+looseEntries)
	key := block(0).key()
	pack, err := store.Get(t.Context(), key)
	must(t, err)
	flipped := slices.Clone(pack)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{flipped, pack[:len(pack)/2], {}, nil} {
		must(t, store.Put(t.Context(), key, damaged))
		if damaged == nil {
			must(t, store.Delete(t.Context(), key))
		}
		uncached := copyOf(t, store)
		must(t, uncached.Delete(t.Context(), SnapshotKey))
		_, unopened := Open(t.Context(), uncached)
		for _, err := range []error{open(t, store).RebuildSnapshot(t.Context()), unopened} {
			if err == nil || !strings.Contains(err.Error(), key) {
				t.Errorf("got %v, want an error that names the pack", err)
			}
		}
	}
}

func TestAGapThatASnapshotHidesIsFound(t *testing.T) {
	store := memory.New()
	grow(t, store, maxTailEntries)
	early := copyOf(t, store)
	grow(t, store, blockEntries+looseEntries)
	must(t, CheckLog(t.Context(), store))
	must(t, store.Delete(t.Context(), block(0).key()))

	// In this copy the log seems to end at an older snapshot.
	later := open(t, store).main.key(block(1).first())
	data, err := store.Get(t.Context(), later)
	must(t, err)
	must(t, early.Put(t.Context(), later, data))

	for _, damaged := range []storage.Store{store, early} {
		if err := CheckLog(t.Context(), damaged); err == nil || !strings.Contains(err.Error(), block(0).key()) {
			t.Errorf("got %v, want an error that names the pack", err)
		}
	}
}

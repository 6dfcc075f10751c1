package cube_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/storagetest"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/audit"
)

var stepwiseRepository = merged(inRepository, options{"zarr_chunk_shape": `{"time":1}`})

// noise has a chunk that is too large to lie in a manifest.
func noise(name string, hour float64) file {
	random, cells := rand.New(rand.NewPCG(uint64(hour), 3)), make([]float64, 100)
	for i := range cells {
		cells[i] = random.Float64()
	}
	return step(name, hour, variable("v", "time=1 x=100", nil, cells...))
}

func maintenanceOf(store storage.Store) engine.Request {
	return engine.Request{Template: cube.New(nil), Store: store}
}

func versionsOf(t *testing.T, store storage.Store) []contract.Version {
	t.Helper()
	listed, err := engine.Versions(t.Context(), maintenanceOf(store))
	must(t, err)
	return listed
}

func rollBack(store storage.Store, id icechunk.ID) error {
	_, err := engine.Rollback(context.Background(), maintenanceOf(store), id.String())
	return err
}

func expireAll(store storage.Store) (engine.Expiry, error) {
	return engine.Expire(context.Background(), maintenanceOf(store), time.Now().Add(time.Minute))
}

// meanwhile returns a store that calls interfere once, just after a run's first operation of some kind.
func meanwhile(store storage.Store, isMoment func(method, key string) bool, interfere func()) storage.Store {
	observed, once := counting.Wrap(store), sync.OnceFunc(interfere)
	observed.Observe = func(method, key string) {
		if isMoment(method, key) {
			once()
		}
	}
	return observed
}

func whileWriting(method, _ string) bool { return method == "Writer.Put" }

// whilePublishing is the last moment before the file "repo" is replaced.
func whilePublishing(_, key string) bool { return strings.HasPrefix(key, "overwritten/") }

func TestEachCommitIsOneSnapshotAndALateStepCopiesNothing(t *testing.T) {
	given := merged(stepwiseRepository, options{"pipeline_batch_size": 2})
	files := []file{noise("a", 0), noise("c", 2), noise("d", 3), noise("e", 4)}
	store := filled(t, given, files...)
	if versions, packs := versionsOf(t, store), storagetest.Keys(t, store, "chunks"); len(versions) != 2 || len(packs) != 2 {
		t.Fatalf("two batches made the versions %v and the objects %v", versions, packs)
	}
	reader, reads := open(t, store), 0
	observed := counting.Wrap(store)
	observed.Observe = func(method, key string) {
		if method == "Open" && strings.HasPrefix(key, "chunks/") {
			reads++
		}
	}
	must(t, ingest(observed, nil, noise("b", 1)))
	// The one chunk that is read is the one whose place it takes, in case another tool wrote that.
	if reads > 1 || len(versionsOf(t, store)) != 3 {
		t.Errorf("the late step read %d chunks, and left the versions %v", reads, versionsOf(t, store))
	}
	if want := open(t, filled(t, nil, append(files, noise("b", 1))...)); !open(t, store).equals(want) {
		t.Error("the cube differs from a plain one")
	}
	reader.staysTheSame(t, store)
	agreesWithLog(t, store)
	refused(t, ingest(store, options{"on_late": "hold"}, noise("half", 0.5)), "is held")
}

func TestARecoveryLeavesNoObjectOfAnUncommittedBatch(t *testing.T) {
	base := filled(t, stepwiseRepository, noise("a", 0))
	counter := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, ingest(counter, nil, noise("b", 1)))
	for plan := range counter.Sweep(faulty.Crash, faulty.LoseReply) {
		store := base.Clone()
		disturbed := faulty.Wrap(store, plan)
		_ = ingest(disturbed, nil, noise("b", 1))
		must(t, ingest(store, resume, noise("c", 2)))
		batches := len(state(t, store).Items)
		if packs := storagetest.Keys(t, store, "chunks"); len(packs) != batches || len(versionsOf(t, store)) != batches {
			t.Fatalf("%s: %d batches left %v and %v", disturbed.Struck(), batches, packs, versionsOf(t, store))
		}
		agreesWithLog(t, store)
	}
}

func TestAFaultAtAnyOperationOfAFirstRunIsResumed(t *testing.T) {
	files := []file{noise("a", 0)}
	counter := faulty.Wrap(memory.New(), faulty.Plan{})
	must(t, ingest(counter, inRepository, files...))
	for plan := range counter.Sweep(faulty.Crash, faulty.LoseReply) {
		store := memory.New()
		_ = ingest(faulty.Wrap(store, plan), inRepository, files...)
		must(t, ingest(store, merged(inRepository, resume), files...))
		agreesWithLog(t, store)
	}
}

func TestAnotherToolsValuesAreRefusedAndEachWayOutWorks(t *testing.T) {
	a, b, c := kelvin("a", 0), kelvin("b", 1), kelvin("c", 2)
	base := filled(t, stepwiseRepository, a, b)
	ours := open(t, base).snapshot
	appendByHand(t, base, []float64{0, 1}, 7, 1)
	editMetadata(t, base, func(h *zarr.Hierarchy) { h.Groups[""]["doi"] = "10.1000/1" })
	theirs := open(t, base).snapshot
	for _, given := range []options{resume, force} {
		refused(t, ingest(base, given, c), "v/c/0", "zarr adopt", "rollback --to "+ours.String(), "test:a")
	}
	open(t, base).expect(t, values{"v": {7, 1}})
	for name, way := range map[string]struct {
		mend  func(storage.Store) error
		first float64
	}{
		"adopt":    {adopt, 7},
		"rollback": {func(store storage.Store) error { return rollBack(store, ours) }, 0},
		"force":    {func(store storage.Store) error { return ingest(store, force, a) }, 0},
	} {
		store := base.Clone()
		if err := way.mend(store); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		must(t, ingest(store, resume, a, b, c))
		open(t, store).expect(t, values{"v": {way.first, 1, 2}})
		agreesWithLog(t, store)
		isTheirs := func(v contract.Version) bool { return v.ID == theirs.String() }
		if !slices.ContainsFunc(versionsOf(t, store), isTheirs) {
			t.Errorf("%s: their commit is gone", name)
		}
	}
}

func TestWhatAnotherToolCommitsDuringARunStays(t *testing.T) {
	for name, moment := range map[string]func(method, key string) bool{
		"writing": whileWriting, "publishing": whilePublishing,
	} {
		t.Run(name, func(t *testing.T) {
			store := filled(t, stepwiseRepository, kelvin("a", 0))
			busy := meanwhile(store, moment, func() {
				addArray(t, store, variable("derived", "time=1", nil, 10.0))
				editMetadata(t, store, func(h *zarr.Hierarchy) { h.Arrays["v"].Attrs["long_name"] = "heat" })
			})
			must(t, ingest(busy, options{"pipeline_batch_size": 1}, kelvin("b", 1), kelvin("c", 2)))
			for range 2 {
				shown := open(t, store)
				shown.expect(t, values{"v": {0, 1, 2}, "derived": {10, nan, nan}})
				if got := shown.Arrays["v"].Attrs["long_name"]; got != "heat" {
					t.Fatalf("the edit became %v", got)
				}
				must(t, ingest(store, resume))
			}
			agreesWithLog(t, store)
		})
	}
}

func TestValuesThatAnotherToolChangesDuringARunAreRefusedByTheNext(t *testing.T) {
	store := filled(t, stepwiseRepository, kelvin("a", 0))
	busy := meanwhile(store, whilePublishing, func() { appendByHand(t, store, []float64{0}, 7) })
	must(t, ingest(busy, options{"pipeline_batch_size": 1}, kelvin("b", 1), kelvin("c", 2)))
	refused(t, ingest(store, nil, kelvin("d", 3)), "v/c/0", "zarr adopt")
	open(t, store).expect(t, values{"v": {7, 1, 2}})
}

func TestARunGivesWayToAnArrayThatItWouldNotMove(t *testing.T) {
	store := filled(t, stepwiseRepository, kelvin("b", 1))
	busy := meanwhile(store, whileWriting, func() { addArray(t, store, variable("derived", "time=1", nil, 11.0)) })
	refused(t, ingest(busy, nil, kelvin("a", 0)), "derived", "--resume")
	must(t, ingest(store, resume, kelvin("a", 0)))
	open(t, store).expect(t, values{"v": {0, 1}, "derived": {nan, 11}})
}

func TestALoggedCommitIsNeverLaidOverAnotherToolsStep(t *testing.T) {
	store := filled(t, stepwiseRepository, kelvin("a", 0))
	base := open(t, store).snapshot
	endingAtBase, err := store.Get(t.Context(), icechunk.RepoKey)
	must(t, err)
	busy := meanwhile(store, whilePublishing, func() { appendByHand(t, store, []float64{0, 5}, 0, 7) })
	refused(t, ingest(busy, nil, kelvin("b", 1)), "same chunks of v", "reset main to "+base.String())
	refused(t, ingest(store, resume, kelvin("b", 1)), "reset main to "+base.String())
	refused(t, adopt(store), "reset main to "+base.String())
	open(t, store).expect(t, values{"time": {0, 5}, "v": {0, 7}})

	must(t, store.Put(t.Context(), icechunk.RepoKey, endingAtBase)) // the reset that is advised
	must(t, ingest(store, resume))
	open(t, store).expect(t, values{"time": {0, 1}, "v": {0, 1}})
	agreesWithLog(t, store)
}

func TestACopyThatLacksTheChunksOfItsLastCommitIsRefusedUntilItsItemsAreForced(t *testing.T) {
	store := filled(t, stepwiseRepository, noise("a", 0))
	earlier, late := storagetest.Keys(t, store, "chunks"), noise("b", 1)
	var copied *memory.Store
	must(t, ingest(meanwhile(store, whilePublishing, func() { copied = store.Clone() }), nil, late))
	for _, key := range storagetest.Keys(t, copied, "chunks") {
		if !slices.Contains(earlier, key) {
			must(t, copied.Delete(t.Context(), key))
		}
	}
	refused(t, ingest(copied, resume, late), "v/c/1/0", "--force-reingest", "test:b")
	must(t, ingest(copied, force, late))
	agreesWithLog(t, copied)
}

func TestACommitThatIsNotPublishedYetIsSeenByCommandsThatTakeNoClaim(t *testing.T) {
	wider := newFile("a", hours(0), variable("v", "time=1", attrs{"units": "K"}, 0.1))
	for _, late := range []file{kelvin("a", 0), wider} {
		store := filled(t, stepwiseRepository, kelvin("b", 1))
		var killed *memory.Store
		must(t, ingest(meanwhile(store, whilePublishing, func() { killed = store.Clone() }), nil, late))

		stored, err := cube.Open(t.Context(), killed, state(t, killed))
		must(t, err)
		if got := decode(t, stored.Store, stored.Hierarchy()); !got.equals(open(t, store)) {
			t.Errorf("inspect would show %v", got.byTime())
		}
		report, err := validate(killed, audit.Scope{})
		must(t, err)
		if slices.ContainsFunc(report.Problems, func(p audit.Problem) bool { return !zarr.IsMetadata(p.Key) }) {
			t.Errorf("validation finds %v", report.Problems)
		}
		trial, err := request(killed, resume, kelvin("c", 2))
		must(t, err)
		trial.Options.DryRun = true
		_, err = engine.Ingest(t.Context(), trial)
		must(t, err)
	}
}

func TestALostObjectIsFoundAndMendedByTheItemsNamed(t *testing.T) {
	files := []file{noise("a", 0), noise("b", 1)}
	store := filled(t, stepwiseRepository, files...)
	must(t, store.Delete(t.Context(), storagetest.Keys(t, store, "chunks")[0]))
	report, err := validate(store, audit.Scope{})
	if must(t, err); fmt.Sprint(report.Items) != "[test:a test:b]" {
		t.Fatalf("got %+v", report)
	}
	must(t, ingest(store, force, files...))
	agreesWithLog(t, store)
}

func TestADamagedRepositoryIsRefusedUnchanged(t *testing.T) {
	for _, damage := range []func(storage.Store) error{
		func(store storage.Store) error { return store.Delete(t.Context(), icechunk.RepoKey) },
		func(store storage.Store) error { return store.Put(t.Context(), icechunk.RepoKey, []byte("torn")) },
	} {
		store := filled(t, inRepository, kelvin("a", 0))
		must(t, damage(store))
		before := storagetest.Keys(t, store, "")
		for _, given := range []options{resume, force} {
			refused(t, ingest(store, given, kelvin("b", 1)), icechunk.RepoKey, "restore")
		}
		if after := storagetest.Keys(t, store, ""); !slices.Equal(after, before) {
			t.Errorf("the keys were %v, and are %v", before, after)
		}
	}
}

func TestARepositoryThatAnotherToolBeganIsAdopted(t *testing.T) {
	foreign := objects(t, foreignCube(t, 3, "", hours(0, 1, 2), variable[int16]("v", "time=3", nil, 0, 0, 7)))
	base := memory.New()
	_, err := icechunk.Create(t.Context(), base)
	must(t, err)
	asAnotherTool(t, base, func(plain storage.Store) {
		for key, data := range foreign {
			must(t, plain.Put(t.Context(), key, []byte(data)))
		}
	})
	late := newFile("late", hours(0.5), variable[int16]("v", "time=1", nil, 8))
	refused(t, ingest(base, inRepository, late), "zarr adopt")
	counter := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, adopt(counter))
	for plan := range counter.Sweep(faulty.Crash) {
		store := base.Clone()
		_ = adopt(faulty.Wrap(store, plan))
		must(t, adopt(store))
		must(t, ingest(store, resume, late))
		open(t, store).expect(t, values{"time": {0, 0.5, 1, 2}, "v": {0, 8, 0, 7}})
		agreesWithLog(t, store)
	}
}

func TestAfterARollbackAResumeTakesTheLaterItemsAgain(t *testing.T) {
	wide := newFile("b", hours(1), variable("v", "time=1", attrs{"units": "K"}, 0.1), variable("w", "time=1", nil, 1.0))
	files := []file{kelvin("c", 2), wide, kelvin("d", 3)}
	base := filled(t, stepwiseRepository, files[0])
	first := open(t, base)
	must(t, ingest(base, resume, files...))
	last := open(t, base)
	counter := faulty.Wrap(base.Clone(), faulty.Plan{})
	must(t, rollBack(counter, first.snapshot))
	for plan := range counter.Sweep(faulty.Crash) {
		store := base.Clone()
		_ = rollBack(faulty.Wrap(store, plan), first.snapshot)
		must(t, rollBack(store, first.snapshot))
		if !open(t, store).equals(first) {
			t.Fatalf("the rollback shows %v", open(t, store).byTime())
		}
		agreesWithLog(t, store)
		must(t, ingest(store, resume, files...))
		if !open(t, store).equals(last) {
			t.Fatalf("the resume shows %v", open(t, store).byTime())
		}
	}
	must(t, rollBack(base, first.snapshot))
	must(t, rollBack(base, last.snapshot))
	agreesWithLog(t, base)
	refused(t, ingest(base, nil, files...), "already ingested")
}

func TestTheWorkOfSlotWorkersBecomesAVersionToGoBackTo(t *testing.T) {
	files, store := []file{kelvin("a", 0), kelvin("b", 1)}, memory.New()
	must(t, preallocate(store, stepwiseRepository, files...))
	must(t, work(store, 0, 1, nil, files...))
	must(t, work(store, 1, 2, nil, files...))
	must(t, ingest(store, nil, kelvin("bad", 2)))
	versions := versionsOf(t, store)
	_, err := engine.Rollback(t.Context(), maintenanceOf(store), versions[len(versions)-2].ID)
	must(t, err)
	open(t, store).expect(t, values{"v": {0, 1}})
	agreesWithLog(t, store)
}

func TestExpiryFreesOnlyWhatNoKeptVersionOrWriterNeeds(t *testing.T) {
	store := filled(t, stepwiseRepository, noise("a", 0), noise("b", 1))
	tagged := open(t, store)
	_, err := engine.Tag(t.Context(), maintenanceOf(store), "paper", "")
	must(t, err)
	for _, hour := range []float64{1, 1, 1} {
		must(t, ingest(store, force, noise("b", hour)))
	}
	uncommitted := icechunk.ChunkKey(icechunk.NewID())
	must(t, store.Put(t.Context(), uncommitted, []byte("of the library's open session")))
	current, stored := open(t, store), len(storagetest.Keys(t, store, "chunks"))

	trial := maintenanceOf(store)
	trial.Options.DryRun = true
	counted, err := engine.Expire(t.Context(), trial, time.Now().Add(time.Minute))
	must(t, err)
	expiry, err := expireAll(store)
	must(t, err)
	left := storagetest.Keys(t, store, "chunks")
	if len(expiry.Versions) != 2 || expiry.Freed != counted.Freed || len(left) != stored-2 {
		t.Fatalf("counted %+v, expired %+v, and left %d of %d objects", counted, expiry, len(left), stored)
	}
	if !slices.Contains(left, uncommitted) {
		t.Error("an object that is about to be committed is gone")
	}
	tagged.staysTheSame(t, store)
	current.staysTheSame(t, store)
	must(t, ingest(store, nil, noise("c", 2)))
	must(t, rollBack(store, tagged.snapshot))
	agreesWithLog(t, store)

	manager, err := chunkmanager.OpenSlots(t.Context(), store, &chunkmanager.SlotRange{End: 1})
	must(t, err)
	claim := chunkmanager.Claim{Format: cube.IcechunkFormat}
	worker, err := manager.Begin(t.Context(), "worker", claim, engine.Publisher(maintenanceOf(store)), false)
	must(t, err)
	_, err = expireAll(store)
	refused(t, err, "is writing")
	must(t, worker.End(t.Context(), nil))
}

func TestASecondExpiryFreesWhatAnInterruptedOneLeft(t *testing.T) {
	base := filled(t, stepwiseRepository, noise("a", 0), noise("b", 1))
	for range 2 {
		must(t, ingest(base, force, noise("a", 0), noise("b", 1)))
	}
	current, undisturbed := open(t, base), base.Clone()
	counter := faulty.Wrap(undisturbed, faulty.Plan{})
	_, err := expireAll(counter)
	must(t, err)
	for plan := range counter.Sweep(faulty.Crash) {
		store := base.Clone()
		disturbed := faulty.Wrap(store, plan)
		_, _ = expireAll(disturbed)
		_, err := expireAll(store)
		must(t, err)
		for _, folder := range []string{"chunks", "manifests", "snapshots"} {
			if left, want := storagetest.Keys(t, store, folder), storagetest.Keys(t, undisturbed, folder); !slices.Equal(left, want) {
				t.Fatalf("%s: %v are left, not %v", disturbed.Struck(), left, want)
			}
		}
		current.staysTheSame(t, store)
	}
}

// The library's expiry takes no notice of whose snapshots they are.
func TestACubeGrowsAfterAnotherToolHasExpiredAllOfOurSnapshots(t *testing.T) {
	files := []file{noise("a", 0), noise("b", 1), noise("c", 2)}
	store := filled(t, stepwiseRepository, files[:2]...)
	editMetadata(t, store, func(h *zarr.Hierarchy) { h.Groups[""]["doi"] = "10.1000/1" })
	repository := repositoryOf(t, store)
	_, _, err := repository.Expire(t.Context(), func(*icechunk.SnapshotInfo) bool { return true }, false)
	must(t, err)
	_, err = repository.Collect(t.Context(), icechunk.Collection{Before: time.Now().Add(time.Hour)})
	must(t, err)

	must(t, ingest(store, resume, files...))
	agreesWithLog(t, store)
	versions := versionsOf(t, store)
	_, err = engine.Rollback(t.Context(), maintenanceOf(store), versions[len(versions)-2].ID)
	must(t, err)
	if !open(t, store).equals(open(t, filled(t, nil, files[:2]...))) {
		t.Errorf("the rollback shows %v", open(t, store).byTime())
	}
	agreesWithLog(t, store)
}

func TestLateLabelsAndPyramidsGiveTheCubeOfPlainZarr(t *testing.T) {
	level := func(name string, hour, height float64) file {
		return step(name, hour, variable("level", "level=1", nil, height),
			variable("lat", "lat=2", attrs{"units": "degrees_north"}, 0.0, 1),
			variable("lon", "lon=2", attrs{"units": "degrees_east"}, 0.0, 1),
			variable("v", "time=1 level=1 lat=2 lon=2", nil, hour, height, 1, 2))
	}
	files := []file{level("a", 1, 500), level("b", 2, 850), level("c", 0, 500), level("d", 1, 700)}
	for _, layout := range []options{nil, {"pyramid": "1"}} {
		layout = merged(layout, options{"grow_dims": "level", "zarr_chunk_shape": `{"time":1}`})
		plain, store := filled(t, layout, files[:2]...), filled(t, merged(layout, inRepository), files[:2]...)
		for _, late := range files[2:] {
			must(t, ingest(plain, insert, late))
			must(t, ingest(store, nil, late))
			if got, want := open(t, store), open(t, plain); !got.equals(want) {
				t.Fatalf("%v: %v differ from %v", layout, slices.Collect(maps.Values(got.arrays)), want.arrays)
			}
			agreesWithLog(t, store)
		}
	}
}

package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/drivers"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const memoryLimit = 3 << 10

// publisher has nothing to publish, so a test's product is just the objects that it puts.
var publisher = engine.Publisher(engine.Request{Template: table.New(nil), Store: memory.New()})

func begin(ctx context.Context, store storage.Store) (*chunkmanager.Run, error) {
	return must(chunkmanager.Open(ctx, store)).Begin(ctx, chunkmanager.NewRunID("test"), chunkmanager.Claim{Format: "zarr"}, publisher, true)
}

// change is one run, which puts objects and deletes the empty ones.
func change(ctx context.Context, store storage.Store, objects map[string]string) error {
	run, err := begin(ctx, store)
	if err != nil {
		return err
	}
	for key, content := range objects {
		if content == "" {
			err = errors.Join(err, run.Writer().Delete(ctx, key))
		} else {
			err = errors.Join(err, run.Writer().Put(ctx, key, []byte(content)))
		}
	}
	return errors.Join(err, run.Commit(ctx, chunkmanager.Commit{}), run.End(ctx, nil))
}

func product(t *testing.T, objects map[string]string) storage.Store {
	store := memory.New()
	if err := change(t.Context(), store, objects); err != nil {
		t.Fatal(err)
	}
	return store
}

func objectsOf(t *testing.T, store storage.Store) map[string]string {
	objects := map[string]string{}
	for info, err := range store.List(t.Context(), "") {
		if !chunkmanager.Transient(must(info, err).Key) && info.Key != chunkmanager.SnapshotKey {
			objects[info.Key] = string(must(store.Get(t.Context(), info.Key)))
		}
	}
	return objects
}

func newFile(t *testing.T) File {
	return must(Locate(t.Context(), filepath.Join(t.TempDir(), "a.zip"), drivers.Config{}))
}

func create(t *testing.T, store storage.Store, wait time.Duration) (File, error) {
	manager, err := chunkmanager.Open(t.Context(), store)
	file := newFile(t)
	if err == nil {
		logger := slog.New(slog.DiscardHandler)
		source := Source{Manager: manager, Publisher: publisher, Wait: wait, Memory: memoryLimit, Logger: logger}
		_, err = Create(t.Context(), source, file)
	}
	return file, err
}

func checkRestores(t *testing.T, file File, target, original storage.Store) {
	t.Helper()
	if _, err := Restore(t.Context(), file, target, memoryLimit); err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(objectsOf(t, original), objectsOf(t, target)); difference != "" {
		t.Fatal(difference)
	}
}

var (
	cubeObjects  = map[string]string{"zarr.json": "root", "a/zarr.json": "array", "a/c/0": "zero", "a/c/1": "one"}
	tableObjects = map[string]string{"part-1.parquet": "one", "part-2.parquet": "two"}
)

// busy has a run change the store right after each of its first listings.
type busy struct {
	storage.Store
	runs, most int
}

func (b *busy) List(ctx context.Context, folder string) iter.Seq2[storage.Info, error] {
	return func(yield func(storage.Info, error) bool) {
		b.Store.List(ctx, folder)(yield)
		if folder == "" && b.runs < b.most {
			b.runs++
			part := func(n int) string { return fmt.Sprint("a/c/", n) }
			// It is refused once the archive holds the claim.
			_ = change(ctx, b.Store, map[string]string{"zarr.json": fmt.Sprint("roo", b.runs), part(b.runs): "", part(b.runs + 1): "new"})
		}
	}
}

func TestArchiveCatchesUpWithOtherRuns(t *testing.T) {
	for _, runs := range []int{0, 1, 2, 100} {
		store := product(t, cubeObjects)
		file := must(create(t, &busy{Store: store, most: runs}, 0))
		checkRestores(t, file, memory.New(), store)
		state := must(chunkmanager.Open(t.Context(), store)).State()
		if claimed := state.Runs[len(state.Runs)-1].Plugin == "archive"; claimed != (runs >= freeRounds) || len(state.Claims()) > 0 {
			t.Errorf("beside %d runs the log has %+v", runs, state.Runs)
		}
	}
}

func TestCreateWaitsForALiveRunAndRecoversFromAnAbandonedOne(t *testing.T) {
	store := product(t, cubeObjects)
	run := must(begin(t.Context(), store))
	defer func() { _ = run.End(t.Context(), nil) }()
	if _, err := create(t, store, 0); err == nil || !strings.Contains(err.Error(), "still writing") {
		t.Fatalf("beside a live run: %v", err)
	}
	if err := must(chunkmanager.Open(t.Context(), store)).Abandon(t.Context(), run.ID(), "test"); err != nil {
		t.Fatal(err)
	}
	target := memory.New()
	checkRestores(t, must(create(t, store, 0)), target, store)
	if left := must(chunkmanager.Open(t.Context(), target)).State().Unsettled(); len(left) > 0 {
		t.Errorf("the archive holds an unsettled run: %+v", left)
	}
}

func TestCreateRecoversNoRunThatAGapCutsShort(t *testing.T) {
	store := product(t, cubeObjects)
	manager := must(chunkmanager.Open(t.Context(), store))
	must(0, store.Delete(t.Context(), manager.MainLogKeys(1)[0]))
	before := objectsOf(t, store)
	source := Source{Manager: must(chunkmanager.Open(t.Context(), store)), Publisher: publisher, AllowGap: true}
	if _, err := Create(t.Context(), source, newFile(t)); err == nil || !strings.Contains(err.Error(), "whole folder") {
		t.Errorf("got %v, want the advice to copy the folder", err)
	}
	if difference := cmp.Diff(before, objectsOf(t, store)); difference != "" {
		t.Error(difference)
	}
}

func TestALiveRunIsNotTakenForOneThatAGapCutsShort(t *testing.T) {
	store := product(t, cubeObjects)
	manager := must(chunkmanager.Open(t.Context(), store))
	must(0, manager.RebuildSnapshot(t.Context()))
	must(0, store.Delete(t.Context(), manager.MainLogKeys(1)[0]))
	run := must(begin(t.Context(), store))
	if _, err := create(t, store, 0); err == nil || !strings.Contains(err.Error(), "still writing") {
		t.Errorf("beside the run: %v", err)
	}
	must(0, run.End(t.Context(), nil))
	if _, err := create(t, store, 0); err == nil || !strings.Contains(err.Error(), "--allow-log-gap") {
		t.Errorf("after the run: %v", err)
	}
}

func TestFailedCreateLeavesNoFile(t *testing.T) {
	store := product(t, cubeObjects)
	counted := faulty.Wrap(store, faulty.Plan{})
	must(create(t, counted, 0))
	for plan := range faulty.Sweep(counted.Operations(), faulty.Fail) {
		if file, err := create(t, faulty.Wrap(store, plan), 0); err == nil {
			checkRestores(t, file, memory.New(), store)
		} else if left := must(os.ReadDir(file.scratchFolder())); len(left) > 0 {
			t.Fatalf("%v left %v", plan, left)
		}
	}
}

func TestInterruptedRestoreIsNoProductAndCanBeRepeated(t *testing.T) {
	for _, objects := range []map[string]string{cubeObjects, tableObjects} {
		original := product(t, objects)
		file, counted := must(create(t, original, 0)), faulty.Wrap(memory.New(), faulty.Plan{})
		must(Restore(t.Context(), file, counted, memoryLimit))
		for plan := range faulty.Sweep(counted.Operations(), faulty.Faults...) {
			target := memory.New()
			_, _ = Restore(t.Context(), file, faulty.Wrap(target, plan), memoryLimit)
			found := objectsOf(t, target)
			if found[chunkmanager.FirstEntryKey] == "" {
				opens := found["zarr.json"] != "" || found[barrier] == "" && found["part-1.parquet"]+found["part-2.parquet"] != ""
				if maps.DeleteFunc(found, func(key, _ string) bool { return objects[key] == "" }); opens && !maps.Equal(found, objects) {
					t.Fatalf("%v: readers can open %v", plan, found)
				}
				checkRestores(t, file, target, original)
			} else if !maps.Equal(found, objectsOf(t, original)) {
				t.Fatalf("%v: a product of only %v", plan, found)
			}
		}
	}
}

func TestRestoreRefusesWhatWouldLeaveTheTarget(t *testing.T) {
	for name, mode := range map[string]fs.FileMode{"../out": 0, "/out": 0, "a/../../out": 0, "link": fs.ModeSymlink, chunkmanager.FirstEntryKey: 0} {
		file := newFile(t)
		out := must(os.Create(file.Location.Path))
		writer, header := zip.NewWriter(out), &zip.FileHeader{Name: name}
		header.SetMode(mode | 0o644)
		must(writer.Create(chunkmanager.FirstEntryKey))
		must(writer.CreateHeader(header))
		must(0, errors.Join(writer.Close(), out.Close()))
		folder := t.TempDir()
		_, err := Restore(t.Context(), file, local.New(filepath.Join(folder, "target")), memoryLimit)
		if err == nil || len(must(os.ReadDir(folder))) > 0 {
			t.Errorf("%s: %v, or something was written", name, err)
		}
	}
}

func TestRestoreRefusesATargetThatHoldsALink(t *testing.T) {
	target, outside := t.TempDir(), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(target, "a")); err != nil {
		t.Skip(err)
	}
	_, err := Restore(t.Context(), must(create(t, product(t, cubeObjects), 0)), local.New(target), memoryLimit)
	if err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("%v, or something was written outside", err)
	}
}

func TestObjectsLargerThanTheMemoryLimitAreCopied(t *testing.T) {
	store := product(t, map[string]string{
		"zarr.json": "root", "a/c/0": strings.Repeat("0", memoryLimit), "a/c/1": strings.Repeat("1", smallObject+1),
	})
	checkRestores(t, must(create(t, store, 0)), local.New(t.TempDir()), store)
}

func TestMoreEntriesThanAPlainZipHolds(t *testing.T) {
	store := product(t, cubeObjects)
	for i := range 1 << 16 {
		must(0, store.Put(t.Context(), fmt.Sprint("b/c/", i), []byte{byte(i)}))
	}
	reader := must(zip.OpenReader(must(create(t, store, 0)).Location.Path))
	defer reader.Close()
	if want := len(objectsOf(t, store)); len(reader.File) != want {
		t.Errorf("%d entries, want %d", len(reader.File), want)
	}
}

func TestRestoreRefusesASmallFileThatClaimsMuch(t *testing.T) {
	for want, header := range map[string]zip.FileHeader{
		"expands to more": {Name: "a", Method: zip.Deflate, UncompressedSize64: 2 << 30},
		"is longer than":  {Name: strings.Repeat("a/", 600) + "a"},
	} {
		file := newFile(t)
		out := must(os.Create(file.Location.Path))
		writer := zip.NewWriter(out)
		must(writer.CreateRaw(&header))
		must(0, errors.Join(writer.Close(), out.Close()))
		if _, err := Restore(t.Context(), file, local.New(t.TempDir()), memoryLimit); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzWhatIsRestoredIsCounted(f *testing.F) {
	var seed bytes.Buffer
	packed := zip.NewWriter(&seed)
	for _, key := range []string{chunkmanager.FirstEntryKey, "zarr.json", "a/c/0"} {
		fmt.Fprint(must(packed.Create(key)), key)
	}
	if err := packed.Close(); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, content []byte) {
		file, target := File{folder: memory.New(), key: "a.zip"}, memory.New()
		if err := file.folder.Put(t.Context(), file.key, content); err != nil {
			t.Fatal(err)
		}
		summary, err := Restore(t.Context(), file, target, memoryLimit)
		if found := objectsOf(t, target); err == nil && len(found) > summary.Objects {
			t.Errorf("it counted %d objects, and restored %v", summary.Objects, found)
		}
	})
}

package engine_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/faulty"
)

var resume = engine.Options{Resume: true}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) state() *chunkmanager.State {
	manager, err := chunkmanager.Open(f.Context(), f.store)
	f.check(err)
	return manager.State()
}

func TestAnItemThatIsCompressedLaterIsNotIngestedAgain(t *testing.T) {
	f := newFixture(t, "a")
	f.expect(f.request(resume), "a", "")
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, _ = compressor.Write([]byte("content of a"))
	f.check(compressor.Close())
	f.write("a.gz", packed.String())
	f.check(os.Remove(f.path("a")))
	f.expect(f.request(resume), "", "")
}

func TestAnItemThatMakesWayForANewOneKeepsItsData(t *testing.T) {
	for _, folder := range []string{"before", "past"} {
		f := newFixture(t, "now")
		f.expect(f.request(resume), "now", "")
		f.write(folder+"/now", "content of now")
		f.write("now", "the next day's content")
		f.expect(f.request(resume), "now", "")
		if items := f.state().Items; len(items) != 2 {
			t.Errorf("the product holds %d items, want both", len(items))
		}
		f.expect(f.request(resume), "", "")
	}
}

func TestAMovedItemThatCannotBeReadIsNotTakenForANewOne(t *testing.T) {
	f := newFixture(t, "a")
	f.expect(f.request(resume), "a", "")
	f.check(os.Remove(f.path("a")))
	f.write("moved/a", "content of a")
	request := f.request(resume)
	request.Hooks = plugins(hook(func(event ingestor.Event) ([]ingestor.Item, error) {
		switch event.Stage { // the source is away for a moment
		case ingestor.AfterDiscovery:
			f.check(os.Rename(f.path("moved"), f.path(".away")))
		case ingestor.BeforeBatch:
			f.check(os.Rename(f.path(".away"), f.path("moved")))
		}
		return event.Items, nil
	}))
	f.expect(request, "", "a: ")
}

// oneGroup joins all files into an item of which it says nothing else.
type oneGroup struct{}

func (oneGroup) Group(_ ingestor.Context, items []ingestor.Item) ([]ingestor.Item, error) {
	return []ingestor.Item{{URI: "scan:1", Name: "scan", Members: items}}, nil
}

// recorder is a template that reads nothing.
type recorder struct{ copier }

func (*recorder) Write(*contract.Job, *chunkmanager.Run, contract.Batch) (chunkmanager.Commit, error) {
	return chunkmanager.Commit{}, nil
}

func TestAGroupThatGainsAMemberHasChanged(t *testing.T) {
	f := newFixture(t, "segment1")
	request := f.request(resume)
	request.Product, request.Template = oneGroup{}, &recorder{}
	_, err := engine.Ingest(t.Context(), request)
	f.check(err)
	f.write("segment2", "late")
	if result, err := engine.Ingest(t.Context(), request); err == nil {
		t.Errorf("skipped %d items, want the group refused as changed", result.Skipped)
	}
}

func TestAFailureIsForgottenOnceTheItemIsAsItWas(t *testing.T) {
	f := newFixture(t, "a")
	skip := engine.Options{Resume: true, OnError: "skip"}
	f.expect(f.request(skip), "a", "")
	f.write("a", "changed")
	f.expect(f.request(skip), "", "")
	f.write("a", "content of a")
	f.check(os.Chtimes(f.path("a"), longAgo, longAgo))
	f.expect(f.request(skip), "", "")
	if failed := f.state().Failed; len(failed) > 0 {
		t.Errorf("still recorded as failed: %v", failed)
	}
}

func TestALateItemAtTheMarkIsTaken(t *testing.T) {
	f := newFixture(t, "a")
	f.expect(f.incremental(), "a", "")
	f.write("late/a", "another of the same name")
	f.expect(f.incremental(), "a", "")
	f.expect(f.incremental(), "", "")
}

// rememberingGroup asks for the log during discovery.
type rememberingGroup struct{ oneGroup }

var _ ingestor.Rememberer = rememberingGroup{}

func (rememberingGroup) Recall([]byte) error     { return nil }
func (rememberingGroup) Memory() ([]byte, error) { return nil, nil }

func TestTheLogIsOpenedOnceWhoeverAsksFirst(t *testing.T) {
	f := newFixture(t, "segment1")
	store, opened := counting.Wrap(faulty.Wrap(f.store, faulty.Plan{Latency: 10 * time.Millisecond})), 0
	store.Observe = func(_, key string) {
		if key == chunkmanager.SnapshotKey {
			opened++
		}
	}
	request := f.request(engine.Options{DryRun: true})
	request.Product, request.Store = rememberingGroup{}, store
	if _, err := engine.Ingest(t.Context(), request); err != nil || opened != 1 {
		t.Errorf("opened the log %d times: %v", opened, err)
	}
}

func TestASidecarThatChangesAppearsOrGoesChangesItsItem(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(*fixture)
		failure string
	}{
		"touched": {func(f *fixture) { f.check(os.Chtimes(f.path("a.tif.aux"), longAgo, longAgo)) }, ""},
		"moved":   {func(f *fixture) { f.check(os.Rename(f.dir, f.dir+"-moved")); f.dir += "-moved" }, ""},
		"edited":  {func(f *fixture) { f.write("a.tif.aux", "another scale") }, "a.tif: it has changed"},
		"added":   {func(f *fixture) { f.write("b.tif.aux", "a scale") }, "b.tif: it has changed"},
		"removed": {func(f *fixture) { f.check(os.Remove(f.path("a.tif.aux"))) }, "a.tif: it has changed"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "a.tif", "a.tif.aux", "b.tif")
			request := func() engine.Request {
				request := f.request(resume)
				request.Plugin.Extensions = []string{".tif"}
				request.Plugin.Sidecars = func(name string) []string { return []string{name + ".aux"} }
				return request
			}
			f.expect(request(), "a.tif b.tif", "")
			test.change(f)
			f.expect(request(), "", test.failure)
		})
	}
}

func TestAnEmptyFolderIsNoFaultOnceTheProductExists(t *testing.T) {
	f := newFixture(t)
	f.expect(f.request(resume), "", "no input")
	f.write("a", "content")
	f.expect(f.request(resume), "a", "")
	f.check(os.Remove(f.path("a")))
	f.expect(f.request(resume), "", "")
	f.expect(f.request(engine.Options{}), "", "no input")
}

func TestTheMarkStaysBehindAnItemThatChangesDuringTheRun(t *testing.T) {
	f := newFixture(t, "a", "b")
	request := f.incremental()
	request.Template = &recorder{}
	request.Hooks = plugins(hook(func(event ingestor.Event) ([]ingestor.Item, error) {
		if event.Stage == ingestor.AfterDiscovery {
			f.write("a", "content of a, and the rest")
		}
		return event.Items, nil
	}))
	result, err := engine.Ingest(t.Context(), request)
	if f.check(err); result.Items != 1 || len(result.Failed) > 0 {
		t.Errorf("ingested %d items, and failed %v", result.Items, result.Failed)
	}
	f.expect(f.incremental(), "a", "")
}

// keeper is a recorder that could replace the rows of any item.
type keeper struct{ recorder }

func (*keeper) KeepsIdentical() bool { return false }

func (*keeper) ItemsWithRows(state *chunkmanager.State) (map[string]bool, error) {
	uris := map[string]bool{}
	for uri := range state.Items {
		uris[uri] = true
	}
	return uris, nil
}

func TestAFolderThatHasOnlyGainedFilesIsIngestedAgain(t *testing.T) {
	f := newFixture(t, "a.set/first")
	f.check(os.Chtimes(f.path("a.set/first"), longAgo, longAgo))
	request := f.request(resume)
	request.Template, request.Plugin.Folders = &keeper{}, []string{".set"}
	for range 2 {
		result, err := engine.Ingest(t.Context(), request)
		if f.check(err); result.Items != 1 {
			t.Errorf("ingested %d items, want the folder", result.Items)
		}
		f.write("a.set/second", "late")
	}
	f.write("a.set/first", "other and longer content")
	if _, err := engine.Ingest(t.Context(), request); err == nil {
		t.Error("an overwritten folder was taken")
	}
}

func TestATemplateWithLabelsJudgesAChangedItemItself(t *testing.T) {
	f := newFixture(t, "a")
	for _, content := range []string{"days 0 to 2", "days 1 to 3, rolled on"} {
		f.write("a", content)
		request := f.request(resume)
		request.Template = &copier{format: "zarr"}
		f.expect(request, "a", "")
	}
}

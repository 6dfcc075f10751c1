package engine_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/memory"
)

// copier is a template that stores each item under its name, and fails on the content "bad".
type copier struct {
	format  string
	mutex   sync.Mutex
	written []string
}

func (c *copier) names() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return strings.Join(c.written, " ")
}

func (c *copier) Labelled() bool                                                     { return c.format == "zarr" }
func (c *copier) Format() string                                                     { return cmp.Or(c.format, "custom") }
func (*copier) Hide(context.Context, *chunkmanager.Run, json.RawMessage) error       { return nil }
func (*copier) Publish(context.Context, *chunkmanager.Run) error                     { return nil }
func (*copier) Clean(*contract.Job, *chunkmanager.Run, chunkmanager.RunRecord) error { return nil }

func (*copier) Plan(_ *contract.Job, items []ingestor.Item) (*contract.Plan, error) {
	plan := &contract.Plan{}
	for _, item := range items {
		plan.Batches = append(plan.Batches, contract.PlannedBatch{Items: []*ingestor.Item{&item}})
	}
	return plan, nil
}

func (c *copier) Write(job *contract.Job, run *chunkmanager.Run, batch contract.Batch) (chunkmanager.Commit, error) {
	item := batch.Items[0]
	var data []byte
	err := contract.Read(item, func() error {
		file, err := job.Context.Open(item)
		if err != nil {
			return err
		}
		defer file.Close()
		if data, err = io.ReadAll(io.NewSectionReader(file, 0, file.Size())); string(data) == "bad" {
			panic("bad content")
		}
		return err
	})
	if err != nil {
		return chunkmanager.Commit{}, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.written = append(c.written, item.Name)
	return chunkmanager.Commit{}, run.Writer().Put(job.Context, item.Name, data)
}

type fixture struct {
	*testing.T
	dir   string
	store storage.Store
}

func newFixture(t *testing.T, names ...string) *fixture {
	f := &fixture{t, t.TempDir(), memory.New()}
	for _, name := range names {
		f.write(name, "content of "+name)
	}
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(name, content string) {
	f.check(os.MkdirAll(filepath.Dir(filepath.Join(f.dir, name)), 0o755))
	f.check(os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o644))
}

func (f *fixture) request(options engine.Options) engine.Request {
	return engine.Request{Template: &copier{}, Store: f.store, Inputs: []string{f.dir}, Options: options}
}

// expect runs a request, and checks what it wrote and a part of its error.
func (f *fixture) expect(request engine.Request, written, failure string) *engine.Result {
	f.Helper()
	result, err := engine.Ingest(f.Context(), request)
	if got := request.Template.(*copier).names(); got != written {
		f.Errorf("wrote %q, want %q", got, written)
	}
	if (err == nil) != (failure == "") || err != nil && !strings.Contains(err.Error(), failure) {
		f.Errorf("got error %v, want %q", err, failure)
	}
	return result
}

func TestResumeRules(t *testing.T) {
	later := time.Now().Add(time.Hour)
	type outcome struct{ written, failure string }
	unchanged := [4]outcome{{"", "already ingested"}, {"", ""}, {"a b", ""}, {"", ""}}
	for name, test := range map[string]struct {
		change func(*fixture)
		// With no flag, --resume, --force-reingest, and --resume on_overlap=replace.
		want [4]outcome
	}{
		"unchanged": {func(*fixture) {}, unchanged},
		"touched":   {func(f *fixture) { f.check(os.Chtimes(filepath.Join(f.dir, "a"), later, later)) }, unchanged},
		"moved":     {func(f *fixture) { f.check(os.Rename(f.dir, f.dir+"-moved")); f.dir += "-moved" }, unchanged},
		"copied": {func(f *fixture) { f.write("copy/a", "content of a") },
			[4]outcome{{"", "already ingested"}, {"a", ""}, {"a b a", ""}, {"a", ""}}},
		"only new": {func(f *fixture) { f.dir = f.TempDir(); f.write("c", "new") }, [4]outcome{{"c", ""}, {"c", ""}, {"c", ""}, {"c", ""}}},
		"a namesake": {func(f *fixture) { f.write("other/a", "CONTENT of a") },
			[4]outcome{{"", "--force-reingest"}, {"a", ""}, {"a b a", ""}, {"a", ""}}},
		"changed, same size": {func(f *fixture) {
			f.write("a", "CONTENT of a")
			f.check(os.Chtimes(filepath.Join(f.dir, "a"), later, later))
		}, [4]outcome{{"", "a: it has changed"}, {"", "a: it has changed"}, {"a b", ""}, {"a", ""}}},
	} {
		for i, options := range []engine.Options{{}, {Resume: true}, {Force: true}, {Resume: true, OnOverlap: contract.OverlapReplace}} {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t, "a", "b")
				f.expect(f.request(engine.Options{}), "a b", "")
				test.change(f)
				f.expect(f.request(options), test.want[i].written, test.want[i].failure)
				if test.want[i].failure == "" {
					f.expect(f.request(engine.Options{Resume: true}), "", "")
				}
			})
		}
	}
}

func TestAResumeWithNothingNewOnlyReadsTheLog(t *testing.T) {
	f := newFixture(t, "a", "b")
	f.expect(f.request(engine.Options{}), "a b", "")
	store := counting.Wrap(f.store)
	store.Observe = func(method, key string) {
		if method != "Get" && method != "List" || !strings.HasPrefix(key, chunkmanager.Folder+"/") {
			t.Errorf("%s %s", method, key)
		}
	}
	f.store = store
	if result := f.expect(f.request(engine.Options{Resume: true}), "", ""); result.Skipped != 2 {
		t.Errorf("skipped %d items, want 2", result.Skipped)
	}
}

func TestABadItemStopsTheRunOrIsSkippedAndTriedAgain(t *testing.T) {
	f := newFixture(t, "a", "c")
	f.write("b", "bad")
	f.expect(f.request(engine.Options{}), "a", "b: internal error: bad content")
	if result := f.expect(f.request(engine.Options{Resume: true, OnError: "skip"}), "c", ""); len(result.Failed) != 1 {
		t.Errorf("failed: %v, want b", result.Failed)
	}
	f.write("b", "mended")
	f.expect(f.request(engine.Options{Resume: true}), "b", "")
	manager, err := chunkmanager.Open(t.Context(), f.store)
	f.check(err)
	if failed := manager.State().Failed; len(failed) > 0 {
		t.Errorf("still recorded as failed: %v", failed)
	}
}

func TestNothingIsWrittenByADryRunOrToAForeignTarget(t *testing.T) {
	f := newFixture(t, "a")
	if result := f.expect(f.request(engine.Options{DryRun: true}), "", ""); result.PlannedItems != 1 {
		t.Errorf("planned %d items, want 1", result.PlannedItems)
	}
	f.check(f.store.Put(t.Context(), "thesis.tex", nil))
	f.expect(f.request(engine.Options{Force: true}), "", "zarr adopt")
	for object := range f.store.List(t.Context(), "") {
		if object.Key != "thesis.tex" {
			t.Errorf("wrote %s", object.Key)
		}
	}
}

type hook func(ingestor.Event) ([]ingestor.Item, error)

func (h hook) Hook(_ ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	return h(event)
}

type brokenMonitor struct{ stages []ingestor.Stage }

func (m *brokenMonitor) Notify(_ ingestor.Context, event ingestor.Event) error {
	m.stages = append(m.stages, event.Stage)
	panic("down")
}

func TestHooksFilterAndStopWhileMonitorsOnlyListen(t *testing.T) {
	f := newFixture(t, "a", "b", "c", "d", "e")
	request, monitor := f.request(engine.Options{}), &brokenMonitor{}
	request.Monitors = plugins(monitor)
	request.Hooks = plugins(hook(func(event ingestor.Event) ([]ingestor.Item, error) {
		if event.Stage == ingestor.BeforeBatch && event.Items[0].Name == "e" {
			return nil, errors.New("enough")
		}
		unwanted := map[ingestor.Stage]string{ingestor.AfterDiscovery: "a", ingestor.BeforeBatch: "c"}[event.Stage]
		return slices.DeleteFunc(event.Items, func(item ingestor.Item) bool { return item.Name == unwanted }), nil
	}))
	f.expect(request, "b d", "enough")
	if monitor.stages[0] != ingestor.BeforeRun || monitor.stages[len(monitor.stages)-1] != ingestor.AfterRun {
		t.Errorf("the monitor heard %v", monitor.stages)
	}
}

func plugins(plugin any) []*host.Abilities { return []*host.Abilities{host.AbilitiesOf(plugin)} }

type nameMark struct{}

func (nameMark) Mark(_ ingestor.Context, item ingestor.Item) (string, error) { return item.Name, nil }

func (f *fixture) incremental() engine.Request {
	request := f.request(engine.Options{Incremental: true, OnError: "skip"})
	request.Mark, request.MarkName = host.AbilitiesOf(nameMark{}), "name"
	return request
}

func TestTheMarkNeverPassesAFailedItem(t *testing.T) {
	f := newFixture(t, "b", "f")
	f.write("d", "bad")
	f.expect(f.incremental(), "b f", "")
	f.write("a", "behind the mark")
	f.write("d", "mended")
	f.expect(f.incremental(), "d", "")
	f.write("e", "behind the mark now")
	f.write("g", "new")
	f.expect(f.incremental(), "g", "")
	f.expect(f.request(engine.Options{Resume: true}), "a e", "")
}

func TestCancellingEndsTheRunCleanly(t *testing.T) {
	f := newFixture(t, "a", "b")
	ctx, cancel := context.WithCancel(t.Context())
	request := f.request(engine.Options{})
	request.Hooks = plugins(hook(func(event ingestor.Event) ([]ingestor.Item, error) {
		if event.Stage == ingestor.AfterBatch {
			cancel()
		}
		return event.Items, nil
	}))
	if _, err := engine.Ingest(ctx, request); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the cancellation", err)
	}
	f.check(os.Remove(filepath.Join(f.dir, "a")))
	f.expect(f.request(engine.Options{}), "b", "") // no flag: the run did not die
}

package pipeline

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/config"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/products/csv"
	_ "github.com/firecube/firecube/products/netcdf"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/memory"
	_ "github.com/firecube/firecube/templates/table"
)

const samples = "../../testdata/samples/"

// picky overrides the Table of a product that has a fast path.
type picky struct{ csv.Product }

func (*picky) Table(ingestor.Context, ingestor.Item) (array.RecordReader, error) {
	return nil, errors.New("the override was called")
}

// masking notes the side input that it is given.
type masking struct {
	Token string `option:"token" secret:"true"`
	Tries int    `option:"tries" shapes:"nothing"`
	Level int    `option:"level"`
}

func (m *masking) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	if mask := in["mask"].Dataset; mask != nil {
		note("mask", mask.Variable("sst").Dims)
	}
	note("token", m.Token, "tries", m.Tries, "level", m.Level)
	return in, nil
}

func init() {
	ingestor.Register(ingestor.Plugin{Name: "picky", Kind: ingestor.KindProduct, New: func() any { return new(picky) }})
	ingestor.Register(ingestor.Plugin{Name: "masking", Kind: ingestor.KindTransform, New: func() any { return new(masking) }})
}

func build(t *testing.T, spec Spec, store storage.Store) engine.Request {
	t.Helper()
	diary = nil
	request, err := Build(spec, &config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	request.Store = store
	return request
}

func TestOverriddenTableIsCalled(t *testing.T) {
	for _, transforms := range [][]Step{nil, {{Name: "filter", Params: map[string]any{"where": "true"}}}} {
		spec := Spec{Input: Input{Step: Step{Name: "picky"}, Paths: []string{samples + "csv"}}, Transforms: transforms}
		_, err := engine.Ingest(t.Context(), build(t, spec, memory.New()))
		if err == nil || !strings.Contains(err.Error(), "the override was called") {
			t.Errorf("with %d transforms: %v", len(transforms), err)
		}
	}
	type inherits struct{ csv.Product }
	if host.AbilitiesOf(new(inherits)).Pieces == nil {
		t.Error("a product that overrides nothing has lost the fast path")
	}
}

func TestSideInputMayBeCompressed(t *testing.T) {
	content, err := os.ReadFile(samples + "netcdf/sst_20240101.nc")
	var packed bytes.Buffer
	packer, path := gzip.NewWriter(&packed), filepath.Join(t.TempDir(), "mask.nc.gz")
	_, _ = packer.Write(content)
	if err := errors.Join(err, packer.Close(), os.WriteFile(path, packed.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	spec := Spec{
		Input:      Input{Step: Step{Name: "pages"}, Label: "data", Paths: []string{"a", "b"}},
		Sides:      []Input{{Step: Step{Name: "netcdf"}, Label: "mask", Paths: []string{path}}},
		Transforms: []Step{{Name: "masking"}},
		Output:     Step{Name: "sink", Params: map[string]any{"pipeline_batch_size": 1}},
	}
	_, err = engine.Ingest(t.Context(), build(t, spec, memory.New()))
	if got := strings.Join(diary, ", "); err != nil || strings.Count(got, "mask [time lat lon]") != 2 {
		t.Errorf("got %s; %v", got, err)
	}
}

// failing is a template whose batches fail, so that the run has to clean up.
type failing struct {
	contract.Template
	cleanedWith *contract.Job
}

func (*failing) Write(*contract.Job, *chunkmanager.Run, contract.Batch) (chunkmanager.Commit, error) {
	return chunkmanager.Commit{}, context.DeadlineExceeded
}

func (f *failing) Clean(job *contract.Job, _ *chunkmanager.Run, _ chunkmanager.RunRecord) error {
	f.cleanedWith = job
	return nil
}

func TestRecoveryKeepsToTheRunsLimits(t *testing.T) {
	limits := map[string]any{"memory_limit": "20MB", "workspace": t.TempDir(), "pipeline_workers": 3}
	spec := Spec{Input: Input{Step: Step{Name: "pages", Params: limits}, Paths: []string{"a"}}, Output: Step{Name: "sink"}}
	request := build(t, spec, memory.New())
	template := &failing{Template: request.Template}
	request.Template = template
	if _, err := engine.Ingest(t.Context(), request); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	if job := template.cleanedWith; job.MemoryLimit != 20e6 || job.Workspace != limits["workspace"] || job.Workers != 3 {
		t.Errorf("it cleaned up with %+v", job)
	}
}

func TestOnlySettingsThatShapeValuesAreRemembered(t *testing.T) {
	store := memory.New()
	run(t, store, "a", "transform=masking", "masking.token=hush-hush", "masking.tries=4", "masking.level=2", "on_overlap=keep")
	if got := run(t, store, "b"); !strings.Contains(got, "token  tries 0 level 2, write b") {
		t.Errorf("got %s", got)
	}
	for object, err := range store.List(t.Context(), "") {
		content, _ := store.Get(t.Context(), object.Key)
		if err != nil || bytes.Contains(content, []byte("hush-hush")) || bytes.Contains(content, []byte("on_overlap")) {
			t.Errorf("%s holds %s (%v)", object.Key, content, err)
		}
	}
	manager, err := chunkmanager.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	if state := manager.State(); state.Run(state.Spans[0].Run).Version != engine.Version() {
		t.Errorf("the span's run is %+v", state.Runs[0])
	}
}

func TestProductOfFormat1AdoptsTheSettingsOfItsNextRun(t *testing.T) {
	store := memory.New()
	request := build(t, Spec{Input: Input{Step: Step{Name: "pages"}, Paths: []string{"a"}}, Output: Step{Name: "sink"}}, store)
	request.Settings = nil
	if _, err := engine.Ingest(t.Context(), request); err != nil {
		t.Fatal(err)
	}
	// This run has nothing to store.
	run(t, store, "a", "resume_existing=true", "transform=masking", "masking.level=2")
	if got := run(t, store, "a b", "resume_existing=true"); !strings.Contains(got, "level 2, write b") {
		t.Errorf("got %s", got)
	}
	got := run(t, store, "c", "transform=masking", "masking.level=3")
	if !strings.Contains(got, "a and 1 more were ingested with --masking.level 2") {
		t.Errorf("got %s", got)
	}
}

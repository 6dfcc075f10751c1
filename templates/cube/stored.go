package cube

import (
	"context"
	"errors"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// sink is the way in which the cube is kept.
func (t *Template) sink() sink.Format {
	if t.isIcechunk.Load() {
		return &t.icechunk
	}
	return &t.plain
}

func (t *Template) checkSink() error {
	if t.isIcechunk.Load() && t.Version() != 3 {
		return errors.New("an Icechunk repository holds only Zarr version 3; leave out --zarr-format")
	}
	return nil
}

// suitSink completes the options, once the log has said which sink the product has.
func (t *Template) suitSink() error {
	t.Snapshots = t.isIcechunk.Load()
	if t.Snapshots && t.OnLate == "" {
		t.OnLate = insertLate
	}
	if t.IsVirtual() && !t.Snapshots {
		return errVirtualNeedsIcechunk
	}
	return t.checkSink()
}

// load reads the cube from the log, and opens it.
func (t *Template) load(job *contract.Job) (*sink.Stored, error) {
	cube, err := model.Load(job.State())
	if err != nil {
		return nil, err
	}
	return t.open(job, cube)
}

// open gives access to the values of the log's cube.
func (t *Template) open(job *contract.Job, cube *model.Cube) (*sink.Stored, error) {
	view, err := t.sink().View(job.Context, job.Store, job.State())
	if err != nil {
		return nil, err
	}
	return sink.Open(job.Context, view, job.State(), cube), nil
}

func openSurveyed(ctx context.Context, survey *sink.Survey) (*sink.Stored, error) {
	return openView(ctx, survey.View, survey.State)
}

func openView(ctx context.Context, view sink.View, state *chunkmanager.State) (*sink.Stored, error) {
	cube, err := model.Load(state)
	if err != nil {
		return nil, err
	}
	return sink.Open(ctx, view, state, cube), nil
}

// Open reads a cube from the log, with its values as readers see them.
func Open(ctx context.Context, store storage.Store, state *chunkmanager.State) (*sink.Stored, error) {
	t := &Template{}
	t.Follow(state.Format)
	view, err := t.sink().View(ctx, store, state)
	if err != nil {
		return nil, err
	}
	return openView(ctx, view, state)
}

// Describe reads a cube from the log alone. Its values cannot be read.
func Describe(state *chunkmanager.State) (*sink.Stored, error) {
	return openView(context.Background(), sink.View{}, state)
}

// Package plainzarr is the sink that keeps a cube as a plain Zarr store. Readers see such a
// store as it changes, so this package orders the writes: it stages what they can see,
// hides it while it is moved, and publishes metadata last.
package plainzarr

import (
	"context"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/write"
)

// Format is the sink.Format of plain Zarr.
type Format struct {
	// known is the metadata in the store, by key. It was written by the run knownBy or,
	// if that is empty, read when the log had the version knownAt.
	known   map[string][]byte
	knownBy string
	knownAt int64
}

func viewOf(store storage.Store) sink.View { return sink.View{Product: store, Zarr: store} }

// View is the store itself.
func (*Format) View(_ context.Context, store storage.Store, _ *chunkmanager.State) (sink.View, error) {
	return viewOf(store), nil
}

// Inspect compares the metadata in the store with the log.
func (*Format) Inspect(
	ctx context.Context, store storage.Store, state *chunkmanager.State, recovering bool,
) (*sink.Survey, error) {
	undo := func(key string) string { return "remove " + key + ", and --resume writes it again from the log" }
	return sink.Inspect(ctx, sink.Subject{View: viewOf(store), State: state, Recovering: recovering, Undo: undo})
}

// Saw spares the next publication the documents that a survey found as they should be.
func (f *Format) Saw(survey *sink.Survey) (isPublished bool) {
	f.known, f.knownBy, f.knownAt = survey.Metadata(), "", survey.State.Version
	return len(survey.Stale) == 0
}

// Republish adds nothing, since every commit publishes all metadata that differs.
func (*Format) Republish(*sink.Survey, *chunkmanager.Commit) error { return nil }

// NewWriter returns the sink of one change set.
func (*Format) NewWriter(
	ctx context.Context, before *sink.Stored, run *chunkmanager.Run, purpose sink.Purpose,
) write.Sink {
	return &writer{ctx: ctx, before: before, run: run, ledger: sink.NewLedger(before, run, purpose)}
}

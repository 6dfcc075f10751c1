// Package sink is what the ways of keeping a cube in a store have in common. It knows which objects should
// exist and what their digests are, and compares published metadata with the log. It knows nothing of items.
// Each package below it is one Format.
package sink

import (
	"context"
	"encoding/json"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/write"
)

// Format is a way to keep a cube. One serves the runs of one command, and its methods are called one at a time.
type Format interface {
	// View returns the cube as readers would open it now.
	View(ctx context.Context, store storage.Store, state *chunkmanager.State) (View, error)
	// Inspect compares what is published with the log. recovering says that the last run did not end.
	Inspect(ctx context.Context, store storage.Store, state *chunkmanager.State, recovering bool) (*Survey, error)
	// Saw is given the survey from which a run goes on. It reports false if the cube should be published again.
	Saw(survey *Survey) (isPublished bool)
	// Republish amends a commit that writes no chunk, and follows a survey whose objects have been verified.
	Republish(survey *Survey, commit *chunkmanager.Commit) error
	// NewWriter returns the sink of one change set that starts from a stored cube.
	NewWriter(ctx context.Context, before *Stored, run *chunkmanager.Run, purpose Purpose) write.Sink
	// Hide, Publish and Clean are those of chunkmanager.Publisher. zarrVersion is for a log that has no cube yet.
	// Clean returns the times that the run had planned.
	Hide(ctx context.Context, run *chunkmanager.Run, what json.RawMessage) error
	Publish(ctx context.Context, run *chunkmanager.Run, zarrVersion int) error
	Clean(job *contract.Job, run *chunkmanager.Run, left chunkmanager.RunRecord) (planned model.Awaited, err error)
}

// View is where a cube is read.
type View struct {
	// Product has the log, and the digests beside it.
	Product storage.Store
	// Zarr has the metadata and the chunks under the keys of plain Zarr, however they are kept.
	Zarr storage.Store
}

// Purpose says why a change set is stored, if it is no ordinary ingest.
type Purpose struct {
	// Forced lets the change set replace objects that are not the log's.
	Forced bool
	// Adopted, unless nil, has the digests of another tool's objects, which the commit records.
	Adopted *DigestList
	// MemoryLimit is the run's. With none, no chunk is kept between its check and its use.
	MemoryLimit int64
}

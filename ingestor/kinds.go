package ingestor

import (
	"time"
)

// Transform changes an item's named datasets or tables before they are written.
// It may be called more than once for an item, and from several workers at once.
type Transform interface {
	// Transform returns the results by name, which may read from the inputs or be
	// them. The caller closes the results, and after them the inputs.
	Transform(ctx Context, in map[string]Data) (map[string]Data, error)
}

// Writer sends batches to a sink of its own. A batch that was not recorded
// before a crash is sent again, so writing one twice must be harmless.
type Writer interface {
	// Write stores a batch. What read returns stays valid until Write returns.
	Write(ctx Context, batch Batch, read func(Item) (Data, error)) (PipelineResult, error)
}

// Stage is a moment of a run.
type Stage string

// The stages, in the order in which they come.
const (
	BeforeRun       Stage = "before_run"
	BeforeDiscovery Stage = "before_discovery"
	AfterDiscovery  Stage = "after_discovery"
	BeforeBatch     Stage = "before_batch"
	AfterBatch      Stage = "after_batch"
	AfterRun        Stage = "after_run"
)

// Event is what hooks and monitors are told.
type Event struct {
	Stage Stage     `json:"stage"`
	Time  time.Time `json:"time"`
	Run   RunInfo   `json:"run"`
	Batch string    `json:"batch_id,omitempty"`
	// Items are those discovered, or those of the batch.
	Items []Item `json:"items,omitempty"`
	// Rows (or time steps) and Bytes are what the batch or the run stored.
	Rows  int64 `json:"rows,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Error says why the batch or the run failed.
	Error string `json:"error,omitempty"`
}

// Monitor is told of every stage. Its failure is logged and never fails a run.
type Monitor interface {
	Notify(ctx Context, event Event) error
}

// Hook runs at every stage, and stops the run by returning an error.
type Hook interface {
	// Hook returns the items to go on with: event.Items, or at AfterDiscovery
	// and BeforeBatch some of them.
	Hook(ctx Context, event Event) ([]Item, error)
}

// MarkType says how far along an item is, for incremental runs.
type MarkType interface {
	// Mark returns a text that sorts bytewise after those of earlier items.
	Mark(ctx Context, item Item) (string, error)
}

// MarkStore keeps a product's high-water mark between runs.
type MarkStore interface {
	// LoadMark returns the saved mark, or "" if there is none.
	LoadMark(ctx Context) (string, error)
	SaveMark(ctx Context, mark string) error
}

package ingestor

import (
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// Data is an item's content on its way through transforms: a dataset or a table.
type Data struct {
	Dataset *Dataset
	Table   array.RecordReader
}

// Close releases the dataset or the table.
func (d Data) Close() error {
	if d.Table != nil {
		d.Table.Release()
	}
	if d.Dataset != nil {
		return d.Dataset.Close()
	}
	return nil
}

// Borrow returns the same content in a form that Close leaves open.
func (d Data) Borrow() Data { return d.Owning(nil) }

// Owning returns the same content in a form for which Close calls release instead.
func (d Data) Owning(release func() error) Data {
	if d.Dataset != nil {
		dataset := *d.Dataset
		dataset.Release = release
		d.Dataset = &dataset
	}
	if d.Table != nil {
		table := &ownedTable{RecordReader: d.Table, release: release}
		table.Retain()
		d.Table = table
	}
	return d
}

type ownedTable struct {
	array.RecordReader
	references atomic.Int64
	release    func() error
}

func (t *ownedTable) Retain() { t.references.Add(1) }

func (t *ownedTable) Release() {
	if t.references.Add(-1) == 0 && t.release != nil {
		_ = t.release() // Arrow's readers cannot report it, and all was read by now
	}
}

// Read asks a DatasetProduct or a TableProduct for an item. The caller closes the
// data. Behind transforms, only the result tells which of the two an item is.
func Read(ctx Context, product any, item Item) (data Data, err error) {
	switch product := product.(type) {
	case interface {
		Transformed(Context, Item) (Data, error)
	}:
		data, err = product.Transformed(ctx, item)
	case DatasetProduct:
		data.Dataset, err = product.Dataset(ctx, item)
	case TableProduct:
		data.Table, err = product.Table(ctx, item)
	default:
		err = errors.New("the product gives neither datasets nor tables")
	}
	if err != nil {
		return Data{}, err
	}
	return data, nil
}

// Start starts a plugin if it is a Starter.
func Start(ctx Context, plugin any) error {
	if starter, ok := plugin.(Starter); ok {
		return starter.Start(ctx)
	}
	return nil
}

// Close closes a plugin if it is an io.Closer.
func Close(plugin any) error {
	if closer, ok := plugin.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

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

package ingestor

// A product is a value that implements one of DatasetProduct, DirectProduct,
// TableProduct and BatchProduct, and any of the optional interfaces below. Its
// methods are called from several workers at once.

// DatasetProduct is a product for the GenericZarr template.
type DatasetProduct interface {
	// Dataset describes an item. It may be called more than once for an item,
	// so it reads headers only. The caller closes the dataset.
	Dataset(ctx Context, item Item) (*Dataset, error)
}

// BatchProduct is a product that writes its own output. The engine only
// batches items, records them and decides resumes.
type BatchProduct interface {
	ProcessBatch(ctx Context, batch Batch) (PipelineResult, error)
}

// Batch is the items of one commit.
type Batch struct {
	ID    string `json:"id"`
	Items []Item `json:"items"`
}

// PipelineResult is what became of a batch.
type PipelineResult struct {
	Batch   Batch       `json:"batch"`
	Outputs OutputPaths `json:"outputs"`
	Rows    int64       `json:"rows,omitempty"`
}

// OutputPaths says where a batch went.
type OutputPaths struct {
	Primary string `json:"primary"`
}

// Discoverer is a product that lists its own items, such as the pages of an API.
type Discoverer interface {
	Discover(ctx Context, inputs []string) ([]Item, error)
}

// Grouper is a product that joins discovered files into items with Members.
type Grouper interface {
	Group(ctx Context, items []Item) ([]Item, error)
}

// Rememberer is a Grouper that has to read files to group them, and reads each only
// once. The Note that Group sets on a file is logged with its item, and later runs
// find it set again while the file is unchanged. Such an item that gains files is
// ingested again with no flag, and one that only loses files is unchanged.
type Rememberer interface {
	// Memory is JSON about all files so far, which is logged with what a run stores.
	Memory() ([]byte, error)
	// Recall is given the last Memory, or nil, before each call of Group.
	Recall(memory []byte) error
}

// Starter is a plugin of any kind that needs setting up once a run, after its
// options are set. One that needs cleaning up implements io.Closer.
type Starter interface {
	Start(ctx Context) error
}

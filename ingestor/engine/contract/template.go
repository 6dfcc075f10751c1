// Package contract says what the engine and the templates owe each other. Templates
// own batching and writes. The engine finds items, decides which to ingest, holds
// the claim and logs commits; a template knows one output format.
package contract

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage"
)

// Template writes one product's items. Its tagged fields are its options. Its
// methods are called one at a time; it runs its own workers with Job.Parallel.
type Template interface {
	// Hide, Publish and Clean are those of chunkmanager.Publisher. Clean may have to
	// rebuild data, so it is given a job, with the run's workers, memory and workspace.
	Hide(ctx context.Context, run *chunkmanager.Run, what json.RawMessage) error
	Publish(ctx context.Context, run *chunkmanager.Run) error
	Clean(job *Job, run *chunkmanager.Run, left chunkmanager.RunRecord) error
	// Format is the name under which the template registered its Output.
	Format() string
	// Labelled reports whether values are stored under labels, such as times, so that
	// storing one twice does not double it. Such a template is given changed items,
	// and judges them by their values.
	Labelled() bool
	// Plan checks items against each other and the product, and cuts them into
	// batches. It writes nothing, and may be called again at any point between
	// commits, with fewer items. Unless the template is Labelled, an item that the State
	// already records is to replace what it stored before, unless Job.OnOverlap is OverlapKeep.
	Plan(job *Job, items []ingestor.Item) (*Plan, error)
	// Write stores the next batch of the latest plan through run.Writer, and returns
	// what to commit. The engine fills in the identity of the batch's items, so
	// their records need only URI, Detail and Missing. After an error, which names
	// its item through Blame if one is at fault, the engine rolls back.
	Write(job *Job, run *chunkmanager.Run, batch Batch) (chunkmanager.Commit, error)
}

// SlotTemplate is a template that many workers can run at once.
type SlotTemplate interface {
	// SlotScope checks job.Slots against the product, before anything is read.
	// The function that it returns says what a recorded item is to this worker.
	// Plan leaves out of its batches any unrecorded item outside the range.
	SlotScope(job *Job) (func(*chunkmanager.Item) chunkmanager.Scope, error)
}

// Reconciler is a template whose output other tools may change between runs.
type Reconciler interface {
	// Reconcile compares what is published with the log, before a run plans. It refuses a
	// difference, or returns the commit that settles it, or nil if there is none.
	Reconcile(job *Job) (*chunkmanager.Commit, error)
	chunkmanager.Guard
}

// Reshaper is a template whose options can change a product with no item to store.
type Reshaper interface {
	// Reshapes reports whether Plan is to be called even with no items.
	Reshapes(job *Job) bool
}

// Finisher is a template with work to do after a run's last commit, such as validation.
type Finisher interface {
	Finish(job *Job) error
}

// Flattener is a template that stores datasets as rows.
type Flattener interface {
	// RowsOf takes over a dataset and returns its rows.
	RowsOf(ctx ingestor.Context, dataset *ingestor.Dataset) (array.RecordReader, error)
}

// Plan is the work of a run.
type Plan struct {
	Batches []PlannedBatch `json:"-"`
	// The rest is what a dry run shows.
	TimeMin   string            `json:"time_min,omitempty"`
	TimeMax   string            `json:"time_max,omitempty"`
	Variables []PlannedVariable `json:"variables,omitempty"`
	// Effects say in sentences what the run does to stored data, such as replacing it.
	Effects []string `json:"effects,omitempty"`
}

// PlannedVariable is an array or a column as it will be stored.
type PlannedVariable struct {
	Name   string   `json:"name"`
	Type   string   `json:"type"`
	Dims   []string `json:"dims,omitempty"`
	Shape  []int    `json:"shape,omitempty"`
	Chunks []int    `json:"chunks,omitempty"`
}

// PlannedBatch is the items of one commit. An item is in one batch, whole.
type PlannedBatch struct {
	// Items point into the list that was planned, so that a large run holds each item once.
	Items []*ingestor.Item
	// Bytes estimates the work, in the bytes that Job.Progress will be given.
	Bytes int64
	// Work is the template's own.
	Work any
}

// Add adds an item whose work is about its size.
func (b *PlannedBatch) Add(item *ingestor.Item) {
	b.Items, b.Bytes = append(b.Items, item), b.Bytes+item.Size
}

// Batch is a planned batch whose turn has come.
type Batch struct {
	// ID is unique within the product.
	ID    string
	Items []ingestor.Item
	Bytes int64
	Work  any
}

// Overlap says what happens when an item brings other values for what is stored.
type Overlap string

// The values of the option on_overlap.
const (
	OverlapRefuse  Overlap = "refuse"
	OverlapKeep    Overlap = "keep"
	OverlapReplace Overlap = "replace"
)

// Job is what a template is given of a run.
type Job struct {
	// Context is for the product's methods, and for cancellation, logs and spans.
	Context ingestor.Context
	// Store reads the product.
	Store storage.Store
	// State returns the product with every commit so far.
	State   func() *chunkmanager.State
	Workers int
	// BatchSize is the items of a batch, or 0 for the template's choice.
	BatchSize int
	// MemoryLimit bounds the buffers of all workers together, in bytes.
	MemoryLimit int64
	// Budget shares Workers and MemoryLimit among stages that run at the same time.
	Budget *Budget
	// Workspace is a local folder for scratch files.
	Workspace string
	// Remembered names the options that the run left out and took from the product's memory.
	Remembered []string
	// Force makes this run's items replace whatever is stored at their times.
	Force     bool
	OnOverlap Overlap
	// Replace, if set, is what a table's commit removes as it adds the batch.
	Replace *Deletion
	// Cutoff, if set, is the first time that a Retainer takes of an item.
	Cutoff *cf.Time
	// LeaveOut reports what the cutoff has kept out of an item. One that is wholly old need be in no batch.
	LeaveOut func(item ingestor.Item, aged chunkmanager.Aged)
	// Slots is a slot worker's range, and otherwise nil.
	Slots *chunkmanager.SlotRange
	// Reject reports a bad item. If it returns nil (on_error=skip), Plan or Write
	// goes on as if the item were not there; otherwise it returns that error.
	Reject func(item ingestor.Item, err error) error
	// Hold leaves out an item that is sound but cannot be stored yet. The run goes on
	// whatever on_error says, and ends as one with a failed item.
	Hold func(item ingestor.Item, reason error)
	// Settling are the input's items that are still being written, and so not in the run.
	Settling []ingestor.Item
	// Listed are all items of the input, stored ones too. They are given only to the first plan of a run.
	Listed []ingestor.Item
	// Defer leaves out an item that must not be stored before one of Settling.
	Defer func(item ingestor.Item)
	// Progress reports bytes of work done. Like Reject, any worker may call it.
	Progress func(bytes int64)
	// Hash returns what an item's record will have as its Hash. Any worker may call it.
	Hash func(item ingestor.Item) (string, error)
	// Exists reports whether a recorded item's file is still there. Any worker may call it.
	Exists func(uri string) (bool, error)
}

// Deletion selects what to remove from a product. Every field that is set must match.
type Deletion struct {
	Run, Batch string
	// From and To are data times in ISO 8601, inclusive. Either may be empty.
	From, To string
	// Cutoff, if set, selects all times before it in place of From and To. The items
	// then keep their records, which say in Aged what went, and they do not become due.
	Cutoff *cf.Time
	// Spare names runs. What an item of theirs holds stays, whatever else matches.
	Spare []string
	// URIs, unless nil, are the only items to remove from.
	URIs map[string]bool
}

// Selects reports whether an item matches, leaving its times aside.
func (d Deletion) Selects(item *chunkmanager.Item) bool {
	return (d.Run == "" || d.Run == item.Run) && (d.Batch == "" || d.Batch == item.Batch) &&
		(d.URIs == nil || d.URIs[item.URI]) && !slices.Contains(d.Spare, item.Run)
}

// Deleter is a template that can remove data, after which it can be ingested again.
type Deleter interface {
	// Delete stages the removal and returns what to commit, with the steps or rows
	// removed as its Extent. With a nil run it writes nothing and only counts.
	Delete(job *Job, run *chunkmanager.Run, what Deletion) (chunkmanager.Commit, error)
}

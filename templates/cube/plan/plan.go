// Package plan decides how items go into a cube. From the model and the items'
// headers it makes a Plan, and from that a change set for each batch. It writes
// nothing, and reads values only to compare them, through two interfaces.
package plan

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/regular"
)

// Options are what the user asked of a run.
type Options struct {
	// Run is the run's id.
	Run      string
	Layout   chunking.Options
	Slots    regular.Options
	Growth   growth.Options
	TimeFrom string

	Force     bool
	OnOverlap contract.Overlap
	// InsertLate lets a late item move the steps that come after it.
	InsertLate bool
	// BatchSize is the items of a batch, or 0 for about a gigabyte.
	BatchSize int
	// Share is that of a slot worker.
	Share *model.Share
	// Preallocate makes slots of the items' times, and stores none of their steps.
	Preallocate bool
	// Direct says that the product declares where each variable goes.
	Direct     bool
	ValidRange cf.RangeChoice
	// MasksStored allows erasing stored values outside a range. A mask that is only remembered does not.
	MasksStored bool

	Combine combine.Options
	// InheritsMethods says that the run names none, so that each stored array keeps its own.
	InheritsMethods bool
	Preference
}

// Reader reads items. An intake.Reader is one.
type Reader interface {
	change.Reader
	Attrs(h *intake.Header, v *intake.Variable) (ingestor.Attrs, ingestor.DataType, error)
	GroupAttrs(h *intake.Header, path string) (ingestor.Attrs, error)
}

// Request is all that a plan is made from.
type Request struct {
	Options
	Cube    *model.Cube
	Records *model.Records
	Headers []*intake.Header
	// Skipped are bad items that this run or an earlier one left out, as far as their times are known.
	Skipped []*intake.Header
	// Settling are items that are still being written. One with no axis has an unknown time.
	Settling []*intake.Header

	Items  Reader
	Stored model.Values
	// Recall returns the header of a stored item that the run has no other need of, or nil if it is not at hand.
	Recall func(uri string) *intake.Header
	// Reject is told of an item that does not fit. If it returns nil, the others are planned without it.
	Reject func(ingestor.Item, error) error
	// Parallel runs the tasks 0 to n-1.
	Parallel func(n int, task func(worker, i int) error) error
}

// Plan is how a run's items go into a cube. It is never changed.
type Plan struct {
	Batches []*Batch
	// Outcome is all batches as one change set, without its writes along time. It is nil if there is no batch.
	Outcome *change.Set
	// Held are the items that would move published steps.
	Held []*ingestor.ItemError
	// Deferred are the items that come after one that is still being written.
	Deferred []ingestor.Item
	// Lacking are the arrays that some items lack.
	Lacking []string
	// Widened are the arrays of integers that become floats, because they have gaps and no fill value.
	Widened []string
	// Unbinned are the variables that are left out, because a time bin can hold only numbers.
	Unbinned []string
	// Effects say in sentences what the plan does to stored data, and what it leaves out of the items.
	Effects []string
}

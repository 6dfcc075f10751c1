// Package cube is the Zarr template. It serves GenericZarr products, which give
// a dataset for each item, and DirectZarr products, which declare a schema and
// give each item's writes.
//
// Every change takes the same way through the packages below this one. The log is read into
// a model, the planner fits items to it and makes a change set, the writer encodes that, and
// a sink stores it. This package only connects them to the engine. docs/reference/cubes.md has the rules.
package cube

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
	"github.com/firecube/firecube/templates/cube/regular"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/sink/icechunk"
	"github.com/firecube/firecube/templates/cube/sink/plainzarr"
)

// SlotOptions give a cube a regular time axis.
type SlotOptions = regular.Options

// GrowthOptions let other dimensions than time grow.
type GrowthOptions = growth.Options

// insertLate is the value of on_late that lets steps move.
const insertLate = "insert"

// Template writes a Zarr cube. Its tagged fields are its options.
type Template struct {
	cf.TimeOptions
	cf.RangeOptions
	chunking.Options
	SlotOptions
	GrowthOptions
	CombineOptions
	plan.Preference
	OnLate string `option:"on_late" choices:"hold|insert" help:"Whether an item that belongs before stored steps or labels, and has no slot, is held or moves them. Icechunk inserts by default. Plain Zarr holds; insert there only while no client has the cube open."`
	Validation

	product *host.Abilities
	// isIcechunk chooses between the two sinks.
	isIcechunk atomic.Bool
	plain      plainzarr.Format
	icechunk   icechunk.Format
	run        *runState
	// unverified is the survey whose objects a forced run has yet to verify or replace.
	unverified *sink.Survey
}

// runState is what the template keeps from one call of a run to the next.
type runState struct {
	id     string
	reader *intake.Reader
	// headerOf finds the header of an item of the latest plan.
	headerOf func(uri string) *intake.Header
	// skipped are the bad items of the run, as far as they could be read. mu guards it.
	skipped []*intake.Header
	mu      sync.Mutex
	// cube is the cube with every batch so far.
	cube *model.Cube
	// failedOnItem says that the last batch failed for an item's fault.
	failedOnItem bool
}

// New returns the template for a DatasetProduct or a DirectProduct. Commands that
// work from the log alone pass nil.
func New(product any) contract.Template { return &Template{product: host.AbilitiesOf(product)} }

// NewIcechunk is New for a cube in an Icechunk repository.
func NewIcechunk(product any) contract.Template {
	t := &Template{product: host.AbilitiesOf(product)}
	t.Follow(IcechunkFormat)
	return t
}

// Format is the constant Format or IcechunkFormat.
func (t *Template) Format() string {
	if t.isIcechunk.Load() {
		return IcechunkFormat
	}
	return Format
}

// Follow has the template keep to the format of a stored product.
func (t *Template) Follow(format string) { t.isIcechunk.Store(format == IcechunkFormat) }

// Labelled is true: a cube stores each value at its own time and place.
func (t *Template) Labelled() bool { return true }

// Validate refuses options that are malformed or contradict each other.
func (t *Template) Validate() error {
	return errors.Join(t.CheckTimeFrom(), t.Check(), t.CheckGrowth(), t.CheckPrefer(), t.CheckBudget(), t.checkSink())
}

// Close closes the items that are still open.
func (t *Template) Close() error {
	if t.run != nil {
		t.run.reader.CloseAll()
	}
	return nil
}

// Hide shows readers less of the cube while a rewrite is applied.
func (t *Template) Hide(ctx context.Context, run *chunkmanager.Run, what json.RawMessage) error {
	return t.sink().Hide(ctx, run, what)
}

// Publish writes the metadata of the cube in the log.
func (t *Template) Publish(ctx context.Context, run *chunkmanager.Run) error {
	return t.sink().Publish(ctx, run, t.Version())
}

// Clean undoes what a run wrote and did not commit. The times of its plan stay awaited,
// unless a bad item stopped it: the user may then take that item away for good.
func (t *Template) Clean(job *contract.Job, run *chunkmanager.Run, left chunkmanager.RunRecord) error {
	planned, err := t.sink().Clean(job, run, left)
	if err != nil || run.Slots() != nil || !model.Exists(run.State()) {
		return err
	}
	outline, err := model.Outline(run.State())
	if err != nil {
		return err
	}
	awaited := outline.Awaited
	switch {
	case t.run != nil && t.run.id == left.ID && t.run.failedOnItem:
		if awaited.Run == left.ID {
			awaited.Run, awaited.Planned = "", nil
		}
	case !planned.IsEmpty():
		awaited = planned
	}
	documents, err := awaited.Documents(run.State())
	if err != nil || len(documents) == 0 {
		return err
	}
	return run.Note(job.Context, chunkmanager.Commit{Documents: documents})
}

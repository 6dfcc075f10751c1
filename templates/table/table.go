// Package table is the template of Parquet tables: it brings items' rows under one
// schema, partitions them and writes Parquet parts. Every part is staged, and the
// log moves it into place, so nothing is ever written where readers look. A Delta
// table has the same parts, and a log of its own that tells readers which of them count.
package table

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/table/delta"
)

// A batch's rows share parts, so batches are large.
const (
	batchBytes = 1 << 30
	batchItems = 20_000
)

// Template writes a table.
type Template struct {
	Layout
	cf.RangeOptions
	RowGroupSize   int      `option:"parquet_row_group_size" default:"1000000" help:"The most rows in a row group. Wide rows make smaller groups, to bound memory."`
	IdenticalFiles string   `option:"identical_files" choices:"keep|skip" help:"Whether a file that is the same as an ingested one adds its rows. If unset, one in another folder does, a renamed one does not, and a doubtful one stops the run."`
	RowDims        []string `option:"row_dims" shapes:"reading" help:"For array files: the dimensions along which values become rows. Needed if the variables do not share them."`

	// IsUnasked says that only the name of a new target speaks for a table, which is not enough to flatten a grid.
	IsUnasked bool

	product *host.Abilities
	// planned are the items of the latest plan.
	planned []ingestor.Item
	// nextCheck is when the stored files are next compared with the log.
	nextCheck time.Time
	// flattened is set once a dataset has been turned into rows.
	flattened atomic.Bool
	leftOut   []string

	asDelta atomic.Bool
	// deltaLog is a Delta table's log as it was last read or written, or nil.
	deltaLog *delta.Log
	// overrules is set for a repair.
	overrules bool
}

// New returns the template for a TableProduct or a DatasetProduct, or for nil to maintain a table.
func New(product any) contract.Template { return &Template{product: host.AbilitiesOf(product)} }

// NewDelta is New for a Delta table.
func NewDelta(product any) contract.Template {
	t := &Template{product: host.AbilitiesOf(product)}
	t.asDelta.Store(true)
	return t
}

// Format is the constant Format, or DeltaFormat.
func (t *Template) Format() string {
	if t.isDelta() {
		return DeltaFormat
	}
	return Format
}

// Labelled is false: rows that are stored twice count twice.
func (*Template) Labelled() bool { return false }

// Validate checks the options.
func (t *Template) Validate() error {
	if t.RowGroupSize < 1 {
		return errors.New("--parquet-row-group-size must be at least 1")
	}
	return t.check()
}

// Clean does nothing: what a run did not commit is in its staging folder.
func (*Template) Clean(*contract.Job, *chunkmanager.Run, chunkmanager.RunRecord) error { return nil }

// Plan cuts batches. Only a dry run reads items here, to tell their columns and faults.
func (t *Template) Plan(job *contract.Job, items []ingestor.Item) (*contract.Plan, error) {
	state := job.State()
	if job.OnOverlap == contract.OverlapKeep && !job.Force {
		items = slices.DeleteFunc(slices.Clone(items), func(item ingestor.Item) bool {
			record := state.Items[item.URI]
			if record != nil && record.Aged.Until != "" && (record.Aged.Wholly || record.Unchanged(item)) {
				return false // it may have rows that are not too old any more
			}
			return record != nil && len(record.Missing) == 0
		})
	}
	c, err := t.begin(job, nil, items)
	if err == nil && len(items) > 0 {
		err = c.checkStored()
	}
	if err != nil {
		return nil, err
	}
	t.planned = items
	plan := &contract.Plan{}
	if job.Context.Run().DryRun {
		if err := c.preview(items, plan); err != nil {
			return nil, err
		}
	}
	for i := range items {
		last := len(plan.Batches) - 1
		if last < 0 || isFull(plan.Batches[last], job.BatchSize) {
			plan.Batches, last = append(plan.Batches, contract.PlannedBatch{}), last+1
		}
		plan.Batches[last].Add(&items[i])
	}
	return plan, nil
}

func isFull(batch contract.PlannedBatch, size int) bool {
	if size > 0 {
		return len(batch.Items) >= size
	}
	return len(batch.Items) >= batchItems || batch.Bytes >= batchBytes
}

func (c *change) preview(items []ingestor.Item, plan *contract.Plan) error {
	var times timeRange
	for f, err := range c.read(items) {
		if err != nil {
			return err
		}
		times.cover(c.layout.timeOf(c.schema), f)
	}
	plan.TimeMin, plan.TimeMax = times.spell()
	for _, field := range c.schema.Fields {
		plan.Variables = append(plan.Variables, contract.PlannedVariable{Name: field.Name, Type: field.Type.String()})
	}
	return c.checkOptions()
}

// checkOptions refuses names that match nothing. Once a table has rows, an item may lack what they name.
func (c *change) checkOptions() error {
	if len(c.before.parts) == 0 {
		if err := c.template.product.CheckNames(); err != nil {
			return err
		}
	}
	return c.layout.checkColumns(c.schema)
}

// Write stages a batch's rows, and every older part that must change with them.
func (t *Template) Write(job *contract.Job, run *chunkmanager.Run, batch contract.Batch) (chunkmanager.Commit, error) {
	c, err := t.begin(job, run, batch.Items)
	if err == nil && job.Replace != nil {
		_, err = c.remove(*job.Replace)
	}
	if err != nil {
		return chunkmanager.Commit{}, err
	}
	firstItem := c.next.Item
	written, err := c.writeParts(c.read(batch.Items), nil)
	if err == nil {
		err = c.checkOptions()
	}
	if err != nil {
		return chunkmanager.Commit{}, err
	}
	extent := extentOf(written)
	c.parts = append(c.parts, written...)
	if err := c.settle(); err != nil {
		return chunkmanager.Commit{}, err
	}
	if len(c.layout.MergeKeys) > 0 {
		if err := c.mergeKeys(firstItem); err != nil {
			return chunkmanager.Commit{}, err
		}
	}
	commit, err := c.commit(writeOperation, "ingest "+describeItems(batch.Items))
	commit.Extent = extent
	return commit, err
}

func describeItems(items []ingestor.Item) string {
	if len(items) == 1 {
		return items[0].Name
	}
	return fmt.Sprintf("%d items", len(items))
}

// Description is what the log says of a table.
type Description struct {
	Schema *arrow.Schema
	Layout Layout
	// TimeColumn is the column that the times describe, or empty.
	TimeColumn string
	// Parts are in the order of their keys.
	Parts []Part
	chunkmanager.Extent
}

// Describe reads nothing but the state of a table's log.
func Describe(state *chunkmanager.State) (*Description, error) {
	stored, err := load(state)
	if err != nil {
		return nil, err
	}
	fields := stored.schema.Fields
	if state.Format == DeltaFormat {
		fields = delta.StoredFields(fields)
	}
	d := &Description{Schema: arrow.NewSchema(fields, nil), Layout: stored.layout, Extent: extentOf(stored.parts)}
	if column := stored.layout.timeOf(stored.schema); column >= 0 {
		d.TimeColumn = stored.schema.Fields[column].Name
	}
	for _, p := range stored.parts {
		d.Parts = append(d.Parts, p.Part)
	}
	return d, nil
}

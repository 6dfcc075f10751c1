// Package custom is the template of plugins that write their own output. It cuts
// items into batches and records them; the target holds the log.
package custom

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
)

// Format is the name of this template's output in the log.
const Format = "custom"

const defaultBatchSize = 10

func init() {
	contract.Register(contract.Output{
		Format: Format, DefaultFor: []host.Content{host.OwnOutput}, New: New, NewForWriter: NewWriter,
	})
}

// Template hands over one batch at a time, in the order of discovery.
type Template struct {
	process func(ingestor.Context, ingestor.Batch) (ingestor.PipelineResult, error)
	writer  *host.Abilities
}

// New returns the template of a product that writes its batches itself.
// For maintenance, the product may be nil.
func New(product any) contract.Template {
	abilities := host.AbilitiesOf(product)
	process := func(ctx ingestor.Context, batch ingestor.Batch) (ingestor.PipelineResult, error) {
		return abilities.ProcessBatch(ctx, batch)
	}
	return &Template{writer: host.None(), process: process}
}

// NewWriter returns the template that sends a dataset or table product's items to a writer.
func NewWriter(product, writer *host.Abilities) contract.Template {
	process := func(ctx ingestor.Context, batch ingestor.Batch) (ingestor.PipelineResult, error) {
		items := &openItems{ctx: ctx, product: product}
		result, err := writer.Write(ctx, batch, items.read)
		if _, blamed := errors.AsType[*ingestor.ItemError](err); err != nil && !blamed && items.failure != nil {
			err = items.failure // an external writer passes it on only as text
		}
		return result, errors.Join(err, items.close())
	}
	return &Template{writer: writer, process: process}
}

// Start starts the writer; the engine starts a product itself.
func (t *Template) Start(ctx ingestor.Context) error { return t.writer.Start(ctx) }

// Close closes the writer.
func (t *Template) Close() error { return t.writer.Close() }

// openItems are what a writer has read during one batch.
type openItems struct {
	ctx     ingestor.Context
	product *host.Abilities

	mutex   sync.Mutex
	closers []func() error
	failure error
}

func (o *openItems) read(item ingestor.Item) (data ingestor.Data, err error) {
	err = contract.Read(item, func() (err error) {
		data, err = o.product.Read(o.ctx, item)
		return err
	})
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if err != nil {
		o.failure = err
		return data, err
	}
	release := sync.OnceValue(data.Close) // a writer may close it early
	o.closers = append(o.closers, release)
	return host.Owning(data, release), nil
}

func (o *openItems) close() (err error) {
	for _, release := range o.closers {
		err = errors.Join(err, release())
	}
	return err
}

// Format is the constant Format.
func (*Template) Format() string { return Format }

// Labelled is false: nothing is known of the output.
func (*Template) Labelled() bool { return false }

// Plan cuts the items into batches.
func (*Template) Plan(job *contract.Job, items []ingestor.Item) (*contract.Plan, error) {
	plan := &contract.Plan{}
	for part := range slices.Chunk(items, cmp.Or(job.BatchSize, defaultBatchSize)) {
		var batch contract.PlannedBatch
		for i := range part {
			batch.Add(&part[i])
		}
		plan.Batches = append(plan.Batches, batch)
	}
	return plan, nil
}

// Write has the plugin write a batch, and records where it says that went.
func (t *Template) Write(
	job *contract.Job, _ *chunkmanager.Run, batch contract.Batch,
) (commit chunkmanager.Commit, err error) {
	defer contract.Recover(&err)
	var sent []ingestor.Item
	for _, item := range batch.Items {
		if record := job.State().Items[item.URI]; record != nil && job.OnOverlap == contract.OverlapKeep && !job.Force {
			commit.Items = append(commit.Items, chunkmanager.Item{URI: item.URI, Detail: record.Detail})
		} else {
			sent = append(sent, item)
		}
	}
	if len(sent) > 0 {
		result, err := t.process(job.Context, ingestor.Batch{ID: batch.ID, Items: sent})
		if err != nil {
			return commit, err
		}
		detail, _ := json.Marshal(result.Outputs) // cannot fail on text
		for _, item := range sent {
			commit.Items = append(commit.Items, chunkmanager.Item{URI: item.URI, Detail: detail})
		}
		commit.Rows = result.Rows
	}
	job.Progress(batch.Bytes)
	return commit, nil
}

// Hide does nothing, as the output is the plugin's.
func (*Template) Hide(context.Context, *chunkmanager.Run, json.RawMessage) error { return nil }

// Publish does nothing, as the output is the plugin's.
func (*Template) Publish(context.Context, *chunkmanager.Run) error { return nil }

// Clean does nothing: a batch that was not recorded is sent again.
func (*Template) Clean(*contract.Job, *chunkmanager.Run, chunkmanager.RunRecord) error { return nil }

package table

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/semaphore"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/templates"
	"github.com/firecube/firecube/templates/table/flatten"
	"github.com/firecube/firecube/templates/table/frame"
	"github.com/firecube/firecube/templates/table/part"
)

// frames is a stream of rows that ends at its first error.
type frames = iter.Seq2[frame.Frame, error]

// future is a piece that a worker is decoding.
type future struct {
	done  chan struct{}
	frame frame.Frame
	err   error
	// release makes room for a later piece of the item.
	release func()
}

// reading decodes items ahead of their use, with the job's workers.
type reading struct {
	template *Template
	job      *templates.Job
	layout   Layout
	// ctx is the product's.
	ctx       ingestor.Context
	originals originals
	// stop ends when nobody wants more rows.
	stop context.Context
	// A token of open is held for each item, and one of busy for each call into the product.
	open, busy chan struct{}
	running    sync.WaitGroup
	// room bounds the bytes of one item's waiting pieces, each taken to be as large as the last.
	room      int64
	pieceSize atomic.Int64
}

// read yields the items' rows in order, under c.schema, which it widens as they
// come. It numbers the items and adds their records.
func (c *change) read(items []ingestor.Item) frames {
	return func(yield func(frame.Frame, error) bool) {
		originals, err := c.findOriginals(items)
		if err != nil {
			yield(frame.Frame{}, err)
			return
		}
		stop, cancel := context.WithCancel(c.job.Context)
		workers := max(1, c.job.Workers)
		conventions := pieces.NewConventions(c.readings, c.template.planned)
		r := &reading{
			template: c.template, job: c.job, layout: c.layout, ctx: conventions.In(c.job.Context), originals: originals, stop: stop,
			open: make(chan struct{}, workers), busy: make(chan struct{}, workers),
			room: max(c.groupSize(), c.job.MemoryLimit/8) / int64(min(workers, max(1, len(items)))),
		}
		defer func() { c.readings = conventions.Readings() }()
		defer r.running.Wait()
		defer cancel()
		streams := make(chan chan *future, 4*workers)
		r.running.Go(func() { r.start(items, streams) })
		for _, item := range items {
			stream, started := <-streams
			if !started {
				yield(frame.Frame{}, context.Cause(stop))
			}
			if !started || !c.readItem(item, stream, yield) {
				return
			}
		}
	}
}

func (c *change) readItem(item ingestor.Item, stream <-chan *future, yield func(frame.Frame, error) bool) bool {
	// Unless the item's rows have gone on, or its old ones out, skipping it needs no rollback.
	number, begun := c.next.Item, c.job.State().Items[item.URI] != nil
	c.next.Item++
	for piece := range stream {
		<-piece.done
		piece.release()
		f, err := piece.frame, piece.err
		if err == nil {
			f, err = c.admit(item, f)
		}
		if err = templates.Blame(item, err); err != nil {
			if _, blamed := errors.AsType[*ingestor.ItemError](err); blamed && (!begun || c.run == nil) && c.job.Context.Err() == nil {
				err = c.job.Reject(item, err)
			}
			if err != nil {
				yield(frame.Frame{}, err)
				return false
			}
			for piece := range stream {
				piece.release()
			}
			return true
		}
		f.Owners, begun = frame.AppendShares(nil, frame.Share{Item: number, Rows: f.Len}), true
		if !yield(f, nil) {
			return false
		}
	}
	if err := context.Cause(c.job.Context); err != nil {
		yield(frame.Frame{}, err)
		return false
	}
	encoded, _ := json.Marshal(detail{number}) // a number only
	c.records = append(c.records, chunkmanager.Item{URI: item.URI, Detail: encoded})
	c.job.Progress(item.Size)
	return true
}

// admit widens the schema for a frame, and conforms the frame to it.
func (c *change) admit(item ingestor.Item, f frame.Frame) (frame.Frame, error) {
	schema, err := c.schema.Unify(f.Fields)
	if err != nil {
		return f, err
	}
	schema, conformed, err := schema.Conform(c.job.Context, f)
	if err != nil {
		return f, err
	}
	if schema != c.schema {
		if err := errors.Join(c.layout.checkTypes(schema), part.CheckTypes(schema.Fields)); err != nil {
			return f, err
		}
		c.adopt(schema, item.Name)
	}
	return conformed[0], nil
}

// adopt takes a wider schema, and tells the user of columns that turn into text.
func (c *change) adopt(schema *frame.Schema, cause string) {
	for i, field := range c.schema.Fields {
		if was := field.Type.ID(); was != arrow.STRING && was != arrow.NULL && schema.Fields[i].Type.ID() == arrow.STRING {
			c.job.Context.Logger().Warn("a column becomes text, since no other type holds all its values", "column", field.Name, "was", field.Type.String(), "item", cause)
		}
	}
	c.schema = schema
}

// start opens items in order, so that the earliest never waits for a later one.
func (r *reading) start(items []ingestor.Item, streams chan<- chan *future) {
	defer close(streams)
	for _, item := range items {
		stream := make(chan *future, min(4+2*cap(r.busy), 16))
		if !send(r.stop, r.open, struct{}{}) {
			return
		}
		r.running.Go(func() {
			defer func() { close(stream); <-r.open }()
			r.cut(item, stream)
		})
		if !send(r.stop, streams, stream) {
			return
		}
	}
}

func send[T any](ctx context.Context, channel chan<- T, value T) bool {
	select {
	case channel <- value:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// cut sends a future for each of an item's pieces, and one for its failure.
func (r *reading) cut(item ingestor.Item, stream chan<- *future) {
	r.busy <- struct{}{}
	err := templates.Read(item, func() error {
		if renamed, err := r.isRenamed(item); renamed || err != nil {
			return err
		}
		room := semaphore.NewWeighted(r.room)
		for piece, err := range r.pieces(item) {
			if err != nil {
				return err
			}
			// The piece takes over this worker, on which its text is still in the cache.
			weight := min(cmp.Or(r.pieceSize.Load(), r.room), r.room/2)
			f := &future{done: make(chan struct{}), release: func() { room.Release(weight) }}
			r.running.Go(func() {
				defer func() { close(f.done); <-r.busy }()
				f.err = templates.Read(item, func() (err error) {
					f.frame, err = r.decode(item, piece)
					return err
				})
			})
			wanted := room.Acquire(r.stop, weight) == nil && send(r.stop, stream, f)
			if r.busy <- struct{}{}; !wanted {
				break
			}
		}
		return nil
	})
	if <-r.busy; err != nil {
		failed := &future{done: make(chan struct{}), err: err, release: func() {}}
		close(failed.done)
		send(r.stop, stream, failed)
	}
}

func (r *reading) decode(item ingestor.Item, piece pieces.Piece) (frame.Frame, error) {
	rows, err := piece()
	if err != nil {
		return frame.Frame{}, err
	}
	f, err := r.layout.addColumns(frame.Of(rows), item)
	r.pieceSize.Store(f.Size())
	return f, err
}

// pieces gives any product's rows as a pieces.Product does.
func (r *reading) pieces(item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	if product, ok := r.template.product.(pieces.Product); ok {
		return product.Pieces(r.ctx, item)
	}
	return func(yield func(pieces.Piece, error) bool) {
		records, err := r.records(item)
		if err != nil {
			yield(nil, err)
			return
		}
		defer records.Release()
		give := func(record arrow.RecordBatch) bool {
			record.Retain() // for good: the garbage collector frees it
			return yield(func() (pieces.Rows, error) { return pieces.Rows{RecordBatch: record}, nil }, nil)
		}
		given := false
		for ; records.Next(); given = true {
			if !give(records.RecordBatch()) {
				return
			}
		}
		if err := records.Err(); err != nil {
			yield(nil, err)
		} else if !given {
			give(frame.Empty(records.Schema()))
		}
	}
}

func (r *reading) records(item ingestor.Item) (array.RecordReader, error) {
	t := r.template
	data, err := host.Read(r.ctx, t.product, item)
	switch {
	case err != nil:
		return nil, err
	case data.Table != nil && len(t.RowDims) > 0:
		return nil, errors.Join(errors.New("row_dims is for array files, and this is a table"), data.Close())
	case data.Table != nil:
		return data.Table, nil
	case data.Dataset == nil:
		return nil, errors.New("the product gave nothing for it")
	}
	t.leftOut.Do(func() {
		if names := flatten.LeftOut(data.Dataset, t.RowDims); len(names) > 0 && len(t.RowDims) > 0 {
			r.job.Context.Logger().Info("variables along other dimensions than row_dims are left out", "variables", strings.Join(names, ", "))
		}
	})
	return flatten.Records(data.Dataset, t.RowDims)
}

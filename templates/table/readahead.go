package table

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/semaphore"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/templates/table/delta"
)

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
	job      *contract.Job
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
	err := contract.Read(item, func() error {
		if repeats, err := r.addsNoRows(item); repeats || err != nil {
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
				f.err = contract.Read(item, func() (err error) {
					f.frame, err = r.decode(item, piece)
					return err
				})
			})
			wanted := room.Acquire(r.stop, weight) == nil && send(r.stop, stream, f)
			r.busy <- struct{}{}
			if !wanted {
				break
			}
		}
		return nil
	})
	<-r.busy
	if err != nil {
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
	if err == nil && r.template.isDelta() {
		f, err = delta.Fit(r.stop, f)
	}
	r.pieceSize.Store(f.Size())
	return f, err
}

// pieces gives any product's rows as a pieces.Product does.
func (r *reading) pieces(item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	if product := r.template.product; product.Pieces != nil {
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
	case data.Table != nil && len(t.RowDims) > 0 && !t.flattened.Load():
		err := errors.New("--row-dims is for array files, and this is a table; leave it out")
		return nil, errors.Join(err, data.Close())
	case data.Table != nil:
		return data.Table, nil
	case data.Dataset == nil:
		return nil, errors.New("the product gave nothing for it")
	}
	return t.RowsOf(r.ctx, data.Dataset)
}

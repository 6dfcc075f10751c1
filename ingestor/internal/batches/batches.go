// Package batches changes a table as it is read, one batch of rows at a time.
package batches

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/frame"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/pieces"
)

// Map returns a table of the changed rows, which does not release the source.
// A table with no columns, as an empty file gives, stays as it is.
func Map(source array.RecordReader, change func(pieces.Rows) (pieces.Rows, error)) (array.RecordReader, error) {
	changeBatch := func(batch arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
		rows := pieces.Rows{RecordBatch: batch}
		if batch.NumCols() > 0 {
			rows, err = change(rows)
		}
		if rows.RecordBatch == batch { // both tables will release it
			batch.Retain()
		}
		return rows.RecordBatch, err
	}
	empty, err := changeBatch(frame.Empty(source.Schema()))
	if err != nil {
		return nil, err
	}
	return array.ReaderFromIter(empty.Schema(), func(yield func(arrow.RecordBatch, error) bool) {
		for source.Next() {
			if batch, err := changeBatch(source.RecordBatch()); !yield(batch, err) || err != nil {
				return
			}
		}
		if err := source.Err(); err != nil {
			yield(nil, err)
		}
	}), nil
}

// MapOwned is Map for a source that the result is to release. After an error the caller still has to.
func MapOwned(source array.RecordReader, change func(pieces.Rows) (pieces.Rows, error)) (array.RecordReader, error) {
	changed, err := Map(source, change)
	if err != nil {
		return nil, err
	}
	release := func() error {
		changed.Release()
		source.Release()
		return nil
	}
	return host.Owning(ingestor.Data{Table: changed}, release).Table, nil
}

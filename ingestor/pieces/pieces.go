// Package pieces is how the built-in readers of text give rows to the Parquet
// template: on many workers, and with the way each value was written.
package pieces

import (
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
)

// ErrCut marks an item that looks half copied. It is held, and keeps no other from being stored.
var ErrCut = errors.New("its last line seems to be cut")

// Product is an optional fast path of a TableProduct, with which the
// template's workers share one item. Its pieces need not agree on a schema:
// the template unifies them, as it does items. A type that embeds one and has a Table
// of its own is read through Table alone.
type Product interface {
	// Pieces cuts an item into pieces of a few megabytes at most, in order.
	// They may run concurrently, and after the sequence has ended.
	Pieces(ctx ingestor.Context, item ingestor.Item) iter.Seq2[Piece, error]
}

// Transform is an optional fast path of an ingestor.Transform that treats each
// row on its own, so that pieces can pass through it with their spellings.
type Transform interface {
	// TransformRows leaves its argument as it is.
	TransformRows(rows Rows) (Rows, error)
}

// RowsOnly is a Transform that has no meaning for a dataset. A dataset that is bound
// for a table is turned into rows before it.
type RowsOnly interface {
	NeedsRows()
}

// Piece decodes some of an item's rows. It is called at most once.
type Piece func() (Rows, error)

// Rows is a record batch in memory that the garbage collector owns.
type Rows struct {
	arrow.RecordBatch
	// Spellings is nil, or says for each column how its values were written in a
	// text file, so that a column that later turns into text has lost nothing.
	Spellings []Spelling
}

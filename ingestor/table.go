package ingestor

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// TableProduct is a product for the GenericParquet template.
type TableProduct interface {
	// Table streams an item's rows. The caller releases the reader.
	Table(ctx Context, item Item) (array.RecordReader, error)
}

// PieceProduct is an optional fast path of a TableProduct, with which the
// template's workers share one item. Its pieces need not agree on a schema:
// the template unifies them, as it does items.
type PieceProduct interface {
	// Pieces cuts an item into pieces of a few megabytes at most, in order.
	// They may run concurrently, and after the sequence has ended.
	Pieces(ctx Context, item Item) iter.Seq2[Piece, error]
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

// The keys of a field's metadata that the template keeps track of.
const (
	FieldUnits       = "units"
	FieldDescription = "description"
)

package ingestor

import (
	"github.com/apache/arrow-go/v18/arrow/array"
)

// TableProduct is a product for the GenericParquet template.
type TableProduct interface {
	// Table streams an item's rows. The caller releases the reader.
	Table(ctx Context, item Item) (array.RecordReader, error)
}

// The keys of a field's metadata that the template keeps track of.
const (
	FieldUnits       = "units"
	FieldDescription = "description"
)

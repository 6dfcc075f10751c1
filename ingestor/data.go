package ingestor

import (
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Data is an item's content on its way through transforms: a dataset or a table.
type Data struct {
	Dataset *Dataset
	Table   array.RecordReader
}

// Close releases the dataset or the table.
func (d Data) Close() error {
	if d.Table != nil {
		d.Table.Release()
	}
	if d.Dataset != nil {
		return d.Dataset.Close()
	}
	return nil
}

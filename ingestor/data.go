package ingestor

import (
	"errors"
	"sync/atomic"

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

// Borrow returns the same content in a form that Close leaves open.
func (d Data) Borrow() Data { return d.Owning(nil) }

// Owning returns the same content in a form for which Close calls release instead.
func (d Data) Owning(release func() error) Data {
	if d.Dataset != nil {
		dataset := *d.Dataset
		dataset.Release = release
		d.Dataset = &dataset
	}
	if d.Table != nil {
		table := &ownedTable{RecordReader: d.Table, release: release}
		table.Retain()
		d.Table = table
	}
	return d
}

type ownedTable struct {
	array.RecordReader
	references atomic.Int64
	release    func() error
}

func (t *ownedTable) Retain() { t.references.Add(1) }

func (t *ownedTable) Release() {
	if t.references.Add(-1) == 0 && t.release != nil {
		_ = t.release() // Arrow's readers cannot report it, and all was read by now
	}
}

// Read asks a DatasetProduct or a TableProduct for an item. The caller closes the
// data. Behind transforms, only the result tells which of the two an item is.
func Read(ctx Context, product any, item Item) (data Data, err error) {
	switch product := product.(type) {
	case interface {
		Transformed(Context, Item) (Data, error)
	}:
		data, err = product.Transformed(ctx, item)
	case DatasetProduct:
		data.Dataset, err = product.Dataset(ctx, item)
	case TableProduct:
		data.Table, err = product.Table(ctx, item)
	default:
		err = errors.New("the product gives neither datasets nor tables")
	}
	if err != nil {
		return Data{}, err
	}
	return data, nil
}

// Package host is what runs a plugin: it sets its options, starts it, reads items
// through it and closes it. Plugins themselves have no need of it.
package host

import (
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
)

// Start starts a plugin if it is a Starter.
func Start(ctx ingestor.Context, plugin any) error {
	if starter, ok := plugin.(ingestor.Starter); ok {
		return starter.Start(ctx)
	}
	return nil
}

// Close closes a plugin if it is an io.Closer.
func Close(plugin any) error {
	if closer, ok := plugin.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Owning returns the same content in a form for which Close calls release instead, if that is not nil.
func Owning(d ingestor.Data, release func() error) ingestor.Data {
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
func Read(ctx ingestor.Context, product any, item ingestor.Item) (data ingestor.Data, err error) {
	switch product := product.(type) {
	case interface {
		Transformed(ingestor.Context, ingestor.Item) (ingestor.Data, error)
	}:
		data, err = product.Transformed(ctx, item)
	case ingestor.DatasetProduct:
		data.Dataset, err = product.Dataset(ctx, item)
	case ingestor.TableProduct:
		data.Table, err = product.Table(ctx, item)
	default:
		err = errors.New("the product gives neither datasets nor tables")
	}
	if err != nil {
		return ingestor.Data{}, err
	}
	return data, nil
}

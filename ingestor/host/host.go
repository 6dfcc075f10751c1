// Package host is what runs a plugin: it sets its options, starts it, reads items
// through it and closes it. Plugins themselves have no need of it.
package host

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/firecube/firecube/ingestor"
)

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

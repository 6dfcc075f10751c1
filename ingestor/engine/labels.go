package engine

import (
	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
)

// SameLabels reports whether an item's path gives it the labels that a record's did.
func (in *inputs) SameLabels(item ingestor.Item, record *chunkmanager.Item) bool {
	labelsOf := in.product.PathLabels
	return labelsOf == nil || labelsOf(item.URI, item.Name) == labelsOf(record.URI, record.Name)
}

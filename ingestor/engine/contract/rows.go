package contract

import "github.com/firecube/firecube/chunkmanager"

// RowKeeper is a template that can replace the rows of one item. A file that continues
// a recorded one is given to it under that record, with no flag.
type RowKeeper interface {
	// ItemsWithRows returns the URIs of the items of which the product holds any row.
	ItemsWithRows(state *chunkmanager.State) (map[string]bool, error)
	// KeepsIdentical reports whether a file that has only been renamed is to add its rows again.
	KeepsIdentical() bool
}

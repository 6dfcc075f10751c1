package contract

import (
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
	"github.com/firecube/firecube/storage"
)

// RowKeeper is a template that can replace the rows of one item. A file that continues
// a recorded one is given to it under that record, with no flag.
type RowKeeper interface {
	// ItemsWithRows returns the URIs of the items of which the product holds any row.
	ItemsWithRows(state *chunkmanager.State) (map[string]bool, error)
	// KeepsIdentical reports whether a file that has only been renamed is to add its rows again.
	KeepsIdentical() bool
}

// ErrCut marks an item that looks half copied. It is held, and keeps no other from being stored.
var ErrCut = pieces.ErrCut

// Tail returns the last bytes of a plain local file. It is empty for any other item, since
// none of those appears before it is complete.
func Tail(ctx ingestor.Context, item ingestor.Item) []byte {
	const tailSize = 512
	if !storage.IsLocal(item.URI) || strings.Contains(item.URI, "!/") {
		return nil
	}
	file, err := ctx.Open(item)
	if err != nil { // reading the item reports that
		return nil
	}
	defer file.Close()
	tail := make([]byte, min(file.Size(), tailSize))
	n, _ := file.ReadAt(tail, file.Size()-int64(len(tail)))
	return tail[:n]
}

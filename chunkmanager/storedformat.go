package chunkmanager

import (
	"context"

	"github.com/firecube/firecube/storage"
)

// StoredFormat reads only the first entry of a log, which fixes the format. It is empty for a new product.
func StoredFormat(ctx context.Context, store storage.Store) (string, error) {
	first, err := newManager(store, nil).main.getFile(ctx, 1)
	if err != nil || first.Claim == nil {
		return "", storage.UnlessMissing(err)
	}
	return first.Claim.Format, nil
}

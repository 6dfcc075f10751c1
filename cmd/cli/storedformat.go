package cli

import (
	"context"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/table"
)

// followDelta asks for a Delta table if the target is one. Array files would otherwise
// get the template of a cube, and its options, before the engine has read the log.
func (f *runFlags) followDelta(ctx context.Context, a *app) error {
	if f.outputAs != "" || f.target == "" {
		return nil
	}
	store, err := a.openStore(ctx, f.target)
	if err != nil {
		return err
	}
	format, err := chunkmanager.StoredFormat(ctx, store)
	if format == table.DeltaFormat {
		f.outputAs = format
	}
	return err
}

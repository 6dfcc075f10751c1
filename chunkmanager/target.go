package chunkmanager

import (
	"context"
	"fmt"
	"strings"

	"github.com/firecube/firecube/storage"
)

// CheckTarget refuses a target that a run of that format must not write to.
func (m *Manager) CheckTarget(ctx context.Context, format string) error {
	if m.main.length == 0 && !m.vacant {
		occupied, err := holdsData(ctx, m.store)
		if occupied { // a racing first run may have written that since the log was read
			err = m.Refresh(ctx)
		}
		if err != nil {
			return err
		}
		m.vacant = !occupied
	}
	if m.main.length == 0 && !m.vacant || m.base.Adopting {
		if err := m.CheckRestored(ctx); err != nil {
			return err
		}
		return fmt.Errorf("%s is not empty and was not written by this firecube; "+
			"choose another target or, if it is a Zarr cube, take it over with `firecube zarr adopt -p`", m.store.URI())
	}
	if stored := m.base.Format; stored != "" && stored != format {
		return fmt.Errorf("%s holds %s output, and this run writes %s; choose another target",
			m.store.URI(), stored, format)
	}
	return nil
}

func holdsData(ctx context.Context, store storage.Store) (bool, error) {
	for object, err := range store.List(ctx, "") {
		if err != nil || !strings.HasPrefix(object.Key, Folder+"/") || object.Key == RestoringKey {
			return err == nil, err
		}
	}
	return false, nil
}

// CheckRestored explains a target with no log that an unfinished restore has left.
func (m *Manager) CheckRestored(ctx context.Context) error {
	if m.main.length > 0 {
		return nil
	}
	if _, err := m.store.Stat(ctx, RestoringKey); err != nil {
		return storage.UnlessMissing(err)
	}
	return fmt.Errorf("%s is only partly restored; run the same `firecube archive restore` again to finish it", m.store.URI())
}

// StoredFormat reads only the first entry of a log, which fixes the format. It is empty for a new product.
func StoredFormat(ctx context.Context, store storage.Store) (string, error) {
	first, err := newManager(store, nil).main.getFile(ctx, 1)
	if err != nil || first.Claim == nil {
		return "", storage.UnlessMissing(err)
	}
	return first.Claim.Format, nil
}

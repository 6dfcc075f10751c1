package cube

import (
	"context"
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
)

// guarded reads one array's objects. It keeps a lost one from passing as fill values.
type guarded struct {
	*stored
	id int
}

var errLost = errors.New("it is missing")

func (g guarded) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := g.store.Get(ctx, key)
	return data, g.judge(key, err)
}

func (g guarded) Open(ctx context.Context, key string) (storage.Object, error) {
	object, err := g.store.Open(ctx, key)
	return object, g.judge(key, err)
}

func (g guarded) judge(key string, err error) error {
	if a := g.Arrays[g.id]; errors.Is(err, storage.ErrNotFound) {
		if position, ok := a.Zarr.Position(a.Path, key); ok && g.expects(g.id, position) {
			return errLost
		}
	}
	return err
}

// isDamage reports whether an error is that of a lost or corrupt object of the cube.
func isDamage(err error) bool {
	if _, blamed := errors.AsType[*ingestor.ItemError](err); blamed {
		return false
	}
	return errors.Is(err, errLost) || errors.Is(err, zarr.ErrDamaged)
}

func explainDamage(err error) error {
	if isDamage(err) {
		return fmt.Errorf("the cube is damaged: %w; `firecube zarr validate` names the items to ingest again", err)
	}
	return err
}

// checkNotEmptied notices `rm -r cube.zarr/*`, which leaves the hidden log. New metadata
// would show the lost chunks as fill values. Only a forced run, which mends, may go on.
func checkNotEmptied(job *contract.Job, c *cube) error {
	if job.Force || len(c.Arrays) == 0 {
		return nil
	}
	key := zarr.GroupKeys(c.Options.Version(), "")[0]
	_, err := job.Store.Stat(job.Context, key)
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("%s has a log but no %s, as if it was emptied; remove the whole folder to start again, "+
			"or mend it with --force-reingest of all its inputs", job.Store.URI(), key)
	}
	return err
}

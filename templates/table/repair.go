package table

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/table/delta"
)

// AsideFolder keeps the files that Repair has taken out of a table.
const AsideFolder = chunkmanager.Folder + "/aside"

// Repair makes a table and its log agree, and returns what was wrong. Damaged and foreign files are
// set aside, not deleted. The items that lose rows are due, so that a resume ingests them again.
// Overrule must have been called before the run began.
func (t *Template) Repair(job *contract.Job, run *chunkmanager.Run) ([]Damage, error) {
	c, err := t.begin(job, run, nil)
	if err != nil {
		return nil, err
	}
	damages, err := t.findDamage(job, &c.before)
	if err != nil || len(damages) == 0 {
		return nil, err
	}
	for _, damage := range damages {
		if damage.Path == delta.Folder { // The commit mends it.
			continue
		}
		// The added ending hides it from readers whose globs enter hidden folders.
		aside := path.Join(AsideFolder, run.ID(), damage.Path+".aside")
		if err := storage.UnlessMissing(run.Writer().Move(job.Context, damage.Path, aside)); err != nil {
			return nil, err
		}
		if damage.part != nil {
			damage.part.drop(0, int(damage.part.Rows))
		}
	}
	records, err := RecordsByNumber(job.State())
	if err != nil {
		return nil, err
	}
	rows := c.noteLosses(records, slices.Sorted(maps.Keys(records)), false)
	if err := c.settle(); err != nil {
		return nil, err
	}
	commit, err := c.commit(restoreOperation, "repair")
	if err != nil {
		return nil, err
	}
	commit.Cleanup, commit.Rows = "repair", rows
	return damages, run.Commit(context.WithoutCancel(job.Context), commit)
}

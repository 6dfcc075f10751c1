package cube

import (
	"errors"
	"fmt"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/write"
)

// Write stores a batch of the latest plan.
func (t *Template) Write(
	job *contract.Job, run *chunkmanager.Run, batch contract.Batch,
) (commit chunkmanager.Commit, err error) {
	t.run.reader.Job = job
	defer t.run.reader.CloseIdle()
	stored, err := t.open(job, t.run.cube)
	if err != nil {
		return commit, err
	}
	work := batch.Work.(*plan.Batch)
	set, err := work.Changes(stored.Cube, model.NewRecords(job.State(), stored.Cube), stored)
	if err == nil {
		commit, err = t.apply(job, run, stored, set)
	}
	bad, isItem := errors.AsType[*ingestor.ItemError](err)
	t.run.failedOnItem = isItem
	if isItem {
		return commit, t.run.dated(bad.Item, err)
	}
	if err != nil {
		return commit, explainDamage(err)
	}
	t.run.cube, t.unverified = set.After, nil
	*work = plan.Batch{} // its entries are freed, although the engine keeps the plan
	return commit, nil
}

// apply stores a change set, and returns what to commit.
func (t *Template) apply(
	job *contract.Job, run *chunkmanager.Run, stored *sink.Stored, set *change.Set,
) (chunkmanager.Commit, error) {
	sources := write.Sources{Stored: stored}
	if t.run != nil {
		sources.Items, sources.Places = t.run.reader, t.run.reader
	}
	purpose := sink.Purpose{Forced: job.Force, MemoryLimit: job.MemoryLimit}
	return write.Apply(job, set, sources, t.sink().NewWriter(job.Context, stored, run, purpose))
}

// Delete makes steps read as missing. They stay on the time axis, and their items can be ingested again.
func (t *Template) Delete(
	job *contract.Job, run *chunkmanager.Run, what contract.Deletion,
) (commit chunkmanager.Commit, err error) {
	stored, err := t.load(job)
	if err != nil {
		return commit, err
	}
	set, err := plan.Delete(stored.Cube, model.NewRecords(job.State(), stored.Cube), stored, what)
	switch {
	case err != nil:
	case run == nil || len(set.Items)+len(set.Removed) == 0:
		commit, err = write.Describe(job, set)
	default:
		commit, err = t.apply(job, run, stored, set)
	}
	return commit, explainDamage(err)
}

func explainDamage(err error) error {
	if errors.Is(err, icechunk.ErrSourceChanged) {
		return fmt.Errorf("%w; put that file back, or ingest what has taken its place with --force-reingest", err)
	}
	if !model.IsDamage(err) {
		return err
	}
	return fmt.Errorf("the cube is damaged: %w; `firecube zarr validate` names the items to ingest again, "+
		"`firecube zarr adopt` takes in a change that was made on purpose, "+
		"and `firecube chunks delete-span` gives up steps that no file has any more", err)
}

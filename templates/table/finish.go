package table

import (
	"errors"

	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// Finish makes the checks that a run with nothing new would otherwise never make.
func (t *Template) Finish(job *contract.Job) error {
	if err := removeLateBarriers(job); err != nil || len(t.planned) > 0 {
		return err
	}
	return t.checkNotEmptied(job)
}

// checkNotEmptied asks for one part, which notices `rm -r table/*` with no listing.
func (t *Template) checkNotEmptied(job *contract.Job) error {
	stored, err := load(job.State())
	if err != nil || len(stored.parts) == 0 {
		return err
	}
	last := stored.parts[len(stored.parts)-1]
	if _, err := job.Store.Stat(job.Context, last.Key); !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	return (&change{contents: *stored, before: *stored, template: t, job: job}).checkStored()
}

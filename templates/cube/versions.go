package cube

import (
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// Versions lists the snapshots of an Icechunk cube. The engine calls the methods below only if this one succeeds.
func (t *Template) Versions(job *contract.Job) ([]contract.Version, error) {
	if !t.isIcechunk.Load() {
		return nil, contract.ErrNoVersions
	}
	return t.icechunk.Versions(job)
}

// Tag names a snapshot, or with none removes the name.
func (t *Template) Tag(job *contract.Job, run *chunkmanager.Run, name string, version *contract.Version) error {
	return t.icechunk.Tag(job, run, name, version)
}

// Restore has a commit show an earlier snapshot's data.
func (t *Template) Restore(
	job *contract.Job, run *chunkmanager.Run, version contract.Version, commit *chunkmanager.Commit,
) error {
	return t.icechunk.Restore(job, run, version, commit)
}

// Expire gives up some snapshots, and frees their storage.
func (t *Template) Expire(
	job *contract.Job, run *chunkmanager.Run, expired []contract.Version, cutoff time.Time,
) (contract.Freed, error) {
	return t.icechunk.Expire(job, run, expired, cutoff)
}

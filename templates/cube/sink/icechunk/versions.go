package icechunk

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	ice "github.com/firecube/firecube/storage/icechunk"
)

// longestSession is how long the library may take from writing a chunk to committing it. It holds no
// claim that we could see, so an object that no snapshot has named yet stays at least this long.
const longestSession = 7 * 24 * time.Hour

// Versions lists the snapshots of main, oldest first, without the empty one that begins every repository.
func (f *Format) Versions(job *contract.Job) (versions []contract.Version, _ error) {
	main, err := f.readMain(job.Context, job.Store)
	if err != nil {
		return nil, err
	}
	otherBranches := maps.Clone(main.history.Branches)
	delete(otherBranches, ice.Main)
	tags, branches := namesByID(main.history.Tags), namesByID(otherBranches)
	for _, snapshot := range slices.Backward(main.ancestry) {
		if snapshot.ID == ice.FirstSnapshot {
			continue
		}
		versions = append(versions, contract.Version{
			ID: snapshot.ID.String(), Time: snapshot.Time, Message: snapshot.Message,
			Commit: stampOf(snapshot).commit, Tags: tags[snapshot.ID], Branches: branches[snapshot.ID],
		})
	}
	return versions, nil
}

func namesByID(named map[string]ice.ID) map[ice.ID][]string {
	names := map[ice.ID][]string{}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		names[named[name]] = append(names[named[name]], name)
	}
	return names
}

// Tag names a version, or with none removes the name.
func (f *Format) Tag(job *contract.Job, _ *chunkmanager.Run, name string, version *contract.Version) error {
	repository, err := f.open(job.Context, job.Store)
	if err != nil {
		return err
	}
	if version == nil {
		return repository.DeleteTag(job.Context, name)
	}
	id, err := ice.ParseID(version.ID)
	if err != nil {
		return err
	}
	return repository.Tag(job.Context, name, id)
}

// Restore has a commit make a snapshot that equals an earlier one.
func (f *Format) Restore(
	job *contract.Job, _ *chunkmanager.Run, version contract.Version, commit *chunkmanager.Commit,
) error {
	main, err := f.readMain(job.Context, job.Store)
	if err != nil {
		return err
	}
	id, err := main.history.Resolve(version.ID)
	if err != nil {
		return err
	}
	if _, err := main.repository.Snapshot(job.Context, id); err != nil {
		return err
	}
	last, err := lastChanges(job.State().WithDocuments(commit.Documents))
	if err != nil {
		return err
	}
	earlier := stampOf(main.history.Snapshots[id])
	if !last[earlier.change] {
		return fmt.Errorf("version %s is from before this log began, so the log does not say which items it holds; "+
			"choose another", id)
	}
	r := record{
		ID: ice.NewID(), Message: "Roll back to " + version.ID,
		Base: main.tip.ID, Verified: earlier.checked, Restores: id,
	}
	return r.addTo(commit, job.State(), nil)
}

// Expire takes some versions out of the history, and deletes what no other snapshot needs.
func (f *Format) Expire(
	job *contract.Job, run *chunkmanager.Run, expired []contract.Version, cutoff time.Time,
) (contract.Freed, error) {
	repository, err := f.open(job.Context, job.Store)
	if err != nil {
		return contract.Freed{}, err
	}
	chosen := map[string]bool{}
	for _, version := range expired {
		chosen[version.ID] = true
	}
	isChosen := func(snapshot *ice.SnapshotInfo) bool { return chosen[snapshot.ID.String()] }
	dropped, remaining, err := repository.Expire(job.Context, isChosen, run == nil)
	if err != nil {
		return contract.Freed{}, err
	}
	collection := ice.Collection{Before: time.Now().Add(-longestSession), Dropped: dropped, ReplacedBy: cutoff}
	if cutoff.Before(collection.Before) {
		collection.Before = cutoff
	}
	if run == nil {
		collection.DryRun = remaining
	}
	freed, err := repository.Collect(job.Context, collection)
	return contract.Freed{Objects: int64(freed.Objects), Bytes: freed.Bytes}, err
}

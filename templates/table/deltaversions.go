package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/table/delta"
)

// retention is what Delta has no place for: the tags, and which of the versions in its log have expired.
type retention struct {
	// Table is the Delta table's ID. A log that was started again has another, and other versions.
	Table string           `json:"table"`
	Tags  map[string]int64 `json:"tags,omitempty"`
	// The versions below KeptFrom have expired, but for those that were Spared.
	KeptFrom int64   `json:"kept_from,omitempty"`
	Spared   []int64 `json:"spared,omitempty"`
}

func (r *retention) keeps(version int64) bool {
	return version >= r.KeptFrom || slices.Contains(r.Spared, version)
}

func (r *retention) tagsOf(version int64) (names []string) {
	for name, tagged := range r.Tags {
		if tagged == version {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *retention) expire(versions []contract.Version) {
	expired, keptFrom := map[int64]bool{}, r.KeptFrom
	for _, version := range versions {
		expired[numberOfVersion(version)] = true
		keptFrom = max(keptFrom, numberOfVersion(version)+1)
	}
	r.Spared = slices.DeleteFunc(r.Spared, func(version int64) bool { return expired[version] })
	for _, tagged := range slices.Sorted(maps.Values(r.Tags)) {
		if tagged < keptFrom && !slices.Contains(r.Spared, tagged) {
			r.Spared = append(r.Spared, tagged)
		}
	}
	r.KeptFrom = keptFrom
}

func (r *retention) save(job *contract.Job, run *chunkmanager.Run) error {
	document, _ := json.Marshal(r) // It holds only text and numbers.
	documents := map[string]json.RawMessage{retentionDocument: document}
	return run.Note(job.Context, chunkmanager.Commit{Documents: documents})
}

func numberOfVersion(version contract.Version) int64 {
	number, _ := strconv.ParseInt(version.ID, 10, 64) // Versions has spelled it.
	return number
}

func (t *Template) openVersions(job *contract.Job) (*delta.Log, *retention, error) {
	if !t.isDelta() {
		return nil, nil, contract.ErrNoVersions
	}
	log, err := openDelta(job.Context, job.Store)
	if err != nil || log.Metadata == nil {
		return log, &retention{}, err
	}
	kept := &retention{Tags: map[string]int64{}}
	if document := job.State().Documents[retentionDocument]; document != nil {
		if err := json.Unmarshal(document, kept); err != nil {
			return nil, nil, errDocument(retentionDocument, err)
		}
	}
	if kept.Table != log.Metadata.ID {
		kept = &retention{Table: log.Metadata.ID, Tags: map[string]int64{}}
	}
	return log, kept, nil
}

// Versions lists those of a Delta table, including the ones that other tools made.
func (t *Template) Versions(job *contract.Job) (versions []contract.Version, _ error) {
	log, kept, err := t.openVersions(job)
	if err != nil {
		return nil, err
	}
	err = log.Replay(job.Context, func(entry delta.Entry) {
		version := contract.Version{
			ID: strconv.FormatInt(entry.Version, 10), Time: time.UnixMilli(entry.Info.Timestamp).UTC(),
			Message: cmp.Or(entry.Info.Operation, "a change") + " by another tool", Tags: kept.tagsOf(entry.Version),
		}
		if entry.Info.Engine == application {
			version.Commit, version.Message = entry.Transactions[application], entry.Info.Message
		}
		if kept.keeps(entry.Version) || entry.Version == log.Version {
			versions = append(versions, version)
		}
	})
	return versions, err
}

// Tag records a name in our log.
func (t *Template) Tag(job *contract.Job, run *chunkmanager.Run, name string, version *contract.Version) error {
	_, kept, err := t.openVersions(job)
	if err != nil {
		return err
	}
	delete(kept.Tags, name)
	if version != nil {
		kept.Tags[name] = numberOfVersion(*version)
	}
	return kept.save(job, run)
}

// Restore checks the parts that come back. The counters go on, since later versions still have their parts.
func (t *Template) Restore(
	job *contract.Job, _ *chunkmanager.Run, version contract.Version, commit *chunkmanager.Commit,
) error {
	state := job.State()
	present, err := load(state)
	if err != nil {
		return err
	}
	earlier, err := load(state.WithDocuments(commit.Documents))
	if err != nil {
		return err
	}
	if _, err := t.deltaDamage(job); err != nil { // A mere disagreement is what the rollback ends.
		return err
	}
	if err := t.checkRemovable(restoreOperation); err != nil {
		return err
	}
	returning := slices.DeleteFunc(earlier.parts, func(p *partFile) bool {
		return state.Documents[partDocuments+p.Key] != nil
	})
	if err := checkReturning(job, returning); err != nil {
		return fmt.Errorf("cannot go back to version %s: %w", version.ID, err)
	}
	delete(commit.Documents, countersDocument)
	delete(commit.Documents, retentionDocument)
	commit.Documents[publicationDocument], err = json.Marshal(present.announce(state, restoreOperation, commit.Cleanup))
	return err
}

func checkReturning(job *contract.Job, parts []*partFile) error {
	return contract.Parallel(job.Context, job.Workers, len(parts), func(_, i int) error {
		object, err := job.Store.Open(job.Context, parts[i].Key)
		if err == nil {
			defer object.Close()
			err = parts[i].verify(object)
		}
		if err != nil {
			return fmt.Errorf("its part %s: %w; restore that from a copy, or choose another version", parts[i].Key, err)
		}
		return nil
	})
}

// Expire notes the versions first and deletes their log last, so that a second try finishes the first.
// It deletes only our own parts and files that the log has named, so it needs no cutoff.
func (t *Template) Expire(
	job *contract.Job, run *chunkmanager.Run, expired []contract.Version, _ time.Time,
) (freed contract.Freed, _ error) {
	log, kept, err := t.openVersions(job)
	if err != nil || log.Metadata == nil {
		return freed, err
	}
	kept.expire(expired)
	files, oldestKept, err := unneededFiles(job, log, kept)
	if err != nil {
		return freed, err
	}
	entries := log.Obsolete(oldestKept)
	for _, object := range slices.Concat(files, entries) {
		freed.Objects, freed.Bytes = freed.Objects+1, freed.Bytes+object.Size
	}
	if run == nil {
		return freed, nil
	}
	if len(expired) > 0 {
		if err := kept.save(job, run); err != nil {
			return freed, err
		}
	}
	if err := deleteObjects(job, run, files); err != nil {
		return freed, err
	}
	return freed, deleteObjects(job, run, entries)
}

func unneededFiles(
	job *contract.Job, log *delta.Log, kept *retention,
) (files []storage.Info, oldestKept int64, _ error) {
	needed, removed := map[string]bool{}, map[string]*delta.Remove{}
	oldestKept = log.Version
	followsKept := false
	err := log.Replay(job.Context, func(entry delta.Entry) {
		isKept := kept.keeps(entry.Version) || entry.Version == log.Version
		if isKept {
			oldestKept = min(oldestKept, entry.Version)
			keys := entry.Added()
			if !followsKept { // Otherwise its older files are noted already.
				keys = slices.Collect(maps.Keys(entry.Files))
			}
			for _, key := range keys {
				needed[key] = true
			}
		}
		followsKept, removed = isKept, entry.Removed
	})
	if err != nil {
		return nil, 0, err
	}
	for object, err := range job.Store.List(job.Context, "") {
		if err != nil {
			return nil, 0, err
		}
		isHidden := strings.HasPrefix(object.Key, ".") || strings.HasPrefix(object.Key, "_")
		inUse := needed[object.Key] || job.State().Documents[partDocuments+object.Key] != nil
		if (isPartName(path.Base(object.Key)) || removed[object.Key] != nil) && !isHidden && !inUse {
			files = append(files, object)
		}
	}
	return files, oldestKept, nil
}

func deleteObjects(job *contract.Job, run *chunkmanager.Run, objects []storage.Info) error {
	err := contract.Parallel(job.Context, partsAhead, len(objects), func(_, i int) error {
		return run.Writer().Delete(job.Context, objects[i].Key)
	})
	if err != nil {
		return err
	}
	return run.Writer().Flush(job.Context)
}

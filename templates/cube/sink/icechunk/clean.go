package icechunk

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync/atomic"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
)

// intent is the log's notice of a change set that is being stored.
type intent struct {
	// Change is the ID that its record will have.
	Change  ice.ID        `json:"change"`
	Awaited model.Awaited `json:"awaited,omitzero"`
}

// objectIDs numbers the objects of a record. Each ID is the record's, with a number in place of its first
// four bytes. The number comes first, low byte first, because object stores spread their load by prefix.
func objectIDs(change ice.ID) func() ice.ID {
	var count atomic.Uint32
	return func() ice.ID { return numbered(change, count.Add(1)) }
}

func numbered(id ice.ID, number uint32) ice.ID {
	binary.LittleEndian.PutUint32(id[:], number)
	return id
}

// Clean deletes the objects that a run stored and did not commit. It returns the times that the run had planned.
func (f *Format) Clean(
	job *contract.Job, run *chunkmanager.Run, left chunkmanager.RunRecord,
) (planned model.Awaited, err error) {
	if len(left.Intents) == 0 {
		return planned, nil
	}
	main, err := f.readMain(job.Context, run.Store())
	if err != nil {
		return planned, err
	}
	committed, err := lastChanges(run.State())
	if err != nil {
		return planned, err
	}
	snapshots := slices.Collect(maps.Values(main.history.Snapshots)) // a tag or another branch counts too
	abandoned := map[ice.ID]bool{}
	for _, document := range left.Intents {
		var declared intent
		if err := json.Unmarshal(document, &declared); err != nil {
			return planned, fmt.Errorf("the log's record of run %s is damaged: %w", left.ID, err)
		}
		// A commit whose reply was lost leaves its intent behind, and so does a copy whose log was taken first.
		if !committed[declared.Change] && !hasChange(snapshots, declared.Change) {
			abandoned[numbered(declared.Change, 0)] = true
		}
		if !declared.Awaited.IsEmpty() {
			planned = declared.Awaited
		}
	}
	for object, err := range run.Store().List(job.Context, path.Dir(ice.ChunkKey(ice.ID{}))) {
		if err != nil {
			return planned, err
		}
		if id, err := ice.ParseID(path.Base(object.Key)); err != nil || !abandoned[numbered(id, 0)] {
			continue
		}
		if err := run.Writer().Delete(job.Context, object.Key); err != nil {
			return planned, err
		}
	}
	return planned, nil
}

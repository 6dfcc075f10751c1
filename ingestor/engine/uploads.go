package engine

import (
	"sync"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
)

// uploadPause is the longest that an upload is taken to stand still.
const uploadPause = 10 * time.Minute

// uploads are the stored files of a series that may not have been whole when they were read.
// A GRIB file that is cut between two messages shows no damage, so only another look can tell.
type uploads struct {
	mutex sync.Mutex
	// starts has the start of each run of the log, once one has been needed.
	starts map[string]time.Time
	// doubted has the URIs that are looked at again.
	doubted map[string]bool
}

// doubts reports whether a file had been modified just before it was read, and has not settled since.
func (u *uploads) doubts(state *chunkmanager.State, record *chunkmanager.Item) bool {
	if record.Settled || record.ModTime == 0 {
		return false
	}
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.starts == nil {
		u.starts, u.doubted = map[string]time.Time{}, map[string]bool{}
		for _, run := range state.Runs {
			u.starts[run.ID] = run.StartedAt
		}
	}
	started, isKnown := u.starts[record.Run]
	if !isKnown || hadSettled(record, started) {
		return false
	}
	u.doubted[record.URI] = true
	return true
}

func hadSettled(record *chunkmanager.Item, at time.Time) bool {
	return at.Sub(time.Unix(0, record.ModTime)) >= uploadPause
}

// settle marks the doubted files that a run has found unchanged for long enough, so that no later run asks for them.
func (u *uploads) settle(state *chunkmanager.State, listed []ingestor.Item, decision *chunkmanager.Decision) {
	settled := map[string]bool{}
	for _, item := range listed {
		record := state.Items[item.URI]
		if u.doubted[item.URI] && record != nil && !record.Settled && hadSettled(record, time.Now()) {
			settled[item.URI] = true
		}
	}
	for _, item := range decision.Ingest {
		delete(settled, item.URI)
	}
	// A file that was only touched has a new record already.
	touched := decision.Relocations.Items
	for i := range touched {
		touched[i].Settled = touched[i].Settled || settled[touched[i].URI]
		delete(settled, touched[i].URI)
	}
	for _, item := range listed {
		if settled[item.URI] && state.Items[item.URI].Unchanged(item) {
			record := *state.Items[item.URI]
			record.Settled = true
			decision.Relocations.Items = append(decision.Relocations.Items, record)
		}
	}
}

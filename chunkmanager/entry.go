package chunkmanager

import (
	"encoding/json"
	"fmt"
	"time"
)

// FormatVersion is the version of what is stored in Folder.
const FormatVersion = 2

// Folder is where a product's state lives, below its root.
const Folder = ".firecube"

type kind string

const (
	runStarted   kind = "run_started"
	intent       kind = "intent"
	committed    kind = "committed"
	applied      kind = "applied"
	runFailing   kind = "run_failing"
	runEnded     kind = "run_ended"
	runWithdrawn kind = "run_withdrawn"
	runAbandoned kind = "run_abandoned"
	runRecovered kind = "run_recovered"
	lanesMerged  kind = "lanes_merged"
)

// entry is one immutable object of a log.
type entry struct {
	// Format is in every entry, so that a later release may raise it midway.
	Format int `json:"format"`
	// ID tells a writer whose reply was lost that the entry is its own.
	ID string `json:"id"`
	// Previous is the ID of the entry before, which shows a gap that was filled anew.
	Previous string    `json:"previous,omitempty"`
	Kind     kind      `json:"kind"`
	Time     time.Time `json:"time"`
	// Run is the run that the entry is about.
	Run string `json:"run"`
	// Order is above that of every lane entry that the writer had read.
	Order  int64           `json:"order,omitempty"`
	Claim  *Claim          `json:"claim,omitempty"`
	Owner  *Owner          `json:"owner,omitempty"`
	Intent json.RawMessage `json:"intent,omitempty"`
	Commit *Commit         `json:"commit,omitempty"`
	Reason string          `json:"reason,omitempty"`
	Merged []entry         `json:"merged,omitempty"`
	// Packed is how many of the log's first entries are in packs, if the run has packed any.
	Packed int64 `json:"packed,omitempty"`
	// UndoAgain are intents that the next run undoes once more, as a failed write may land after the rollback.
	UndoAgain []json.RawMessage `json:"undo_again,omitempty"`
}

func parseEntry(data []byte) (entry, error) {
	var e entry
	err := json.Unmarshal(data, &e)
	if e.Format > FormatVersion {
		return e, fmt.Errorf("it has format version %d, and this firecube reads up to %d; upgrade firecube",
			e.Format, FormatVersion)
	}
	if err == nil {
		err = e.check()
	}
	if err != nil {
		return e, fmt.Errorf("it is damaged (%w); restore it from a copy, or ingest into another target", err)
	}
	return e, nil
}

func (e *entry) check() error {
	complete := e.Format > 0 && e.ID != "" && e.Run != ""
	switch e.Kind {
	case runStarted:
		complete = complete && e.Claim != nil && e.Owner != nil
	case committed:
		complete = complete && e.Commit != nil
	case lanesMerged:
		for i := range e.Merged {
			if err := e.Merged[i].check(); err != nil {
				return err
			}
		}
	case intent, applied, runFailing, runEnded, runWithdrawn, runAbandoned, runRecovered:
	default:
		return fmt.Errorf("unknown kind %q", e.Kind)
	}
	if !complete {
		return fmt.Errorf("incomplete %s entry", e.Kind)
	}
	return nil
}

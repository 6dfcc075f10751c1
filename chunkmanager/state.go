package chunkmanager

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// State is what the log says of a product. Callers only read it.
type State struct {
	// Format is the template's: "zarr", "parquet" or "custom". It is empty for a new product.
	Format string
	// Adopting is set while the target's data is foreign and not yet recorded.
	Adopting bool
	// Version counts the commits, so that a plan can tell whether it still holds.
	Version int64
	// Items are the records of what the product holds, by URI.
	Items     map[string]*Item
	Documents map[string]json.RawMessage
	// Failed are the skipped items that were not ingested since, by URI.
	Failed map[string]Failure
	Marks  map[string]string
	// Runs and Spans are in the order of the log.
	Runs  []RunRecord
	Spans []Span
}

// Status is how far a run got.
type Status string

// The statuses of a run.
const (
	Started   Status = "started"
	Complete  Status = "complete"
	Failed    Status = "failed"
	Abandoned Status = "abandoned"
)

// RunRecord is what the log says of a run.
type RunRecord struct {
	ID     string
	Status Status
	Claim
	Owner                Owner
	StartedAt, UpdatedAt time.Time
	Commits              int
	// Reason says why the run failed or was abandoned.
	Reason string
	// Intents are what the run declared since its last commit.
	Intents []json.RawMessage
	// Pending is a logged rewrite that may not have been applied.
	Pending *Rewrite
	// Unsettled marks an abandoned or failed run whose leftovers no run has dealt with.
	Unsettled bool
}

// Span summarises a commit that ingested items or cleaned up.
type Span struct {
	Run, Batch string
	Time       time.Time
	Items      int
	Cleanup    string
	Extent
}

// Run returns the record of a run, or nil.
func (s *State) Run(id string) *RunRecord {
	for i := len(s.Runs) - 1; i >= 0; i-- {
		if s.Runs[i].ID == id {
			return &s.Runs[i]
		}
	}
	return nil
}

// Claims returns the runs that have started and not ended, alive or not.
func (s *State) Claims() []RunRecord {
	return s.runsWhere(func(r *RunRecord) bool { return r.Status == Started })
}

// Unsettled returns the runs that the next writer must clean up after.
func (s *State) Unsettled() []RunRecord {
	return s.runsWhere(func(r *RunRecord) bool { return r.Unsettled })
}

// Publishing returns the runs that have logged a Rewrite.Change, which they may not have published.
func (s *State) Publishing() []RunRecord {
	return s.runsWhere(func(r *RunRecord) bool { return r.Pending != nil && r.Pending.Change != nil })
}

// AtRest reports whether no run holds a claim or has left anything unfinished.
func (s *State) AtRest() bool { return len(s.Claims())+len(s.Unsettled()) == 0 }

func (s *State) runsWhere(keep func(*RunRecord) bool) []RunRecord {
	var runs []RunRecord
	for i := range s.Runs {
		if keep(&s.Runs[i]) {
			runs = append(runs, s.Runs[i])
		}
	}
	return runs
}

// clone returns a state that entries can be applied to without changing s.
func (s *State) clone() *State {
	c := *s
	c.Items, c.Documents = maps.Clone(s.Items), maps.Clone(s.Documents)
	c.Failed, c.Marks = maps.Clone(s.Failed), maps.Clone(s.Marks)
	c.Runs, c.Spans = slices.Clone(s.Runs), slices.Clone(s.Spans)
	return c.withMaps()
}

// withMaps makes the maps that a new or a decoded state lacks.
func (s *State) withMaps() *State {
	s.Items, s.Documents, s.Failed, s.Marks = made(s.Items), made(s.Documents), made(s.Failed), made(s.Marks)
	return s
}

func made[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}

func (s *State) apply(e *entry) {
	if e.Kind == runStarted {
		if s.Format == "" {
			s.Format, s.Adopting = e.Claim.Format, e.Claim.Adopt
		}
		s.Runs = append(s.Runs, RunRecord{
			ID: e.Run, Status: Started, Claim: *e.Claim, Owner: *e.Owner, StartedAt: e.Time,
		})
	}
	run := s.Run(e.Run)
	if run == nil {
		return
	}
	if e.Kind != runRecovered {
		run.UpdatedAt = e.Time
	}
	switch e.Kind {
	case intent:
		run.Intents = append(slices.Clip(run.Intents), e.Intent)
	case committed:
		s.commit(run, e)
	case applied:
		run.Pending = nil
	case runEnded:
		run.Status, run.Reason = Complete, e.Reason
		run.Intents, run.Unsettled = e.UndoAgain, len(e.UndoAgain) > 0
		if e.Reason != "" {
			run.Status = Failed
		}
	case runWithdrawn:
		s.Runs = slices.DeleteFunc(s.Runs, func(r RunRecord) bool { return r.ID == e.Run })
	case runAbandoned:
		run.Status, run.Reason = Abandoned, e.Reason
		// A slot worker declares every write; any other run may have written past the end.
		run.Unsettled = run.Slots == nil || len(run.Intents) > 0 || run.Pending != nil
	case runRecovered:
		run.Unsettled, run.Intents, run.Pending = false, nil, nil
	case lanesMerged:
		for i := range e.Merged {
			s.apply(&e.Merged[i])
		}
	}
}

func (s *State) commit(run *RunRecord, e *entry) {
	c := e.Commit
	s.Version++
	s.Adopting = false
	run.Commits++
	run.Intents, run.Pending = nil, c.Rewrite
	for _, uri := range c.Removed {
		delete(s.Items, uri)
	}
	ingested := 0
	for _, item := range c.Items {
		old := s.Items[item.URI]
		if old != nil && run.Slots != nil && old.sameContent(&item) {
			item.Missing = intersect(old.Missing, item.Missing)
		}
		if old != nil && item.Settings == "" {
			item.Settings = old.Settings
		}
		s.Items[item.URI] = &item
		if item.Batch == c.Batch && c.Batch != "" {
			ingested++
		}
		// With no batch, the item was found to be what the product holds.
		if item.Batch == c.Batch || c.Batch+c.Cleanup == "" {
			delete(s.Failed, item.URI)
		}
	}
	for _, failure := range c.Failed {
		s.Failed[failure.URI] = failure
	}
	s.setDocuments(c.Documents)
	maps.Copy(s.Marks, c.Marks)
	if ingested > 0 || c.Cleanup != "" {
		s.Spans = append(s.Spans, Span{
			Run: run.ID, Batch: c.Batch, Time: e.Time, Items: ingested, Cleanup: c.Cleanup, Extent: c.Extent,
		})
	}
}

// WithDocuments returns the state as it would be with other documents. Null removes one.
func (s *State) WithDocuments(documents map[string]json.RawMessage) *State {
	next := *s
	next.Documents = made(maps.Clone(s.Documents))
	next.setDocuments(documents)
	return &next
}

func (s *State) setDocuments(documents map[string]json.RawMessage) {
	for name, document := range documents {
		s.Documents[name] = document
		if len(document) == 0 || string(document) == "null" {
			delete(s.Documents, name)
		}
	}
}

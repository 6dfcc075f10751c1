package model

import (
	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Awaited are times that an item is known to be coming for, by the group of their axis.
// They are not on the axis yet, and become slots once a later step is stored. So an
// item is not late merely because its run died or it had to be skipped.
type Awaited struct {
	// Planned are the times of a Run that has not finished its plan.
	Run     string                    `json:"run,omitempty"`
	Planned map[string]timeline.Times `json:"planned,omitempty"`
	// Others are those of skipped items, and of the plans of earlier runs.
	Others map[string]timeline.Times `json:"others,omitempty"`
}

// For returns the times of a group that a run must make room for.
// A run that plans again is not bound by its own earlier plan.
func (a Awaited) For(run, group string) timeline.Times {
	if a.Run == run {
		return a.Others[group]
	}
	return timeline.Union(a.Planned[group], a.Others[group])
}

// IsEmpty reports whether nothing is awaited.
func (a Awaited) IsEmpty() bool { return len(a.Planned)+len(a.Others) == 0 }

// Documents returns the document that makes the log await these times, unless it does already.
func (a Awaited) Documents(state *chunkmanager.State) (Documents, error) {
	documents := Documents{}
	return documents, SetDocument(documents, state, awaitedDocument, a)
}

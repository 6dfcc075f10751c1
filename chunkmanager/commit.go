// Package chunkmanager keeps a product's log of runs, claims, spans and cleanups,
// and decides resumes from it. It needs one primitive of a store, create if
// absent, and knows nothing of Zarr or Parquet: what a template must remember
// passes through as opaque JSON. docs/internals/format.md describes what is stored.
package chunkmanager

import (
	"encoding/json"
)

// Commit is one atomic change of a product: a span of items, or a cleanup.
type Commit struct {
	Batch string `json:"batch,omitempty"`
	// Items are new records, or replace those of the same URI.
	Items []Item `json:"items,omitempty"`
	// Removed are the URIs of items that the product no longer holds.
	Removed []string  `json:"removed,omitempty"`
	Failed  []Failure `json:"failed,omitempty"`
	// Documents are the template's own records, such as its schema. Each replaces
	// the one of its name, and null removes it. They must not refer to items by
	// URI, which changes when an input folder moves.
	Documents map[string]json.RawMessage `json:"documents,omitempty"`
	// Rewrite is set if the commit changes what readers can already see.
	Rewrite *Rewrite `json:"rewrite,omitempty"`
	// Marks are high-water marks, by their type.
	Marks map[string]string `json:"marks,omitempty"`
	// Cleanup says why, if the commit is maintenance and not an ingest.
	Cleanup string `json:"cleanup,omitempty"`
	Extent
}

// Extent is how much data a commit wrote.
type Extent struct {
	// Rows counts a table's rows or a cube's time steps.
	Rows  int64 `json:"rows,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// TimeMin and TimeMax are the data's times, in ISO 8601 and its own calendar.
	TimeMin string `json:"time_min,omitempty"`
	TimeMax string `json:"time_max,omitempty"`
}

// Add widens the extent to cover another.
func (e *Extent) Add(other Extent) {
	e.Rows += other.Rows
	e.Bytes += other.Bytes
	if other.TimeMin != "" && (e.TimeMin == "" || other.TimeMin < e.TimeMin) {
		e.TimeMin = other.TimeMin
	}
	e.TimeMax = max(e.TimeMax, other.TimeMax)
}

// Failure is an item that a run skipped.
type Failure struct {
	URI   string `json:"uri"`
	Name  string `json:"name"`
	Run   string `json:"run"`
	Error string `json:"error"`
	// Held marks an item that is sound, but cannot be stored until the user chooses how.
	Held bool `json:"held,omitempty"`
	// Detail is the template's own: what it learned of the item all the same.
	Detail json.RawMessage `json:"detail,omitempty"`
}

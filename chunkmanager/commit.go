// Package chunkmanager keeps a product's log of runs, claims, spans and cleanups,
// and decides resumes from it. It needs one primitive of a store, create if
// absent, and knows nothing of Zarr or Parquet: what a template must remember
// passes through as opaque JSON. docs/internals/format.md describes what is stored.
package chunkmanager

import (
	"encoding/json"
	"fmt"

	"github.com/firecube/firecube/ingestor"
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

// Item is the record of an input item.
type Item struct {
	URI     string `json:"uri"`
	Name    string `json:"name"`
	Size    int64  `json:"size"`
	ModTime int64  `json:"mod_time_ns"`
	ETag    string `json:"etag,omitempty"`
	Hash    string `json:"hash,omitempty"`
	Run     string `json:"run,omitempty"`
	Batch   string `json:"batch,omitempty"`
	// Unpacked is the length of the content, where Size is that of a compressed file.
	Unpacked int64 `json:"unpacked,omitempty"`
	// Head is a hash of the first bytes, by which the file is found once it has grown.
	Head uint64 `json:"head,omitempty,string"`
	// Sidecars lists the versions of the files that belong to the item, and SidecarHash covers their content.
	Sidecars    string `json:"sidecars,omitempty"`
	SidecarHash string `json:"sidecar_hash,omitempty"`
	// Files are set for an item that an ingestor.Rememberer grouped.
	Files []File `json:"files,omitempty"`
	// Settled marks a file of a series that was new when it was read, and has since been seen unchanged.
	Settled bool `json:"settled,omitempty"`
	// Planned marks an item whose header was read and of which nothing was ever stored.
	Planned bool `json:"planned,omitempty"`
	// Missing is the part of the item that the product lacks, in units that the
	// template chooses and that never shift, such as times. An item with a missing
	// part is ingested again. Where slot workers record the same content, what is
	// missing is what all of their records and the earlier one lack.
	Missing []Lack `json:"missing,omitempty"`
	// Aged is set if keep_last has deleted some of the item, or left it out.
	Aged Aged `json:"aged,omitzero"`
	// Settings names the documents of the settings that shaped the item's values. A record
	// that has none keeps those of the one that it replaces.
	Settings string `json:"settings,omitempty"`
	// Detail is the template's own: where the item's data went.
	Detail json.RawMessage `json:"detail,omitempty"`
	// Fingerprints are the template's own too. They tell it which parts of the item a later version has changed.
	Fingerprints json.RawMessage `json:"fingerprints,omitempty"`
}

// Record returns the record of an item's identity.
func Record(item ingestor.Item) Item {
	return Item{
		URI: item.URI, Name: item.Name, Size: item.Size, ModTime: modTimeOf(item), ETag: item.ETag,
		Files: filesOf(item), Sidecars: sidecarsOf(item),
	}
}

func modTimeOf(item ingestor.Item) int64 {
	if item.ModTime.IsZero() {
		return 0
	}
	return item.ModTime.UnixNano()
}

// sameVersion reports whether the source says that nothing changed.
func (i *Item) sameVersion(other *Item) bool {
	if i.ETag != "" && other.ETag != "" {
		return i.Size == other.Size && i.ETag == other.ETag
	}
	return i.Size == other.Size && i.ModTime == other.ModTime
}

func (i *Item) sameContent(other *Item) bool {
	if i.Hash != "" && other.Hash != "" {
		return i.Hash == other.Hash
	}
	return i.sameVersion(other)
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

// SlotRange is the half-open interval of slots from Start to End along one group's time
// axis. An empty Group stands for every group.
type SlotRange struct {
	Group string `json:"group,omitempty"`
	Start int64  `json:"start"`
	End   int64  `json:"end"`
}

// Overlaps reports whether two claims share a slot.
func (r SlotRange) Overlaps(other SlotRange) bool {
	sameAxis := r.Group == other.Group || r.Group == "" || other.Group == ""
	return sameAxis && r.Start < other.End && other.Start < r.End
}

func (r SlotRange) String() string {
	if r.Group == "" {
		return fmt.Sprintf("slots %d-%d", r.Start, r.End)
	}
	return fmt.Sprintf("slots %d-%d of group %s", r.Start, r.End, r.Group)
}

// Lack is the half-open interval from Start to End of what a product lacks of an item. The log only
// intersects those of one Group. Each template converts it to a type of its own, which gives it a unit.
type Lack struct {
	Group string `json:"group,omitempty"`
	Start int64  `json:"start"`
	End   int64  `json:"end"`
}

func intersect(a, b []Lack) (both []Lack) {
	for _, x := range a {
		for _, y := range b {
			if x.Group == y.Group && x.Start < y.End && y.Start < x.End {
				both = append(both, Lack{x.Group, max(x.Start, y.Start), min(x.End, y.End)})
			}
		}
	}
	return both
}

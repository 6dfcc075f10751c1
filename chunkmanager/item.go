package chunkmanager

import (
	"encoding/json"

	"github.com/firecube/firecube/ingestor"
)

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

// Aged is what an item has that is too old for the product. Unlike a Lack, it does not make the item due.
type Aged struct {
	// Until is the last time that was deleted or left out, in ISO 8601 and the product's calendar.
	Until string `json:"until"`
	// Wholly says that the product holds nothing of the item. Its record only keeps a resume from opening it.
	Wholly bool `json:"wholly,omitempty"`
}

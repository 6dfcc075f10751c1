package chunkmanager

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// File is a version of one file of a grouped item, with what its product noted of it.
type File struct {
	URI     string `json:"uri"`
	Size    int64  `json:"size"`
	ModTime int64  `json:"mod_time_ns"`
	ETag    string `json:"etag,omitempty"`
	Note    string `json:"note"`
}

// version is a file with nothing but what identifies its content.
func (f File) version() File {
	if f.Note = ""; f.ETag != "" {
		f.ModTime = 0
	}
	return f
}

func fileOf(item ingestor.Item) File {
	return File{item.URI, item.Size, modTimeOf(item), item.ETag, item.Note}
}

// filesOf lists the item, or those of its members, that have a note.
func filesOf(item ingestor.Item) (files []File) {
	if item.Note != "" {
		return []File{fileOf(item)}
	}
	for _, member := range item.Members {
		files = append(files, filesOf(member)...)
	}
	return files
}

// covers reports whether every file of a grouped item is, unchanged, one of i's.
func (i *Item) covers(other *Item) bool {
	own := make(map[File]bool, len(i.Files))
	for _, file := range i.Files {
		own[file.version()] = true
	}
	isNew := func(file File) bool { return !own[file.version()] }
	return len(other.Files) > 0 && !slices.ContainsFunc(other.Files, isNew)
}

// Unchanged reports whether the record is of this very content. It reads nothing, because by the
// time a template asks, the record of an item that was only touched or moved has been relocated.
func (i *Item) Unchanged(item ingestor.Item) bool {
	now := Record(item)
	return i.sameVersion(&now) && i.Sidecars == now.Sidecars
}

// Length is the size of the item's content, once that is unpacked.
func (i *Item) Length() int64 { return cmp.Or(i.Unpacked, i.Size) }

// OfFormat1 reports whether the record was made under the rules of format 1, which had no Head.
func (i *Item) OfFormat1() bool { return i.Hash != "" && i.Head == 0 }

// sidecarsOf spells the versions of an item's sidecars.
func sidecarsOf(item ingestor.Item) string {
	var versions []string
	for _, sidecar := range item.Sidecars {
		version := cmp.Or(sidecar.ETag, strconv.FormatInt(modTimeOf(sidecar), 10))
		versions = append(versions, fmt.Sprintf("%s:%d:%s", path.Ext(sidecar.Name), sidecar.Size, version))
	}
	return strings.Join(versions, " ")
}

// GrewInto reports whether item has gained files since the record, and changed in no other way.
func (i *Item) GrewInto(item ingestor.Item) bool {
	now := Record(item)
	return len(now.Files) > len(i.Files) && now.covers(i)
}

// Groups finds recorded files, by version.
type Groups map[File]grouped

type grouped struct {
	note   string
	record *Item
}

// Groups indexes what the grouped items record of some files.
func (s *State) Groups(files []ingestor.Item) Groups {
	listed := make(map[string]bool, len(files))
	for _, file := range files {
		listed[file.URI] = true
	}
	groups := Groups{}
	for _, record := range s.Items {
		for _, file := range record.Files {
			if !listed[file.URI] {
				continue
			}
			if other := groups[file.version()].record; other == nil || record.outranks(other) {
				groups[file.version()] = grouped{file.Note, record}
			}
		}
	}
	return groups
}

// outranks picks the same one, every time, of two records that a file has come to join.
func (i *Item) outranks(other *Item) bool {
	return len(i.Files) > len(other.Files) || len(i.Files) == len(other.Files) && i.URI < other.URI
}

// Note returns what was noted of a file, unless it has changed since.
func (g Groups) Note(file ingestor.Item) string { return g[fileOf(file).version()].note }

// Identify gives each item that shares a file with a record the URI of that record,
// so that a group stays one item while files come and go.
func (g Groups) Identify(items []ingestor.Item) {
	taken := make(map[string]bool, len(items))
	for _, item := range items {
		taken[item.URI] = true
	}
	for i, item := range items {
		var best *Item
		for _, file := range filesOf(item) {
			if record := g[file.version()].record; record != nil && (best == nil || record.outranks(best)) {
				best = record
			}
		}
		if best == nil || taken[best.URI] {
			continue
		}
		if len(item.Members) == 0 {
			items[i].Members, items[i].Note = []ingestor.Item{item}, ""
		}
		items[i].URI, taken[best.URI] = best.URI, true
	}
}

package chunkmanager

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Inputs answers what the log cannot say of a run's files. Its results are by URI.
type Inputs interface {
	// Identify reads items, and returns their records with all that tells their content. It may leave some out.
	Identify(items []ingestor.Item) (map[string]Item, error)
	// Beginnings returns for each item those of the records that it may continue, since it begins
	// with their bytes. The longest comes first.
	Beginnings(items []ingestor.Item, records []*Item) (map[string][]*Item, error)
	// Gone reports which records' content has left its place, and may have become that of the items.
	Gone(records []*Item, items []ingestor.Item) (map[string]bool, error)
	// SameFile reports whether a URI is only another way to an item.
	SameFile(item ingestor.Item, uri string) bool
	// SameLabels reports whether an item's path gives it the labels that a record's did.
	SameLabels(item ingestor.Item, record *Item) bool
	// FormerURI returns the URI that format 1 gave an item.
	FormerURI(item ingestor.Item) string
}

// follower finds the records of files that have been touched, moved, packed or rotated, or have grown.
type follower struct {
	state *State
	Inputs
	// listed holds the URIs of the run's items, and read the records of those that were read.
	listed map[string]bool
	read   map[string]Item
	// seekers are the items that have no record yet, and free the records that have no item yet.
	seekers []ingestor.Item
	free    map[*Item]bool
	// found gives seekers their records, and moved holds the records that leave their URIs.
	found map[string]*Item
	moved map[*Item]bool
	// grown holds the URIs of the items that continue their records.
	grown map[string]bool
}

func (f *follower) current(item ingestor.Item) Item {
	if record, wasRead := f.read[item.URI]; wasRead {
		return record
	}
	return Record(item)
}

func (f *follower) recordOf(item ingestor.Item) *Item {
	if record := f.found[item.URI]; record != nil {
		return record
	}
	if record := f.state.Items[item.URI]; !f.moved[record] {
		return record
	}
	return nil
}

// follow looks for the records of the unmatched items, by the strongest evidence first.
func (f *follower) follow(items, unmatched []ingestor.Item) (err error) {
	if f.read, err = f.Identify(f.state.mayRepeat(unmatched)); err != nil {
		return err
	}
	f.gather(items, unmatched)
	for _, step := range []func() error{f.followGrowth, f.followMoves, f.followRenames, f.followFormerURIs} {
		if len(f.seekers) == 0 || len(f.free) == 0 {
			return nil
		}
		if err := step(); err != nil {
			return err
		}
		f.seekers = slices.DeleteFunc(f.seekers, func(item ingestor.Item) bool { return f.found[item.URI] != nil })
	}
	return nil
}

func (f *follower) gather(items, unmatched []ingestor.Item) {
	f.listed, f.grown = make(map[string]bool, len(items)), map[string]bool{}
	f.free, f.moved, f.found = map[*Item]bool{}, map[*Item]bool{}, map[string]*Item{}
	for _, item := range items {
		f.listed[item.URI] = true
	}
	for uri, record := range f.state.Items {
		if !f.listed[uri] && record.Hash != "" {
			f.free[record] = true
		}
	}
	for _, item := range unmatched {
		own := f.state.Items[item.URI]
		if own != nil && own.sameContent(new(f.current(item))) {
			continue
		}
		f.seekers = append(f.seekers, item)
		if own != nil && own.Hash != "" {
			f.free[own] = true
		}
	}
}

func (f *follower) give(item ingestor.Item, record *Item) {
	f.found[item.URI], f.moved[record] = record, record.URI != item.URI
	delete(f.free, record)
}

func (f *follower) freeRecords() []*Item {
	return slices.SortedFunc(maps.Keys(f.free), func(a, b *Item) int { return cmp.Compare(a.URI, b.URI) })
}

// followGrowth finds the files that have grown where they are.
func (f *follower) followGrowth() error {
	var changed []ingestor.Item
	var records []*Item
	for _, item := range f.seekers {
		if own := f.state.Items[item.URI]; f.free[own] {
			changed, records = append(changed, item), append(records, own)
		}
	}
	beginnings, err := f.Beginnings(changed, records)
	for i, item := range changed {
		if slices.Contains(beginnings[item.URI], records[i]) {
			f.give(item, records[i])
			f.grown[item.URI] = true
		}
	}
	return err
}

// followMoves finds the files that are elsewhere, with their name and content.
func (f *follower) followMoves() error {
	type content struct{ name, hash string }
	wanted := map[content][]*Item{}
	for _, record := range f.read {
		wanted[content{record.Name, record.Hash}] = nil
	}
	if len(wanted) == 0 {
		return nil
	}
	for _, record := range f.freeRecords() {
		key := content{record.Name, record.Hash}
		if alike, isWanted := wanted[key]; isWanted {
			wanted[key] = append(alike, record)
		}
	}
	return f.giveLeft(func(item ingestor.Item) []*Item { return wanted[content{item.Name, f.read[item.URI].Hash}] })
}

// followRenames finds the files that have grown and are elsewhere, or have another name.
func (f *follower) followRenames() error {
	beginnings, err := f.Beginnings(f.seekers, slices.Collect(maps.Keys(f.free)))
	if err != nil {
		return err
	}
	if err := f.giveLeft(func(item ingestor.Item) []*Item { return beginnings[item.URI] }); err != nil {
		return err
	}
	var renamed []ingestor.Item
	for _, item := range f.seekers {
		if f.found[item.URI] != nil {
			f.grown[item.URI], renamed = true, append(renamed, item)
		}
	}
	// Their hashes show which of them have not grown at all.
	read, err := f.Identify(renamed)
	maps.Copy(f.read, read)
	return err
}

// giveLeft gives each seeker the first of its candidates that has left its place.
// Two files that both exist are two items.
func (f *follower) giveLeft(candidates func(ingestor.Item) []*Item) error {
	unlisted := map[*Item]bool{}
	for _, item := range f.seekers {
		for _, record := range candidates(item) {
			if !f.listed[record.URI] {
				unlisted[record] = true
			}
		}
	}
	gone, err := f.Gone(slices.Collect(maps.Keys(unlisted)), f.seekers)
	if err != nil {
		return err
	}
	for _, item := range f.seekers {
		for _, record := range candidates(item) {
			// A free record whose URI is listed has made way for other content.
			hasLeft := f.free[record] && (f.listed[record.URI] || gone[record.URI] || f.SameFile(item, record.URI))
			if hasLeft && f.SameLabels(item, record) {
				f.give(item, record)
				break
			}
		}
	}
	return nil
}

// followFormerURIs keeps an item of format 1 from being stored a second time once its content has changed.
func (f *follower) followFormerURIs() error {
	for _, item := range f.seekers {
		record := f.state.Items[f.FormerURI(item)]
		if f.state.Items[item.URI] == nil && f.free[record] && record.OfFormat1() {
			f.give(item, record)
		}
	}
	return nil
}

// mayRepeat returns the items that share their name and size with a record. Only those are worth reading.
func (s *State) mayRepeat(items []ingestor.Item) []ingestor.Item {
	type namesake struct {
		name string
		size int64
	}
	const anySize, packedSize = -1, -2
	sizeOf := func(uri string, size int64) int64 {
		if uri = strings.ToLower(uri); strings.Contains(uri, ".gz!/") || strings.Contains(uri, ".bz2!/") {
			return packedSize // which says nothing of its content
		}
		return size
	}
	wanted := make(map[string]bool, len(items))
	for _, item := range items {
		wanted[item.Name] = true
	}
	recorded := map[namesake]bool{}
	for _, record := range s.Items {
		if wanted[record.Name] && record.Hash != "" {
			recorded[namesake{record.Name, anySize}] = true
			recorded[namesake{record.Name, sizeOf(record.URI, record.Size)}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item ingestor.Item) bool {
		size := sizeOf(item.URI, item.Size)
		if size == packedSize {
			size = anySize
		}
		return !recorded[namesake{item.Name, size}] && !recorded[namesake{item.Name, packedSize}]
	})
}

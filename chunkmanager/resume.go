package chunkmanager

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Scope is what a recorded item is to a run.
type Scope int

const (
	// Stored means that the product holds all that this run would write of the item.
	Stored Scope = iota
	// Due means that some of that is missing.
	Due
	// Elsewhere means that the item belongs to other slot workers.
	Elsewhere
)

// Rules are a run's terms for items that the log already knows.
type Rules struct {
	Resume, Force bool
	// AcceptChanged lets a changed item through, for the template to keep or replace.
	AcceptChanged func(ingestor.Item, *Item) bool
	// Reject is told of any other changed item, which is left out if it returns nil.
	Reject func(ingestor.Item, error) error
	// Scope is set for slot workers.
	Scope func(*Item) Scope
	// Hash returns the content hashes of items by URI, as far as they have one.
	Hash func([]ingestor.Item) (map[string]string, error)
}

// Decision is what a run does with its input.
type Decision struct {
	Ingest  []ingestor.Item
	Skipped int
	// Relocations records items that were touched or moved but not changed, so
	// that templates find them by URI and no later run reads them again.
	Relocations Commit
}

// Decide applies the resume rules. It reads an item only if its size and name
// match a record's or another item's while its URI or modification time do not.
func (s *State) Decide(items []ingestor.Item, rules Rules) (Decision, error) {
	if rules.Scope == nil {
		rules.Scope = wholeScope
	}
	hashes, err := s.hashDoubtful(items, rules)
	if err != nil {
		return Decision{}, err
	}
	d := decider{state: s, rules: rules, hashes: hashes, taken: map[content]bool{}}
	if len(hashes) > 0 {
		d.followMoves(items)
	}
	for _, item := range items {
		if err := d.decide(item); err != nil {
			return Decision{}, err
		}
	}
	return d.Decision, nil
}

func wholeScope(record *Item) Scope {
	if record.Planned || len(record.Missing) > 0 {
		return Due
	}
	return Stored
}

// hashDoubtful hashes the items that only their content can identify.
func (s *State) hashDoubtful(items []ingestor.Item, rules Rules) (map[string]string, error) {
	var unmatched []ingestor.Item
	for _, item := range items {
		now, record := Record(item), s.Items[item.URI]
		if record == nil || !record.sameVersion(&now) && !record.Planned && rules.Scope(record) != Elsewhere {
			unmatched = append(unmatched, item)
		}
	}
	if len(unmatched) == 0 {
		return nil, nil
	}
	namesakes := make(map[string]*namesakeSizes, len(unmatched))
	for _, item := range unmatched {
		if namesakes[item.Name] == nil {
			namesakes[item.Name] = &namesakeSizes{}
		}
		namesakes[item.Name].add(item.URI, item.Size)
	}
	for _, record := range s.Items {
		if sizes := namesakes[record.Name]; sizes != nil && record.Hash != "" {
			sizes.add(record.URI, record.Size)
		}
	}
	doubtful := slices.DeleteFunc(unmatched, func(item ingestor.Item) bool { return !namesakes[item.Name].mayRepeat(item.Size) })
	return rules.Hash(doubtful)
}

// namesakeSizes are the sizes of the items and records of one name.
type namesakeSizes struct {
	sizes  []int64
	sorted bool
	// packed is set if one is a compressed file, whose size says nothing of its content.
	packed bool
}

func (n *namesakeSizes) add(uri string, size int64) {
	n.sizes = append(n.sizes, size)
	uri = strings.ToLower(uri)
	n.packed = n.packed || strings.Contains(uri, ".gz!/") || strings.Contains(uri, ".bz2!/")
}

// mayRepeat reports whether the one of that size may have another's content.
func (n *namesakeSizes) mayRepeat(size int64) bool {
	if !n.sorted {
		slices.Sort(n.sizes)
		n.sorted = true
	}
	first, _ := slices.BinarySearch(n.sizes, size)
	return n.packed && len(n.sizes) > 1 || first+1 < len(n.sizes) && n.sizes[first+1] == size
}

type content struct{ name, hash string }

type decider struct {
	Decision
	state  *State
	rules  Rules
	hashes map[string]string
	// moved overrides the state's records by URI, with nil where one has moved away.
	moved map[string]*Item
	// taken is the content that a record or an earlier new item has.
	taken map[content]bool
}

func (d *decider) current(item ingestor.Item) Item {
	now := Record(item)
	now.Hash = d.hashes[item.URI]
	return now
}

func (d *decider) recordAt(uri string) *Item {
	if record, moved := d.moved[uri]; moved {
		return record
	}
	return d.state.Items[uri]
}

// followMoves gives an item with no record that of its content, unless that content is
// still at the recorded place. Whatever else is there now is then without a record in turn.
func (d *decider) followMoves(items []ingestor.Item) {
	known, listed := map[content]*Item{}, make(map[string]*Item, len(items))
	for _, record := range d.state.Items {
		known[content{record.Name, record.Hash}], d.taken[content{record.Name, record.Hash}] = record, true
	}
	for _, item := range items {
		listed[item.URI] = new(d.current(item))
	}
	d.moved = map[string]*Item{}
	for _, item := range items {
		for now := listed[item.URI]; now != nil && now.Hash != "" && d.recordAt(now.URI) == nil; {
			record := known[content{now.Name, now.Hash}]
			if record == nil || d.recordAt(record.URI) != record {
				break
			}
			successor := listed[record.URI]
			if successor != nil && (record.sameContent(successor) || d.rules.Scope(record) == Elsewhere) {
				break
			}
			d.moved[now.URI], d.moved[record.URI], now = record, nil, successor
		}
	}
}

func (d *decider) decide(item ingestor.Item) error {
	now, record := d.current(item), d.recordAt(item.URI)
	if key := (content{now.Name, now.Hash}); record == nil && now.Hash != "" {
		if d.taken[key] { // a copy of another input
			d.Skipped++
			return nil
		}
		d.taken[key] = true
	}
	if record == nil {
		d.Ingest = append(d.Ingest, item)
		return nil
	}
	scope, unchanged := d.rules.Scope(record), record.sameContent(&now)
	if scope == Elsewhere {
		return nil
	}
	if unchanged && (record.URI != now.URI || !record.sameVersion(&now)) {
		d.relocate(*record, now)
	}
	// Files that were cleared away after their ingest take nothing from the product.
	unchanged = unchanged || scope == Stored && record.covers(&now)
	switch {
	case d.rules.Force, record.Planned, unchanged && scope == Due, !unchanged && (record.GrewInto(item) || d.rules.AcceptChanged(item, record)):
		d.Ingest = append(d.Ingest, item)
	case !unchanged:
		return d.rules.Reject(item, fmt.Errorf("it has changed since it was ingested (%s); use --force-reingest or --option on_overlap=replace to replace what it stored, or on_overlap=keep to keep that", record.span()))
	case d.rules.Resume:
		d.Skipped++
	default:
		return fmt.Errorf("%s is already ingested (%s); use --resume to skip what is ingested, or --force-reingest to write it again", item.Name, record.span())
	}
	return nil
}

func (d *decider) relocate(record, now Item) {
	if record.URI != now.URI {
		d.Relocations.Removed = append(d.Relocations.Removed, record.URI)
	}
	record.URI, record.Size, record.ModTime, record.ETag, record.Files = now.URI, now.Size, now.ModTime, now.ETag, now.Files
	d.Relocations.Items = append(d.Relocations.Items, record)
}

func (i *Item) span() string { return fmt.Sprintf("span %s of run %s", i.Batch, i.Run) }

// With returns the state as it would be after a commit that only changes records.
func (s *State) With(commit Commit) *State {
	next := s.clone()
	next.commit(&RunRecord{}, &entry{Commit: &commit})
	return next
}

package chunkmanager

import (
	"errors"
	"fmt"
	"slices"
	"time"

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
	// AcceptChanged lets a changed item through, for the template to judge.
	AcceptChanged func(*Item) bool
	// Reject is told of any other changed item, which is left out if it returns nil.
	Reject func(ingestor.Item, error) error
	// Scope is set for slot workers.
	Scope func(*Item) Scope
	// Lacks, if set, makes a Stored item Due, because the run asks for more of it.
	Lacks  func(*Item) bool
	Inputs Inputs
}

// Decision is what a run does with its input.
type Decision struct {
	// Ingest is the input's own list in a first run, so it must not be changed.
	Ingest  []ingestor.Item
	Skipped int
	// Relocations records items that were touched or moved, so that templates find
	// them by URI and no later run reads them again.
	Relocations Commit
}

// Decide applies the resume rules. It reads no item whose URI and version are a record's.
func (s *State) Decide(items []ingestor.Item, rules Rules) (Decision, error) {
	if len(s.Items) == 0 {
		return Decision{Ingest: items}, nil
	}
	if rules.Scope == nil {
		rules.Scope = wholeScope
	}
	if stored := rules.Scope; rules.Lacks != nil {
		rules.Scope = func(record *Item) Scope {
			if scope := stored(record); scope != Stored || !rules.Lacks(record) {
				return scope
			}
			return Due
		}
	}
	d := decider{follower: follower{state: s, Inputs: rules.Inputs}, rules: rules}
	if unmatched := d.unmatched(items); len(unmatched) > 0 {
		if err := d.follow(items, unmatched); err != nil {
			return Decision{}, err
		}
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

type decider struct {
	Decision
	follower
	rules Rules
	// runEnds is filled when first needed.
	runEnds map[string]time.Time
}

// unmatched returns the items that have no record, or are not in its version.
func (d *decider) unmatched(items []ingestor.Item) (unmatched []ingestor.Item) {
	for _, item := range items {
		now, record := Record(item), d.state.Items[item.URI]
		if record != nil && record.sameVersion(&now) && d.sameSidecars(record, &now, item) {
			continue
		}
		if record == nil || !record.Planned && d.rules.Scope(record) != Elsewhere {
			unmatched = append(unmatched, item)
		}
	}
	return unmatched
}

func (d *decider) sameSidecars(record, now *Item, item ingestor.Item) bool {
	if record.Sidecars == now.Sidecars || record.SidecarHash != "" && record.SidecarHash == now.SidecarHash {
		return true
	}
	if !record.OfFormat1() || record.Sidecars != "" {
		return false
	}
	// Format 1 recorded no sidecars, but it read those that were there.
	if d.runEnds == nil {
		d.runEnds = make(map[string]time.Time, len(d.state.Runs))
		for _, run := range d.state.Runs {
			d.runEnds[run.ID] = run.UpdatedAt
		}
	}
	return !slices.ContainsFunc(item.Sidecars, func(sidecar ingestor.Item) bool {
		return sidecar.ModTime.After(d.runEnds[record.Run])
	})
}

func (d *decider) decide(item ingestor.Item) error {
	record := d.recordOf(item)
	if record == nil {
		d.Ingest = append(d.Ingest, item)
		return nil
	}
	scope := d.rules.Scope(record)
	if scope == Elsewhere {
		return nil
	}
	now := d.current(item)
	unchanged := record.sameContent(&now) && d.sameSidecars(record, &now, item)
	noted := record.URI == now.URI && record.sameVersion(&now) && (record.Sidecars == now.Sidecars || now.Hash == "")
	if unchanged && !noted {
		d.relocate(record, record.inVersionOf(now))
	}
	// Files that were cleared away after their ingest take nothing from the product.
	covered := !unchanged && scope == Stored && record.covers(&now)
	switch {
	case d.rules.Force, record.Planned, unchanged && scope == Due:
	case (unchanged || covered) && d.rules.Resume:
		d.Skipped++
		return nil
	case unchanged || covered:
		return fmt.Errorf("%s is already ingested; use --resume to skip what is ingested, "+
			"or --force-reingest to write it again", item.Name)
	case !d.grown[item.URI] && !record.GrewInto(item) && !d.rules.AcceptChanged(record):
		return d.rules.Reject(item, refuseChanged(item, record, d.FormerURI(item)))
	}
	if !unchanged && record.URI != now.URI {
		d.relocate(record, record.outdatedAt(now))
	}
	d.Ingest = append(d.Ingest, item)
	return nil
}

func refuseChanged(item ingestor.Item, record *Item, formerURI string) error {
	otherwise := "if it holds other data, give it another name, and the product keeps both"
	if record.URI != item.URI && record.URI == formerURI {
		otherwise = "if it is another file, also name the URL that was ingested, " +
			"which an earlier version did not tell from it"
	}
	return errors.New("it has changed since it was ingested; if it is a correction, " +
		"--resume --on-overlap replace replaces what it stored before; " + otherwise)
}

// relocate replaces a record by its successor, which may have another URI.
func (d *decider) relocate(record *Item, successor Item) {
	d.Relocations.Items = append(d.Relocations.Items, successor)
	if record.URI == successor.URI {
		return
	}
	d.Relocations.Removed = append(d.Relocations.Removed, record.URI)
	// The oldest file of a rotation is overwritten. What it stored stays, under a URI that no file has.
	if displaced := d.state.Items[successor.URI]; displaced != nil && !d.moved[displaced] {
		retired := *displaced
		retired.URI = fmt.Sprintf("%s#former-%s-%d", displaced.URI, displaced.Hash, displaced.ModTime)
		d.Relocations.Items = append(d.Relocations.Items, retired)
	}
}

// inVersionOf returns the record for the same content in another place or version.
func (i Item) inVersionOf(now Item) Item {
	i.URI, i.Name, i.Files, i.Unpacked = now.URI, now.Name, now.Files, now.Unpacked
	i.Size, i.ModTime, i.ETag = now.Size, now.ModTime, now.ETag
	i.Sidecars, i.SidecarHash = now.Sidecars, now.SidecarHash
	return i
}

// outdatedAt returns the record moved to an item that will replace it. It has no version, so that
// the item still counts as changed should the run end first.
func (i Item) outdatedAt(now Item) Item {
	i.URI, i.Name, i.ModTime, i.ETag = now.URI, now.Name, -1, ""
	return i
}

// With returns the state as it would be after a commit that only changes records.
func (s *State) With(commit Commit) *State {
	next := s.clone()
	next.commit(&RunRecord{}, &entry{Commit: &commit})
	return next
}

package sink

import (
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

// Ledger gathers what the log must know of one change set's objects: their digests, and which are unstored.
type Ledger struct {
	before  *Stored
	run     *chunkmanager.Run
	purpose Purpose
	set     *change.Set
	// listed is before, with its unstored objects numbered as after the change.
	// renumbered are its documents that differ.
	listed     *Stored
	renumbered model.Documents
	// digests are of objects that encoder wrote.
	digests *DigestList
	encoder string

	// mu guards unstored, which the chunk writer's workers add to.
	mu       sync.Mutex
	unstored unstoredChanges
}

// NewLedger returns the ledger of a change set that starts from a stored cube.
func NewLedger(before *Stored, run *chunkmanager.Run, purpose Purpose) *Ledger {
	l := &Ledger{before: before, run: run, purpose: purpose, digests: purpose.Adopted, unstored: unstoredChanges{}}
	if purpose.Adopted == nil {
		l.digests, l.encoder = &DigestList{}, encoderOf(run)
	}
	return l
}

// Begin returns what a change set may write. It refuses one that would destroy another tool's values.
func (l *Ledger) Begin(set *change.Set) (Intent, error) {
	l.set = set
	if err := l.renumber(); err != nil {
		return Intent{}, err
	}
	declared := intentOf(set)
	return declared, l.checkOverwritten(declared)
}

// Note records a changed object, which has no content if it goes unstored. Calls may run concurrently.
func (l *Ledger) Note(a *change.Array, object chunkwriter.Object, content Content) error {
	if len(content) > 0 && hasDigests(a.Array) {
		digest, err := DigestOf(l.before.ctx, a.Array, object.Position, content)
		if err != nil {
			return err
		}
		l.digests.Add(a.Array, object.Position, digest)
	}
	l.noteUnstored(a.Array, object.Position, len(content) == 0 && object.Covered)
	return nil
}

// NoteReference records an object that lies in an item's file. It is not read, so it has no digest.
// Calls may run concurrently.
func (l *Ledger) NoteReference(a *change.Array, position []int) {
	if l.set.Before.Array(a.Path) != nil { // the earlier digest of that place must cease
		l.digests.Add(a.Array, position, 0)
	}
	l.noteUnstored(a.Array, position, false)
}

// Move records that an object keeps its content at another position. Calls may run concurrently.
func (l *Ledger) Move(a *change.Array, from, to []int) error {
	if !l.before.Expects(a.Before, from) {
		l.noteUnstored(a.Array, to, l.set.After.Covers(a.Array, a.Zarr.ObjectAt(to)))
		return nil
	}
	l.noteUnstored(a.Array, to, false)
	logged, err := l.before.digests.find(a.Before, from)
	l.digests.Add(a.Array, to, logged.digest) // even if it has none, so that the earlier digest of that place ceases
	return err
}

func (l *Ledger) noteUnstored(a *model.Array, position []int, unstored bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unstored.note(l.listed, a, position, unstored)
}

// Finish stores the digests, and returns the documents of the commit.
func (l *Ledger) Finish() (model.Documents, error) {
	documents := l.renumbered
	if err := l.unstored.record(l.listed, documents); err != nil {
		return nil, err
	}
	if err := l.digests.store(l.before.ctx, l.run, l.encoder, documents); err != nil {
		return nil, err
	}
	if l.run.Slots() != nil {
		return documents, nil
	}
	return documents, model.SetDocument(documents, l.run.State(), supersededDocument, supersededBy(l.set))
}

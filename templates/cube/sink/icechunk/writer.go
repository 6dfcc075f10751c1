package icechunk

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/write"
)

// writer stores the chunks of one change set, and makes its record.
type writer struct {
	format *Format
	ctx    context.Context
	before *sink.Stored
	run    *chunkmanager.Run
	adopts bool
	ledger *sink.Ledger

	set *change.Set
	// base is the snapshot that before shows.
	base   *ice.Snapshot
	packer *ice.Packer
	// moved has the rows that only get other positions, by array.
	moved map[string][]change.RowMove

	// mu guards the arrays of the record, which the chunk writer's workers add to.
	mu     sync.Mutex
	record record
}

// NewWriter returns the sink of one change set.
func (f *Format) NewWriter(
	ctx context.Context, before *sink.Stored, run *chunkmanager.Run, purpose sink.Purpose,
) write.Sink {
	return &writer{
		format: f, ctx: ctx, before: before, run: run, adopts: purpose.Adopted != nil,
		ledger: sink.NewLedger(before, run, purpose),
	}
}

// Begin logs the record's ID, by which a recovery finds the objects of a change set that was never committed.
func (w *writer) Begin(set *change.Set) (err error) {
	view := w.before.View
	if shownBy(view) == nil { // the claim has made the repository since
		if view, err = w.format.View(w.ctx, w.run.Store(), w.run.State()); err != nil {
			return err
		}
	}
	if shownBy(view) == nil {
		return fmt.Errorf("%s: %w", w.run.Store().URI(), ice.ErrNoRepository)
	}
	w.set, w.base = set, shownBy(view).snapshot
	w.record = recordOf(set)
	w.record.Base, w.record.Verified = w.base.ID, w.adopts
	if w.adopts {
		w.record.Message = "Adopt the cube"
	}
	w.packer = ice.NewPacker(w.run.Writer(), objectIDs(w.record.ID))
	declared, err := w.ledger.Begin(set)
	if err != nil {
		return err
	}
	document, err := json.Marshal(intent{Change: w.record.ID, Awaited: declared.Awaited})
	if err != nil {
		return err
	}
	if err := w.run.Declare(w.ctx, document); err != nil {
		return err
	}
	if err := w.dropRows(); err != nil {
		return err
	}
	return w.moveRows()
}

// recordOf returns the record of a change set, without its chunks.
func recordOf(set *change.Set) record {
	r := record{ID: ice.NewID(), Message: messageOf(set), Arrays: map[string]*arrayRecord{}}
	r.Removed = sink.GoneGroups(set)
	for axis := range set.Before.Axes {
		_, moves := set.FirstMoved(axis)
		r.Moves = r.Moves || moves
	}
	for _, old := range set.Before.Arrays {
		if set.Array(old.Path) == nil {
			r.Removed = append(r.Removed, old.Path)
		}
	}
	for _, a := range set.Arrays {
		isNew, isRebuilt := set.Before.Array(a.Path) == nil, set.Rebuilds(a.Path)
		if isNew || isRebuilt {
			r.Arrays[a.Path] = &arrayRecord{New: isNew, Rebuilt: isRebuilt}
		}
		// A late label makes the arrays along its dimension longer, and has them written anew.
		r.Moves = r.Moves || a.Before == nil && a.Outgrows(set.Before.Array(a.Path))
	}
	return r
}

// messageOf describes a change set for the list of versions.
func messageOf(set *change.Set) string {
	writes := slices.ContainsFunc(set.Arrays, func(a *change.Array) bool { return len(a.Writes) > 0 })
	clears := slices.ContainsFunc(set.Arrays, func(a *change.Array) bool { return len(a.Clears) > 0 })
	verb := "Write"
	if (clears || shrinks(set)) && !writes {
		verb = "Delete"
	}
	switch extent := set.Extent; extent.Rows {
	case 0:
		return "Update the cube"
	case 1:
		return fmt.Sprintf("%s 1 step at %s", verb, extent.TimeMin)
	default:
		return fmt.Sprintf("%s %d steps from %s to %s", verb, extent.Rows, extent.TimeMin, extent.TimeMax)
	}
}

// Store puts a chunk or shard into an object, or removes one that has nothing left to store.
func (w *writer) Store(a *change.Array, object chunkwriter.Object, content [][]byte) error {
	if err := w.ledger.Note(a, object, content); err != nil {
		return err
	}
	if len(content) == 0 {
		return w.remove(a, object.Position)
	}
	ref, err := w.packer.Add(w.ctx, content...)
	if err == nil {
		w.place(a, object.Position, ref)
	}
	return err
}

// place records where the object at a position lies.
func (w *writer) place(a *change.Array, position []int, ref ice.Ref) {
	w.amend(a, func(array *arrayRecord) { array.Set = append(array.Set, chunk{indexOf(position), ref}) })
}

func (w *writer) remove(a *change.Array, position []int) error {
	if a.Before == nil || w.set.Rebuilds(a.Path) || w.base.Nodes[a.Path] == nil {
		return nil
	}
	_, found, err := w.base.Chunk(w.ctx, a.Path, indexOf(position))
	if found {
		w.amend(a, func(array *arrayRecord) { array.Deleted = append(array.Deleted, indexOf(position)) })
	}
	return err
}

func (w *writer) amend(a *change.Array, edit func(*arrayRecord)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.record.Arrays[a.Path] == nil {
		w.record.Arrays[a.Path] = &arrayRecord{}
	}
	edit(w.record.Arrays[a.Path])
}

// Finish returns the record, and the documents that say which objects there are.
func (w *writer) Finish() (commit chunkmanager.Commit, err error) {
	if commit.Documents, err = w.ledger.Finish(); err != nil {
		return commit, err
	}
	if err := w.packer.Flush(w.ctx); err != nil {
		return commit, err
	}
	if err := w.catchUp(); err != nil {
		return commit, err
	}
	return commit, w.record.addTo(&commit, w.run.State(), w.run.Slots())
}

// catchUp bases the record on what main is now. Once the log has the commit it must
// be published, so this is the last moment to give way to another tool.
func (w *writer) catchUp() error {
	main, err := w.format.readMain(w.ctx, w.run.Store())
	if err != nil {
		return err
	}
	collision, err := w.collision(main)
	if err != nil {
		return err
	}
	if collision != "" {
		return fmt.Errorf("another tool has %s in %s during this run, so its batch was not stored; "+
			"run the command again, with --resume if it is an ingest", collision, w.run.Store().URI())
	}
	w.record.Base = main.tip.ID
	return nil
}

func (w *writer) collision(main *branch) (string, error) {
	if w.adopts {
		w.format.unedited = w.base.ID
		if main.tip.ID != w.base.ID {
			return "committed", nil
		}
		return "", nil
	}
	collision, err := main.collision(w.ctx, &w.record, w.set.After)
	if collision != "" || err != nil || w.run.Slots() != nil || main.tip.ID == w.format.unedited {
		return collision, err
	}
	survey, err := w.format.survey(w.ctx, w.run.Store(), w.run.State(), main, main.tip, false)
	if err != nil {
		return "", err
	}
	edits, err := editsOf(survey)
	switch {
	case err != nil:
		return "", err
	case len(edits) == 0:
		w.format.unedited = main.tip.ID
	case w.record.Moves || slices.ContainsFunc(w.set.Before.Arrays, w.reshapes):
		// The change set would not move an array that it does not know, nor keep the edits of one that it reshapes.
		return "changed the metadata", nil
	}
	return "", nil
}

func (w *writer) reshapes(old *model.Array) bool {
	return w.set.Rebuilds(old.Path) || w.set.After.Array(old.Path).Outgrows(old)
}

// editsOf returns the documents that would take in the edits of other tools, or the error that refuses them.
func editsOf(survey *sink.Survey) (model.Documents, error) {
	if err := survey.Err(); err != nil {
		return nil, err
	}
	return survey.Documents()
}

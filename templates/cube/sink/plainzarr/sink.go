package plainzarr

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/sink"
)

// writer stores one change set. What readers can see is staged, and moved into
// place after the commit. The rest is written in place.
type writer struct {
	ctx    context.Context
	before *sink.Stored
	run    *chunkmanager.Run
	set    *change.Set
	ledger *sink.Ledger

	// mu guards the rewrite, which the chunk writer's workers add to.
	mu      sync.Mutex
	rewrite chunkmanager.Rewrite
}

// Begin logs what will be written in place, so that a recovery can undo it.
func (w *writer) Begin(set *change.Set) error {
	w.set = set
	declared, err := w.ledger.Begin(set)
	if err != nil {
		return err
	}
	document, err := json.Marshal(declared)
	if err != nil {
		return err
	}
	return w.run.Declare(w.ctx, document)
}

// Store writes a chunk or shard, or removes one that has nothing left to store.
func (w *writer) Store(a *change.Array, object chunkwriter.Object, content [][]byte) error {
	if err := w.ledger.Note(a, object, content); err != nil {
		return err
	}
	key := a.Zarr.Key(a.Path, object.Position)
	if len(content) == 0 {
		return w.omit(a, object, key)
	}
	if object.Change == chunkwriter.Replaced {
		move := chunkmanager.Move{From: w.run.StagingKey(), To: key, Digest: sink.Content(content).Digest()}
		key = move.From
		w.mu.Lock()
		w.rewrite.Moves = append(w.rewrite.Moves, move)
		w.mu.Unlock()
	}
	return storage.PutParts(w.ctx, w.run.Writer(), key, content)
}

func (w *writer) omit(a *change.Array, object chunkwriter.Object, key string) error {
	switch {
	case a.Before == nil || w.set.Rebuilds(a.Path):
	case object.Change == chunkwriter.Replaced: // even if none is expected, which mends a stray one
		w.mu.Lock()
		defer w.mu.Unlock()
		w.rewrite.Deletes = append(w.rewrite.Deletes, key)
	case w.before.Expects(a.Before, object.Position):
		return w.run.Writer().Delete(w.ctx, key)
	}
	return nil
}

// Finish returns the rewrite, and the documents that say which objects there are.
func (w *writer) Finish() (commit chunkmanager.Commit, err error) {
	if commit.Documents, err = w.ledger.Finish(); err != nil {
		return commit, err
	}
	w.deleteWhatIsGone()
	hidden := hidingOf(w.set)
	if len(w.rewrite.Moves)+len(w.rewrite.Deletes) == 0 && hidden.isEmpty() {
		return commit, nil
	}
	commit.Rewrite = &w.rewrite
	commit.Rewrite.Hide, err = json.Marshal(hidden)
	return commit, err
}

// deleteWhatIsGone adds what is left of rebuilt arrays, and the groups that no longer exist.
func (w *writer) deleteWhatIsGone() {
	moved := make(map[string]bool, len(w.rewrite.Moves))
	for _, move := range w.rewrite.Moves {
		moved[move.To] = true
	}
	for _, old := range w.set.Before.Arrays {
		next := w.set.After.Array(old.Path)
		if !w.set.Rebuilds(old.Path) || next != nil && next.LeavesObjectsOf(old) {
			continue
		}
		isRenamed := next == nil && old.Role.IsGrid() && len(w.set.After.Axes) > 0 && len(w.set.Before.Axes) > 0
		if isRenamed && !old.ShowsGaps() { // an open reader would take its absent chunk for zeros
			continue
		}
		for position := range w.before.Positions(old) {
			mayExist := old.Foreign && next != nil || w.before.Expects(old, position)
			if key := old.Zarr.Key(old.Path, position); mayExist && !moved[key] {
				w.rewrite.Deletes = append(w.rewrite.Deletes, key)
			}
		}
	}
	for _, group := range sink.GoneGroups(w.set) {
		w.rewrite.Deletes = append(w.rewrite.Deletes, zarr.GroupKeys(w.set.Before.Options.Version(), group)...)
	}
}

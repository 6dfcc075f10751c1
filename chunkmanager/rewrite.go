package chunkmanager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firecube/firecube/storage"
)

// Rewrite replaces visible objects. Once it is logged, this run or the next one
// hides, deletes, moves and publishes, each step flushed before the next. All of
// that may be repeated, so no key may be both deleted and moved to.
type Rewrite struct {
	// Hide tells the Publisher what readers must not see meanwhile.
	Hide    json.RawMessage `json:"hide,omitempty"`
	Deletes []string        `json:"deletes,omitempty"`
	Moves   []Move          `json:"moves,omitempty"`
	// Change tells the Publisher what to commit, in a format that has commits of its own.
	Change json.RawMessage `json:"change,omitempty"`
}

// Move puts a staged object in its place. From comes from Run.StagingKey.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Digest tells a move that is done from one whose object is lost. Format 1 has none.
	Digest Digest `json:"digest,omitempty"`
}

func (w *Rewrite) check() error {
	if w == nil {
		return nil
	}
	deleted := make(map[string]bool, len(w.Deletes))
	for _, key := range w.Deletes {
		deleted[key] = true
	}
	for _, move := range w.Moves {
		if deleted[move.To] {
			return fmt.Errorf("internal error: a rewrite both deletes and replaces %s", move.To)
		}
	}
	return nil
}

// remainder is what is left to do of a rewrite that may have been applied in part.
type remainder struct {
	Rewrite
	// lost are the keys whose new objects are neither staged nor in place.
	lost []string
}

// remainderOf looks at the staging folder of the run that logged a rewrite.
func remainderOf(ctx context.Context, store storage.Store, left RunRecord) (*remainder, error) {
	staged, err := stagedBy(ctx, store, left.ID)
	if err != nil {
		return nil, err
	}
	slices.Sort(staged)
	rest := &remainder{Rewrite: Rewrite{Hide: left.Pending.Hide, Deletes: slices.Clone(left.Pending.Deletes)}}
	var gone []Move
	for _, move := range left.Pending.Moves {
		if _, waiting := slices.BinarySearch(staged, move.From); waiting {
			rest.Moves = append(rest.Moves, move)
		} else {
			gone = append(gone, move)
		}
	}
	var mu sync.Mutex
	err = each(gone, func(move Move) error {
		done, err := move.isDone(ctx, store)
		if err == nil && !done {
			mu.Lock()
			defer mu.Unlock()
			rest.lost = append(rest.lost, move.To)
		}
		return err
	})
	slices.Sort(rest.lost)
	return rest, err
}

func stagedBy(ctx context.Context, store storage.Store, run string) (keys []string, err error) {
	for object, err := range store.List(ctx, stagingFolder(run)) {
		if err != nil {
			return nil, err
		}
		keys = append(keys, object.Key)
	}
	return keys, nil
}

// isDone reports whether the object of a move is in its place.
func (m Move) isDone(ctx context.Context, store storage.Store) (bool, error) {
	digest, err := DigestAt(ctx, store, m.To)
	if err != nil {
		return false, storage.UnlessMissing(err)
	}
	return m.Digest == 0 || digest == m.Digest, nil
}

func (r *Run) applyRewrite(ctx context.Context, w *Rewrite) error {
	if r.claim.Slots == nil {
		if err := r.flushAfter(ctx, r.publisher.Hide(ctx, r, w.Hide)); err != nil {
			return err
		}
	}
	if err := r.deleteAll(ctx, w.Deletes); err != nil {
		return err
	}
	return r.flushAfter(ctx, each(w.Moves, func(move Move) error { return r.move(ctx, move) }))
}

// move takes a missing source for a repeated move only if the object has arrived.
func (r *Run) move(ctx context.Context, move Move) error {
	missing := r.writer.Move(ctx, move.From, move.To)
	if !errors.Is(missing, storage.ErrNotFound) {
		return missing
	}
	if done, err := move.isDone(ctx, r.Store()); done || err != nil {
		return err
	}
	return fmt.Errorf("cannot move the new %s into place: %w", move.To, missing)
}

func (r *Run) deleteAll(ctx context.Context, keys []string) error {
	return r.flushAfter(ctx, each(keys, func(key string) error { return r.writer.Delete(ctx, key) }))
}

func each[T any](all []T, do func(T) error) error {
	group, failed := storage.RequestGroup(context.Background())
	for _, one := range all {
		if failed.Err() == nil {
			group.Go(func() error { return do(one) })
		}
	}
	return group.Wait()
}

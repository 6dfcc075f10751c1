package chunkmanager

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/firecube/firecube/storage"
)

// Guard is a Publisher whose product other tools may have changed since a run died.
type Guard interface {
	// CheckBeforeRecovery refuses a product that a recovery would harm. It returns
	// the documents that must be logged first, so that the recovery keeps others' edits.
	CheckBeforeRecovery(ctx context.Context, store storage.Store, state *State) (map[string]json.RawMessage, error)
	// CheckBeforePublishing refuses to show readers what a dead run committed, if that is not in the store.
	CheckBeforePublishing(ctx context.Context, store storage.Store, state *State) error
	// Restoring says in a sentence which items bring back the objects at some keys.
	Restoring(state *State, keys []string) string
}

// checkBeforeRecovery refuses, with nothing changed, to finish a run whose work is not as it left it.
func (r *Run) checkBeforeRecovery(ctx context.Context) (documents map[string]json.RawMessage, err error) {
	recovers := false
	for _, left := range r.State().Unsettled() {
		if r.passesOver(left) {
			continue
		}
		recovers = true
		if left.Pending != nil {
			if _, err := r.remainingOf(ctx, left); err != nil {
				return nil, err
			}
		}
	}
	if guard, guards := r.publisher.(Guard); guards && recovers && r.claim.Slots == nil {
		return guard.CheckBeforeRecovery(ctx, r.Store(), r.State())
	}
	return nil, nil
}

// passesOver reports whether a dead run's leftovers stay as they are. An adoption
// takes the product as it finds it, and cleaning up could destroy another tool's data.
func (r *Run) passesOver(left RunRecord) bool { return r.claim.Adopt && !left.Adopt }

// remainingOf returns what is left of a run's rewrite. If staged objects were lost, only
// a forced run goes on. It deletes what lies in their places, which no reader must see.
func (r *Run) remainingOf(ctx context.Context, left RunRecord) (*Rewrite, error) {
	rest, err := remainderOf(ctx, r.Store(), left)
	if err != nil {
		return nil, err
	}
	if len(rest.lost) == 0 || r.claim.Force {
		rest.Deletes = append(rest.Deletes, rest.lost...)
		return &rest.Rewrite, nil
	}
	advice := "ingest all its inputs again with --force-reingest"
	if guard, guards := r.publisher.(Guard); guards {
		advice = guard.Restoring(r.State(), rest.lost)
	}
	return nil, fmt.Errorf("%s has an unfinished rewrite, and %d of its new objects (such as %s) are gone from %s; "+
		"restore that folder from a copy, or %s",
		r.Store().URI(), len(rest.lost), rest.lost[0], Folder+"/staging", advice)
}

// Rollback undoes what the run wrote since its last commit, and finishes that
// commit if need be. The run can go on afterwards, with a new Writer.
func (r *Run) Rollback(ctx context.Context) error {
	if err := r.lease.held(); err != nil {
		return err
	}
	if r.writer != nil {
		_ = r.writer.Close() // it repeats the failure that is being undone
	}
	if err := r.openWriter(ctx); err != nil {
		return err
	}
	// A commit whose reply never came may still arrive. Taking the next number
	// decides that before its chunks are removed.
	if err := r.log(ctx, entry{Kind: runFailing}); err != nil {
		return err
	}
	if err := r.settleOthers(ctx); err != nil {
		return err
	}
	return r.recover(ctx, *r.State().Run(r.id))
}

// settleOthers deals with abandoned runs. Only the last of them to commit can
// have a rewrite pending, and cleaning up after the others needs it applied.
func (r *Run) settleOthers(ctx context.Context) error {
	if len(r.beforeRecovery) > 0 {
		if err := r.Note(ctx, Commit{Documents: r.beforeRecovery}); err != nil {
			return err
		}
		r.beforeRecovery = nil
	}
	for _, pending := range []bool{true, false} {
		for _, left := range r.State().Unsettled() {
			if (left.Pending != nil) != pending {
				continue
			}
			if err := r.Store().Revoke(ctx, left.ID); err != nil {
				return err
			}
			if err := r.recover(ctx, left); err != nil {
				return fmt.Errorf("recovering run %s: %w", left.ID, err)
			}
		}
	}
	return nil
}

func (r *Run) recover(ctx context.Context, left RunRecord) error {
	if !r.passesOver(left) {
		if err := r.finishOrUndo(ctx, left); err != nil {
			return err
		}
	}
	staged, err := stagedBy(ctx, r.Store(), left.ID)
	if err != nil {
		return err
	}
	if err := r.deleteAll(ctx, staged); err != nil {
		return err
	}
	return r.log(ctx, entry{Kind: runRecovered, Run: left.ID})
}

// finishOrUndo finishes what a run committed, and undoes what it did not.
func (r *Run) finishOrUndo(ctx context.Context, left RunRecord) error {
	if left.Pending != nil {
		rest, err := r.remainingOf(ctx, left)
		if err != nil {
			return err
		}
		if err := r.applyRewrite(ctx, rest); err != nil {
			return err
		}
	}
	if r.State().Adopting || left.Adopt && left.Commits == 0 { // the data is still another tool's
		return nil
	}
	if err := r.flushAfter(ctx, r.publisher.Clean(ctx, r, left)); err != nil {
		return err
	}
	if left.Commits == 0 && r.State().Version > 0 { // it has published nothing, and another tool may have
		return nil
	}
	if err := r.checkBeforePublishing(ctx, left); err != nil {
		return err
	}
	return r.publish(ctx)
}

// checkBeforePublishing notices a copy that was taken during a run, and whose log is ahead of its data.
// A forced run may have come to bring what is lacking.
func (r *Run) checkBeforePublishing(ctx context.Context, left RunRecord) error {
	guard, guards := r.publisher.(Guard)
	if !guards || left.ID == r.id || r.claim.Force || r.claim.Slots != nil {
		return nil
	}
	return guard.CheckBeforePublishing(ctx, r.Store(), r.State())
}

package chunkmanager

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/firecube/firecube/storage"
)

// Publisher is the template's part in showing commits to readers. It works from
// the run's State alone, since it also finishes for runs that died, and each call
// may be repeated. The run flushes the Writer after each call.
type Publisher interface {
	// Hide makes readers see less, never something wrong, while a rewrite is applied.
	Hide(ctx context.Context, run *Run, what json.RawMessage) error
	// Publish makes the metadata say what the State says; for a new product, that
	// it is empty. It is not called for slot workers, which write no metadata.
	Publish(ctx context.Context, run *Run) error
	// Clean undoes what a run (maybe this one) wrote in place and did not commit:
	// what it declared and, unless it was a slot worker, anything past the end. That
	// run's rewrite has been applied, and Publish follows, unable to trust that
	// stored metadata is what it last wrote.
	Clean(ctx context.Context, run *Run, left RunRecord) error
}

// rewriters is how many moves or deletes are started at once.
const rewriters = 16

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

// settle shows a logged commit to readers.
func (r *Run) settle(ctx context.Context, owner string, rewrite *Rewrite) error {
	if err := r.applyRewrite(ctx, rewrite); err != nil {
		return err
	}
	if err := r.publish(ctx); err != nil || rewrite == nil {
		return err
	}
	return r.log(ctx, entry{Kind: applied, Run: owner})
}

func (r *Run) applyRewrite(ctx context.Context, w *Rewrite) error {
	if w == nil {
		return nil
	}
	if r.claim.Slots == nil {
		if err := r.flushAfter(ctx, r.publisher.Hide(ctx, r, w.Hide)); err != nil {
			return err
		}
	}
	if err := r.deleteAll(ctx, w.Deletes); err != nil {
		return err
	}
	return r.flushAfter(ctx, each(w.Moves, func(move Move) error {
		return storage.UnlessMissing(r.writer.Move(ctx, move.From, move.To))
	}))
}

func (r *Run) deleteAll(ctx context.Context, keys []string) error {
	return r.flushAfter(ctx, each(keys, func(key string) error { return r.writer.Delete(ctx, key) }))
}

func each[T any](all []T, do func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(rewriters)
	for _, one := range all {
		if failed.Err() == nil {
			group.Go(func() error { return do(one) })
		}
	}
	return group.Wait()
}

func (r *Run) publish(ctx context.Context) error {
	if r.claim.Slots != nil || r.State().Adopting {
		return nil
	}
	return r.flushAfter(ctx, r.publisher.Publish(ctx, r))
}

func (r *Run) flushAfter(ctx context.Context, err error) error {
	if err != nil {
		return err
	}
	return r.writer.Flush(ctx)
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
	if err := r.applyRewrite(ctx, left.Pending); err != nil {
		return err
	}
	if !r.State().Adopting {
		if err := r.flushAfter(ctx, r.publisher.Clean(ctx, r, left)); err != nil {
			return err
		}
	}
	if err := r.publish(ctx); err != nil {
		return err
	}
	var staged []string
	for object, err := range r.Store().List(ctx, stagingFolder(left.ID)) {
		if err != nil {
			return err
		}
		staged = append(staged, object.Key)
	}
	if err := r.deleteAll(ctx, staged); err != nil {
		return err
	}
	return r.log(ctx, entry{Kind: runRecovered, Run: left.ID})
}

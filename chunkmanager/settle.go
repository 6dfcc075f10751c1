package chunkmanager

import (
	"context"
	"encoding/json"
)

// Publisher is the template's part in showing commits to readers. It works from
// the run's State alone, since it also finishes for runs that died, and each call
// may be repeated. The run flushes the Writer after each call.
type Publisher interface {
	// Hide makes readers see less, never something wrong, while a rewrite is applied.
	Hide(ctx context.Context, run *Run, what json.RawMessage) error
	// Publish makes the metadata say what the State says; for a new product, that
	// it is empty. Slot workers write no metadata, so they call it only for a Rewrite.Change.
	Publish(ctx context.Context, run *Run) error
	// Clean undoes what a run (maybe this one) wrote in place and did not commit:
	// what it declared and, unless it was a slot worker, anything past the end. That
	// run's rewrite has been applied, and if it has committed anything Publish follows,
	// unable to trust that stored metadata is what it last wrote.
	Clean(ctx context.Context, run *Run, left RunRecord) error
}

// settle shows a logged commit to readers.
func (r *Run) settle(ctx context.Context, rewrite *Rewrite) error {
	if rewrite == nil {
		return r.publish(ctx)
	}
	if err := r.applyRewrite(ctx, rewrite); err != nil {
		return err
	}
	if err := r.publish(ctx); err != nil {
		return err
	}
	return r.log(ctx, entry{Kind: applied})
}

func (r *Run) publish(ctx context.Context) error {
	if r.State().Adopting || r.claim.Slots != nil && len(r.State().Publishing()) == 0 {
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

package chunkmanager

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/firecube/firecube/storage"
)

// Run is a held claim. Writer, Store and StagingKey are safe for concurrent use;
// the other methods are not.
type Run struct {
	manager   *Manager
	id        string
	claim     Claim
	publisher Publisher
	writer    storage.Writer
	staged    atomic.Int64
	// writeFailed says that the store may yet apply a write that it reported as failed.
	writeFailed atomic.Bool
	// beforeRecovery are documents to log before dead runs are recovered.
	beforeRecovery map[string]json.RawMessage

	lease     lease
	nextKey   atomic.Pointer[string]
	stop      context.CancelFunc
	stopped   chan struct{}
	hasBeaten bool
}

// NewRunID returns a unique id that is safe as a file name.
func NewRunID(plugin string) string {
	var unique [16]byte
	_, _ = rand.Read(unique[:]) // never fails
	safe := func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}
	return fmt.Sprintf("%s-%x", strings.Map(safe, plugin+"-"+self().Host), unique)
}

func newRun(m *Manager, id string, claim Claim, publisher Publisher) *Run {
	if claim.Lease <= 0 {
		claim.Lease = defaultLease
	}
	running.Store(id, true)
	return &Run{manager: m, id: id, claim: claim, publisher: publisher, lease: lease{length: claim.Lease}}
}

// ID is the run's id.
func (r *Run) ID() string { return r.id }

// Slots is the range that a slot worker may write, and nil for any other run.
func (r *Run) Slots() *SlotRange { return r.claim.Slots }

// State is the product with every commit so far. Ask again after a commit.
func (r *Run) State() *State { return r.manager.State() }

// Store reads the product.
func (r *Run) Store() storage.Store { return r.manager.store }

// Writer changes the product, for as long as the run holds its claim. Ask again for each batch.
func (r *Run) Writer() storage.Writer { return r.writer }

// Held fails once the run may have lost its claim. It is for a change that cannot go through the Writer.
func (r *Run) Held() error { return r.lease.held() }

// StagingKey returns a new key that no reader sees, for an object that a Move will place.
func (r *Run) StagingKey() string { return fmt.Sprintf("%s/%d", stagingFolder(r.id), r.staged.Add(1)) }

func stagingFolder(run string) string { return Folder + "/staging/" + run }

// start follows the logged claim: it opens the writer and settles earlier runs.
func (r *Run) start(ctx context.Context) error {
	var beating context.Context
	beating, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.stopped = make(chan struct{})
	r.noteNextKey()
	go r.beat(beating)

	if err := r.openWriter(ctx); err != nil {
		return err
	}
	if merged := r.manager.laneEntries(); r.claim.Slots == nil && len(merged) > 0 {
		if err := r.log(ctx, entry{Kind: lanesMerged, Merged: merged}); err != nil {
			return err
		}
	}
	if err := r.settleOthers(ctx); err != nil {
		return err
	}
	if r.State().Version == 0 { // a new product opens, empty, from the start
		return r.publish(ctx)
	}
	return nil
}

func (r *Run) openWriter(ctx context.Context) error {
	writer, err := r.Store().Writer(context.WithoutCancel(ctx), r.id, r.lease.held)
	if err != nil {
		return err
	}
	r.writer = watchedWriter{writer, &r.writeFailed}
	return nil
}

// Declare logs, in the template's own terms, what the run is about to write in
// place before its next commit, so that Clean can undo it. A slot worker declares
// every write. Other runs need not declare what they write past the end.
func (r *Run) Declare(ctx context.Context, what json.RawMessage) error {
	return r.log(ctx, entry{Kind: intent, Intent: what})
}

// Commit makes what was written durable, logs the commit and shows it to readers.
// After an error the caller calls Rollback or End.
func (r *Run) Commit(ctx context.Context, commit Commit) error {
	if err := commit.Rewrite.check(); err != nil {
		return err
	}
	if err := r.Note(ctx, commit); err != nil {
		return err
	}
	return r.settle(ctx, commit.Rewrite)
}

// Note logs a commit that changes nothing that readers see.
func (r *Run) Note(ctx context.Context, commit Commit) error {
	if err := r.writer.Flush(ctx); err != nil {
		return err
	}
	return r.log(ctx, entry{Kind: committed, Commit: &commit})
}

// End releases the claim. With a failure it first undoes whatever was not
// committed; if it cannot, the run counts as dead and the next one does that.
func (r *Run) End(ctx context.Context, failure error) error {
	ctx = context.WithoutCancel(ctx)
	defer r.release()
	ended := entry{Kind: runEnded}
	if failure != nil {
		if own := r.State().Run(r.id); own != nil && r.writeFailed.Load() {
			ended.UndoAgain = own.Intents
		}
		if err := r.Rollback(ctx); err != nil {
			return fmt.Errorf("the run could not clean up, which the next one with --resume will do: %w", err)
		}
		ended.Reason = failure.Error()
	} else if r.claim.Slots == nil {
		// The claim is still held, so that a copy of the product is not made meanwhile.
		ended.Packed = r.manager.packOldEntries(ctx)
	}
	r.stopBeating()
	if err := errors.Join(r.writer.Close(), r.log(ctx, ended)); err != nil {
		return err
	}
	// The product is whole without the rest, so a failure of it is none of the run.
	if r.hasBeaten {
		_ = r.Store().Delete(ctx, heartbeatKey(r.id))
	}
	if r.claim.Slots == nil && r.manager.cacheDue() {
		_ = r.manager.updateCache(ctx)
	}
	return nil
}

func (r *Run) stopBeating() {
	if r.stop != nil {
		r.stop()
		<-r.stopped
	}
}

func (r *Run) release() {
	r.stopBeating()
	if r.writer != nil {
		_ = r.writer.Close()
	}
	running.Delete(r.id)
}

// log appends an entry, by default about this run, unless the run was taken over.
func (r *Run) log(ctx context.Context, e entry) error {
	if e.Run == "" {
		e.Run = r.id
	}
	for {
		if err := r.checkOwner(); err != nil {
			return err
		}
		err := r.manager.append(ctx, r.claim.Slots, e)
		r.noteNextKey()
		if !errors.Is(err, errLostRace) {
			return err
		}
	}
}

func (r *Run) checkOwner() error {
	if own := r.State().Run(r.id); own == nil || own.Status != Started {
		r.lease.lost.Store(true)
		return r.lease.held()
	}
	return nil
}

// noteNextKey tells the heartbeat where a takeover would be logged.
func (r *Run) noteNextKey() {
	own := &r.manager.main
	if r.claim.Slots != nil {
		own = &r.manager.lane(*r.claim.Slots).log
	}
	r.nextKey.Store(new(own.key(own.length + 1)))
}

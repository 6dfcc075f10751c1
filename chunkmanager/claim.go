package chunkmanager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// defaultLease is how long a silent run keeps its claim.
const defaultLease = time.Minute

// Claim is what a run asks for.
type Claim struct {
	// Plugin is the product, or the maintenance command.
	Plugin string `json:"plugin"`
	Format string `json:"format"`
	// Version is that of the firecube that ran, and so wrote the run's spans. Format 1 has none.
	Version string `json:"version,omitempty"`
	// Slots is the range that a slot worker writes; nil claims the whole product.
	Slots *SlotRange    `json:"slots,omitempty"`
	Lease time.Duration `json:"lease_ns"`
	// Adopt starts a log beside foreign data, which stays untouched until the first commit.
	Adopt bool `json:"adopt,omitempty"`
	// Force lets the run go on where a dead run's staged objects are lost, since it brings their items.
	Force bool `json:"force,omitempty"`
}

// Domain names what is claimed.
func (c Claim) Domain() string {
	if c.Slots == nil {
		return "product"
	}
	return c.Slots.String()
}

// ClaimError refuses a run because another one holds the claim.
type ClaimError struct {
	Holder RunRecord
	Dead   bool
}

func (e *ClaimError) Error() string {
	age := time.Since(e.Holder.StartedAt).Round(time.Second)
	holder := fmt.Sprintf("run %s on host %s, started %s ago,", e.Holder.ID, e.Holder.Owner.Host, age)
	if e.Dead {
		return holder + " died before it ended; run again with --resume to recover and finish it"
	}
	return fmt.Sprintf("%s is writing the %s; wait for it to end (if it has died, --resume takes over within %s)",
		holder, e.Holder.Domain(), e.Holder.Lease)
}

// Begin claims the product, or the slots that the manager was opened for, and
// settles what earlier runs left unfinished. Afterwards State is up to date. With
// takeOver, dead runs lose their claims. The caller must End the run.
func (m *Manager) Begin(ctx context.Context, id string, claim Claim, publisher Publisher, takeOver bool) (*Run, error) {
	claim.Slots = m.slots
	run := newRun(m, id, claim, publisher)
	for claimed := false; !claimed; {
		err := m.clearClaims(ctx, run, takeOver)
		if err == nil {
			run.beforeRecovery, err = run.checkBeforeRecovery(ctx)
		}
		if err == nil {
			// A signal in between would leave a claim that looks like a crash.
			claimed, err = m.tryClaim(context.WithoutCancel(ctx), run)
		}
		if err == nil && !claimed {
			// Both rivals may have stepped back, so they come again at different times.
			err = cmp.Or(sleep(ctx, rand.N(200*time.Millisecond)), m.Refresh(ctx))
		}
		if err != nil && !errors.Is(err, errLostRace) {
			run.release()
			return nil, err
		}
	}
	if err := run.start(ctx); err != nil {
		// The log gets no error from here, since only the caller can mask its secrets.
		return nil, errors.Join(err, run.End(ctx, errors.New("it failed as it started")))
	}
	return run, nil
}

// clearClaims leaves no other run in the way, or refuses.
func (m *Manager) clearClaims(ctx context.Context, run *Run, takeOver bool) error {
	if !run.claim.Adopt {
		if err := m.CheckTarget(ctx, run.claim.Format); err != nil {
			return err
		}
	}
	if err := m.CheckClaims(ctx, takeOver); err != nil {
		return err
	}
	for _, holder := range m.State().Claims() {
		if err := m.abandon(ctx, holder, "taken over by run "+run.id); err != nil {
			return err
		}
	}
	if left, found := m.unsettledElsewhere(); found {
		return m.settleElsewhere(ctx, run, left)
	}
	return nil
}

// unsettledElsewhere finds a run that a slot worker must clean up after, and cannot under its own claim.
func (m *Manager) unsettledElsewhere() (RunRecord, bool) {
	for _, left := range m.State().Unsettled() {
		if m.slots != nil && (left.Slots == nil || *left.Slots != *m.slots) {
			return left, true
		}
	}
	return RunRecord{}, false
}

// settleElsewhere cleans up after a run whose domain is not this slot worker's,
// under a claim of that domain, since other workers may want the rest of it.
func (m *Manager) settleElsewhere(ctx context.Context, worker *Run, left RunRecord) error {
	other, err := OpenSlots(ctx, m.store, left.Slots)
	if err != nil {
		return err
	}
	claim := Claim{
		Plugin: "recovery", Format: worker.claim.Format, Lease: worker.claim.Lease, Force: worker.claim.Force,
	}
	run, err := other.Begin(ctx, NewRunID(claim.Plugin), claim, worker.publisher, true)
	if err == nil {
		err = run.End(ctx, nil)
	}
	if err == nil {
		err = m.Refresh(ctx)
	}
	if err != nil {
		return err
	}
	return errLostRace // the premises have changed, so they are checked again
}

// tryClaim logs the run's start, and only then looks for rivals in other logs. Of
// two runs that do so at least one sees the other, and steps back.
func (m *Manager) tryClaim(ctx context.Context, run *Run) (bool, error) {
	epoch := m.epoch
	run.lease.renewed(time.Now())
	start := entry{Kind: runStarted, Run: run.id, Claim: &run.claim, Owner: self()}
	if err := m.append(ctx, m.slots, start); err != nil {
		return false, err
	}
	unread := m.Refresh(ctx)
	if m.slots != nil && m.epoch != epoch { // the start is in a lane that nobody reads
		return false, unread
	}
	_, mustSettle := m.unsettledElsewhere()
	hasRival := len(m.State().Claims()) > 1
	if unread != nil || mustSettle || hasRival {
		return false, cmp.Or(unread, run.log(ctx, entry{Kind: runWithdrawn}))
	}
	return true, run.checkOwner()
}

// Abandon ends another run's claim. That run can commit nothing more, and the
// next writer cleans up after it.
func (m *Manager) Abandon(ctx context.Context, id, reason string) error {
	for {
		holder := m.State().Run(id)
		if holder == nil || holder.Status != Started {
			return fmt.Errorf("run %s holds no claim; `firecube chunks claims list` shows those that do", id)
		}
		if err := m.abandon(ctx, *holder, reason); !errors.Is(err, errLostRace) {
			return err
		}
	}
}

func (m *Manager) abandon(ctx context.Context, holder RunRecord, reason string) error {
	if err := m.append(ctx, holder.Slots, entry{Kind: runAbandoned, Run: holder.ID, Reason: reason}); err != nil {
		return err
	}
	return errors.Join(m.store.Revoke(ctx, holder.ID), m.store.Delete(ctx, heartbeatKey(holder.ID)))
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

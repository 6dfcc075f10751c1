package chunkmanager

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/firecube/firecube/storage"
)

const beatsPerLease = 6

// HeartbeatInterval is how often a run renews its claim.
func (c Claim) HeartbeatInterval() time.Duration { return c.Lease / beatsPerLease }

// longestSilence is how long a run goes on writing with no renewal.
func longestSilence(lease time.Duration) time.Duration { return lease * 2 / 3 }

func heartbeatKey(run string) string { return Folder + "/heartbeats/" + run }

// lease is a run's own view of its claim.
type lease struct {
	length time.Duration
	last   atomic.Pointer[time.Time]
	lost   atomic.Bool
}

func (l *lease) renewed(at time.Time) { l.last.Store(&at) }

// held fails well before another run may take over, and for good: a takeover
// could have happened in the gap.
func (l *lease) held() error {
	last := *l.last.Load()
	// The monotonic clock stands still while a machine sleeps; the wall clock does not.
	silence := max(time.Since(last), time.Since(last.Round(0)))
	if silence > longestSilence(l.length) {
		l.lost.Store(true)
	}
	if l.lost.Load() {
		return fmt.Errorf("%w: it was taken over, or could not renew it in time; run again with --resume",
			storage.ErrFenced)
	}
	return nil
}

// beat renews the lease until ctx ends. It also notices a takeover between
// commits, which no store but the local one would fence off otherwise.
func (r *Run) beat(ctx context.Context) {
	defer close(r.stopped)
	for sleep(ctx, r.claim.HeartbeatInterval()) == nil && r.lease.held() == nil {
		now := time.Now()
		r.hasBeaten = true
		attempt, cancel := context.WithTimeout(ctx, 2*r.claim.HeartbeatInterval())
		err := r.manager.store.Put(attempt, heartbeatKey(r.id), now.UTC().AppendFormat(nil, time.RFC3339Nano))
		if err == nil && r.lease.held() == nil {
			r.lease.renewed(now)
		}
		if data, unread := r.manager.store.Get(attempt, *r.nextKey.Load()); unread == nil {
			if next, _ := parseEntry(data); next.Kind == runAbandoned && next.Run == r.id {
				r.lease.lost.Store(true)
			}
		}
		cancel()
	}
}

package chunkmanager

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/firecube/firecube/storage"
)

// Owner is the process of a run.
type Owner struct {
	Host string `json:"host"`
	// Namespace is equal for processes that can see each other by PID, and
	// empty where the system cannot tell.
	Namespace string `json:"namespace,omitempty"`
	PID       int    `json:"pid"`
	// Birth tells the process from a later one with its PID.
	Birth string `json:"birth,omitempty"`
}

var self = sync.OnceValue(func() *Owner {
	host, _ := os.Hostname()
	birth, _ := processBirth(os.Getpid())
	return &Owner{Host: host, Namespace: processNamespace(), PID: os.Getpid(), Birth: birth}
})

// running holds the ids of this process's runs, since a process may outlive one.
var running sync.Map

// maxClockSkew is how far apart hosts' clocks may be. S3 refuses requests past it too.
const maxClockSkew = 15 * time.Minute

type verdict int

const (
	alive verdict = iota
	// The heartbeat's time alone decides these two, and another host's clock wrote it.
	probablyAlive
	probablyDead
	dead
)

// judge says at once whether a run is alive, and when it last showed that.
func (m *Manager) judge(ctx context.Context, run RunRecord) (verdict, time.Time, error) {
	local := run.Owner == *self() || run.Owner.Namespace != "" && run.Owner.Namespace == self().Namespace
	if local && hasExited(run) {
		return dead, time.Time{}, nil
	}
	beat, err := m.LastHeartbeat(ctx, run)
	switch left := run.Lease - time.Since(beat); {
	case err != nil || local && left > 0:
		return alive, beat, err
	case local || left < -maxClockSkew:
		return dead, beat, nil
	case left > 0:
		return probablyAlive, beat, nil
	}
	return probablyDead, beat, nil
}

func hasExited(run RunRecord) bool {
	if run.Owner == *self() {
		_, found := running.Load(run.ID)
		return !found
	}
	birth, exists := processBirth(run.Owner.PID)
	return !exists || birth != "" && birth != run.Owner.Birth
}

// vigil is a heartbeat of another host's run, which is dead unless it changes by the deadline.
type vigil struct{ beat, deadline time.Time }

// CheckClaims refuses if another run is alive or, unless takeOver is set, dead. With
// takeOver it watches other hosts' runs, all together, for up to one lease. If it
// does not refuse, every claim in the State is dead. It writes nothing.
func (m *Manager) CheckClaims(ctx context.Context, takeOver bool) error {
	vigils := map[string]vigil{}
	for first := true; ; first = false {
		var pause time.Duration
		for _, holder := range m.State().Claims() {
			now := time.Now()
			verdict, beat, err := m.judge(ctx, holder)
			if err != nil {
				return err
			}
			if first {
				// Whatever its clock says, a holder has stopped once we have seen it silent for that long.
				patience := min(max(holder.Lease-now.Sub(beat), longestSilence(holder.Lease)), holder.Lease)
				vigils[holder.ID] = vigil{beat, now.Add(patience)}
			}
			switch watched, known := vigils[holder.ID]; {
			case !takeOver:
				return &ClaimError{Holder: holder, Dead: verdict >= probablyDead}
			case verdict == dead:
			case verdict == alive || !known || beat.After(watched.beat):
				return &ClaimError{Holder: holder}
			case now.Before(watched.deadline):
				if first && pause == 0 && m.OnWait != nil {
					m.OnWait(holder, watched.deadline.Sub(now))
				}
				pause = min(time.Second, holder.HeartbeatInterval(), watched.deadline.Sub(now))
			}
		}
		if pause == 0 {
			return nil
		}
		if err := cmp.Or(sleep(ctx, pause), m.Refresh(ctx)); err != nil {
			return err
		}
	}
}

// Stale reports whether a run that holds a claim seems to have died.
func (m *Manager) Stale(ctx context.Context, run RunRecord) (bool, error) {
	verdict, _, err := m.judge(ctx, run)
	return verdict >= probablyDead, err
}

// LastHeartbeat is when a run last showed that it is alive, by its own clock.
func (m *Manager) LastHeartbeat(ctx context.Context, run RunRecord) (time.Time, error) {
	data, err := m.store.Get(ctx, heartbeatKey(run.ID))
	if err != nil {
		return run.StartedAt, storage.UnlessMissing(err)
	}
	beat, _ := time.Parse(time.RFC3339Nano, string(data)) // a damaged one proves nothing
	if beat.Before(run.StartedAt) {
		return run.StartedAt, nil
	}
	return beat, nil
}

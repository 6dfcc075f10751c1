package chunkmanager

import (
	"context"
	"os"
	"sync"
	"time"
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

// judge says whether a run is alive. With watch it waits until that is certain.
func (m *Manager) judge(ctx context.Context, run RunRecord, watch bool) (verdict, error) {
	local := run.Owner == *self() || run.Owner.Namespace != "" && run.Owner.Namespace == self().Namespace
	if local && hasExited(run) {
		return dead, nil
	}
	beat, err := m.LastHeartbeat(ctx, run)
	if err != nil {
		return alive, err
	}
	left := run.Lease - time.Since(beat)
	switch {
	case local && left > 0:
		return alive, nil
	case local || left < -maxClockSkew:
		return dead, nil
	case watch:
		return m.watch(ctx, run, beat, min(max(left, 2*run.Lease/beatsPerLease), run.Lease))
	case left > 0:
		return probablyAlive, nil
	}
	return probablyDead, nil
}

func hasExited(run RunRecord) bool {
	if run.Owner == *self() {
		_, found := running.Load(run.ID)
		return !found
	}
	birth, exists := processBirth(run.Owner.PID)
	return !exists || birth != "" && birth != run.Owner.Birth
}

// watch waits for a run to renew its heartbeat. One that ends meanwhile counts as
// dead: taking it over then loses the race for the log, and the caller reads on.
func (m *Manager) watch(ctx context.Context, run RunRecord, beat time.Time, patience time.Duration) (verdict, error) {
	for end := time.Now().Add(patience); time.Now().Before(end); {
		if err := sleep(ctx, min(time.Second, run.Lease/beatsPerLease)); err != nil {
			return alive, err
		}
		latest, err := m.LastHeartbeat(ctx, run)
		if err == nil {
			err = m.Refresh(ctx)
		}
		if err != nil {
			return alive, err
		}
		if now := m.State().Run(run.ID); now == nil || now.Status != Started {
			return dead, nil
		}
		if latest.After(beat) {
			return alive, nil
		}
	}
	return dead, nil
}

// Stale reports whether a run that holds a claim seems to have died.
func (m *Manager) Stale(ctx context.Context, run RunRecord) (bool, error) {
	verdict, err := m.judge(ctx, run, false)
	return verdict >= probablyDead, err
}

// LastHeartbeat is when a run last showed that it is alive, by its own clock.
func (m *Manager) LastHeartbeat(ctx context.Context, run RunRecord) (time.Time, error) {
	data, err := m.store.Get(ctx, heartbeatKey(run.ID))
	if err != nil {
		return run.StartedAt, ignoreNotFound(err)
	}
	beat, _ := time.Parse(time.RFC3339Nano, string(data)) // a damaged one proves nothing
	if beat.Before(run.StartedAt) {
		return run.StartedAt, nil
	}
	return beat, nil
}

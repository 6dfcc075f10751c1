package chunkmanager

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/firecube/firecube/storage"
)

// Manager reads and extends one product's log. It is not safe for concurrent use.
type Manager struct {
	// OnWait, if set, is told before another host's run is watched, and for how long.
	OnWait func(holder RunRecord, patience time.Duration)

	store storage.Store
	// slots limits the lanes that are read to those that overlap it.
	slots *SlotRange
	main  log
	// base is the fold of the main log, and view that of the lanes on top of it.
	base, view *State
	epoch      int64
	lanes      map[SlotRange]*lane
	// packed counts the main log's entries that are known to be in packs.
	packed int64
	// snapshotAt is the length of the main log that the stored snapshot covers, and cachedAt that with its supplement.
	snapshotAt, cachedAt int64
	// snapshotID names the last entry in that snapshot, and snapshotBytes is its stored size.
	snapshotID    string
	snapshotBytes int
	// vacant is set once a target with no log was found to hold nothing else either.
	vacant bool
}

// Open reads a product's log, and writes nothing. A target with no log has an empty State.
func Open(ctx context.Context, store storage.Store) (*Manager, error) {
	return OpenSlots(ctx, store, nil)
}

// OpenSlots is Open for the worker of a slot range, to which other ranges' work is invisible.
func OpenSlots(ctx context.Context, store storage.Store, slots *SlotRange) (*Manager, error) {
	m := newManager(store, slots)
	if err := m.loadSnapshot(ctx); err != nil {
		return nil, err
	}
	if err := m.Refresh(ctx); err != nil {
		return nil, err
	}
	if m.cachedAt == 0 && m.main.length > 0 {
		return m, m.checkNoLaterBlock(ctx)
	}
	return m, nil
}

// checkNoLaterBlock refuses a log that seems to end early because a pack is lost. A run would
// take what the later entries stored for leftovers, and delete it.
func (m *Manager) checkNoLaterBlock(ctx context.Context) error {
	later := (blockOf(m.main.length) + 1).first()
	if _, err := m.store.Get(ctx, m.main.key(later)); err != nil {
		return storage.UnlessMissing(err)
	}
	return m.checkReaches(ctx, later)
}

func newManager(store storage.Store, slots *SlotRange) *Manager {
	return &Manager{
		store: store, slots: slots, main: log{store: store, folder: Folder + "/log", isMain: true},
		base: new(State).withMaps(), lanes: map[SlotRange]*lane{},
	}
}

// Store is the product's store.
func (m *Manager) Store() storage.Store { return m.store }

// State is the product as last read or written. Ask again after either.
func (m *Manager) State() *State {
	if len(m.lanes) == 0 {
		return m.base
	}
	if m.view == nil {
		m.view = m.base.clone()
		for _, e := range m.laneEntries() {
			m.view.apply(&e)
		}
	}
	return m.view
}

// Refresh reads what others have logged meanwhile.
func (m *Manager) Refresh(ctx context.Context) error {
	if err := m.main.catchUp(ctx, m.applyMain); err != nil || m.main.length == 0 {
		return err
	}
	return m.readLanes(ctx)
}

// Revisit is Refresh after a long while, in which the product may have been removed or unmounted.
func (m *Manager) Revisit(ctx context.Context) error {
	m.vacant = false
	if m.main.length > 0 {
		if there, err := m.main.holds(ctx, m.main.length, m.main.lastID); !there {
			return cmp.Or(err, m.main.lost())
		}
	}
	return m.Refresh(ctx)
}

func (m *Manager) applyMain(e *entry) {
	m.base.apply(e)
	m.view = nil
	m.packed = max(m.packed, e.Packed)
	if e.Kind == lanesMerged {
		m.epoch = m.main.length
		clear(m.lanes)
	}
}

// append adds an entry to the log of a claim: its lane, or the main log for nil.
// After errLostRace the winner has been read.
func (m *Manager) append(ctx context.Context, slots *SlotRange, e entry) error {
	target := &m.main
	if slots != nil {
		target, e.Order = &m.lane(*slots).log, m.nextOrder()
	}
	err := target.append(ctx, &e)
	switch {
	case errors.Is(err, errLostRace):
		if err := m.Refresh(ctx); err != nil {
			return err
		}
	case err != nil:
	case slots == nil:
		m.applyMain(&e)
	default:
		m.lanes[*slots].entries = append(m.lanes[*slots].entries, e)
		if m.view != nil {
			m.view.apply(&e)
		}
	}
	return err
}

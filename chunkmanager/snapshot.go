package chunkmanager

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/firecube/firecube/storage"
)

// SnapshotKey is the object that caches the fold of the main log. It is derived:
// one that is missing, damaged or of another layout is ignored and written anew.
const SnapshotKey = Folder + "/snapshot"

// snapshotLayout changes whenever State does, since gob would drop fields silently.
const snapshotLayout = 9

// A run ends with a new snapshot or supplement once the log has grown past either limit.
const (
	maxTailEntries = 12
	maxTailBytes   = 1 << 20
)

type snapshot struct {
	Layout, Format int
	Length, Epoch  int64
	Packed         int64
	LastID         string
	State          *State
	// bytes is the stored size, and is not stored itself.
	bytes int
}

func (m *Manager) loadSnapshot(ctx context.Context) error {
	data, err := m.store.Get(ctx, SnapshotKey)
	if err != nil {
		return storage.UnlessMissing(err)
	}
	var s snapshot
	if !decodeCache(data, &s) || s.Layout != snapshotLayout || s.Format != FormatVersion || s.State == nil {
		return nil
	}
	s.bytes = len(data)
	if s.bytes >= largeSnapshot {
		if loaded, err := m.loadSupplement(ctx, &s); loaded || err != nil {
			return err
		}
	}
	// It may be left over from an earlier product at the same place.
	if fits, err := m.main.holds(ctx, s.Length, s.LastID); !fits {
		return err
	}
	m.startFrom(&s)
	return nil
}

// startFrom makes the manager one that has read a snapshot and nothing after it.
func (m *Manager) startFrom(s *snapshot) {
	m.base, m.epoch, m.packed = s.State.withMaps(), s.Epoch, s.Packed
	m.cachedAt, m.snapshotAt, m.snapshotID, m.snapshotBytes = s.Length, s.Length, s.LastID, s.bytes
	m.main.length, m.main.lastID, m.main.bytes, m.main.tail = s.Length, s.LastID, 0, nil
}

func (m *Manager) cacheDue() bool {
	return m.main.length-m.cachedAt >= maxTailEntries || m.main.bytes >= maxTailBytes
}

func (m *Manager) writeSnapshot(ctx context.Context) error {
	s := snapshot{
		Layout: snapshotLayout, Format: FormatVersion,
		Length: m.main.length, Epoch: m.epoch, Packed: m.packed, LastID: m.main.lastID, State: m.base,
	}
	data, err := encodeCache(s)
	if err != nil {
		return err
	}
	if err := m.store.Put(ctx, SnapshotKey, data); err != nil {
		return err
	}
	s.bytes = len(data)
	m.startFrom(&s)
	return nil
}

func encodeCache(value any) ([]byte, error) {
	var data bytes.Buffer
	compressor := s2.NewWriter(&data, s2.WriterConcurrency(1))
	err := errors.Join(gob.NewEncoder(compressor).Encode(value), compressor.Close())
	return data.Bytes(), err
}

func decodeCache(data []byte, value any) (sound bool) {
	return gob.NewDecoder(s2.NewReader(bytes.NewReader(data))).Decode(value) == nil
}

// SnapshotStatus describes a product's snapshot.
type SnapshotStatus struct {
	// Covered counts the log entries in the snapshot and its supplement (0 if there is none), and Tail those after.
	Covered, Tail int64
	Items         int
	Written       time.Time
}

// SnapshotStatus describes the snapshot that the log was opened with.
func (m *Manager) SnapshotStatus(ctx context.Context) (SnapshotStatus, error) {
	status := SnapshotStatus{Covered: m.cachedAt, Tail: m.main.length - m.cachedAt, Items: len(m.base.Items)}
	if m.cachedAt == 0 {
		return status, nil
	}
	latest := SnapshotKey
	if m.cachedAt > m.snapshotAt {
		latest = supplementKey
	}
	object, err := m.store.Stat(ctx, latest)
	status.Written = object.ModTime
	return status, err
}

// RebuildSnapshot reads the whole log, checks that it has no gap, and writes a new snapshot.
func (m *Manager) RebuildSnapshot(ctx context.Context) error {
	_, highest, err := numbersIn(ctx, m.store, m.main.folder, ".json")
	if err != nil {
		return err
	}
	fresh := newManager(m.store, nil)
	if err := fresh.checkReaches(ctx, highest); err != nil {
		return err
	}
	*m = *fresh
	return m.writeSnapshot(ctx)
}

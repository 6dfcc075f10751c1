package chunkmanager

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/firecube/firecube/storage"
)

// SnapshotKey is the object that caches the fold of the main log. It is derived:
// one that is missing, damaged or of another layout is ignored and written anew.
const SnapshotKey = Folder + "/snapshot"

// snapshotLayout changes whenever State does, since gob would drop fields silently.
const snapshotLayout = 9

// A run ends with a new snapshot once the log has grown past either limit.
const (
	maxTailEntries = 12
	maxTailBytes   = 1 << 20
)

type snapshot struct {
	Layout, Format int
	Length, Epoch  int64
	LastID         string
	State          *State
}

func (m *Manager) loadSnapshot(ctx context.Context) error {
	data, err := m.store.Get(ctx, SnapshotKey)
	if err != nil {
		return storage.UnlessMissing(err)
	}
	var s snapshot
	err = gob.NewDecoder(s2.NewReader(bytes.NewReader(data))).Decode(&s)
	if usable := err == nil && s.Layout == snapshotLayout && s.Format == FormatVersion && s.State != nil; !usable {
		return nil
	}
	// It may be left over from an earlier product at the same place.
	if fits, err := m.main.holds(ctx, s.Length, s.LastID); !fits {
		return err
	}
	m.base, m.epoch, m.snapshotAt = s.State.withMaps(), s.Epoch, s.Length
	m.main.length, m.main.lastID = s.Length, s.LastID
	return nil
}

func (m *Manager) snapshotDue() bool {
	return m.main.length-m.snapshotAt >= maxTailEntries || m.main.bytes >= maxTailBytes
}

func (m *Manager) writeSnapshot(ctx context.Context) error {
	var data bytes.Buffer
	compressor := s2.NewWriter(&data, s2.WriterConcurrency(1))
	s := snapshot{snapshotLayout, FormatVersion, m.main.length, m.epoch, m.main.lastID, m.base}
	if err := errors.Join(gob.NewEncoder(compressor).Encode(s), compressor.Close()); err != nil {
		return err
	}
	if err := m.store.Put(ctx, SnapshotKey, data.Bytes()); err != nil {
		return err
	}
	m.snapshotAt, m.main.bytes = m.main.length, 0
	return nil
}

// SnapshotStatus describes a product's snapshot.
type SnapshotStatus struct {
	// Covered counts the log entries in the snapshot (0 if there is none), and Tail those after it.
	Covered, Tail int64
	Items         int
	Written       time.Time
}

// SnapshotStatus describes the snapshot that the log was opened with.
func (m *Manager) SnapshotStatus(ctx context.Context) (SnapshotStatus, error) {
	status := SnapshotStatus{Covered: m.snapshotAt, Tail: m.main.length - m.snapshotAt, Items: len(m.base.Items)}
	if m.snapshotAt == 0 {
		return status, nil
	}
	object, err := m.store.Stat(ctx, SnapshotKey)
	status.Written = object.ModTime
	return status, err
}

// RebuildSnapshot reads the whole log, checks that it has no gap, and writes a new snapshot.
func (m *Manager) RebuildSnapshot(ctx context.Context) error {
	var listed int64
	for object, err := range m.store.List(ctx, m.main.folder) {
		if err != nil {
			return err
		}
		if strings.HasSuffix(object.Key, ".json") {
			listed++
		}
	}
	fresh := newManager(m.store, nil)
	if err := fresh.Refresh(ctx); err != nil {
		return err
	}
	if fresh.main.length < listed {
		return fmt.Errorf("%s/%s is missing; restore it from a copy", m.store.URI(), fresh.main.key(fresh.main.length+1))
	}
	*m = *fresh
	return m.writeSnapshot(ctx)
}

package chunkmanager

import (
	"context"
	"encoding/json"

	"github.com/firecube/firecube/storage"
)

// supplementKey is the object with copies of the entries that follow a large snapshot. It is far
// smaller than a new snapshot, and as quick to fetch. Like the snapshot, it is only a cache.
const supplementKey = Folder + "/supplement"

// largeSnapshot is the stored size from which a snapshot may have a supplement.
const largeSnapshot = 16 << 10

type supplement struct {
	// After is the ID of the snapshot's last entry.
	After   string
	Entries []json.RawMessage
}

// loadSupplement applies the supplement of a snapshot, and reports whether there is one that fits the log.
func (m *Manager) loadSupplement(ctx context.Context, s *snapshot) (bool, error) {
	data, err := m.store.Get(ctx, supplementKey)
	if err != nil {
		return false, storage.UnlessMissing(err)
	}
	var stored supplement
	if !decodeCache(data, &stored) || stored.After != s.LastID || len(stored.Entries) == 0 {
		return false, nil
	}
	entries, sound := parseEntries(stored.Entries)
	if !sound {
		return false, nil
	}
	// An entry's ID stands for all before it, so this vouches for the snapshot too.
	if fits, err := m.main.holds(ctx, s.Length+int64(len(entries)), entries[len(entries)-1].ID); !fits {
		return false, err
	}
	m.startFrom(s)
	for i := range entries {
		m.main.advance(&entries[i], stored.Entries[i])
		m.applyMain(&entries[i])
	}
	m.cachedAt = m.main.length
	return true, nil
}

func parseEntries(stored []json.RawMessage) (entries []entry, sound bool) {
	for _, data := range stored {
		e, err := parseEntry(data)
		if err != nil {
			return nil, false
		}
		entries = append(entries, e)
	}
	return entries, true
}

// updateCache writes a supplement, or a snapshot once its supplements together would have cost as much.
// The bytes that a run writes then grow only with the square root of the product's history.
func (m *Manager) updateCache(ctx context.Context) error {
	if m.snapshotBytes < largeSnapshot || m.main.bytes >= maxTailBytes {
		return m.writeSnapshot(ctx)
	}
	data, err := encodeCache(supplement{After: m.snapshotID, Entries: m.main.tail})
	if err != nil {
		return err
	}
	supplements, meanBytes := len(m.main.tail)/maxTailEntries, len(data)/2
	if supplements*meanBytes >= m.snapshotBytes {
		return m.writeSnapshot(ctx)
	}
	if err := m.store.Put(ctx, supplementKey, data); err != nil {
		return err
	}
	m.cachedAt = m.main.length
	return nil
}

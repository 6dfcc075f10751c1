package chunkmanager

import (
	"strings"

	"github.com/firecube/firecube/storage"
)

const (
	// FirstEntryKey is the object without which a target has no log, and is no product.
	FirstEntryKey = Folder + "/log/000000000001.json"
	// RestoringKey marks a target that an archive is being restored to.
	RestoringKey = Folder + "/restoring"
)

// Length counts the entries that have been read or written. A run logs one before it changes anything.
func (m *Manager) Length() (main, lanes int64) {
	for _, l := range m.lanes {
		lanes += l.length
	}
	return m.main.length, lanes
}

// MainLogKeys returns the keys of the main log's entries after a number, which must be too recent to be packed.
func (m *Manager) MainLogKeys(after int64) (keys []string) {
	for number := after + 1; number <= m.main.length; number++ {
		keys = append(keys, m.main.key(number))
	}
	return keys
}

// Transient reports whether a key matters only to a run that has not ended, and so to no copy of a product.
func Transient(key string) bool {
	for _, prefix := range []string{heartbeatKey(""), stagingFolder(""), storage.RunsFolder + "/"} {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return key == RestoringKey
}

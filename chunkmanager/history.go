package chunkmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/firecube/firecube/storage"
)

// StateAt reads a product's log from its start, up to the commit that gave it a State.Version.
func StateAt(ctx context.Context, store storage.Store, version int64) (*State, error) {
	m := newManager(store, nil)
	if version == 0 {
		return m.base, nil
	}
	for e, err := range m.main.unread(ctx) {
		if err != nil {
			return nil, err
		}
		m.applyMain(e)
		if m.base.Version == version {
			return m.base, nil
		}
		if m.base.Version > version {
			return nil, fmt.Errorf("slot workers were writing at commit %d, so the log has no single state for it",
				version)
		}
	}
	return nil, m.main.missing(m.main.length + 1)
}

// Revert returns the commit that gives s the items, documents and marks of an earlier state.
// A resume then takes again whatever was ingested since.
func (s *State) Revert(earlier *State) Commit {
	commit := Commit{Documents: map[string]json.RawMessage{}, Marks: map[string]string{}}
	for _, uri := range slices.Sorted(maps.Keys(s.Items)) {
		if earlier.Items[uri] == nil {
			commit.Removed = append(commit.Removed, uri)
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(earlier.Items)) {
		if record := earlier.Items[uri]; !reflect.DeepEqual(record, s.Items[uri]) {
			commit.Items = append(commit.Items, *record)
		}
	}
	for name := range s.Documents {
		if earlier.Documents[name] == nil {
			commit.Documents[name] = json.RawMessage("null")
		}
	}
	for name, document := range earlier.Documents {
		if !bytes.Equal(document, s.Documents[name]) {
			commit.Documents[name] = document
		}
	}
	for name, mark := range s.Marks {
		if earlier.Marks[name] != mark {
			commit.Marks[name] = earlier.Marks[name]
		}
	}
	return commit
}

package icechunk

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
)

// lastChangeDocument holds the ID of the log's last record. Each range of slots
// has a document of its own below it, so that workers never share one.
const lastChangeDocument = "cube/change"

// record is what one commit of the log does to the repository. Metadata is left out, since the log has that.
type record struct {
	// ID goes into the snapshot's metadata, by which a repeated publication finds that it is done.
	ID      ice.ID `json:"id"`
	Message string `json:"message"`
	// Base was the tip of main when the record was made. Verified says that its chunks were found to be the log's.
	Base     ice.ID `json:"base"`
	Verified bool   `json:"verified,omitempty"`
	// Worker says that a slot worker made it, which changes no metadata.
	Worker bool `json:"worker,omitempty"`
	// Restores, if set, is the snapshot to show again.
	Restores ice.ID `json:"restores,omitzero"`
	// Moves says that some position gets another label.
	Moves  bool                    `json:"moves,omitempty"`
	Arrays map[string]*arrayRecord `json:"arrays,omitempty"`
	// Containers say how readers reach the files of its virtual chunks.
	Containers []ice.Container `json:"containers,omitempty"`
	// Removed are the paths of the arrays and groups that the cube no longer has.
	Removed []string `json:"removed,omitempty"`
}

// arrayRecord has the changed objects of one array.
type arrayRecord struct {
	New bool `json:"new,omitempty"`
	// Rebuilt says that none of its earlier objects stays.
	Rebuilt bool        `json:"rebuilt,omitempty"`
	Set     []chunk     `json:"set,omitempty"`
	Deleted []ice.Index `json:"deleted,omitempty"`
}

type chunk struct {
	At ice.Index `json:"at"`
	ice.Ref
}

func indexOf(position []int) ice.Index {
	index := make(ice.Index, len(position))
	for d, number := range position {
		index[d] = uint32(number)
	}
	return index
}

func positionOf(index ice.Index) []int {
	position := make([]int, len(index))
	for d, number := range index {
		position[d] = int(number)
	}
	return position
}

// addTo makes the record part of a commit. slots is nil unless a slot worker makes it.
func (r *record) addTo(commit *chunkmanager.Commit, state *chunkmanager.State, slots *chunkmanager.SlotRange) error {
	if commit.Documents == nil {
		commit.Documents = model.Documents{}
	}
	name := lastChangeDocument
	r.Worker = slots != nil
	if r.Worker {
		name = fmt.Sprintf("%s/%d_%d_%x", name, slots.Start, slots.End, slots.Group)
	} else {
		for _, earlier := range lastChangeDocuments(state) {
			commit.Documents[earlier] = json.RawMessage("null")
		}
	}
	if err := model.SetDocument(commit.Documents, state, name, r.ID); err != nil {
		return err
	}
	change, err := json.Marshal(r)
	commit.Rewrite = &chunkmanager.Rewrite{Change: change}
	return err
}

func lastChangeDocuments(state *chunkmanager.State) (names []string) {
	for name := range state.Documents {
		if name == lastChangeDocument || strings.HasPrefix(name, lastChangeDocument+"/") {
			names = append(names, name)
		}
	}
	return names
}

// lastChanges returns the IDs of the log's last record, and of the last of each range of slots since.
func lastChanges(state *chunkmanager.State) (map[ice.ID]bool, error) {
	ids := map[ice.ID]bool{}
	for _, name := range lastChangeDocuments(state) {
		var id ice.ID
		if err := model.ReadDocument(state, name, &id); err != nil {
			return nil, err
		}
		ids[id] = true
	}
	return ids, nil
}

// pendingRecords returns those that are logged, and not known to be published.
func pendingRecords(state *chunkmanager.State) (records []*record, _ error) {
	for _, run := range state.Publishing() {
		pending := &record{}
		if err := json.Unmarshal(run.Pending.Change, pending); err != nil {
			return nil, fmt.Errorf("the log's record of run %s is damaged: %w", run.ID, err)
		}
		for path, array := range pending.Arrays {
			if array == nil {
				return nil, fmt.Errorf("the log's record of run %s is damaged: it says nothing of %s", run.ID, path)
			}
		}
		records = append(records, pending)
	}
	return records, nil
}

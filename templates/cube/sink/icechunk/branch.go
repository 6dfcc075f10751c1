package icechunk

import (
	"context"
	"slices"

	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
)

// The names in the metadata of our snapshots.
const (
	changeName    = "firecube_change"
	commitName    = "firecube_commit"
	uncheckedName = "firecube_unchecked"
)

// stamp is what one of our snapshots says of itself. Another tool's has the zero stamp.
type stamp struct {
	// change is the ID of its record.
	change ice.ID
	// commit is the version of the log that it shows, or 0 for a slot worker's.
	commit int64
	// checked says that no other tool has changed its chunks, or those that it took over, unseen by us.
	checked bool
}

func stampOf(snapshot *ice.SnapshotInfo) stamp {
	metadata := snapshot.Metadata()
	text, _ := metadata[changeName].(string)
	change, err := ice.ParseID(text)
	if err != nil {
		return stamp{}
	}
	commit, _ := metadata[commitName].(int64)
	return stamp{change: change, commit: commit, checked: metadata[uncheckedName] == nil}
}

func (s stamp) metadata() map[string]any {
	metadata := map[string]any{changeName: s.change.String()}
	if s.commit > 0 {
		metadata[commitName] = s.commit
	}
	if !s.checked {
		metadata[uncheckedName] = true
	}
	return metadata
}

// branch is main at one moment.
type branch struct {
	repository *ice.Repository
	history    *ice.History
	tip        *ice.Snapshot
	// ancestry begins with the tip.
	ancestry []*ice.SnapshotInfo
}

func newBranch(repository *ice.Repository, history *ice.History, tip *ice.Snapshot) *branch {
	return &branch{repository: repository, history: history, tip: tip, ancestry: history.Ancestry(tip.ID)}
}

// since returns the snapshots after one, newest first. If main does not descend from it, it returns all and false.
func (b *branch) since(id ice.ID) (later []*ice.SnapshotInfo, descends bool) {
	at := slices.IndexFunc(b.ancestry, func(snapshot *ice.SnapshotInfo) bool { return snapshot.ID == id })
	if at < 0 {
		return b.ancestry, false
	}
	return b.ancestry[:at], true
}

// has reports whether a record has been published.
func (b *branch) has(r *record) bool {
	later, _ := b.since(r.Base)
	return hasChange(later, r.ID)
}

func hasChange(snapshots []*ice.SnapshotInfo, change ice.ID) bool {
	return slices.ContainsFunc(snapshots, func(s *ice.SnapshotInfo) bool { return stampOf(s).change == change })
}

// staysChecked reports whether the snapshot of a record would be checked. It is if the
// cube's own arrays have the chunks that they had in the last snapshot that was.
func (b *branch) staysChecked(ctx context.Context, r *record, cube *model.Cube) (bool, error) {
	trusted := ice.FirstSnapshot
	for _, snapshot := range b.ancestry {
		if stampOf(snapshot).checked || r.Verified && snapshot.ID == r.Base {
			trusted = snapshot.ID
			break
		}
	}
	if trusted == b.tip.ID {
		return true, nil
	}
	earlier, err := b.repository.Snapshot(ctx, trusted)
	if err != nil {
		return false, err
	}
	differs := func(a *model.Array) bool { return !a.Foreign && !sameChunks(earlier, b.tip, a.Path) }
	return !slices.ContainsFunc(cube.Arrays, differs), nil
}

// sameChunks is true too if neither snapshot has the array.
func sameChunks(a, b *ice.Snapshot, path string) bool {
	first, second := a.Nodes[path], b.Nodes[path]
	if first == nil || second == nil {
		return first == second
	}
	return first.ID == second.ID && first.SameChunks(second)
}

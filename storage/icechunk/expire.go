package icechunk

import (
	"context"
	"maps"
	"slices"
)

// Expire takes the snapshots that drop chooses out of the history, and returns them, oldest first, with the history
// that is left. The first snapshot, the tips of branches and tagged ones always stay. Collect frees the space.
func (r *Repository) Expire(
	ctx context.Context, drop func(*SnapshotInfo) bool, dryRun bool,
) (dropped []*SnapshotInfo, after *History, err error) {
	chosen := map[ID]*SnapshotInfo{}
	err = r.update(ctx, func(info *repoInfo) (*operation, error) {
		after = &info.History
		gone := info.expire(drop)
		maps.Copy(chosen, gone)
		if len(gone) == 0 {
			return nil, nil
		}
		if err := info.allow(expiring); dryRun || err != nil {
			return nil, err
		}
		return &operation{kind: snapshotsExpired}, nil
	})
	if err != nil {
		return nil, nil, err
	}
	// One that an early attempt chose may have been tagged before the next.
	maps.DeleteFunc(chosen, func(id ID, _ *SnapshotInfo) bool { return after.Snapshots[id] != nil })
	byTime := func(a, b *SnapshotInfo) int { return a.Time.Compare(b.Time) }
	return slices.SortedFunc(maps.Values(chosen), byTime), after, nil
}

// expire removes snapshots. Their children inherit their parents, and their transaction logs too, since
// the library must know every change between two snapshots to rebase from one to the other.
func (h *History) expire(drop func(*SnapshotInfo) bool) (gone map[ID]*SnapshotInfo) {
	named := map[ID]bool{}
	for _, names := range []map[string]ID{h.Branches, h.Tags} {
		for _, id := range names {
			named[id] = true
		}
	}
	gone = map[ID]*SnapshotInfo{}
	for id, snapshot := range h.Snapshots {
		if !named[id] && !snapshot.Parent.IsZero() && drop(snapshot) {
			gone[id] = snapshot
		}
	}
	for id := range gone {
		delete(h.Snapshots, id)
	}
	for id, shared := range h.Snapshots {
		if gone[shared.Parent] == nil {
			continue
		}
		snapshot := *shared
		h.Snapshots[id] = &snapshot
		var ancestors []*SnapshotInfo
		for ; gone[snapshot.Parent] != nil; snapshot.Parent = gone[snapshot.Parent].Parent {
			ancestors = append(ancestors, gone[snapshot.Parent])
		}
		var logs []ID
		for _, ancestor := range slices.Backward(ancestors) {
			logs = append(append(logs, ancestor.expired...), ancestor.ID)
		}
		snapshot.expired = append(logs, snapshot.expired...)
	}
	return gone
}

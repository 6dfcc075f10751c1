package icechunk

import (
	"context"
	"fmt"
	"maps"
	"slices"

	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
)

// collision says what another tool has done to main that a record cannot be laid over, or is empty.
// cube is the cube after the record.
func (b *branch) collision(ctx context.Context, r *record, cube *model.Cube) (string, error) {
	paths := slices.Sorted(maps.Keys(r.Arrays))
	for _, path := range paths {
		if r.Arrays[path].New && b.tip.Nodes[path] != nil {
			return "added its own " + path, nil
		}
	}
	later, descends := b.since(r.Base)
	isOthers := func(snapshot *ice.SnapshotInfo) bool { return stampOf(snapshot).change.IsZero() }
	switch {
	case b.history.Snapshots[r.Base] == nil: // it has expired, and the next run verifies the chunks instead
		return "", nil
	case !descends:
		return "reset the branch main", nil
	case !slices.ContainsFunc(later, isOthers):
		return "", nil
	}
	base, err := b.repository.Snapshot(ctx, r.Base)
	if err != nil {
		return "", err
	}
	for _, path := range paths {
		// xarray writes the times again, and the log has them anyway.
		if a := cube.Array(path); a == nil || a.Role.IsDerived() {
			continue
		}
		if overlaps, err := b.overlaps(ctx, base, path, r.Arrays[path]); overlaps || err != nil {
			return "written to the same chunks of " + path, err
		}
	}
	if !r.Moves {
		return "", nil
	}
	for _, path := range slices.Sorted(maps.Keys(b.tip.Nodes)) {
		a := cube.Array(path)
		if b.tip.Nodes[path].IsArray && (a == nil || a.Foreign) && !sameChunks(base, b.tip, path) {
			return "written " + path + " at positions that are moving", nil
		}
	}
	return "", nil
}

// overlaps reports whether an array has changed since the base in a place where a record changes it too.
func (b *branch) overlaps(ctx context.Context, base *ice.Snapshot, path string, ours *arrayRecord) (bool, error) {
	if sameChunks(base, b.tip, path) {
		return false, nil
	}
	then, now := base.Nodes[path], b.tip.Nodes[path]
	if ours.Rebuilt || then == nil || now == nil || then.ID != now.ID {
		return true, nil
	}
	changed, err := b.tip.ChangedChunks(ctx, base, path)
	theirs := map[string]bool{}
	for _, index := range changed {
		theirs[fmt.Sprint(index)] = true
	}
	isTheirs := func(index ice.Index) bool { return theirs[fmt.Sprint(index)] }
	setsTheirs := slices.ContainsFunc(ours.Set, func(c chunk) bool { return isTheirs(c.At) })
	return setsTheirs || slices.ContainsFunc(ours.Deleted, isTheirs), err
}

// adviseReset is the way out of a collision with a record that is logged already.
func adviseReset(r *record) string {
	return fmt.Sprintf("with the Icechunk library, keep that work on another branch and reset main to %s; "+
		"--resume then finishes the commit", r.Base)
}

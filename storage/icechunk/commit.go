package icechunk

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage"
)

// Commit adds a snapshot to the branch main, and returns it. It calls plan with the tip, and again each time
// that another writer gets in first. If plan returns no changes, the tip is returned.
//
// The objects of native chunks must be durable before. If Commit fails, the snapshot may have been added or may
// yet be, so a caller that tries again has plan look for it in the history.
func (r *Repository) Commit(
	ctx context.Context, plan func(tip *Snapshot, history *History) (*Changes, error),
) (result *Snapshot, err error) {
	var ready *draft
	err = r.update(ctx, func(info *repoInfo) (*operation, error) {
		if ready != nil && info.hasSeen(ready.snapshot.ID) {
			result = ready.snapshot
			return nil, nil
		}
		if ready == nil || ready.parent != info.Branches[Main] {
			tip, err := r.Snapshot(ctx, info.Branches[Main])
			if err != nil {
				return nil, err
			}
			changes, err := plan(tip, &info.History)
			if changes == nil || err != nil {
				result = tip
				return nil, err
			}
			if ready, err = r.prepare(ctx, info, tip, changes); err != nil {
				return nil, err
			}
		}
		return ready.publish(info)
	})
	if err != nil {
		return nil, err
	}
	r.latest.Store(result)
	return result, nil
}

// hasSeen reports whether a snapshot was ever committed, even if it has expired since.
func (info *repoInfo) hasSeen(id ID) bool {
	for _, snapshot := range info.Snapshots {
		if snapshot.ID == id || slices.Contains(snapshot.expired, id) {
			return true
		}
	}
	return false
}

// draft is a commit that "repo" does not list yet.
type draft struct {
	snapshot *Snapshot
	parent   ID
	// base is the snapshot whose manifests it builds on: the parent, or one that is restored.
	base     ID
	log      transaction
	settings settings
	// files holds the new manifests by key, until they are stored.
	files map[string][]byte
}

// prepare stores all files of a commit.
func (r *Repository) prepare(ctx context.Context, info *repoInfo, tip *Snapshot, changes *Changes) (*draft, error) {
	base := tip
	if changes.restored != nil {
		base = changes.restored
	}
	snapshot := &Snapshot{repository: r}
	snapshot.ID, snapshot.Time = NewID(), nowAfter(tip.Time)
	snapshot.Message = strings.ToValidUTF8(changes.Message, "\uFFFD")
	d := &draft{snapshot: snapshot, parent: tip.ID, base: base.ID, files: map[string][]byte{}}
	var err error
	if snapshot.metadata, err = encodeMetadata(changes.Metadata); err != nil {
		return nil, err
	}
	if snapshot.Nodes, err = changes.applyToNodes(base.Nodes); err != nil {
		return nil, err
	}
	if d.settings, err = settingsFor(changes); err != nil {
		return nil, err
	}
	if err := d.noteRestored(ctx, tip, base); err != nil {
		return nil, err
	}
	for path := range snapshot.Nodes {
		if err := d.rewriteManifests(ctx, path, base.Nodes[path], changes); err != nil {
			return nil, err
		}
	}
	d.log.compareNodes(tip.Nodes, snapshot.Nodes)
	if err := info.allow(d.log.features()...); err != nil {
		return nil, err
	}

	d.files[keyOf(transactionsFolder, snapshot.ID)] = d.log.encode(snapshot.ID)
	d.files[keyOf(snapshotsFolder, snapshot.ID)] = snapshot.encode()
	puts, ctx := storage.RequestGroup(ctx)
	for key, file := range d.files {
		puts.Go(func() error { return r.store.Put(ctx, key, file) })
	}
	d.files = nil
	return d, puts.Wait()
}

// noteRestored logs the chunks in which the base differs from the tip.
func (d *draft) noteRestored(ctx context.Context, tip, base *Snapshot) error {
	if base.ID == tip.ID {
		return nil
	}
	paths := pathsByID(tip.Nodes)
	for _, node := range base.Nodes {
		var current *Node
		if path, exists := paths[node.ID]; exists {
			current = tip.Nodes[path]
		}
		changed, err := d.snapshot.repository.changedChunks(ctx, current, node)
		if err != nil {
			return err
		}
		d.log.noteChunks(node.ID, changed)
	}
	return nil
}

// rewriteManifests gives an array the manifests that its edits and its new shape call for.
func (d *draft) rewriteManifests(ctx context.Context, path string, old *Node, changes *Changes) error {
	node, edits := *d.snapshot.Nodes[path], changes.edits[path]
	if !node.IsArray || old == d.snapshot.Nodes[path] && len(edits) == 0 {
		return nil
	}
	rule := splitOf(&node, changes.SplitAlong)
	plan, err := d.snapshot.repository.planRewrite(ctx, old, &node, edits, rule)
	if err != nil {
		return err
	}
	node.manifests = plan.kept
	for _, window := range slices.Sorted(maps.Keys(plan.windows)) {
		if chunks := settle(plan.windows[window]); len(chunks) > 0 {
			manifest, file := newManifest(node.ID, chunks)
			d.files[keyOf(manifestsFolder, manifest.id)] = file
			node.manifests = append(node.manifests, manifest)
		}
	}
	d.snapshot.Nodes[path] = &node
	d.log.noteChunks(node.ID, plan.changed)
	if len(node.Grid) > 0 {
		d.settings.splits[path] = rule
	}
	return nil
}

// publish makes the next change to "repo". The configuration comes first, since it is an operation of its own.
func (d *draft) publish(info *repoInfo) (*operation, error) {
	if info.Snapshots[d.base] == nil {
		return nil, fmt.Errorf("the snapshot %s has expired, so it cannot be restored", d.base)
	}
	if err := info.allow(d.log.features()...); err != nil {
		return nil, err
	}
	if changed, err := d.settings.addTo(info); changed || err != nil {
		return &operation{kind: configChanged}, err
	}
	listed := d.snapshot.SnapshotInfo
	listed.Parent = d.parent
	info.Snapshots[listed.ID], info.Branches[Main] = &listed, listed.ID
	return &operation{kind: newCommit, details: []any{Main, listed.ID}}, nil
}

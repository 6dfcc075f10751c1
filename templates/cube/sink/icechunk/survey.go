package icechunk

import (
	"context"
	"maps"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// Inspect compares the tip of main with the log.
func (f *Format) Inspect(
	ctx context.Context, store storage.Store, state *chunkmanager.State, recovering bool,
) (*sink.Survey, error) {
	*f = Format{} // a watch must not keep what its earlier runs have read
	main, err := f.readMain(ctx, store)
	if isUnborn(err, state) {
		return sink.Inspect(ctx, sink.Subject{View: sink.View{Product: store, Zarr: store}, State: state})
	} else if err != nil {
		return nil, err
	}
	f.latest, f.latestAt = main.tip, state.Version
	if recovering || len(state.Publishing()) > 0 {
		return f.surveyUnfinished(ctx, store, state, main)
	}
	survey, err := f.survey(ctx, store, state, main, main.tip, false)
	if err != nil {
		return nil, err
	}
	last, err := lastChanges(state)
	if err != nil {
		return nil, err
	}
	tip := stampOf(main.ancestry[0])
	shownBy(survey.View).isOurs = len(last) == 1 && last[tip.change] && tip.checked
	survey.Doubted, err = main.doubts(ctx, last, survey.Cube)
	return survey, err
}

// survey compares the metadata of a snapshot with the log.
func (f *Format) survey(
	ctx context.Context, store storage.Store, state *chunkmanager.State,
	main *branch, snapshot *ice.Snapshot, recovering bool,
) (*sink.Survey, error) {
	return sink.Inspect(ctx, sink.Subject{
		View: viewOf(store, state, snapshot), State: state, Recovering: recovering, Unconsolidated: true,
		Undo: func(string) string { return main.adviseRollback() },
	})
}

func (b *branch) adviseRollback() string {
	for _, snapshot := range b.ancestry {
		if own := stampOf(snapshot); !own.checked || own.commit == 0 {
			continue
		}
		rollback := "`firecube versions rollback --to " + snapshot.ID.String() + "`"
		if snapshot.ID == b.tip.ID {
			return "main has gone back, so reset it to its later snapshot with the Icechunk library, " +
				"or forget the later items with " + rollback
		}
		return "undo it with " + rollback
	}
	return "undo it with the Icechunk library"
}

// Saw reports whether main ends with the log's last commit. If it does not, a snapshot that follows
// spares later runs the check, and gives a rollback a version to go to.
func (f *Format) Saw(survey *sink.Survey) (isPublished bool) {
	shown := shownBy(survey.View)
	if shown == nil || !model.Exists(survey.State) {
		return true
	}
	if survey.Agrees() {
		f.unedited = shown.snapshot.ID
	}
	return shown.isOurs && len(survey.Stale) == 0
}

// Republish has a commit make a snapshot with the log's metadata.
func (f *Format) Republish(survey *sink.Survey, commit *chunkmanager.Commit) error {
	f.unedited = shownBy(survey.View).snapshot.ID // the commit takes its edits in
	r := record{
		ID: ice.NewID(), Message: "Take in the commits of other writers",
		Base: f.unedited, Verified: survey.Doubted == nil,
	}
	return r.addTo(commit, survey.State, nil)
}

// doubts returns the test for the objects that may not be the log's, or nil if there is none.
// last has the IDs of the log's last records.
func (b *branch) doubts(
	ctx context.Context, last map[ice.ID]bool, cube *model.Cube,
) (func(*model.Array, []int) bool, error) {
	trusted := b.lastChecked(last)
	if trusted == nil {
		return func(*model.Array, []int) bool { return true }, nil
	}
	earlier, err := b.repository.Snapshot(ctx, trusted.ID)
	if err != nil {
		return nil, err
	}
	arrays, keys := map[string]bool{}, map[string]bool{}
	for _, a := range cube.Arrays {
		if a.Foreign || sameChunks(earlier, b.tip, a.Path) {
			continue
		}
		if then, now := earlier.Nodes[a.Path], b.tip.Nodes[a.Path]; then == nil || now == nil || then.ID != now.ID {
			arrays[a.Path] = true
			continue
		}
		changed, err := b.tip.ChangedChunks(ctx, earlier, a.Path)
		if err != nil {
			return nil, err
		}
		for _, index := range changed {
			keys[a.Zarr.Key(a.Path, positionOf(index))] = true
		}
	}
	if len(arrays)+len(keys) == 0 {
		return nil, nil
	}
	isDoubted := func(a *model.Array, position []int) bool {
		return arrays[a.Path] || keys[a.Zarr.Key(a.Path, position)]
	}
	return isDoubted, nil
}

// lastChecked returns the newest checked snapshot that is not ahead of the log. It
// returns nil if main lacks one of the log's last records, as after a reset or an expiry.
func (b *branch) lastChecked(last map[ice.ID]bool) (trusted *ice.SnapshotInfo) {
	awaited := maps.Clone(last)
	for _, snapshot := range b.ancestry {
		own := stampOf(snapshot)
		delete(awaited, own.change)
		if trusted == nil && own.checked && len(awaited) < len(last) {
			trusted = snapshot
		}
		if trusted != nil && len(awaited) == 0 {
			return trusted
		}
	}
	return nil
}

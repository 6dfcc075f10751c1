// Package icechunk is the sink that keeps a cube in an Icechunk repository. Chunks go into new objects, which no
// reader sees. The log's commit says where they lie, and publishing turns that into one snapshot on the branch
// main. Nothing is ever hidden or overwritten.
package icechunk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage"
	ice "github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// Format is the sink.Format of Icechunk.
type Format struct {
	repository *ice.Repository
	// latest was the tip of main when the log had the version latestAt.
	latest   *ice.Snapshot
	latestAt int64
	// unedited is a snapshot in which no other tool has edited metadata that the log does not know of.
	unedited ice.ID
}

// IsRepository reports whether a store holds one.
func IsRepository(ctx context.Context, store storage.Store) (bool, error) {
	_, err := store.Stat(ctx, ice.RepoKey)
	return err == nil, storage.UnlessMissing(err)
}

func (f *Format) open(ctx context.Context, store storage.Store) (_ *ice.Repository, err error) {
	if f.repository != nil {
		return f.repository, nil
	}
	f.repository, err = ice.Open(ctx, store)
	if errors.Is(err, ice.ErrNoRepository) {
		err = fmt.Errorf("%s has the log of an Icechunk cube, but not its file '%s' (%w); restore that from a copy, "+
			"or ingest into another target", store.URI(), ice.RepoKey, err)
	}
	return f.repository, err
}

// readMain reads the branch main as it is now.
func (f *Format) readMain(ctx context.Context, store storage.Store) (*branch, error) {
	repository, err := f.open(ctx, store)
	if err != nil {
		return nil, err
	}
	history, err := repository.History(ctx)
	if err != nil {
		return nil, err
	}
	id, err := history.Resolve(ice.Main)
	if err != nil {
		return nil, err
	}
	tip, err := repository.Snapshot(ctx, id)
	if err != nil {
		return nil, err
	}
	return newBranch(repository, history, tip), nil
}

// isUnborn reports whether an error only says that a new product has no repository yet.
func isUnborn(err error, state *chunkmanager.State) bool {
	return errors.Is(err, ice.ErrNoRepository) && !model.Exists(state)
}

// snapshotStore shows a snapshot under the keys of plain Zarr.
type snapshotStore struct {
	storage.Store
	snapshot *ice.Snapshot
	// isOurs says that a survey found it to be the very snapshot that the log published last.
	isOurs bool
}

func viewOf(store storage.Store, state *chunkmanager.State, snapshot *ice.Snapshot) sink.View {
	return sink.View{Product: store, Zarr: &snapshotStore{Store: snapshot.Store(sourcesOf(state)), snapshot: snapshot}}
}

// shownBy returns the snapshot of a view, or nil if it is from before the repository was made.
func shownBy(view sink.View) *snapshotStore {
	shown, _ := view.Zarr.(*snapshotStore)
	return shown
}

// View shows the tip of main. It may lack the latest commits of other tools, which each of our commits allows for.
func (f *Format) View(ctx context.Context, store storage.Store, state *chunkmanager.State) (sink.View, error) {
	if len(state.Publishing()) > 0 {
		survey, err := f.Inspect(ctx, store, state, true)
		if err != nil {
			return sink.View{}, err
		}
		return survey.View, nil
	}
	if f.latest == nil || f.latestAt != state.Version {
		main, err := f.readMain(ctx, store)
		if isUnborn(err, state) {
			return sink.View{Product: store, Zarr: store}, nil
		} else if err != nil {
			return sink.View{}, err
		}
		f.latest, f.latestAt = main.tip, state.Version
	}
	return viewOf(store, state, f.latest), nil
}

// Hide has nothing to do, since a snapshot appears all at once.
func (*Format) Hide(context.Context, *chunkmanager.Run, json.RawMessage) error { return nil }

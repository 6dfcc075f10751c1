package cube_test

import (
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
)

// outputFormat stands for --output-format among a test's options. Only the first run needs it.
const outputFormat = "output format"

var inRepository = options{outputFormat: cube.IcechunkFormat}

// repositoryOf returns nil for a plain cube.
func repositoryOf(t *testing.T, store storage.Store) *icechunk.Repository {
	t.Helper()
	repository, err := icechunk.Open(t.Context(), store)
	if !errors.Is(err, icechunk.ErrNoRepository) {
		must(t, err)
	}
	return repository
}

// tipOf returns the snapshot that a reader opens, or nil for a plain cube.
func tipOf(t *testing.T, store storage.Store) *icechunk.Snapshot {
	t.Helper()
	repository := repositoryOf(t, store)
	if repository == nil {
		return nil
	}
	tip, err := repository.Tip(t.Context())
	must(t, err)
	return tip
}

func openSnapshot(t *testing.T, snapshot *icechunk.Snapshot) opened {
	t.Helper()
	view, sizes := snapshot.Store(nil), map[string]int64{}
	for info, err := range view.List(t.Context(), "") {
		must(t, err)
		sizes[info.Key] = info.Size
	}
	h, err := zarr.Load(t.Context(), view, sizes)
	must(t, err)
	c := decode(t, view, h)
	c.snapshot = snapshot.ID
	return c
}

// staysTheSame checks that a reader of a snapshot finds in a store just what it found when it opened it.
func (c opened) staysTheSame(t *testing.T, store storage.Store) {
	t.Helper()
	snapshot, err := repositoryOf(t, store).Snapshot(t.Context(), c.snapshot)
	must(t, err)
	if now := openSnapshot(t, snapshot); !now.equals(c) {
		t.Fatalf("the snapshot %s had %v, and now has %v", c.snapshot, c.byTime(), now.byTime())
	}
}

func (c opened) equals(other opened) bool {
	return maps.EqualFunc(c.arrays, other.arrays, func(a, b decoded) bool {
		return slices.Equal(a.Shape, b.Shape) && sameValues(a.values, b.values) && slices.Equal(a.texts, b.texts)
	})
}

// asAnotherTool lets edit change a cube as a plain Zarr store. In a repository that becomes one commit.
func asAnotherTool(t *testing.T, store storage.Store, edit func(plain storage.Store)) {
	t.Helper()
	repository := repositoryOf(t, store)
	if repository == nil {
		edit(store)
		return
	}
	plain, before := memory.New(), objects(t, store)
	for key, data := range before {
		must(t, plain.Put(t.Context(), key, []byte(data)))
	}
	if len(before) > 0 {
		putMetadata(t, plain, open(t, store).Hierarchy)
	}
	edit(plain)
	sizes := map[string]int64{}
	for key, data := range objects(t, plain) {
		sizes[key] = int64(len(data))
	}
	h, err := zarr.Load(t.Context(), plain, sizes)
	must(t, err)
	h.Unconsolidated = true
	putMetadata(t, plain, h)
	changes := changesBetween(before, objects(t, plain))
	_, err = repository.Commit(t.Context(), func(*icechunk.Snapshot, *icechunk.History) (*icechunk.Changes, error) {
		return changes, nil
	})
	must(t, err)
}

func changesBetween(before, after map[string]string) *icechunk.Changes {
	changes := &icechunk.Changes{Message: "another tool"}
	for _, key := range differing(before, after) {
		data, stays := after[key]
		node, _ := zarr.Split(key)
		switch array, index, isChunk := icechunk.ParseChunkPath(key); {
		case isChunk && stays:
			changes.SetChunk(array, index, icechunk.Ref{Inline: []byte(data)})
		case isChunk:
			changes.DeleteChunk(array, index)
		case stays:
			changes.SetNode(node, []byte(data))
		default:
			changes.DeleteNode(node)
		}
	}
	return changes
}

func putMetadata(t *testing.T, store storage.Store, h *zarr.Hierarchy) {
	t.Helper()
	documents, err := h.Documents()
	must(t, err)
	for _, document := range documents {
		must(t, store.Put(t.Context(), document.Key, document.Data))
	}
}

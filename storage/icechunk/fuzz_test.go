package icechunk

import (
	"path"
	"slices"
	"testing"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/memory"
)

// fuzzFile puts other content into the file of one kind, uncompressed, and then reads and changes the repository.
func fuzzFile(f *testing.F, kind fileType) {
	whole := memory.New()
	r := must(Create(f.Context(), whole))
	tip := commit(f, r, func(changes *Changes) {
		changes.Metadata = map[string]any{"entry": 1}
		changes.SetNode("", []byte(groupDocument))
		changes.SetNode("a", arrayDocument(3, 1))
		changes.SetChunk("a", Index{0, 0}, Ref{Inline: []byte("a")})
		changes.SetChunk("a", Index{1, 0}, Ref{Object: NewID(), Length: 9})
		changes.SetChunk("a", Index{2, 0}, Ref{Location: "s3://b/c", ETag: "e", Length: 9})
	})
	check(f, r.Tag(f.Context(), "tag", tip.ID))
	key := map[fileType]string{
		repoFile:     RepoKey,
		snapshotFile: keyOf(snapshotsFolder, tip.ID),
		manifestFile: keyOf(manifestsFolder, tip.Nodes["a"].manifests[0].id),
	}[kind]
	buffer, _, err := unpackFile(kind, must(whole.Get(f.Context(), key)))
	check(f, err)
	f.Add(buffer)
	header := append([]byte(magic+writerName), specVersion, byte(kind), uncompressed)
	f.Fuzz(func(t *testing.T, buffer []byte) {
		store := whole.Clone()
		check(t, store.Put(t.Context(), key, slices.Concat(header, buffer)))
		exercise(t, store)
	})
}

func exercise(t *testing.T, store storage.Store) {
	ctx := t.Context()
	tip, err := ReadTip(ctx, store)
	if err != nil {
		return
	}
	tip.Metadata()
	view := tip.Store(nil)
	for object := range view.List(ctx, "") {
		_, _ = view.Get(ctx, object.Key)
		_, _ = view.Folders(ctx, path.Dir(object.Key))
	}
	r := must(Open(ctx, store))
	if appendStep(t, r, "step") != nil {
		return
	}
	if dropped, _, err := r.Expire(ctx, func(*SnapshotInfo) bool { return true }, false); err == nil {
		_, _ = r.Collect(ctx, Collection{Dropped: dropped})
	}
	if _, err := ReadTip(ctx, store); err != nil {
		t.Errorf("what we wrote cannot be read: %v", err)
	}
}

func FuzzRepo(f *testing.F)     { fuzzFile(f, repoFile) }
func FuzzSnapshot(f *testing.F) { fuzzFile(f, snapshotFile) }
func FuzzManifest(f *testing.F) { fuzzFile(f, manifestFile) }

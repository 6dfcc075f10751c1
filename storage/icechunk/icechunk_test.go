package icechunk

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/faulty"
	"github.com/firecube/firecube/storage/local"
	"github.com/firecube/firecube/storage/memory"
)

const groupDocument = `{"zarr_format":3,"node_type":"group","attributes":{}}`

// arrayDocument describes bytes over time and x, with a chunk for each.
func arrayDocument(steps, width uint32) []byte {
	return fmt.Appendf(nil, `{"zarr_format":3,"node_type":"array","shape":[%d,%d],"data_type":"uint8","fill_value":0,`+
		`"chunk_grid":{"name":"regular","configuration":{"chunk_shape":[1,1]}},"chunk_key_encoding":{"name":"default"},`+
		`"codecs":[{"name":"bytes"}],"dimension_names":["time","x"]}`, steps, width)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func commit(t testing.TB, r *Repository, edit func(*Changes)) *Snapshot {
	t.Helper()
	snapshot, err := r.Commit(t.Context(), func(*Snapshot, *History) (*Changes, error) {
		changes := &Changes{Message: "test"}
		edit(changes)
		return changes, nil
	})
	check(t, err)
	return snapshot
}

func contents(t testing.TB, store storage.Store) map[string]string {
	t.Helper()
	objects := map[string]string{}
	for object, err := range store.List(t.Context(), "") {
		check(t, err)
		data, err := store.Get(ingestor.WithFiles(t.Context(), localFiles{}), object.Key)
		check(t, err)
		if objects[object.Key] = string(data); object.Size != int64(len(data)) {
			t.Errorf("%s is listed with %d bytes, but has %d", object.Key, object.Size, len(data))
		}
	}
	return objects
}

func newPacker(t testing.TB, store storage.Store) *Packer {
	return NewPacker(must(store.Writer(t.Context(), "run", func() error { return nil })), NewID)
}

// appendStep adds one step with one chunk to the array a, unless a commit of that name is there.
func appendStep(t testing.TB, r *Repository, name string) error {
	_, err := r.Commit(t.Context(), func(tip *Snapshot, history *History) (*Changes, error) {
		for _, earlier := range history.Ancestry(tip.ID) {
			if earlier.Metadata()["name"] == name {
				return nil, nil
			}
		}
		var steps uint32
		if array := tip.Nodes["a"]; array != nil {
			steps = array.Grid[0]
		}
		changes := &Changes{Metadata: map[string]any{"name": name}}
		changes.SetNode("", []byte(groupDocument))
		changes.SetNode("a", arrayDocument(steps+1, 1))
		changes.SetChunk("a", Index{steps, 0}, Ref{Inline: []byte(name)})
		return changes, nil
	})
	return err
}

func appended(t testing.TB, store storage.Store) (names []string) {
	for chunk, err := range must(ReadTip(t.Context(), store)).Chunks(t.Context(), "a") {
		check(t, err)
		names = append(names, string(chunk.Ref.Inline))
	}
	return slices.Sorted(slices.Values(names))
}

// randomEdit changes the array a, and the plain store that it should equal.
func randomEdit(t *testing.T, random *rand.Rand, changes *Changes, packer *Packer, want map[string]string) {
	// Other widths cut the manifests in other places.
	steps, width := 1+random.Uint32N(80), []uint32{3, 40, 300}[random.IntN(3)]
	isFresh := random.IntN(8) == 0
	if isFresh {
		changes.DeleteNode("a")
	}
	maps.DeleteFunc(want, func(key, _ string) bool {
		_, index, isChunk := ParseChunkPath(key)
		return isChunk && (isFresh || index[0] >= steps || index[1] >= width)
	})
	changes.SplitAlong = []string{[]string{"time", "x"}[random.IntN(2)]}
	changes.SetNode("a", arrayDocument(steps, width))
	want["a/zarr.json"] = string(arrayDocument(steps, width))
	for range random.IntN(30) {
		index := Index{random.Uint32N(steps), random.Uint32N(3) * (width / 3)}
		if random.IntN(4) == 0 {
			changes.DeleteChunk("a", index)
			delete(want, ChunkPath("a", index))
			continue
		}
		data := strings.Repeat(fmt.Sprint(random.Uint32()), 1+random.IntN(100))
		changes.SetChunk("a", index, must(packer.Add(t.Context(), []byte(data))))
		want[ChunkPath("a", index)] = data
	}
	check(t, packer.Flush(t.Context()))
}

func TestRandomHistoriesKeepEverySnapshotThroughExpiry(t *testing.T) {
	for seed := range uint64(10) {
		ctx, random, store := t.Context(), rand.New(rand.NewPCG(seed, 0)), memory.New()
		r, packer := must(Create(ctx, store)), newPacker(t, store)
		wants := map[ID]map[string]string{FirstSnapshot: {}}
		line := []*Snapshot{must(r.Tip(ctx))}
		for range 25 {
			tip := line[len(line)-1]
			want := maps.Clone(wants[tip.ID])
			next := commit(t, r, func(changes *Changes) {
				if earlier := line[random.IntN(len(line))]; random.IntN(6) == 0 {
					changes.Restore(earlier)
					want = maps.Clone(wants[earlier.ID])
				}
				randomEdit(t, random, changes, packer, want)
			})
			wants[next.ID], line = want, append(line, next)
			checkChanged(t, tip, next, wants[tip.ID], want)
		}
		tagged := line[5].ID
		check(t, r.Tag(ctx, "kept", tagged))
		dropped, history, err := r.Expire(ctx, func(s *SnapshotInfo) bool { return s.ID[0]%4 != 0 }, false)
		check(t, err)
		planned := must(r.Collect(ctx, Collection{Dropped: dropped, DryRun: history}))
		if freed := must(r.Collect(ctx, Collection{Dropped: dropped})); freed != planned || freed.Objects < len(dropped) {
			t.Errorf("%d snapshots freed %+v, where %+v was planned", len(dropped), freed, planned)
		}
		must(r.Collect(ctx, Collection{Before: time.Now().Add(time.Hour)}))

		r = must(Open(ctx, store))
		logs := 0
		for _, kept := range must(r.History(ctx)).Ancestry(line[len(line)-1].ID) {
			if diff := cmp.Diff(wants[kept.ID], contents(t, must(r.Snapshot(ctx, kept.ID)).Store(nil))); diff != "" {
				t.Fatalf("seed %d: %s", seed, diff)
			}
			for _, log := range append(kept.expired, kept.ID) {
				must(store.Stat(ctx, keyOf(transactionsFolder, log)))
				logs++
			}
		}
		if logs != len(line) || history.Snapshots[tagged] == nil {
			t.Errorf("seed %d: %d of %d transaction logs are left, or the tag is lost", seed, logs, len(line))
		}
	}
}

func checkChanged(t *testing.T, before, after *Snapshot, old, current map[string]string) {
	var want, got []string
	for _, key := range slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(current))) {
		if old[key] != current[key] && key != "a/zarr.json" {
			want = append(want, key)
		}
	}
	for _, index := range must(after.ChangedChunks(t.Context(), before, "a")) {
		got = append(got, ChunkPath("a", index))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, slices.Compact(want)) {
		t.Fatalf("the changed chunks are %v, want %v", got, want)
	}
}

func TestAnAppendRewritesOneManifest(t *testing.T) {
	r := must(Create(t.Context(), memory.New()))
	fill := func(from, to uint32) *Node {
		return commit(t, r, func(changes *Changes) {
			changes.SetNode("a", arrayDocument(to, 1))
			for step := from; step < to; step++ {
				changes.SetChunk("a", Index{step, 0}, Ref{Inline: []byte{1}})
			}
		}).Nodes["a"]
	}
	before, after := fill(0, 2500), fill(2500, 2501)
	if len(after.manifests) != 3 || !slices.EqualFunc(before.manifests[:2], after.manifests[:2], manifestRef.equal) {
		t.Errorf("the manifests went from %v to %v", before.manifests, after.manifests)
	}
}

func TestRacingWritersLoseNoCommit(t *testing.T) {
	store := local.New(t.TempDir())
	var want []string
	var writers sync.WaitGroup
	for writer := range 3 {
		names := []string{fmt.Sprint(writer, "a"), fmt.Sprint(writer, "b"), fmt.Sprint(writer, "c")}
		want = append(want, names...)
		writers.Go(func() {
			r, err := Create(t.Context(), store)
			for i := 0; i < len(names) && err == nil; i++ {
				err = appendStep(t, r, names[i])
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if writers.Wait(); !slices.Equal(appended(t, store), want) {
		t.Errorf("the array holds %v", appended(t, store))
	}
}

func TestAFaultAtAnyOperationIsMendedByRepeating(t *testing.T) {
	job := func(store storage.Store) error {
		r, err := Create(t.Context(), store)
		for _, name := range []string{"a", "b"} {
			if err == nil {
				err = appendStep(t, r, name)
			}
		}
		return err
	}
	undisturbed := faulty.Wrap(memory.New(), faulty.Plan{})
	check(t, job(undisturbed))
	for plan := range undisturbed.Sweep(append(faulty.Faults, faulty.Late, faulty.NotFound)...) {
		store := memory.New()
		disturbed := faulty.Wrap(store, plan)
		if err := job(disturbed); err != nil {
			if plan.Fault == faulty.LoseReply && strings.Contains(disturbed.Struck(), "Replace") {
				t.Errorf("%s was not settled: %v", disturbed.Struck(), err)
			}
			check(t, job(store))
		}
		if disturbed.Land(); !slices.Equal(appended(t, store), []string{"a", "b"}) {
			t.Errorf("%s left %v", disturbed.Struck(), appended(t, store))
		}
	}
}

func TestCollectingKeepsThePagesOfTheLog(t *testing.T) {
	ctx, store := t.Context(), memory.New()
	r := must(Create(ctx, store))
	const tags = 2*pageSize + 10
	for i := range tags {
		check(t, r.Tag(ctx, fmt.Sprint(i), FirstSnapshot))
	}
	if freed := must(r.Collect(ctx, Collection{Before: time.Now().Add(time.Hour)})); freed.Objects != 2*pageSize-2 {
		t.Errorf("%d backups were freed", freed.Objects)
	}
	operations := 0
	for key := RepoKey; key != backupsFolder+"/"; {
		page := must(load(ctx, r, key, decodeRepoInfo))
		operations, key = operations+len(page.operations), backupsFolder+"/"+page.earlierPage
	}
	if operations != 1+tags+1 {
		t.Errorf("the log has %d operations", operations)
	}
}

func TestARepositoryThatWeCannotChangeIsRefusedUnchanged(t *testing.T) {
	editInfo := func(edit func(*repoInfo)) func([]byte) []byte {
		return func(file []byte) []byte {
			info := must(decodeRepoInfo(file))
			edit(info)
			return info.encode()
		}
	}
	for message, edit := range map[string]func([]byte) []byte{
		"is damaged":       func(file []byte) []byte { file[len(file)/2]++; return file },
		"it is missing":    func([]byte) []byte { return nil },
		"newer firecube":   func(file []byte) []byte { file[headerSize-3]++; return file },
		"read-only":        editInfo(func(info *repoInfo) { info.status.availability = 1 }),
		"update_chunks is": editInfo(func(info *repoInfo) { info.disabledFlags = []byte{9, 0} }),
		"its own ancestor": editInfo(func(info *repoInfo) { info.Snapshots[FirstSnapshot].Parent = info.Branches[Main] }),
	} {
		ctx, store := t.Context(), memory.New()
		check(t, appendStep(t, must(Create(ctx, store)), "a"))
		file := edit(must(store.Get(ctx, RepoKey)))
		if check(t, store.Delete(ctx, RepoKey)); file != nil {
			check(t, store.Put(ctx, RepoKey, file))
		}
		before := contents(t, store)
		r, err := Create(ctx, store)
		if err == nil {
			err = appendStep(t, r, "b")
		}
		if err == nil || !strings.Contains(err.Error(), message) || !maps.Equal(before, contents(t, store)) {
			t.Errorf("want %q and no change, got %v", message, err)
		}
	}
}

func TestALostObjectNeverReadsAsMissing(t *testing.T) {
	ctx, whole := t.Context(), memory.New()
	packer := newPacker(t, whole)
	ref := must(packer.Add(ctx, bytes.Repeat([]byte{1}, 2*maxInline)))
	check(t, packer.Flush(ctx))
	tip := commit(t, must(Create(ctx, whole)), func(changes *Changes) {
		changes.SetNode("a", arrayDocument(1, 1))
		changes.SetChunk("a", Index{0, 0}, ref)
	})
	for _, key := range []string{ChunkKey(ref.Object), keyOf(manifestsFolder, tip.Nodes["a"].manifests[0].id)} {
		lost, short := whole.Clone(), whole.Clone()
		check(t, errors.Join(lost.Delete(ctx, key), short.Put(ctx, key, []byte("cut"))))
		for _, store := range []storage.Store{lost, short} {
			_, err := must(ReadTip(ctx, store)).Store(nil).Get(ctx, "a/c/0/0")
			if !errors.Is(err, ErrDamaged) || errors.Is(err, storage.ErrNotFound) {
				t.Errorf("harm to %s gives %v", key, err)
			}
		}
	}
}

func TestATagNeverMovesOrReturns(t *testing.T) {
	ctx := t.Context()
	r := must(Create(ctx, memory.New()))
	tip := commit(t, r, func(*Changes) {})
	check(t, errors.Join(r.Tag(ctx, "v1", tip.ID), r.Tag(ctx, "v1", tip.ID)))
	if must(must(r.History(ctx)).Resolve("v1")) != tip.ID || r.Tag(ctx, "v1", FirstSnapshot) == nil {
		t.Error("the tag does not stay with its snapshot")
	}
	if check(t, r.DeleteTag(ctx, "v1")); r.Tag(ctx, "v1", tip.ID) == nil {
		t.Error("a deleted tag came back")
	}
}

package cube_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/counting"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/audit"
)

var histories = flag.Int("histories", 80, "how many random histories to try")

// historyCount is smaller with -short, which the race detector is run with.
func historyCount() uint64 {
	if testing.Short() {
		return uint64(*histories / 8)
	}
	return uint64(*histories)
}

// history is a cube that random things happen to, beside a reference of what it should hold.
type history struct {
	*testing.T
	*rand.Rand
	store     *memory.Store
	reference *reference
	layout    options
	// inIcechunk says that readers keep their snapshots, whatever happens later.
	inIcechunk bool
	// latest has the last version of each file.
	latest map[string]drawn
	// readers opened the cube at earlier moments.
	readers []opened
	// comment is what another tool last wrote into the attributes, and foreign the times of the array that it added.
	comment string
	foreign []float64
}

func TestRandomHistoriesMatchASimpleReference(t *testing.T) {
	for seed := range historyCount() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { tryHistory(t, seed, false) })
	}
	for seed := range historyCount() / 8 {
		t.Run(fmt.Sprint("icechunk, seed ", seed), func(t *testing.T) { tryHistory(t, seed, true) })
	}
}

func tryHistory(t *testing.T, seed uint64, inIcechunk bool) {
	t.Parallel()
	h := &history{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), store: memory.New(), latest: map[string]drawn{}}
	h.reference, h.layout, h.inIcechunk = newReference(), drawLayout(h.Rand), inIcechunk
	if inIcechunk {
		h.layout = merged(h.layout, inRepository, options{"zarr_format": 3})
	}
	h.ingest(3, true)
	for event := range 8 {
		switch h.IntN(8) {
		case 0:
			h.delete()
		case 1:
			h.edit(event)
		default:
			h.ingest(4+2*event, false)
		}
		h.check(h.store)
		agreesWithLog(t, h.store)
		h.checkReaders(h.store)
		h.readers = append(h.readers, open(t, h.store))
	}
}

func (h *history) check(store storage.Store) {
	h.Helper()
	shown := open(h.T, store)
	h.reference.check(h.T, shown)
	if got := shown.Arrays["y"].Attrs["comment"]; h.comment != "" && (got != h.comment || shown.Groups[""]["comment"] != h.comment) {
		h.Fatalf("the comments are %v and %v, want %s", got, shown.Groups[""]["comment"], h.comment)
	}
	if h.foreign != nil {
		var want []float64
		for _, time := range shown.arrays["time"].values {
			if want = append(want, nan); slices.Contains(h.foreign, time) {
				want[len(want)-1] = time
			}
		}
		shown.expect(h.T, values{"derived": want})
	}
}

func (h *history) delete() {
	from := h.IntN(16)
	must(h.T, deleteSpan(h.store, contract.Deletion{From: hour(from), To: hour(from + 2)}))
	maps.DeleteFunc(h.reference.cells, func(at place, _ *content) bool { return at.time >= from && at.time <= from+2 })
}

// edit sets attributes and adds an array, as another tool would. A resume then finds nothing new.
func (h *history) edit(event int) {
	h.comment = fmt.Sprint("edit ", event)
	if h.foreign == nil {
		h.foreign = open(h.T, h.store).arrays["time"].values
		addArray(h.T, h.store, variable("derived", fmt.Sprint("time=", len(h.foreign)), nil, h.foreign...))
	}
	editMetadata(h.T, h.store, func(hierarchy *zarr.Hierarchy) {
		hierarchy.Groups[""]["comment"], hierarchy.Arrays["y"].Attrs["comment"] = h.comment, h.comment
	})
	must(h.T, ingest(h.store, resume))
}

// ingest runs with new files, new versions of earlier ones, and earlier ones under a narrower selection.
func (h *history) ingest(moment int, first bool) {
	policy := []options{{"on_overlap": "keep"}, {"on_overlap": "replace"}, merged(force, options{"on_overlap": "replace"})}[h.IntN(3)]
	switch policy = merged(policy, resume); {
	case h.inIcechunk:
		policy["on_late"] = []string{"hold", "insert", "insert"}[h.IntN(3)]
	case h.IntN(3) == 0:
		policy, h.readers = merged(policy, insert), nil
	}
	var drawings []drawn
	for _, number := range slices.Sorted(slices.Values(h.Perm(8)[:1+h.IntN(3)])) {
		name := fmt.Sprint(number)
		d, known := h.latest[name]
		if known && policy["force_reingest"] != nil && h.IntN(2) == 0 && len(d.Variables) == 5 {
			d = d.without([]string{"v", "serial"}[h.IntN(2)])
		} else {
			d = draw(h.Rand, name, moment, !first && h.IntN(4) == 0)
			if !first {
				d = d.without([]string{"gain", "v", "serial", "", "", "", ""}[h.IntN(7)])
			}
			h.latest[name] = d
		}
		drawings = append(drawings, d)
	}
	run := h.command(merged(h.layout, policy), drawings)
	h.layout = nil
	before, copies := h.store.Clone(), h.copiesDuring(run)
	h.reference.ingest(drawings, policy)
	for _, copied := range copies {
		h.checkReaders(copied)
	}
	if len(copies) > 0 && !first {
		h.resumeCopies(before, copies, run)
	}
}

// command returns a run with random batches, workers and memory.
func (h *history) command(given options, drawings []drawn) func(storage.Store) error {
	var files []file
	for _, i := range h.Perm(len(drawings)) {
		files = append(files, drawings[i].file)
	}
	workers, batchSize, memoryLimit := 1+h.IntN(4), h.IntN(3), []ingestor.ByteSize{0, 64}[h.IntN(2)]
	return func(store storage.Store) error {
		r, err := request(store, given, files...)
		if err == nil {
			r.Options.Workers, r.Options.BatchSize = workers, batchSize
			r.Options.MemoryLimit, r.Options.Workspace = memoryLimit, h.TempDir()
			_, err = engine.Ingest(h.Context(), r)
		}
		return err
	}
}

// copiesDuring carries out a run, and returns copies of the store from a few of its operations.
func (h *history) copiesDuring(run func(storage.Store) error) (copies []*memory.Store) {
	var mu sync.Mutex
	var all []*memory.Store
	observed := counting.Wrap(h.store)
	observed.Observe = func(method, _ string) {
		if strings.HasPrefix(method, "Writer.") || method == "Create" {
			mu.Lock()
			defer mu.Unlock()
			all = append(all, h.store.Clone())
		}
	}
	must(h.T, run(observed))
	// The number of operations varies with the workers, so the history's own numbers must not follow from it.
	for _, share := range []float64{h.Float64(), h.Float64(), h.Float64()} {
		if len(all) > 0 {
			copies = append(copies, all[int(share*float64(len(all)))])
		}
	}
	return copies
}

// resumeCopies runs the command again on copies that were made at one moment, and on ones pieced together from two.
func (h *history) resumeCopies(before *memory.Store, copies []*memory.Store, run func(storage.Store) error) {
	whole := copies[0].Clone()
	must(h.T, run(whole))
	h.check(whole)
	agreesWithLog(h.T, whole)

	for _, pieced := range []*memory.Store{piecedFrom(h.T, copies[1], copies[2]), piecedFrom(h.T, before, h.store)} {
		if run(pieced) != nil {
			continue
		}
		report, err := validate(pieced, audit.Scope{})
		if must(h.T, err); report.Valid { // the log knows nothing of the chunks of another tool's array
			h.reference.check(h.T, open(h.T, pieced))
		}
	}
	h.checkValidationOfStaleChunks(before)
}

// piecedFrom returns a copy whose log is from one moment, with nothing staged, and whose cube is from another.
func piecedFrom(t *testing.T, log, data storage.Store) *memory.Store {
	pieced := memory.New()
	for _, from := range []storage.Store{log, data} {
		for info, err := range from.List(t.Context(), "") {
			must(t, err)
			if strings.HasPrefix(info.Key, chunkmanager.Folder+"/") == (from == log) && !chunkmanager.Transient(info.Key) {
				content, err := from.Get(t.Context(), info.Key)
				must(t, err)
				must(t, pieced.Put(t.Context(), info.Key, content))
			}
		}
	}
	return pieced
}

// checkValidationOfStaleChunks gives the cube the chunks that it had before a run. Validation must name just those that differ.
func (h *history) checkValidationOfStaleChunks(before *memory.Store) {
	stale, now := h.store.Clone(), objects(h.T, h.store)
	described, err := cube.Describe(state(h.T, h.store))
	must(h.T, err)
	var want, got []string
	old := objects(h.T, before)
	for key := range old {
		path, _, _ := strings.Cut(key, "/")
		if a := described.Array(path); zarr.IsMetadata(key) || a.Foreign || a.Zarr.Shards != nil && len(a.Zarr.Shape) == 1 {
			continue // a small shard is known by its values, which other bytes may have too
		}
		if current, stays := now[key]; stays && current != old[key] && path != "time" {
			want = append(want, key)
		}
	}
	asAnotherTool(h.T, stale, func(plain storage.Store) {
		for _, key := range want {
			must(h.T, plain.Put(h.Context(), key, []byte(old[key])))
		}
	})
	report, err := validate(stale, audit.Scope{})
	must(h.T, err)
	for _, problem := range report.Problems {
		got = append(got, problem.Key)
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		h.Fatalf("validation names %v, want %v", got, want)
	}
}

// checkReaders reads a store as each open reader would. It may fail or find nothing, but not another label's values.
func (h *history) checkReaders(store storage.Store) {
	h.Helper()
	for _, reader := range h.readers {
		if h.inIcechunk {
			reader.staysTheSame(h.T, store)
			continue
		}
		for path, size := range stepSizes {
			a := reader.Arrays[path]
			if a == nil {
				continue
			}
			for i, time := range reader.arrays["time"].values {
				got, err := readStep(h.T, store, path, a, i, size)
				isMissing := !slices.ContainsFunc(got, func(value float64) bool { return !math.IsNaN(value) })
				if err == nil && !isMissing && !h.reference.everHad(place{path, int(time)}, got, len(a.Shape) == 0) {
					h.Fatalf("an open reader gets %v for %s at %v", got, path, time)
				}
			}
		}
	}
}

func readStep(t *testing.T, store storage.Store, path string, a *zarr.Array, step, size int) ([]float64, error) {
	reader, err := zarr.NewReader(t.Context(), store, path, a)
	must(t, err)
	box := ingestor.Whole(a.Shape)
	if len(a.Shape) > 0 {
		box.Start[0], box.Shape[0] = step, 1
	}
	raw, decoded := make([]byte, size*a.Type.Size()), make([]float64, size)
	if err := reader.Read(box, raw); err != nil {
		return nil, err
	}
	cf.EncodingOf(a.Type, attrs(a.Attrs)).Decode(decoded, raw)
	return decoded, nil
}

package icechunk

import (
	"context"
	"maps"
	"math"
	"slices"
)

// A commit rewrites each manifest that it touches, and a snapshot lists them all. These keep both small.
const (
	refsPerManifest = 1 << 10
	// A manifest spans leastWindow positions, unless that gives it more than mostRefs.
	leastWindow = 16
	mostRefs    = 1 << 16
)

// split is how an array's references are cut into manifests: into windows of a size along one axis.
type split struct {
	axis int
	size uint32
}

func splitOf(node *Node, growing []string) split {
	axis := max(0, slices.IndexFunc(node.dims, func(name string) bool { return slices.Contains(growing, name) }))
	if axis >= len(node.Grid) {
		axis = 0
	}
	perPosition := uint64(1)
	for other, count := range node.Grid {
		if other != axis {
			perPosition = min(perPosition*uint64(max(count, 1)), mostRefs)
		}
	}
	return split{axis, uint32(max(refsPerManifest/perPosition, min(leastWindow, mostRefs/perPosition)))}
}

func (s split) windowOf(index Index) uint32 {
	if len(index) == 0 {
		return 0
	}
	return index[s.axis] / s.size
}

// meets reports whether a manifest's box reaches into any of some windows, which are in order.
func (s split) meets(manifest manifestRef, windows []uint32) bool {
	first, _ := slices.BinarySearch(windows, s.windowOf(manifest.from))
	if first == len(windows) {
		return false
	}
	return len(manifest.to) == 0 || uint64(windows[first])*uint64(s.size) < uint64(manifest.to[s.axis])
}

// rewrite is the change of one array's manifests.
type rewrite struct {
	split split
	// kept are the manifests that stay.
	kept []manifestRef
	// windows holds the new content of the others: first the old references, and then the edits.
	windows map[uint32][]edit
	// changed has the indexes for the transaction log, in no order.
	changed []Index
}

// planRewrite reads the manifests that must be written anew. Another writer may have cut them in another way,
// so one that is read can bring in further windows, and with them further manifests.
func (r *Repository) planRewrite(ctx context.Context, old, node *Node, edits []edit, rule split) (*rewrite, error) {
	plan := &rewrite{split: rule, kept: node.manifests, windows: map[uint32][]edit{}}
	edits = slices.DeleteFunc(slices.Clone(edits), func(change edit) bool { return !node.has(change.Index) })
	for _, change := range edits {
		plan.windows[rule.windowOf(change.Index)] = nil
	}
	for {
		touched := slices.Sorted(maps.Keys(plan.windows))
		var kept, taken []manifestRef
		for _, manifest := range plan.kept {
			if manifest.fits(node) && manifest.fits(old) && !rule.meets(manifest, touched) {
				kept = append(kept, manifest)
			} else {
				taken = append(taken, manifest)
			}
		}
		plan.kept = kept
		if len(taken) == 0 {
			break
		}
		for chunk, err := range r.chunksIn(ctx, old, taken) {
			if err != nil {
				return nil, err
			}
			if node.has(chunk.Index) {
				plan.add(edit{Chunk: chunk})
			} else {
				plan.changed = append(plan.changed, chunk.Index)
			}
		}
	}
	for _, change := range edits {
		plan.add(change)
		plan.changed = append(plan.changed, change.Index)
	}
	return plan, nil
}

func (p *rewrite) add(change edit) {
	window := p.split.windowOf(change.Index)
	p.windows[window] = append(p.windows[window], change)
}

// settle returns, in order, the chunks that the last edit of each index leaves.
func settle(edits []edit) []Chunk {
	order := make([]int, len(edits))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return compareIndexes(edits[a].Index, edits[b].Index) })
	chunks := make([]Chunk, 0, len(edits))
	for place, i := range order {
		isLast := place+1 == len(order) || !slices.Equal(edits[i].Index, edits[order[place+1]].Index)
		if isLast && !edits[i].deletes {
			chunks = append(chunks, edits[i].Chunk)
		}
	}
	return chunks
}

// newManifest returns a manifest with the smallest box around some chunks, and its file.
func newManifest(node NodeID, chunks []Chunk) (manifestRef, []byte) {
	rank := len(chunks[0].Index)
	manifest := manifestRef{id: NewID(), count: uint32(len(chunks))}
	manifest.from, manifest.to = slices.Repeat(Index{math.MaxUint32}, rank), make(Index, rank)
	for _, chunk := range chunks {
		for axis, position := range chunk.Index {
			manifest.from[axis] = min(manifest.from[axis], position)
			manifest.to[axis] = max(manifest.to[axis], position+1)
		}
	}
	file := encodeManifest(manifest.id, node, chunks)
	manifest.size = uint64(len(file))
	return manifest, file
}

package icechunk

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/firecube/firecube/storage/icechunk/internal/flat"
)

// Chunk returns the reference at an index of an array, if there is one.
func (s *Snapshot) Chunk(ctx context.Context, path string, index Index) (ref Ref, found bool, err error) {
	node := s.Nodes[path]
	if node == nil || !node.has(index) {
		return Ref{}, false, nil
	}
	at := slices.IndexFunc(node.manifests, func(manifest manifestRef) bool { return manifest.covers(index) })
	if at < 0 {
		return Ref{}, false, nil
	}
	m, list, err := s.repository.listOf(ctx, node, node.manifests[at].id)
	if err != nil {
		return Ref{}, false, err
	}
	place, found := m.search(list, index)
	if !found {
		return Ref{}, false, nil
	}
	chunk, err := s.repository.chunkAt(m, list, place)
	return chunk.Ref, err == nil, err
}

// listOf returns an array's references in a manifest.
func (r *Repository) listOf(ctx context.Context, node *Node, id ID) (*manifest, flat.List, error) {
	m, err := r.manifest(ctx, id)
	if err != nil {
		return nil, flat.List{}, err
	}
	list, found := m.arrays[node.ID]
	if !found {
		return nil, list, r.damaged(keyOf(manifestsFolder, id), errors.New("it lacks an array that it should hold"))
	}
	return m, list, nil
}

func (r *Repository) chunkAt(m *manifest, list flat.List, place int) (Chunk, error) {
	chunk, err := m.chunk(list, place)
	if err != nil {
		return chunk, r.damaged(keyOf(manifestsFolder, m.id), err)
	}
	return chunk, nil
}

// chunksIn yields an array's references in some of its manifests.
func (r *Repository) chunksIn(ctx context.Context, node *Node, manifests []manifestRef) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for _, box := range manifests {
			m, list, err := r.listOf(ctx, node, box.id)
			for place := 0; err == nil && place < list.Len; place++ {
				var chunk Chunk
				chunk, err = r.chunkAt(m, list, place)
				// The library leaves references behind when an array shrinks.
				if err == nil && node.has(chunk.Index) && box.covers(chunk.Index) && !yield(chunk, nil) {
					return
				}
			}
			if err != nil {
				yield(Chunk{}, err)
				return
			}
		}
	}
}

// Chunks yields all references of an array, in no set order.
func (s *Snapshot) Chunks(ctx context.Context, path string) iter.Seq2[Chunk, error] {
	return s.ChunksFrom(ctx, path, 0, 0)
}

// ChunksFrom is Chunks for those at or after a position along one dimension. It reads no other manifests.
func (s *Snapshot) ChunksFrom(ctx context.Context, path string, dimension int, from uint32) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		node := s.Nodes[path]
		if node == nil {
			return
		}
		isBounded := dimension < len(node.Grid)
		reaching := slices.DeleteFunc(slices.Clone(node.manifests), func(manifest manifestRef) bool {
			return isBounded && manifest.to[dimension] <= from
		})
		for chunk, err := range s.repository.chunksIn(ctx, node, reaching) {
			isBefore := err == nil && isBounded && chunk.Index[dimension] < from
			if !isBefore && !yield(chunk, err) {
				return
			}
		}
	}
}

// ChangedChunks returns, in order, the indexes at which an array's references differ from those in another
// snapshot. It reads only the manifests that the two do not share.
func (s *Snapshot) ChangedChunks(ctx context.Context, other *Snapshot, path string) ([]Index, error) {
	return s.repository.changedChunks(ctx, other.Nodes[path], s.Nodes[path])
}

func (r *Repository) changedChunks(ctx context.Context, before, after *Node) ([]Index, error) {
	old, err := r.unshared(ctx, before, after)
	if err != nil {
		return nil, err
	}
	current, err := r.unshared(ctx, after, before)
	if err != nil {
		return nil, err
	}
	both := slices.Concat(old, current)
	slices.SortFunc(both, compareChunks)
	var changed []Index
	for i := 0; i < len(both); i++ {
		chunk := both[i]
		if i+1 < len(both) && compareChunks(chunk, both[i+1]) == 0 {
			i++
			if chunk.Ref.Equal(both[i].Ref) {
				continue
			}
		}
		changed = append(changed, chunk.Index)
	}
	return changed, nil
}

func compareChunks(a, b Chunk) int { return compareIndexes(a.Index, b.Index) }

// unshared returns an array's references but for those in manifests that another version of it has too.
func (r *Repository) unshared(ctx context.Context, node, other *Node) ([]Chunk, error) {
	if node == nil {
		return nil, nil
	}
	shared := map[ID]manifestRef{}
	if other != nil && other.ID == node.ID {
		for _, manifest := range other.manifests {
			if manifest.fits(node) && manifest.fits(other) {
				shared[manifest.id] = manifest
			}
		}
	}
	own := slices.DeleteFunc(slices.Clone(node.manifests), func(manifest manifestRef) bool {
		return manifest.equal(shared[manifest.id])
	})
	return gather(r.chunksIn(ctx, node, own))
}

// fits reports whether a manifest's box lies within an array.
func (m manifestRef) fits(node *Node) bool {
	return slices.EqualFunc(m.to, node.Grid, func(end, count uint32) bool { return end <= count })
}

func gather(chunks iter.Seq2[Chunk, error]) (all []Chunk, err error) {
	for chunk, err := range chunks {
		if err != nil {
			return nil, err
		}
		all = append(all, chunk)
	}
	return all, nil
}

package icechunk

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/storage/zarr"
)

// Changes is what one commit does. Of two calls about the same thing, the later counts.
// It is not safe for concurrent use.
type Changes struct {
	Message string
	// Metadata is copied into "repo", which every commit rewrites, so it should be small.
	Metadata map[string]any
	// SplitAlong names the dimensions that grow. An array's manifests are cut along the first of its
	// dimensions that is named here, or else along its very first.
	SplitAlong []string
	// Containers says how readers reach the files of virtual chunks. A location that is below
	// none of these, and none that the repository has, gets one for its folder.
	Containers []Container

	restored  *Snapshot
	deleted   []string
	documents map[string][]byte
	edits     map[string][]edit
}

// edit sets or deletes one reference.
type edit struct {
	Chunk
	deletes bool
}

// SetNode creates or updates a group or an array from its zarr.json. An array loses the chunks that lie beyond
// its new shape. Parents are not created.
func (c *Changes) SetNode(path string, document []byte) {
	if c.documents == nil {
		c.documents = map[string][]byte{}
	}
	c.documents[path] = document
}

// DeleteNode removes an array, or a group with all that the tip has below it. A later SetNode
// of the path makes a new node, with no chunks.
func (c *Changes) DeleteNode(path string) {
	c.deleted = append(c.deleted, path)
	delete(c.documents, path)
	delete(c.edits, path)
}

func isWithin(path, root string) bool {
	return root == "" || path == root || strings.HasPrefix(path, root+"/")
}

// SetChunk puts a reference at an index of an array.
func (c *Changes) SetChunk(path string, index Index, ref Ref) {
	c.add(path, edit{Chunk: Chunk{slices.Clone(index), ref}})
}

// DeleteChunk makes a chunk read as the fill value.
func (c *Changes) DeleteChunk(path string, index Index) {
	c.add(path, edit{Chunk{Index: slices.Clone(index)}, true})
}

func (c *Changes) add(path string, change edit) {
	if c.edits == nil {
		c.edits = map[string][]edit{}
	}
	c.edits[path] = append(c.edits[path], change)
}

// Restore makes the commit start from the nodes and chunks of an earlier snapshot, in place of the tip's.
func (c *Changes) Restore(earlier *Snapshot) {
	c.restored, c.deleted, c.documents, c.edits = earlier, nil, nil, nil
}

// applyToNodes returns the nodes as the changes leave them, but still with their old manifests.
func (c *Changes) applyToNodes(base map[string]*Node) (map[string]*Node, error) {
	nodes := maps.Clone(base)
	for _, path := range c.deleted {
		if node := nodes[path]; node != nil && !node.IsArray {
			maps.DeleteFunc(nodes, func(member string, _ *Node) bool { return isWithin(member, path) })
		}
		delete(nodes, path)
	}
	for path, document := range c.documents {
		old := nodes[path]
		if old != nil && bytes.Equal(old.Document, document) {
			continue
		}
		node, err := newNode(path, document)
		if err != nil {
			return nil, fmt.Errorf("/%s: %w", path, err)
		}
		if old != nil {
			if old.IsArray != node.IsArray || len(old.Grid) != len(node.Grid) {
				return nil, fmt.Errorf("/%s cannot change its kind or its dimensions unless it is deleted", path)
			}
			node.ID, node.manifests = old.ID, old.manifests
		}
		nodes[path] = node
	}
	for path, edits := range c.edits {
		for _, change := range edits {
			if node := nodes[path]; !change.deletes && (node == nil || !node.has(change.Index)) {
				return nil, fmt.Errorf("/%s has no place for a chunk at %v", path, change.Index)
			}
			if ref := change.Ref; ref.Size() > maxChunkSize || max(len(ref.Location), len(ref.ETag)) > maxLocation {
				return nil, fmt.Errorf("/%s: the chunk at %v or its location is over the limit", path, change.Index)
			}
		}
	}
	return nodes, nil
}

func newNode(path string, document []byte) (*Node, error) {
	outline, err := zarr.ParseOutline(document)
	if err != nil {
		return nil, err
	}
	if !validPath(path) || len(outline.Shape) > maxDimensions {
		return nil, fmt.Errorf("a node needs a plain path and at most %d dimensions", maxDimensions)
	}
	node := &Node{ID: newNodeID(), Document: document, IsArray: outline.IsArray, dims: outline.Dims}
	for axis, length := range outline.Shape {
		count := countChunks(uint64(length), uint64(outline.Chunks[axis]))
		if count > math.MaxUint32 {
			return nil, fmt.Errorf("it has %d chunks along one dimension, which Icechunk cannot count", count)
		}
		node.shape, node.Grid = append(node.shape, uint64(length)), append(node.Grid, uint32(count))
	}
	return node, nil
}

package jpeg2000

import (
	"image"
	"math/bits"
)

// tagTree codes a number for each cell of a grid, by the minima of ever smaller squares of cells (B.10.2).
type tagTree struct {
	// last is the last cell, and nodes has the levels from the root down.
	last  image.Point
	depth int
	nodes []tagNode
}

// tagNode is a number that is at least floor.
type tagNode struct {
	floor   uint16
	isExact bool
}

func newTagTree(size image.Point) tagTree {
	if size.X == 0 {
		return tagTree{}
	}
	t := tagTree{last: size.Sub(image.Pt(1, 1))}
	t.depth = bits.Len(uint(t.last.X | t.last.Y))
	count := 0
	for level := range t.depth + 1 {
		count += (t.last.X>>level + 1) * (t.last.Y>>level + 1)
	}
	t.nodes = make([]tagNode, count)
	return t
}

// read returns a cell's number if that is below limit, and otherwise a number that is not.
func (t *tagTree) read(r *bitReader, x, y, limit int) int {
	floor, nodes := 0, t.nodes
	for level := t.depth; level >= 0 && floor < limit; level-- {
		width := t.last.X>>level + 1
		node := &nodes[y>>level*width+x>>level]
		floor = max(floor, int(node.floor))
		for !node.isExact && floor < limit {
			node.isExact = r.bit() == 1
			if !node.isExact {
				floor++
			}
		}
		node.floor = uint16(floor)
		nodes = nodes[width*(t.last.Y>>level+1):]
	}
	return floor
}

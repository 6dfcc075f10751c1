package chunkwriter

import (
	"iter"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

const (
	// Smaller blocks are read several at a time.
	tinyTile = 16 << 10
	goodTile = 1 << 20
	// largeTile bounds a read from a source that has no blocks of its own.
	largeTile = 16 << 20
)

// gridOf returns the positions of the cells of a regular grid that a box touches.
func gridOf(box ingestor.Region, cell []int) ingestor.Region {
	grid := ingestor.Whole(cell)
	for d, size := range cell {
		grid.Start[d] = box.Start[d] / size
		grid.Shape[d] = ingestor.CeilDiv(box.Start[d]+box.Shape[d], size) - grid.Start[d]
	}
	return grid
}

// indexIn numbers the positions of a grid in C order.
func indexIn(grid ingestor.Region, position []int) int {
	index := 0
	for d, size := range grid.Shape {
		index = index*size + position[d] - grid.Start[d]
	}
	return index
}

// Tiles yields the cells that a box touches, of a grid that has a corner at origin.
func Tiles(box ingestor.Region, tile, origin []int) iter.Seq[ingestor.Region] {
	return func(yield func(ingestor.Region) bool) {
		within := ingestor.Region{Start: make([]int, len(tile)), Shape: box.Shape}
		for d, size := range tile {
			within.Start[d] = ((box.Start[d]-origin[d])%size + size) % size
		}
		for _, cell := range within.Chunks(tile) {
			for d := range tile {
				cell.Start[d] += box.Start[d] - within.Start[d]
			}
			if !yield(cell) {
				return
			}
		}
	}
}

// readGrid chooses the blocks in which a piece is read.
func (a *array) readGrid(p *Piece) (tile, origin []int) {
	switch {
	case p.Tile == nil || p.Streamed:
		return freeTile(p.Box.Shape, a.Array.Chunks, a.width), make([]int, len(p.Box.Shape))
	case a.bytes(p.Tile) < tinyTile && !slices.Equal(p.Tile, a.Array.Chunks):
		return Grow(p.Tile, p.Box.Shape, a.width, goodTile), p.Origin
	}
	return p.Tile, p.Origin
}

// freeTile chooses blocks of long runs that suit chunks, for a source of that
// shape which has no blocks of its own.
func freeTile(shape, chunks []int, width int) []int {
	tile := slices.Clone(chunks)
	if last := len(tile) - 1; last >= 0 {
		copy(tile[last:], Grow(tile[last:], shape[last:], width, tinyTile))
	}
	tile = Grow(tile, shape, width, goodTile)
	for d := range tile {
		for tile[d] > 1 && clippedLen(tile, shape)*width > largeTile {
			tile[d] = ingestor.CeilDiv(tile[d], 2)
		}
	}
	return tile
}

// Grow multiplies a tile, from its last dimension on, until it covers shape or
// about that many bytes of it.
func Grow(tile, shape []int, width, bytes int) []int {
	tile = slices.Clone(tile)
	for d := len(tile) - 1; d >= 0; d-- {
		room := bytes / max(clippedLen(tile, shape)*width, 1)
		tile[d] *= max(min(room, ingestor.CeilDiv(shape[d], tile[d])), 1)
	}
	return tile
}

func clippedLen(tile, shape []int) int {
	length := 1
	for d := range tile {
		length *= min(tile[d], shape[d])
	}
	return length
}

// Subtract returns disjoint boxes that cover what is in box and not in hole.
func Subtract(box, hole ingestor.Region) []ingestor.Region {
	if hole = hole.Intersect(box); hole.Len() == 0 {
		return []ingestor.Region{box}
	}
	var rest []ingestor.Region
	for d := range box.Shape {
		holeEnd := hole.Start[d] + hole.Shape[d]
		for _, side := range [][2]int{{box.Start[d], hole.Start[d]}, {holeEnd, box.Start[d] + box.Shape[d]}} {
			if side[0] < side[1] {
				rest = append(rest, ingestor.Region{
					Start: slices.Concat(hole.Start[:d], side[:1], box.Start[d+1:]),
					Shape: slices.Concat(hole.Shape[:d], []int{side[1] - side[0]}, box.Shape[d+1:]),
				})
			}
		}
	}
	return rest
}

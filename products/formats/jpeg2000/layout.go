package jpeg2000

import (
	"image"

	"github.com/firecube/firecube/products/formats/jpeg2000/internal/codeblock"
)

// precinct is the code-blocks of one resolution of a component that share their packets (B.6).
type precinct struct {
	component, resolution int
	// cell is its place in the resolution's grid of precincts, and position its corner on the reference grid.
	cell, position image.Point
	nextLayer      int
	// bands is nil until a packet has something for it.
	bands []precinctBand
}

// precinctBand is the part of a precinct in one subband.
type precinctBand struct {
	orientation codeblock.Orientation
	// area is in the subband's coordinates. cells is the code-blocks that meet it, in their grid of blockSize.
	area, cells image.Rectangle
	blockSize   image.Point
	blocks      []block
	// firstLayers codes the first layer that has each block, and zeroPlanes its empty bit-planes.
	firstLayers, zeroPlanes tagTree
}

// block is what the packets have brought for a code-block.
type block struct {
	// first and last are among the tile's pieces, counted from 1.
	first, last        int32
	passes             int32
	zeroPlanes         int16
	extraBitsForLength int16
}

// The functions below take sizes as base-2 logarithms.

func scaleUp(p, size image.Point) image.Point { return image.Pt(p.X<<size.X, p.Y<<size.Y) }

func floorDown(p, size image.Point) image.Point { return image.Pt(p.X>>size.X, p.Y>>size.Y) }

func ceilDown(p, size image.Point) image.Point { return floorDown(p.Mul(-1), size).Mul(-1) }

// cellsOver returns the cells of a grid that meet an area.
func cellsOver(area image.Rectangle, size image.Point) image.Rectangle {
	if area.Empty() {
		return image.Rectangle{}
	}
	return image.Rectangle{floorDown(area.Min, size), ceilDown(area.Max, size)}
}

func cellArea(cell, size image.Point) image.Rectangle {
	return image.Rectangle{scaleUp(cell, size), scaleUp(cell.Add(image.Pt(1, 1)), size)}
}

// resolutionArea is equation B-14.
func (t *tile) resolutionArea(component, resolution int) image.Rectangle {
	levels := len(t.coding.components[component].precinctSizes) - 1 - resolution
	size := image.Pt(levels, levels)
	return image.Rectangle{ceilDown(t.area.Min, size), ceilDown(t.area.Max, size)}
}

// subbandArea returns a subband of a resolution other than the lowest: the even or the odd samples, each way.
func subbandArea(resolution image.Rectangle, orientation codeblock.Orientation) image.Rectangle {
	shifted, two := resolution.Sub(parity(orientation)), image.Pt(1, 1)
	return image.Rectangle{ceilDown(shifted.Min, two), ceilDown(shifted.Max, two)}
}

func parity(orientation codeblock.Orientation) image.Point {
	return image.Pt(int(orientation&1), int(orientation>>1))
}

// listPrecincts lists the tile's precincts. Each has a packet of at least one byte, which bounds their number.
func (t *tile) listPrecincts() error {
	for c, own := range t.coding.components {
		for r, size := range own.precinctSizes {
			cells := cellsOver(t.resolutionArea(c, r), size)
			if len(t.precincts)+cells.Dx()*cells.Dy() > len(t.packets.headers.Data) {
				return errTruncated
			}
			levels := len(own.precinctSizes) - 1 - r
			for y := cells.Min.Y; y < cells.Max.Y; y++ {
				for x := cells.Min.X; x < cells.Max.X; x++ {
					corner := scaleUp(image.Pt(x, y), size.Add(image.Pt(levels, levels)))
					position := image.Pt(max(corner.X, t.area.Min.X), max(corner.Y, t.area.Min.Y))
					p := precinct{component: c, resolution: r, cell: image.Pt(x, y), position: position}
					t.precincts = append(t.precincts, p)
				}
			}
		}
	}
	return nil
}

// divide gives a precinct its code-blocks (B.7).
func (t *tile) divide(p *precinct) {
	own := &t.coding.components[p.component]
	whole, size := t.resolutionArea(p.component, p.resolution), own.precinctSizes[p.resolution]
	orientations := []codeblock.Orientation{codeblock.LL}
	if p.resolution > 0 {
		orientations = []codeblock.Orientation{codeblock.HL, codeblock.LH, codeblock.HH}
		size = size.Sub(image.Pt(1, 1))
	}
	p.bands = make([]precinctBand, len(orientations))
	for i, orientation := range orientations {
		band := precinctBand{orientation: orientation, area: whole}
		if p.resolution > 0 {
			band.area = subbandArea(whole, orientation)
		}
		band.area = band.area.Intersect(cellArea(p.cell, size))
		band.blockSize = image.Pt(min(own.blockSize.X, size.X), min(own.blockSize.Y, size.Y))
		band.cells = cellsOver(band.area, band.blockSize)
		band.blocks = make([]block, band.cells.Dx()*band.cells.Dy())
		band.firstLayers, band.zeroPlanes = newTagTree(band.cells.Size()), newTagTree(band.cells.Size())
		p.bands[i] = band
	}
}

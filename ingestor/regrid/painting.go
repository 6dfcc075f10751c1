package regrid

import (
	"image"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/codec"
)

// This file makes a variable on the item's window, whose maps are painted when they are read.

// canvas is the values of some cells of one map, in C order.
type canvas struct {
	cells image.Rectangle
	// wanted is those of the cells that are to be painted.
	wanted image.Rectangle
	values []byte
}

// painter sets the cells of a canvas that the map at some outer position has values for.
type painter func(outer []int, dst canvas) error

// clipped spares a painter the cells that its source does not cover.
func clipped(paint painter, covered image.Rectangle) painter {
	return func(outer []int, dst canvas) error {
		dst.wanted = dst.wanted.Intersect(covered)
		return paint(outer, dst)
	}
}

// onWindow returns a variable like another whose maps are painted. Its outer dimensions are those of the source.
func (it *item) onWindow(like *ingestor.Variable, source *planes, paint painter) *ingestor.Variable {
	v := &ingestor.Variable{Name: like.Name, Type: like.Type, Attrs: like.Attrs}
	for _, d := range source.outer {
		v.Dims, v.Shape = append(v.Dims, source.Dims[d]), append(v.Shape, source.Shape[d])
		v.Chunks, v.ChunkOffset = append(v.Chunks, source.block[d]), append(v.ChunkOffset, source.offset[d])
	}
	it.addMapDims(v)
	v.Data = it.painted(v, paint)
	return v
}

// addMapDims ends a variable's dimensions with the window's. Its blocks line up with the corner of a bounded target.
func (it *item) addMapDims(v *ingestor.Variable) {
	const largestBlock, leastSide = 8 << 20, 64
	side := blockSide
	for side > leastSide && ingestor.Whole(v.Chunks).Len()*side*side*v.Type.Size() > largestBlock {
		side /= 2
	}
	var offset image.Point
	if it.target.bounded {
		offset = it.window.Min.Sub(it.target.extent.Min)
	}
	v.Dims, v.Shape = append(v.Dims, it.target.dims()...), append(v.Shape, it.window.Dy(), it.window.Dx())
	v.Chunks, v.ChunkOffset = append(v.Chunks, side, side), append(v.ChunkOffset, offset.Y%side, offset.X%side)
}

// painted reads a variable on the window, map by map.
func (it *item) painted(v *ingestor.Variable, paint painter) ingestor.Reader {
	fill := cf.EncodingOf(v.Type, v.Attrs).Fill()
	return ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
		codec.Fill(dst, fill)
		return it.eachMap(region, func(outer []int, cells image.Rectangle, at int) error {
			return paint(outer, canvas{cells, cells, dst[at*len(fill):][:area(cells)*len(fill)]})
		})
	})
}

// eachMap visits the maps in a region of a variable on the window, with the element at which each begins.
func (it *item) eachMap(region ingestor.Region, visit func(outer []int, cells image.Rectangle, at int) error) error {
	rank := len(region.Shape) - 2
	corner := it.window.Min.Add(image.Pt(region.Start[rank+1], region.Start[rank]))
	cells := image.Rectangle{Min: corner, Max: corner.Add(image.Pt(region.Shape[rank+1], region.Shape[rank]))}
	at, maps := 0, ingestor.Region{Start: region.Start[:rank], Shape: region.Shape[:rank]}
	for outer := range maps.Chunks(slices.Repeat([]int{1}, rank)) {
		if err := visit(outer, cells, at); err != nil {
			return err
		}
		at += area(cells)
	}
	return nil
}

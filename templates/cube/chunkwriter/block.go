package chunkwriter

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// block is the values of a box in a pooled buffer: as byte planes if the array is planar.
type block struct {
	box    ingestor.Region
	values []byte
}

// layout is how blocks hold their elements.
type layout struct {
	width int
	// planar says that they hold byte planes, as the codecs then want them.
	planar bool
}

func (a layout) bytes(shape []int) int { return ingestor.Region{Shape: shape}.Len() * a.width }

// block returns one with arbitrary contents.
func (a layout) block(box ingestor.Region) block { return block{box, codec.Buffer(a.bytes(box.Shape))} }

// blank returns a block of fill values.
func (a *array) blank(box ingestor.Region) block {
	b := a.block(box)
	if !a.planar {
		codec.Fill(b.values, a.fill)
		return b
	}
	for i, plane := 0, box.Len(); i < a.width; i++ {
		codec.Fill(b.values[i*plane:(i+1)*plane], a.fill[i:i+1])
	}
	return b
}

func (b block) recycle() { codec.Recycle(b.values) }

// copy copies what two blocks have in common.
func (a layout) copy(dst, src block) {
	if !a.planar {
		ingestor.CopyRegion(dst.values, dst.box, src.values, src.box, a.width)
		return
	}
	for i := range a.width {
		ingestor.CopyRegion(dst.values[i*dst.box.Len():], dst.box, src.values[i*src.box.Len():], src.box, 1)
	}
}

// moved returns dst with the values of src, which it recycles.
func (a *array) moved(dst, src block) block {
	a.copy(dst, src)
	src.recycle()
	return dst
}

// load reads the needed part of a tile. The block may go on past the array's edge, with arbitrary values.
func (a *array) load(r *read) (block, error) {
	if _, spilled := r.source.(scratch); spilled || len(a.Companions) > 0 {
		b := a.block(r.box)
		return b, r.source.Read(b.box, b.values)
	}
	// A few steps of a long tile are read as a part, since the source may have kept it for the steps before.
	few := a.Along >= 0 && 8*r.box.Shape[a.Along] <= r.tile.Shape[a.Along]
	if tiles, ok := r.source.(TileSource); ok && a.planar && !few {
		b := a.block(r.tile)
		planes, err := tiles.ReadTile(TileRequest{Tile: b.box}, b.values)
		switch whole := planes != nil; {
		case err != nil, whole && r.box.Equal(a.inBounds(r.tile)):
			return b, err
		case whole:
			return a.moved(a.block(r.box), b), nil
		}
		b.recycle()
	}
	b := a.block(r.box)
	if err := r.source.Read(b.box, b.values); err != nil || !a.planar || a.width == 1 {
		return b, err
	}
	defer b.recycle()
	planes := a.block(r.box)
	codec.Shuffle(planes.values, b.values, a.width)
	return planes, nil
}

// inBounds is the part of a box that is not past the array's edge, where later steps are not.
func (a *array) inBounds(box ingestor.Region) ingestor.Region {
	if a.Along < 0 {
		return box.Intersect(a.steps(0, 1))
	}
	return box.Intersect(a.steps(box.Start[a.Along], box.Start[a.Along]+box.Shape[a.Along]))
}

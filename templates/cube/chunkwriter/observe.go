package chunkwriter

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// observe gives Observe a copy of a chunk's values, without what lies past the array's edge.
func (a *array) observe(c *chunk, values []byte) error {
	if a.Observe == nil {
		return nil
	}
	box := c.box.Intersect(ingestor.Whole(a.Array.Shape))
	if values == nil {
		return a.Observe(box, nil)
	}
	within := block{c.box, values}
	if !a.planar || !box.Equal(c.box) {
		within = a.block(box)
		defer within.recycle()
		a.copy(within, block{c.box, values})
	}
	if a.planar {
		planes := within.values
		within = a.block(box)
		defer within.recycle()
		codec.Unshuffle(within.values, planes, a.width)
	}
	return a.Observe(box, within.values)
}

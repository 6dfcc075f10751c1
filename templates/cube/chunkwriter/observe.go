package chunkwriter

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/codec"
)

// observe gives Observe a copy of a chunk's values, without what lies past the array's edge.
func (m *member) observe(c *chunk, values []byte, planar bool) error {
	if m.Observe == nil {
		return nil
	}
	box := c.box.Intersect(ingestor.Whole(m.Array.Shape))
	if values == nil {
		return m.Observe(box, nil)
	}
	a, within := layout{width: len(m.fill), planar: planar}, block{c.box, values}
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
	return m.Observe(box, within.values)
}

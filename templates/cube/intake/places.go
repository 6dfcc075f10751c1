package intake

import (
	"fmt"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/templates/cube/view"
)

// MayRefer reports whether a virtual cube should refer to the variable's values. Coordinates, series of single
// numbers and what does not change with time are small, and are copied so that no one file is needed for them.
func (h *Header) MayRefer(v *Variable) bool {
	rank := len(v.Shape)
	if v.Along >= 0 {
		rank--
	}
	isNumber := v.Form.Type != ingestor.String && !v.Form.IsTime()
	return v.Role == Data && isNumber && rank > 0 && (v.Timed || len(h.Axes) == 0)
}

// keepUnwritten leaves a variable's values as its file has them, unless its stored array has them otherwise.
func (cube *Cube) keepUnwritten(c *contents, h *Header, i int) {
	v := c.variables[i].Variable
	stored := cube.Arrays[c.variables[i].path]
	if cf.DeclareUnwritten(v) == v || stored != nil && view.StoredForm(stored) == view.FormOf(v.Type, v.Attrs) {
		return
	}
	c.apply(h, i, func(v *ingestor.Variable) *ingestor.Variable { return respelled(cf.DeclareUnwritten(v)) })
}

// findLayouts asks the variables how they lie in their file.
func (c *contents) findLayouts(h *Header) error {
	for _, v := range h.Variables {
		if !h.MayRefer(v) {
			continue
		}
		located, err := host.ReadChunk(c.variable(v).Data, nil, ingestor.InFile, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", v.Path, err)
		}
		hasValues := ingestor.Whole(v.Shape).Len() > 0
		if layout := located.Layout; hasValues && layout != nil && len(layout.Chunks) == len(v.Shape) {
			v.Layout = layout
		}
	}
	return nil
}

// Locate returns where a chunk of a variable's Layout lies in the item's own file. It has no Length if it must be read.
func (r *Reader) Locate(h *Header, v *Variable, position []int) (place ingestor.Place, err error) {
	err = r.use(h, func(c *contents) error {
		located, err := host.ReadChunk(c.variable(v).Data, position, ingestor.InFile, nil)
		if err != nil {
			return fmt.Errorf("%s: %w", v.Path, err)
		}
		// A product may read another file, or bytes that it has made itself.
		file, isOpened := located.Place.File.(*parkedFile)
		isOwn := isOpened && file.item.URI == h.Item.URI && file.size == h.Item.Size
		at := located.Place
		if isOwn && at.Offset >= 0 && at.Length <= file.size-at.Offset && v.Layout.Equal(located.Layout) {
			place = at
		}
		return nil
	})
	return place, err
}

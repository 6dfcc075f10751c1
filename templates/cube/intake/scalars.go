package intake

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/storage/zarr"
)

// Owners returns the names of the data variables whose scalar coordinate the variable is, or bounds.
func (v *Variable) Owners() []string {
	return strings.FieldsFunc(v.owners, func(r rune) bool { return r == '/' })
}

// findOwners tells each scalar coordinate and its bounds which data variables name it.
// One that is named from another group gets none, and so always keeps its name.
func (c *contents) findOwners(h *Header) {
	scalars := map[string]*Variable{}
	for _, v := range h.Variables {
		if v.Role == Coordinate && len(v.Dims)+len(v.Gains) == 0 && !v.Form.IsTime() && c.placed == nil {
			scalars[v.source] = v
		}
	}
	if len(scalars) == 0 {
		return
	}
	for _, v := range h.Variables {
		if v.Role != Data {
			continue
		}
		group, name := zarr.Split(v.Path)
		for reference := range strings.FieldsSeq(c.variable(v).Attrs.Text("coordinates")) {
			_, last := zarr.Split(reference)
			if scalar := scalars[last]; scalar != nil && scalar.Path == zarr.Join(group, reference) {
				scalar.Scalar, scalar.owners = scalar.Path, scalar.owners+"/"+name
			} else {
				delete(scalars, last)
			}
		}
	}
	for _, v := range h.Variables {
		if v.Scalar != v.Path {
			continue
		}
		if scalars[v.source] == nil {
			v.Scalar, v.owners = "", ""
			continue
		}
		group, _ := zarr.Split(v.Path)
		path := zarr.Join(group, boundsOf(c.variable(v)))
		isBounds := func(b *Variable) bool { return b.Path == path && b.Role == Bounds }
		if i := slices.IndexFunc(h.Variables, isBounds); i >= 0 {
			h.Variables[i].Scalar, h.Variables[i].owners = v.Path, v.owners
		}
	}
}

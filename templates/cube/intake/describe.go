package intake

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/view"
)

// describe reads a header. With timeless set it looks for no axis.
func (r *Reader) describe(c *contents, item *ingestor.Item, timeless bool) (h *Header, err error) {
	h = &Header{Item: item, CoverageEnd: c.root.Attrs.Text("time_coverage_end")}
	h.Structure = &Structure{Elsewhere: c.files.elsewhere.Load(), timeless: timeless}
	for _, v := range c.variables {
		if err := v.check(c.placed != nil); err != nil {
			return nil, err
		}
	}
	scopes := make([]*scope, len(c.groups))
	if !timeless {
		if scopes, err = r.findAxes(c, h); err != nil {
			return nil, err
		}
		if err := c.refuseRagged(scopes); err != nil {
			return nil, err
		}
	}
	roles := c.roles(scopes)
	if err := r.amend(c, h, scopes, roles); err != nil {
		return nil, err
	}
	if err := c.describeVariables(h, scopes, roles); err != nil {
		return nil, err
	}
	if r.Cube != nil {
		r.Cube.renameScalars(h)
	}
	if err := r.findLabels(c, h); err != nil {
		return nil, err
	}
	if r.Cube != nil && r.Cube.Virtual {
		if err := c.findLayouts(h); err != nil {
			return nil, err
		}
	}
	c.findOwners(h)
	if len(h.Axes) == 0 {
		h.Suggestion = cf.SuggestTimeFrom(c.root, item.Name)
		return h, nil
	}
	for number := range h.Axes {
		if err := r.order(c, h, number); err != nil {
			return nil, err
		}
	}
	for _, v := range h.Variables {
		if !v.Timed && v.Role != GridMapping && !v.Labelled {
			if v.Digest, err = view.Digest(c.variable(v)); err != nil {
				return nil, fmt.Errorf("%s: %w", v.Path, err)
			}
		}
	}
	r.share(h)
	return h, nil
}

func (h *Header) addGroup(g group) {
	h.Groups = append(h.Groups, g.path)
	if decoding := meaning.OfGroup(g.Attrs); len(decoding) > 0 {
		if h.Decoding == nil {
			h.Decoding = map[string]meaning.Group{}
		}
		h.Decoding[g.path] = decoding
	}
}

func (c *contents) describeVariables(h *Header, scopes []*scope, roles []Role) error {
	for g, group := range c.groups {
		h.addGroup(group)
		s := scopes[g]
		if s != nil && s.variable < 0 && h.Axes[s.number].Group == group.path {
			given := traits{
				Path: zarr.Join(group.path, givenName), Role: Time, Axis: s.number, Along: -1, Timed: true, index: -1,
			}
			means := meaning.Of(given.Form, c.variable(&Variable{traits: given}).Attrs)
			h.Variables = append(h.Variables, &Variable{traits: given, Meaning: means})
		}
		for i := group.first; i < group.first+len(group.Variables); i++ {
			v := c.describeVariable(i, roles[i])
			if s != nil {
				if err := s.date(v, c.variables[i].Variable, h.Axes[s.number]); err != nil {
					return err
				}
			}
			if place, direct := c.placed[group.Variables[i-group.first]]; direct {
				place.apply(v)
			}
			h.Variables = append(h.Variables, v)
		}
	}
	return nil
}

func (c *contents) describeVariable(i int, role Role) *Variable {
	source := c.variables[i]
	v := spareVariables.Get().(*Variable)
	*v = Variable{Dims: source.Dims, Shape: source.Shape, Chunks: source.Chunks, ChunkOffset: source.ChunkOffset}
	v.traits = traits{Path: source.path, Role: role, Axis: -1, Along: -1, index: i, source: source.Name}
	v.Form = view.FormOf(source.Type, source.Attrs)
	v.Meaning = meaning.Of(v.Form, source.Attrs)
	v.Bounded = v.Form.Within(source.Attrs) != v.Form
	deflated := host.Offers(source.Data, ingestor.Deflated)
	v.Deflated, v.Streamed = deflated && !source.Streamed, source.Streamed
	v.Versioned, v.Place = host.HasVersions(source.Data), source.place
	if input, isCopy := computed.InputIn(source.Attrs); isCopy {
		group, _ := zarr.Split(v.Path)
		v.Path, v.Private = zarr.Join(group, input.Path()), true
	}
	v.Placeholder = source.placeholder
	if role == GridMapping {
		v.Mapping = source.Attrs
	}
	return v
}

// date relates a variable to the axis of its group.
func (s *scope) date(v *Variable, source *ingestor.Variable, axis Axis) error {
	v.Axis, v.Along = s.number, s.along(source)
	switch {
	case v.index == s.variable:
		v.Role = Time
	case v.Along >= 0 && v.Role.IsGrid():
		v.Role = Data
	}
	v.Timed = v.Along >= 0 || v.Role == TimeBounds || s.dim == "" && !v.Role.IsGrid()
	if s.dim == "" && v.Role.IsGrid() && v.Form.IsTime() {
		v.Role = Data // the valid times of a forecast, which gain its reference time if they differ
	}
	if s.variable < 0 && v.Path == zarr.Join(axis.Group, givenName) {
		v.Path += "_in_source" // the time from time_from takes its name
	}
	if clash := slices.Index(v.Dims, axis.Dim); clash >= 0 && clash != v.Along && s.given {
		return fmt.Errorf("--time-from gives %d times, but %s has %d along its dimension %s",
			s.length, v.Path, v.Shape[clash], axis.Dim)
	}
	return nil
}

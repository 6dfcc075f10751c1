package intake

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/meaning"
	"github.com/firecube/firecube/templates/cube/view"
)

// Header is what planning needs of an item. Similar items share its parts, so none may be changed.
type Header struct {
	Item *ingestor.Item
	Axes []Axis
	// Labels has one for each dimension, time aside, of which the item may have only a part.
	Labels []*growth.Labels
	// CoverageEnd is the attribute time_coverage_end.
	CoverageEnd string
	*Structure
}

// Structure is the part of a header that the items of a series usually have in common.
type Structure struct {
	Groups    []string
	Variables []*Variable
	// Decoding has, by their paths, the groups with attributes that decode values.
	Decoding map[string]meaning.Group
	// Suggestion is a value of time_from for an item that has no axis.
	Suggestion string
	// Elsewhere says that another process reads the values.
	Elsewhere bool

	timeless   bool
	amendments []amendment
}

// Variable describes the values that an item has for one array.
type Variable struct {
	traits
	Meaning                    meaning.Meaning
	Dims                       []string
	Shape, Chunks, ChunkOffset []int
	// Gains are dimensions that the variable lacks and its array has, at one label of each. They come first in a step.
	Gains []string
	// Box is where the values go, and Whole the array's shape, if they are only a part of it.
	Box   *ingestor.Region
	Whole []int
	// Suggested is the chunk shape that the product asks for.
	Suggested []int
	// Layout is set where a virtual cube can refer to the chunks.
	Layout *ingestor.Layout
	// Mapping holds the attributes of a grid mapping, even one that lies along time.
	Mapping ingestor.Attrs
}

type traits struct {
	Path string
	Form view.Form
	Role Role
	// Axis is the item's axis that serves the variable, or -1.
	Axis int
	// Along is the dimension that is that axis, or -1.
	Along int
	// Timed says that the values belong to the item's steps, whether or not Along them.
	Timed bool
	// Digest is a hash of values that are not Timed.
	Digest uint64
	// Deflated says that the chunks can be had undecoded.
	Deflated bool
	Streamed bool
	// Versioned says that the reader can tell which values have changed.
	Versioned bool
	// Bounded says that the variable has a valid range, outside which it may have values.
	Bounded bool
	// Labelled marks the coordinate of a dimension that grows. Its values are among the header's Labels.
	Labelled bool
	// Sparse says that a missing value stands for one that the item does not have.
	Sparse bool
	// Placeholder and Private mark the two kinds of variable that package computed describes.
	Placeholder, Private bool
	// Place is the attribute combine.AttrPlace.
	Place string
	// Scalar is the path of the scalar coordinate that the variable is or bounds, if data variables name that.
	Scalar string

	// owners are the names of those variables, each after a slash.
	owners string
	index  int
	source string
}

// Name is what the item calls the variable.
func (v *Variable) Name() string { return v.source }

// Equal reports whether two items say the same of a variable.
func (v *Variable) Equal(other *Variable) bool {
	return v == other || v.traits == other.traits && v.Meaning.Equal(other.Meaning) && slices.Equal(v.Dims, other.Dims) &&
		slices.Equal(v.Gains, other.Gains) && v.Layout.Equal(other.Layout) &&
		slices.Equal(v.Shape, other.Shape) && slices.Equal(v.Chunks, other.Chunks) && slices.Equal(v.ChunkOffset, other.ChunkOffset) &&
		(v.Box == nil && other.Box == nil || reflect.DeepEqual(v.Box, other.Box)) &&
		(v.Mapping == nil && other.Mapping == nil || reflect.DeepEqual(v.Mapping, other.Mapping))
}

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
			given := traits{Path: zarr.Join(group.path, givenName), Role: Time, Axis: s.number, Along: -1, Timed: true, index: -1}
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
	v.traits = traits{Path: source.path, Form: view.FormOf(source.Type, source.Attrs), Role: role, Axis: -1, Along: -1, index: i, source: source.Name}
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
		return fmt.Errorf("time_from gives %d times, but %s has %d along its dimension %s", s.length, v.Path, v.Shape[clash], axis.Dim)
	}
	return nil
}

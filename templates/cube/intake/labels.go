package intake

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
)

// LabelsAlong returns the item's labels for a dimension of a variable, from its group or the nearest above, or nil.
func (h *Header) LabelsAlong(variable, dim string, length int) *growth.Labels {
	for group := range GroupsAbove(variable) {
		for _, labels := range h.Labels {
			if parent, name := zarr.Split(labels.Path); parent == group && name == dim && len(labels.List) == length {
				return labels
			}
		}
	}
	return nil
}

// findLabels lists the dimensions of which the item has only a part, and tells its variables of them.
func (r *Reader) findLabels(c *contents, h *Header) error {
	if r.Cube == nil || c.placed != nil {
		return nil
	}
	for _, v := range h.Variables {
		if v.index < 0 || v.Role == Time || v.Along >= 0 {
			continue
		}
		labels, err := r.Cube.labelsOf(v, c.variables[v.index])
		if err != nil {
			return fmt.Errorf("the coordinate %s: %w", v.Path, err)
		}
		if labels == nil {
			continue
		}
		h.Labels = append(h.Labels, r.intern(labels))
		v.Role, v.Timed, v.Labelled = Coordinate, false, true
	}
	for _, dim := range r.Cube.Growth.GrowDims {
		if err := r.labelByIdentifier(c, h, dim); err != nil {
			return err
		}
	}
	for _, v := range h.Variables {
		if v.Labelled && len(v.Dims) == 0 {
			c.gainDimension(h, v)
		}
	}
	for _, dim := range r.Cube.Growth.Pad {
		if err := r.pad(h, dim); err != nil {
			return err
		}
	}
	for _, v := range h.Variables {
		if v.index >= 0 && v.Form.HasMissingNumbers() && !v.Role.IsGrid() {
			v.Sparse = c.variables[v.index].sparse || h.liesOnLattice(v)
		}
	}
	return nil
}

// labelsOf reads a variable if it is the coordinate of a dimension that grows, and is nil otherwise.
func (cube *Cube) labelsOf(v *Variable, source located) (labels *growth.Labels, err error) {
	labels = &growth.Labels{Path: v.Path, Order: source.order, Room: source.room, Single: v.Form.Type == ingestor.Float32}
	isDimension := len(v.Dims) == 1 && v.Dims[0] == v.source
	grows := (isDimension || len(v.Dims) == 0) && slices.Contains(cube.Growth.GrowDims, v.source)
	tiled := isDimension && cube.Growth.GridBounds != "" && geo.KindOf(source.Variable) != geo.Other
	switch known := []growth.Order{growth.Unordered, growth.Ascending, growth.Descending, growth.Lattice}; {
	case source.order == "" && !grows && !tiled:
		return nil, nil
	case source.order != "" && (!slices.Contains(known, source.order) || !isDimension && len(v.Dims) > 0):
		return nil, fmt.Errorf("%s must be one of %v, on a scalar or on the coordinate of a dimension",
			ingestor.AttrLabels, known)
	}
	onLattice := source.order == growth.Lattice || source.order == "" && !grows
	if labels.List, err = growth.Read(source.Variable, v.Form, ingestor.Whole(v.Shape).Len(), !onLattice); err != nil {
		return nil, err
	}
	if source.order == growth.Lattice {
		return labels, withBounds(labels)
	}
	if onLattice {
		return cube.onLattice(labels, geo.KindOf(source.Variable))
	}
	if labels.Order == "" && (IsIdentifier(source.Attrs) || source.Attrs.Text("standard_name") == "realization") {
		labels.Order = growth.Unordered
	}
	if labels.Order == "" {
		labels.Order = growth.OrderOf(labels.List)
	}
	return labels, growth.CheckDistinct(labels.List)
}

// IsIdentifier reports whether a variable names stations, profiles or trajectories (CF 9.5).
func IsIdentifier(attrs ingestor.Attrs) bool { return strings.HasSuffix(attrs.Text("cf_role"), "_id") }

// labelByIdentifier gives a dimension that has no coordinate a copy of the variable that names its stations.
func (r *Reader) labelByIdentifier(c *contents, h *Header, dim string) error {
	for _, v := range h.Variables {
		group, _ := zarr.Split(v.Path)
		own := zarr.Join(group, dim)
		if !slices.Equal(v.Dims, []string{dim}) || v.Along >= 0 || !IsIdentifier(c.variable(v).Attrs) ||
			slices.ContainsFunc(h.Variables, func(other *Variable) bool { return other.Path == own }) {
			continue
		}
		list, err := growth.Read(c.variable(v), v.Form, v.Shape[0], true)
		if err == nil {
			err = growth.CheckDistinct(list)
		}
		if err != nil {
			return fmt.Errorf("the coordinate %s: %w", v.Path, err)
		}
		v.Role, v.Timed = Coordinate, false
		coordinate := *v
		coordinate.Path, coordinate.Labelled = own, true
		labels := &growth.Labels{Path: own, Identifier: v.Path, Order: growth.Unordered, List: list}
		h.Variables, h.Labels = append(h.Variables, &coordinate), append(h.Labels, r.intern(labels))
	}
	return nil
}

// pad counts the positions along a dimension in each group that has it. What lies along it differs from item to item.
func (r *Reader) pad(h *Header, dim string) error {
	for _, v := range h.Variables {
		d := slices.Index(v.Dims, dim)
		if d < 0 || d == v.Along {
			continue
		}
		if v.source == dim && len(v.Dims) == 1 {
			return fmt.Errorf("pad=%s: that dimension has a coordinate, whose values say where each belongs; "+
				"use --grow-dims %[1]s instead", dim)
		}
		if h.LabelsAlong(v.Path, dim, v.Shape[d]) == nil {
			group, _ := zarr.Split(v.Path)
			counted := &growth.Labels{Path: zarr.Join(group, dim), Order: growth.Padded, List: growth.Counting(v.Shape[d])}
			h.Labels = append(h.Labels, r.intern(counted))
		}
		v.Role, v.Timed = Data, v.Axis >= 0
	}
	return nil
}

// intern returns the first labels that were equal to these, so that they are kept and laid out once.
func (r *Reader) intern(labels *growth.Labels) *growth.Labels {
	key := xxh3.HashString128(fmt.Sprint(labels.Path, "\x00", labels.Order, labels.Single, len(labels.Room)))
	for _, list := range [][]growth.Label{labels.List, labels.Room} {
		for _, label := range list {
			next := xxh3.HashString128Seed(label.Text, key.Lo^math.Float64bits(label.Number))
			key = xxh3.Uint128{Hi: key.Hi*31 + next.Hi, Lo: next.Lo}
			if label.IsText {
				key.Hi++
			}
		}
	}
	first, _ := r.labels.LoadOrStore(key, labels)
	return first.(*growth.Labels)
}

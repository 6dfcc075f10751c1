package intake

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/combine"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/growth"
)

// instructions are the attributes by which a product tells the cube how a variable is placed.
type instructions struct {
	order  growth.Order
	room   []growth.Label
	sparse bool
	moves  bool
	place  string

	placeholder bool
}

var instructionNames = []string{
	ingestor.AttrLabels, ingestor.AttrRoom, ingestor.AttrSparse, ingestor.AttrMoves, combine.AttrPlace,
	computed.AttrPlaceholder,
}

// withoutInstructions takes them out of a variable's attributes.
func withoutInstructions(v *ingestor.Variable) (*ingestor.Variable, instructions) {
	if !slices.ContainsFunc(instructionNames, func(name string) bool { return v.Attrs[name] != nil }) {
		return v, instructions{}
	}
	given := instructions{
		order:  growth.Order(v.Attrs.Text(ingestor.AttrLabels)),
		room:   growth.Numbered(v.Attrs, ingestor.AttrRoom),
		sparse: v.Attrs.Text(ingestor.AttrSparse) == "true",
		moves:  v.Attrs.Text(ingestor.AttrMoves) == "true",
		place:  v.Attrs.Text(combine.AttrPlace),

		placeholder: computed.IsPlaceholder(v),
	}
	attrs := maps.Clone(v.Attrs)
	for _, name := range instructionNames {
		delete(attrs, name)
	}
	return withAttrs(v, attrs), given
}

// LabelsAlong returns the item's labels for a dimension of a variable, from its group or the nearest above, or nil.
func (h *Header) LabelsAlong(variable, dim string, length int) *growth.Labels {
	for group := variable; group != "" && len(h.Labels) > 0; {
		group, _ = zarr.Split(group)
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

// withBounds checks labels that their product calls a lattice, and takes their room for its bounds.
func withBounds(labels *growth.Labels) error {
	if room := labels.Room; len(room) == 2 {
		labels.Window, labels.Room = &growth.Window{Min: room[0].Number, Max: room[1].Number}, nil
		labels.Regridded = true
	}
	if len(labels.Room) > 0 || !growth.IsEvenlySpaced(labels.List, labels.Single) {
		return fmt.Errorf("a lattice must be evenly spaced, and %s its two bounds", ingestor.AttrRoom)
	}
	return nil
}

// onLattice is nil for uneven values, such as Gaussian latitudes, which must then be the same in all items.
func (cube *Cube) onLattice(labels *growth.Labels, kind geo.Kind) (*growth.Labels, error) {
	x, y, err := cube.Growth.Windows()
	if labels.Order, labels.Window = growth.Lattice, y; kind.Eastward() {
		labels.Window = x
	}
	switch {
	case err != nil:
		return nil, err
	case kind == geo.Longitude && wrapsInto(labels.List, x):
		return nil, fmt.Errorf("some of its longitudes lie within grid_bounds only if 360 is added or taken away; "+
			"give the bounds in the files' own longitudes, or crop with --option transform=subset "+
			`--option 'subset.ranges={"%s":[%g,%g]}' in their place`, path.Base(labels.Path), x.Min, x.Max)
	case growth.IsEvenlySpaced(labels.List, labels.Single):
		return labels, nil
	case labels.Window != nil:
		return nil, errors.New("it is not evenly spaced, so grid_bounds cannot crop it; use grid_bounds=union")
	}
	return nil, nil
}

// wrapsInto reports whether a window would cut off a longitude for which it has room under another number.
func wrapsInto(longitudes []growth.Label, window *growth.Window) bool {
	const turn = 360
	if window == nil || len(longitudes) == 0 {
		return false
	}
	first, last := longitudes[0].Number, longitudes[len(longitudes)-1].Number
	isWanted := func(value float64) bool {
		return window.Min < value && value < window.Max && (value < min(first, last) || value > max(first, last))
	}
	return slices.ContainsFunc(longitudes, func(label growth.Label) bool {
		isCut := label.Number < window.Min || label.Number > window.Max
		return isCut && (isWanted(label.Number-turn) || isWanted(label.Number+turn))
	})
}

// gainDimension makes a scalar the dimension of itself, its bounds, and the data in its group and below.
// A place that goes with the label, such as that of a station, gains it too.
func (c *contents) gainDimension(h *Header, scalar *Variable) {
	group, _ := zarr.Split(scalar.Path)
	bounds := zarr.Join(group, boundsOf(c.variable(scalar)))
	for _, v := range h.Variables {
		inGroup := group == "" || strings.HasPrefix(v.Path, group+"/")
		if !inGroup || v.index < 0 || slices.Contains(v.Dims, scalar.source) {
			continue
		}
		isPlace := v.Role == Coordinate && len(v.Dims) == 0 && !v.Labelled && isPlace(c.variable(v))
		isData := v.Role == Data && !v.Labelled
		if v == scalar || v.Path == bounds || isData || isPlace {
			v.Gains = append(slices.Clip(v.Gains), scalar.source)
		}
	}
}

func isPlace(v *ingestor.Variable) bool {
	name := v.Attrs.Text("standard_name")
	identifies := v.Attrs["cf_role"] != nil || name == "platform_name"
	return identifies || geo.KindOf(v) != geo.Other || strings.HasSuffix(name, "altitude")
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
				"use --option grow_dims=%[1]s instead", dim)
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

func (h *Header) liesOnLattice(v *Variable) bool {
	for d, dim := range v.Dims {
		if labels := h.LabelsAlong(v.Path, dim, v.Shape[d]); labels != nil && labels.Order == growth.Lattice {
			return true
		}
	}
	return false
}

// intern returns the first labels that were equal to these, so that they are kept and laid out once.
func (r *Reader) intern(labels *growth.Labels) *growth.Labels {
	key := xxh3.HashString128(fmt.Sprint(labels.Path, "\x00", labels.Order, labels.Single, len(labels.Room)))
	for _, list := range [][]growth.Label{labels.List, labels.Room} {
		for _, label := range list {
			next := xxh3.HashString128Seed(label.Text, key.Lo^math.Float64bits(label.Number))
			if key = (xxh3.Uint128{Hi: key.Hi*31 + next.Hi, Lo: next.Lo}); label.IsText {
				key.Hi++
			}
		}
	}
	first, _ := r.labels.LoadOrStore(key, labels)
	return first.(*growth.Labels)
}

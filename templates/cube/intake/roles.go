package intake

import (
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/precision"
)

// Role is the part that a variable plays in a cube.
type Role string

const (
	// Data may differ from item to item.
	Data Role = ""
	// Time holds the times of an axis.
	Time Role = "time"
	// Presence says which steps hold data.
	Presence Role = "presence"
	// TimeBounds are the bounds of those times.
	TimeBounds Role = "time_bounds"
	// BinBounds are the starts and ends of the steps under time_bin.
	BinBounds Role = "bin_bounds"
	// Coordinate is part of the grid, which all items share.
	Coordinate Role = "coordinate"
	// Bounds are the bounds of a Coordinate.
	Bounds Role = "bounds"
	// GridMapping describes the grid by its attributes; its values mean nothing.
	// The variable that describes rounding is stored in the same way.
	GridMapping Role = "grid_mapping"
)

// IsDerived reports whether the values follow from the axis, and come from no item.
func (r Role) IsDerived() bool { return r == Time || r == Presence || r == BinBounds }

// IsGrid reports whether all items must agree on the variable.
func (r Role) IsGrid() bool { return r == Coordinate || r == Bounds || r == GridMapping }

// IsBounds reports whether the variable's last dimension counts the corners of cells.
func (r Role) IsBounds() bool { return r == Bounds || r == TimeBounds }

// roles says which variables describe the grid, should they have no time dimension.
// dated are the axes of the groups.
func (c *contents) roles(dated []*scope) []Role {
	roles, byPath := make([]Role, len(c.variables)), make(map[string]int, len(c.variables))
	for i, v := range c.variables {
		byPath[v.path] = i
		switch {
		case v.Attrs.Text("grid_mapping_name") != "", precision.IsContainer(v.Variable):
			roles[i] = GridMapping
		case isCoordinate(v.Variable) && !c.isLoneTime(v.Variable) && !v.moves:
			roles[i] = Coordinate
		}
	}
	each := func(attribute string, assign func(g, from, to int)) {
		for g, group := range c.groups {
			for i, v := range group.Variables {
				for name := range strings.FieldsSeq(v.Attrs.Text(attribute)) {
					if to := c.resolve(byPath, g, strings.TrimSuffix(name, ":")); to >= 0 {
						assign(g, group.first+i, to)
					}
				}
			}
		}
	}
	each("coordinates", func(_, _, to int) {
		if v := c.variables[to]; roles[to] == Data && !v.moves && !movesWithTime(v.Variable) {
			roles[to] = Coordinate
		}
	})
	each("grid_mapping", func(_, _, to int) {
		if len(c.variables[to].Dims) == 0 || roles[to] == Data {
			roles[to] = GridMapping
		}
	})
	for _, attribute := range []string{"bounds", "climatology"} {
		each(attribute, func(g, from, to int) {
			switch {
			case dated[g] != nil && dated[g].variable == from:
				roles[to] = TimeBounds
			case roles[from] == Coordinate:
				roles[to] = Bounds
			}
		})
	}
	return roles
}

// isLoneTime reports whether a variable is one time with a dimension to itself, as a
// reference time often is. It describes the item and not the grid.
func (c *contents) isLoneTime(v *ingestor.Variable) bool {
	if len(v.Shape) != 1 || v.Shape[0] != 1 || !cf.IsTime(v) {
		return false
	}
	return !slices.ContainsFunc(c.variables, func(other located) bool {
		return other.Name != v.Name && other.Name != boundsOf(v) && slices.Contains(other.Dims, v.Dims[0])
	})
}

func isCoordinate(v *ingestor.Variable) bool {
	if len(v.Dims) == 0 {
		return false
	}
	return slices.Equal(v.Dims, []string{v.Name}) || geo.StatedKind(v) != geo.Other
}

// movesWithTime reports whether an auxiliary coordinate describes the item and not the grid:
// another time, a lead time, or ECMWF's mark that tells preliminary data from final.
func movesWithTime(v *ingestor.Variable) bool {
	return cf.IsTime(v) || v.Attrs.Text("standard_name") == "forecast_period" || v.Name == "expver"
}

package geo

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Grid is where the cells of a variable lie.
type Grid struct {
	// System is in the unit of the coordinates. It is the zero value if the grid mapping states no system at all.
	System CRS
	// Dims and Shape are those of the rows and the columns.
	Dims  [2]string
	Shape [2]int
	// X and Y are the one-dimensional coordinates. They are nil unless the grid has both.
	X, Y *ingestor.Variable
	// Transform is nil unless the cells are evenly spaced.
	Transform *Transform
	// Mapping is the grid mapping variable, or nil.
	Mapping *ingestor.Variable
}

// Grids returns the grid of each of the group's own data variables that lies on a known one.
// Variables on the same grid share a value.
func (g Group) Grids() (map[*ingestor.Variable]*Grid, error) {
	type key struct {
		dims    [2]string
		shape   [2]int
		mapping *ingestor.Variable
	}
	grids, placed, auxiliary := map[*ingestor.Variable]*Grid{}, map[key]*Grid{}, g.Auxiliary()
	for _, v := range g.Variables {
		grid := g.outline(v)
		if grid == nil || auxiliary[v.Name] {
			continue
		}
		same := key{grid.Dims, grid.Shape, grid.Mapping}
		if _, isDone := placed[same]; !isDone {
			placed[same] = nil
			if isKnown, err := g.place(v, grid); err != nil {
				return nil, err
			} else if isKnown {
				placed[same] = grid
			}
		}
		if placed[same] != nil {
			grids[v] = placed[same]
		}
	}
	return grids, nil
}

// outline finds a variable's horizontal dimensions, its coordinates and its grid mapping, and reads no values.
// It returns nil if the variable lies on no grid, or names a grid mapping that is missing.
func (g Group) outline(v *ingestor.Variable) *Grid {
	row, column := -1, -1
	for d := range v.Dims {
		switch kind := cmp.Or(KindOf(g.axis(v, d)), KindOfName(v.Dims[d])); {
		case kind.Northward():
			row = d
		case kind.Eastward():
			column = d
		}
	}
	if row < 0 || column < 0 {
		return nil
	}
	grid := &Grid{Dims: [2]string{v.Dims[row], v.Dims[column]}, Shape: [2]int{v.Shape[row], v.Shape[column]}}
	if x, y := g.axis(v, column), g.axis(v, row); IsNumeric(x) && IsNumeric(y) {
		grid.X, grid.Y = x, y
	}
	if v.Attrs.Text("grid_mapping") == "" {
		grid.Mapping = g.sharedMapping(grid)
	} else if grid.Mapping = g.namedMapping(v, grid); grid.Mapping == nil {
		return nil
	}
	return grid
}

// axis returns the coordinate of a dimension, or else a longitude or latitude that runs along it alone.
func (g Group) axis(v *ingestor.Variable, d int) *ingestor.Variable {
	if coordinate := g.Coordinate(v, d); coordinate != nil {
		return coordinate
	}
	var found []*ingestor.Variable
	for _, c := range g.Variables {
		if slices.Equal(c.Dims, v.Dims[d:d+1]) && c.Shape[0] == v.Shape[d] && KindOf(c) != Other {
			found = append(found, c)
		}
	}
	if len(found) != 1 { // stations have both a longitude and a latitude along one dimension
		return nil
	}
	return found[0]
}

// namedMapping reads grid_mapping, which is one name or a list such as "crs: x y wgs84: lat lon".
func (g Group) namedMapping(v *ingestor.Variable, grid *Grid) *ingestor.Variable {
	words := strings.Fields(v.Attrs.Text("grid_mapping"))
	if len(words) == 1 {
		return g.Find(words[0])
	}
	var current *ingestor.Variable
	for _, word := range words {
		if name, isMapping := strings.CutSuffix(word, ":"); isMapping {
			current = g.Find(name)
		} else if grid.X != nil && word == grid.X.Name {
			return current
		}
	}
	return nil
}

// sharedMapping returns the grid mapping of a variable that names none:
// that of another variable on the same dimensions, or else the group's only one if nothing names it.
func (g Group) sharedMapping(grid *Grid) *ingestor.Variable {
	var unnamed []*ingestor.Variable
	anyNamed := false
	for _, v := range g.Variables {
		names := v.Attrs.Text("grid_mapping") != ""
		if names && slices.Contains(v.Dims, grid.Dims[0]) && slices.Contains(v.Dims, grid.Dims[1]) {
			return g.namedMapping(v, grid)
		}
		anyNamed = anyNamed || names
		if isMapping(v) {
			unnamed = append(unnamed, v)
		}
	}
	if anyNamed || len(unnamed) != 1 {
		return nil
	}
	return unnamed[0]
}

func isMapping(v *ingestor.Variable) bool {
	statesSystem := v.Attrs["grid_mapping_name"] != nil || v.Attrs["crs_wkt"] != nil || v.Attrs["spatial_ref"] != nil
	return statesSystem && ingestor.Whole(v.Shape).Len() == 1
}

// place fills in the system and the transform, and reports whether the grid is a known one.
func (g Group) place(v *ingestor.Variable, grid *Grid) (isKnown bool, err error) {
	if grid.System, isKnown = g.systemOf(v, grid); !isKnown {
		return false, nil
	}
	stated := statedTransform(v, grid.Mapping, grid.Shape)
	if grid.X != nil {
		grid.Transform, err = fromAxes(grid.X, grid.Y, stated)
	} else {
		grid.Transform, err = g.transformWithoutAxes(grid, stated)
	}
	if grid.Transform != nil && !grid.Transform.isSound() {
		grid.Transform = nil
	}
	if t := grid.Transform; t != nil && grid.System.Method == Geographic {
		// Numbers of cells may be called latitudes too.
		_, first := t.At(0.5, 0.5)
		_, last := t.At(0.5, float64(grid.Shape[0])-0.5)
		if max(math.Abs(first), math.Abs(last)) > 90+math.Abs(t[5]) && grid.Mapping == nil {
			return false, err
		}
	}
	return grid.Transform != nil || grid.X != nil && grid.System.isStated(), err
}

func (c CRS) isStated() bool { return c.Method != Unknown || c.EPSG != 0 || c.Text != "" }

// systemOf returns the system in the unit of the coordinates.
func (g Group) systemOf(v *ingestor.Variable, grid *Grid) (c CRS, isKnown bool) {
	units := ""
	if grid.X != nil {
		units = grid.X.Attrs.Text("units")
	}
	if grid.Mapping == nil {
		c, isKnown = g.impliedSystem(v, grid)
	} else if c, isKnown = fromMapping(grid.Mapping.Attrs, units); !isKnown && !isMapping(grid.Mapping) {
		// An image may be placed in a system that nobody names.
		if c, isKnown = g.impliedSystem(v, grid); !isKnown {
			return CRS{}, true
		}
	}
	if !isKnown || !grid.suits(c) {
		return c, false
	}
	// Producers write "ft" for either foot.
	const twoFeet = 1e-5
	size := c.sizeOf(units)
	isUnitOpen := c.Method == Unknown && c.Unit == 0
	if size == 0 || isUnitOpen || math.Abs(size/c.unit()-1) < twoFeet {
		return c, true
	}
	return c.InUnit(size)
}

// suits reports whether the coordinates can be those of a system.
func (grid *Grid) suits(c CRS) bool {
	if grid.X == nil {
		return true
	}
	units := grid.X.Attrs.Text("units")
	if radiansIn(units) != 0 {
		return c.Method.isGeostationary()
	}
	if c.IsAngular() {
		return metresIn(units) == 0
	}
	isProjected := c.Method != Unknown || c.Unit != 0
	return !isProjected || StatedKind(grid.X) != Longitude && !strings.HasPrefix(units, "degree")
}

// transformWithoutAxes goes by the position of every cell, as a rotated image and the WRF model give it.
func (g Group) transformWithoutAxes(grid *Grid, stated *Transform) (*Transform, error) {
	if min(grid.Shape[0], grid.Shape[1]) < 2 {
		return stated, nil
	}
	positions := map[Kind]*ingestor.Variable{}
	for _, c := range g.Variables {
		rank := len(c.Dims)
		isMap := rank >= 2 && [2]string(c.Dims[rank-2:]) == grid.Dims && [2]int(c.Shape[rank-2:]) == grid.Shape
		kind := KindOf(c)
		if !isMap || kind == Other || positions[kind] != nil {
			continue
		}
		if hasValues, err := holdsPositions(c); err != nil {
			return nil, err
		} else if hasValues {
			positions[kind] = c
		}
	}
	if x, y := positions[X], positions[Y]; x != nil && y != nil {
		return fromPositions(x, y, unchanged)
	}
	if lon, lat := positions[Longitude], positions[Latitude]; InDegrees(lon) && InDegrees(lat) {
		if projection, err := grid.System.Projection(); err == nil {
			return fromPositions(lon, lat, projection.Forward)
		}
	}
	return cmp.Or(stated, wrfTransform(g.Attrs, grid)), nil
}

func unchanged(a, b float64) (float64, float64) { return a, b }

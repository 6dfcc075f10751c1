package transforms

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/window"
)

// dimension stands for all of an item's dimensions of that name and size, since one
// group may have the coordinates of another's values.
type dimension struct {
	name string
	size int
}

// cutting finds the part of an item that holds a box.
type cutting struct {
	box    window.Box
	groups []geo.Group
	// kept are the indexes of the dimensions that are still to be cut. Where grids share one, it has those of all.
	kept map[dimension][]int
	// hasAxes says that axes of longitude or latitude were cut, and isEmpty that nothing is left of a dimension.
	hasAxes, isEmpty bool
}

// find goes from the surest way to place cells to the least sure.
func (c *cutting) find() error {
	// One axis alone may be that of statistics by bands of latitude, beside a projected grid.
	hasBoth := c.hasAxis(geo.Longitude) && c.hasAxis(geo.Latitude)
	if hasBoth {
		if err := c.cutAxes(); err != nil {
			return err
		}
	}
	if err := c.findOthers(); err != nil || hasBoth || len(c.kept) > 0 {
		return err
	}
	return c.cutAxes()
}

func (c *cutting) hasAxis(kind geo.Kind) bool {
	return slices.ContainsFunc(c.groups, func(group geo.Group) bool { return len(axesIn(group, kind)) > 0 })
}

func (c *cutting) findOthers() error {
	var planes, points []window.Places
	for _, group := range c.groups {
		unprojected, err := c.findProjected(group)
		if err != nil {
			return err
		}
		for _, places := range append(placesIn(group), unprojected...) {
			if len(places.X.Dims) == 1 {
				points = append(points, places)
			} else {
				planes = append(planes, places)
			}
		}
	}
	if err := c.findByPlaces(planes); err != nil || c.hasAxes || len(c.kept) > 0 {
		return err // beside a grid, a list of points is the track of its satellite
	}
	for _, places := range points {
		indexes, err := places.Points(c.box)
		if err != nil {
			return err
		}
		c.keep(dimension{places.X.Dims[0], places.X.Shape[0]}, indexes)
	}
	return nil
}

func (c *cutting) cutAxes() (err error) {
	for _, group := range c.groups {
		err = errors.Join(err, c.cutAxesOf(group))
	}
	return err
}

func (c *cutting) cutAxesOf(group geo.Group) error {
	for _, axis := range slices.Concat(axesIn(group, geo.Longitude), axesIn(group, geo.Latitude)) {
		values, err := cf.ReadFloats(axis)
		if err != nil {
			return err
		}
		cells, west := c.box.Rows(values), 0.0
		if isLongitude(axis) {
			cells, west = c.box.Columns(values)
		}
		c.hasAxes, c.isEmpty = true, c.isEmpty || len(cells) == 0
		delete(axis.Attrs, "actual_range")
		if isOneRun(cells) || !isLongitude(axis) {
			takeAlong(group.Dataset, axis.Dims[0], len(values), cells)
		} else if err := joinAcrossSeam(group.Dataset, axis, cells, west); err != nil {
			return err
		}
	}
	return nil
}

// findProjected returns the places of the projected grids that have no axes, such as a rotated image.
func (c *cutting) findProjected(group geo.Group) (others []window.Places, err error) {
	grids, err := group.Grids()
	done := map[*geo.Grid]bool{}
	for _, grid := range grids {
		projection, unknown := grid.System.Projection()
		if done[grid] || unknown != nil || isLongitude(grid.X) {
			continue
		}
		done[grid] = true
		projection = fromGreenwich(projection, grid.System.Datum.Meridian)
		if grid.X == nil {
			others = append(others, positionsOf(group, grid, projection)...)
			continue
		}
		p := window.Projected{Projection: projection, IsAngular: grid.System.IsAngular()}
		if p.X, err = cf.ReadFloats(grid.X); err != nil {
			return nil, err
		}
		if p.Y, err = cf.ReadFloats(grid.Y); err != nil {
			return nil, err
		}
		rows, columns := p.Window(c.box)
		c.keepSpan(dimension{grid.Dims[0], grid.Shape[0]}, rows)
		c.keepSpan(dimension{grid.Dims[1], grid.Shape[1]}, columns)
	}
	return others, err
}

func fromGreenwich(own geo.Projection, meridian float64) geo.Projection {
	return geo.Projection{
		Forward: func(lon, lat float64) (x, y float64) { return own.Forward(geo.Wrap(lon-meridian, -180), lat) },
		Inverse: func(x, y float64) (lon, lat float64) {
			lon, lat = own.Inverse(x, y)
			return lon + meridian, lat
		},
	}
}

// positionsOf returns the two-dimensional x and y of a grid, if it has them.
func positionsOf(group geo.Group, grid *geo.Grid, projection geo.Projection) []window.Places {
	found := map[geo.Kind]*ingestor.Variable{}
	for _, v := range group.Variables {
		if slices.Equal(v.Dims, grid.Dims[:]) {
			found[geo.KindOf(v)] = v
		}
	}
	if found[geo.X] == nil || found[geo.Y] == nil {
		return nil
	}
	return []window.Places{{X: found[geo.X], Y: found[geo.Y], Inverse: projection.Inverse}}
}

// findByPlaces reads the places of every cell, for the grids that nothing cheaper has placed.
func (c *cutting) findByPlaces(all []window.Places) error {
	placed := maps.Clone(c.kept)
	for _, places := range all {
		v, last := places.X, len(places.X.Dims)-1
		rowDim, columnDim := dimension{v.Dims[last-1], v.Shape[last-1]}, dimension{v.Dims[last], v.Shape[last]}
		if _, isPlaced := placed[columnDim]; isPlaced || c.hasAxes {
			continue
		}
		rows, columns, err := places.Window(c.box)
		if err != nil {
			return err
		}
		c.keepSpan(rowDim, rows)
		c.keepSpan(columnDim, columns)
		c.forgetPlacement()
	}
	return nil
}

// forgetPlacement removes the attributes that place a grid with no axes, since they are those of all of it.
func (c *cutting) forgetPlacement() {
	variables, _ := variablesOf(c.groups[0].Dataset)
	for _, v := range variables {
		maps.DeleteFunc(v.Attrs, func(name string, _ any) bool {
			return name == "GeoTransform" || strings.HasPrefix(name, "spatial:")
		})
	}
}

func (c *cutting) keep(dim dimension, indexes []int) {
	c.kept[dim] = slices.Compact(slices.Sorted(slices.Values(append(indexes, c.kept[dim]...))))
}

func (c *cutting) keepSpan(dim dimension, span window.Span) {
	for _, index := range c.kept[dim] {
		span = span.With(index)
	}
	c.kept[dim] = span.Indexes()
}

func (c *cutting) take(dim dimension, indexes []int) {
	for _, group := range c.groups {
		takeInGroup(group.Dataset, dim.name, dim.size, indexes)
	}
}

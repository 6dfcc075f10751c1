package regrid

import (
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor/geo"
)

// raster is where the pixels of a regular or projected grid lie. It holds on to no open item.
type raster struct {
	system geo.CRS
	x, y   axis
	// rotated is set, and the axes only count pixels, if the rows do not run along x.
	rotated *geo.Transform
	// period is the columns after which the raster has gone around the earth, or 0 if it does not.
	period int
	// key is the same for rasters with the same pixels.
	key string
}

func readRaster(g geo.Group, grid *geo.Grid) (r *raster, err error) {
	r = &raster{system: grid.System, x: axis{count: grid.Shape[1]}, y: axis{count: grid.Shape[0]}}
	switch t := grid.Transform; {
	case grid.System.Spell() == "":
		return nil, errors.New("it states no reference system; give a GeoTIFF one with --crs")
	case t != nil && (t[2] != 0 || t[4] != 0):
		r.rotated, r.x.step, r.y.step = t, 1, 1
	case t != nil:
		r.x.edge, r.x.step, r.y.edge, r.y.step = t[0], t[1], t[3], t[5]
	}
	if grid.X != nil {
		if r.x, err = readAxis(g, grid.X, r.x, r.system.IsAngular()); err != nil {
			return nil, err
		}
		if r.y, err = readAxis(g, grid.Y, r.y, false); err != nil {
			return nil, err
		}
	}
	if r.system.IsAngular() && r.rotated == nil {
		r.closeAroundEarth()
	}
	r.key = fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprint(r.system.Spell(), r.x, r.y, r.rotated)).Bytes())
	return r, nil
}

// closeAroundEarth finds out whether the last column is followed by the first.
func (r *raster) closeAroundEarth() {
	const slack = 0.25 // of a pixel, which the rounding of a step may add up to
	columns := turn / math.Abs(r.x.step)
	period := floor(columns + 0.5)
	if r.x.centres != nil && math.Abs(math.Abs(r.x.edges[r.x.count]-r.x.edge)-turn) < slack*math.Abs(r.x.step) {
		r.period = r.x.count
	} else if period <= r.x.count && math.Abs(columns-float64(period)) < slack {
		r.period = period
	}
	if r.period > 0 && r.x.centres == nil {
		r.x.step = math.Copysign(turn/float64(r.period), r.x.step)
	}
	if r.period > 0 {
		r.y.reachPoles()
	}
}

func (r *raster) pixels() image.Rectangle { return image.Rect(0, 0, r.x.count, r.y.count) }

func (r *raster) holds(p point) bool {
	return p.x >= 0 && p.y >= 0 && p.x <= float64(r.x.count) && p.y <= float64(r.y.count)
}

// coordinatesAt returns those of a position in pixels. They stop at a pole.
func (r *raster) coordinatesAt(p point) (x, y float64) {
	if x, y = r.x.at(p.x), r.y.at(p.y); r.rotated != nil {
		x, y = r.rotated.At(p.x, p.y)
	}
	if r.system.IsAngular() {
		y = max(-90, min(y, 90))
	}
	return x, y
}

// west returns where the turn of longitudes begins that has the raster at its middle.
func (r *raster) west() float64 {
	middle, _ := r.coordinatesAt(point{float64(r.x.count) / 2, float64(r.y.count) / 2})
	return middle - turn/2
}

// uneven returns what takes a position among pixels of the mean size to that among the real ones.
// It is nil if those are the same.
func (r *raster) uneven() func(point) point {
	if r.x.centres == nil && r.y.centres == nil {
		return nil
	}
	return func(p point) point {
		return point{r.x.positionOf(r.x.edge + p.x*r.x.step), r.y.positionOf(r.y.edge + p.y*r.y.step)}
	}
}

// locator returns the position of coordinates among pixels of the mean size.
func (r *raster) locator() func(x, y float64) point {
	west, angular := r.west(), r.system.IsAngular()
	return func(x, y float64) point {
		if angular {
			x = geo.Wrap(x, west)
		}
		if t := r.rotated; t != nil {
			x, y, area := x-t[0], y-t[3], t[1]*t[5]-t[2]*t[4]
			return point{(x*t[5] - y*t[2]) / area, (y*t[1] - x*t[4]) / area}
		}
		if angular && math.Abs(y) == 90 && y*r.y.step > 0 { // a pole on the last edge belongs to the last row
			y -= r.y.step * positionError / 10
		}
		return point{(x - r.x.edge) / r.x.step, (y - r.y.edge) / r.y.step}
	}
}

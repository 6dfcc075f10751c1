package page

import (
	"slices"

	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

// maxCoordinate is the longest coordinate, or list of points, that is read.
const maxCoordinate = 1 << 23

// plane is how a variable lies on a map.
type plane struct {
	*inspect.Variable
	// x and y are the dimensions across and up the map. They are one for a list of points.
	x, y     int
	lon, lat *ingestor.Variable
	// window is the part that is read.
	window ingestor.Region
}

// raster says which value each pixel shows, row by row from the top left.
type raster struct {
	frame
	// offsets count in C order within the variable's first plane. A pixel that shows nothing has -1.
	offsets []int
	note    string
}

// planeOf reports false for a variable that is not on a grid.
func planeOf(v *inspect.Variable, timeDim int) (*plane, bool) {
	if v.Auxiliary || !geo.IsNumeric(v.Source) || slices.Contains(v.Shape, 0) {
		return nil, false
	}
	p := &plane{Variable: v, x: -1, y: -1, window: ingestor.Whole(slices.Clone(v.Shape))}
	p.lon, p.lat = v.Group.LonLat(v.Source)
	// long are the dimensions that could be drawn, and placed those of them that the positions lie along.
	var long, placed []int
	for d, dim := range v.Dims {
		if d == timeDim || v.Shape[d] < 2 {
			continue
		}
		long = append(long, d)
		if p.lat != nil && slices.Contains(p.lat.Dims, dim) && slices.Contains(p.lon.Dims, dim) {
			placed = append(placed, d)
		}
		if kind := v.Group.KindAlong(v.Source, d); kind.Eastward() {
			p.x = d
		} else if kind.Northward() {
			p.y = d
		}
	}
	switch {
	case p.x >= 0 && p.y >= 0:
	case len(placed) == 2 || len(placed) == 1 && v.Shape[placed[0]] <= maxCoordinate:
		p.y, p.x = placed[0], placed[len(placed)-1]
	case len(long) >= 2 && p.isPicture(long[len(long)-2]) && p.isPicture(long[len(long)-1]):
		p.y, p.x, p.lon, p.lat = long[len(long)-2], long[len(long)-1], nil, nil
	default:
		return nil, false
	}
	return p, true
}

// isPicture reports whether a dimension could be one of a plain image, and not of levels or bounds.
func (p *plane) isPicture(d int) bool {
	return p.Shape[d] >= 8 && p.Group.Coordinate(p.Source, d) == nil
}

// cost is about the bytes that one picture decodes. A request counts as much as a small chunk.
func (p *plane) cost() int {
	cost := max(ingestor.Whole(p.Chunks).Len()*p.Type.Size(), 128<<10)
	for _, d := range slices.Compact([]int{p.x, p.y}) {
		cost *= ingestor.CeilDiv(p.window.Shape[d], p.Chunks[d])
	}
	return cost
}

// narrow shrinks the window about its middle, by whole chunks, until a picture fits the budget.
func (p *plane) narrow(budget int) (narrowed bool) {
	for p.cost() > budget {
		d, shape := p.x, p.window.Shape
		if shape[d] <= p.Chunks[d] || shape[p.y] > shape[d] && shape[p.y] > p.Chunks[p.y] {
			d = p.y
		}
		if shape[d] <= p.Chunks[d] {
			break
		}
		shape[d] = max(shape[d]/p.Chunks[d]*3/4, 1) * p.Chunks[d]
		p.window.Start[d], narrowed = (p.Shape[d]-shape[d])/2/p.Chunks[d]*p.Chunks[d], true
	}
	return narrowed
}

// rasterize lays the window out with north up, in at most side pixels each way.
func (p *plane) rasterize(side int) (*raster, error) {
	if p.x == p.y {
		return p.scatter(side)
	}
	across, err := p.axis(p.x)
	if err != nil {
		return nil, err
	}
	up, err := p.axis(p.y)
	if err != nil {
		return nil, err
	}
	r := &raster{}
	if !across.measured || !up.measured {
		if across, up, err = p.orient(r); err != nil {
			return nil, err
		}
	}
	r.frame = newFrame(across.ruler, up.ruler)
	r.fit(side, across.pixels(), up.pixels())
	strides, columns := ingestor.Strides(p.Shape, 1), across.nearest(r.Width)
	for _, row := range slices.Backward(up.nearest(r.Height)) {
		for _, column := range columns {
			r.offsets = append(r.offsets, row*strides[up.dim]+column*strides[across.dim])
		}
	}
	return r, nil
}

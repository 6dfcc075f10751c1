package regrid

import (
	"image"
	"math"
)

// polygons are the shapes of cells in another projection than the pixels. Their sides are taken to be straight.
type polygons struct {
	cells image.Rectangle
	list  []polygon
	// rowAreas has the area of a pixel in each row, if those differ.
	rowAreas func(row int) float64
	scratch  []float64
}

// polygon is a cell's corners among the pixels, and the pixels around them.
type polygon struct {
	corners [4]point
	pixels  image.Rectangle
}

// polygons returns the coverage that follows from the positions of the cells' centres and corners.
func (w *warp) polygons(centres, corners *mesh) coverage {
	return func(cells image.Rectangle) shapes {
		p := &polygons{cells: cells, list: make([]polygon, 0, area(cells)), rowAreas: func(int) float64 { return 1 }}
		if w.system.IsAngular() && w.rotated == nil {
			p.rowAreas = w.bandArea
		}
		nodes := image.Rectangle{Min: cells.Min, Max: cells.Max.Add(image.Pt(1, 1))}
		middles, ends := centres.values(cells), corners.values(nodes)
		for cell := range cellsOf(cells) {
			above, below := offsetIn(nodes, cell.X, cell.Y), offsetIn(nodes, cell.X, cell.Y+1)
			own := [4]point{ends[above], ends[above+1], ends[below+1], ends[below]}
			p.list = append(p.list, w.polygon(own, middles[len(p.list)]))
		}
		return p
	}
}

// bandArea is proportional to the area of a row of a raster of degrees.
func (r *raster) bandArea(row int) float64 {
	height := func(edge int) float64 { return math.Sin(max(-90, min(r.y.edgeOf(edge), 90)) * radian) }
	return math.Abs(height(row+1) - height(row))
}

// polygon returns a cell's shape. A cell that has a pole, a seam or the earth's limb in it has no such shape,
// and stands for the pixel at its centre.
func (w *warp) polygon(corners [4]point, centre point) polygon {
	if !centre.exists() {
		return polygon{}
	}
	var mean point
	reached := emptyBox()
	for i := range corners {
		if period := float64(w.period); period > 0 {
			corners[i].x -= period * math.Round((corners[i].x-centre.x)/period)
		}
		mean = mean.plus(corners[i].times(0.25))
		reached.add(corners[i], 0)
	}
	const lopsided = 1.0 / 8
	if !(mean.minus(centre).reach() <= lopsided*reached.high.minus(reached.low).reach()) {
		x, y := math.Floor(centre.x), math.Floor(centre.y)
		corners = [4]point{{x, y}, {x + 1, y}, {x + 1, y + 1}, {x, y + 1}}
		reached = box{corners[0], corners[2]}
	}
	within := w.pixels()
	if w.period > 0 {
		within.Min.X, within.Max.X = -far, far
	}
	return polygon{corners, reached.cells().Intersect(within)}
}

func (p *polygons) pixels(cell image.Point) image.Rectangle {
	return p.list[offsetIn(p.cells, cell.X, cell.Y)].pixels
}

// weights adds up, for each side of the polygon, the signed area of each pixel that lies to its right.
func (p *polygons) weights(cell image.Point, row, from, to int) ([]float64, float64) {
	p.scratch = append(p.scratch[:0], make([]float64, to-from)...)
	corners := &p.list[offsetIn(p.cells, cell.X, cell.Y)].corners
	top, bottom := float64(row), float64(row+1)
	for i, a := range corners {
		b := corners[(i+1)%len(corners)]
		start, end := max(top, min(a.y, bottom)), max(top, min(b.y, bottom))
		if start == end {
			continue
		}
		slope := (b.x - a.x) / (b.y - a.y)
		x0, x1 := a.x+(start-a.y)*slope-float64(from), a.x+(end-a.y)*slope-float64(from)
		addRightOf(p.scratch, min(x0, x1), max(x0, x1), end-start)
	}
	for i, weight := range p.scratch {
		const noise = 1e-9
		if p.scratch[i] = math.Abs(weight); p.scratch[i] < noise {
			p.scratch[i] = 0
		}
	}
	return p.scratch, p.rowAreas(row)
}

// addRightOf adds to each pixel of a row its area to the right of a side, which has a height and runs between two x.
func addRightOf(weights []float64, left, right, height float64) {
	// upTo is the area between the side and an x, for a height of 1.
	upTo := func(x float64) float64 {
		switch {
		case x <= left:
			return 0
		case x >= right:
			return x - (left+right)/2
		}
		return (x - left) * (x - left) / (2 * (right - left))
	}
	column := max(0, floor(left))
	for before := upTo(float64(column)); column < len(weights) && float64(column) < right; column++ {
		after := upTo(float64(column + 1))
		weights[column] += height * (after - before)
		before = after
	}
	for ; column < len(weights); column++ {
		weights[column] += height
	}
}

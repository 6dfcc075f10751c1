package regrid

import (
	"image"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// This file has the methods that look at all of a cell: average and mode.

// coverage returns the shapes of some cells.
type coverage func(cells image.Rectangle) shapes

// shapes say how much of each pixel lies in each of some cells. They are not safe for concurrent use.
type shapes interface {
	// pixels returns those that a cell may cover.
	pixels(cell image.Point) image.Rectangle
	// weights returns the areas that a cell has in common with some of those in one row, times a factor.
	// They are valid until the next call.
	weights(cell image.Point, row, from, to int) (weights []float64, factor float64)
}

// tally is what is known of a cell so far.
type tally[T ingestor.Number] struct {
	sum, weight float64
	// classes has the weight of each value. It is nil for an average.
	classes map[T]float64
	// commonest is the value that was the first to reach the most weight, as in GDAL.
	commonest T
	most      float64
}

func (typed[T]) cover(source *planes, cover coverage, method Method, floats ingestor.DataType) painter {
	return func(outer []int, dst canvas) error {
		packing := cf.EncodingOf(source.Type, source.Attrs)
		c := covering[T]{source: source, outer: outer, dst: dst, packing: packing, floats: floats}
		if method == Mode {
			c.classes = map[T]float64{}
		}
		for _, cells := range squares(dst.wanted, patchSide) {
			c.shapes = cover(cells)
			if err := c.paint(cells); err != nil {
				return err
			}
		}
		return nil
	}
}

// covering is the work on one map.
type covering[T ingestor.Number] struct {
	tally[T]
	source  *planes
	outer   []int
	shapes  shapes
	dst     canvas
	packing cf.Encoding
	floats  ingestor.DataType
}

func (c *covering[T]) paint(cells image.Rectangle) error {
	var pixels image.Rectangle
	for cell := range cellsOf(cells) {
		pixels = pixels.Union(c.shapes.pixels(cell))
	}
	switch {
	case pixels.Empty():
		return nil
	case area(pixels) <= maxLoaded:
		return load(c.source, c.outer, pixels, func(from *loaded[T]) {
			for cell := range cellsOf(cells) {
				c.count(cell, from)
				c.settle(cell)
			}
		})
	case area(cells) > 1:
		return inHalves(cells, c.paint)
	}
	for strip := range strips(pixels, maxLoaded) {
		if err := load(c.source, c.outer, strip, func(from *loaded[T]) { c.count(cells.Min, from) }); err != nil {
			return err
		}
	}
	c.settle(cells.Min)
	return nil
}

// count adds those of a cell's pixels that are loaded to the tally.
func (c *covering[T]) count(cell image.Point, from *loaded[T]) {
	pixels := c.shapes.pixels(cell).Intersect(from.pixels)
	for row := pixels.Min.Y; row < pixels.Max.Y; row++ {
		weights, factor := c.shapes.weights(cell, row, pixels.Min.X, pixels.Max.X)
		values := from.values[offsetIn(from.pixels, pixels.Min.X, row):][:len(weights)]
		if c.classes != nil {
			c.countClasses(values, weights, factor, from.fill)
			continue
		}
		var sum, total float64
		for i, weight := range weights {
			if value := values[i]; weight > 0 && !isMissing(value, from.fill) {
				sum, total = sum+weight*float64(value), total+weight
			}
		}
		c.sum, c.weight = c.sum+factor*sum, c.weight+factor*total
	}
}

func (t *tally[T]) countClasses(values []T, weights []float64, factor float64, fill T) {
	run := 0.0
	for i, value := range values {
		if run += weights[i]; i+1 < len(values) && values[i+1] == value {
			continue
		}
		if run > 0 && !isMissing(value, fill) {
			weight := t.classes[value] + factor*run
			t.classes[value] = weight
			t.weight += factor * run
			if weight > t.most*(1+sliver) {
				t.commonest, t.most = value, weight
			}
		}
		run = 0
	}
}

// settle paints a cell from the tally, and clears that.
func (c *covering[T]) settle(cell image.Point) {
	at := offsetIn(c.dst.cells, cell.X, cell.Y)
	switch {
	case c.weight == 0:
	case c.classes != nil:
		arrow.GetData[T](c.dst.values)[at] = c.commonest
		clear(c.classes)
	case c.floats == ingestor.Float32:
		arrow.GetData[float32](c.dst.values)[at] = float32(c.packing.Unpack(c.sum / c.weight))
	default:
		arrow.GetData[float64](c.dst.values)[at] = c.packing.Unpack(c.sum / c.weight)
	}
	c.sum, c.weight, c.most = 0, 0, 0
}

// rectangles are the shapes of cells whose sides run along those of the pixels. Their areas are exact.
type rectangles struct {
	corner        image.Point
	columns, rows []overlap
}

func (w *warp) rectangles(cells image.Rectangle) shapes {
	length := func(coordinate float64) float64 { return coordinate }
	height, west := length, w.west()
	if w.system.IsAngular() {
		height = func(lat float64) float64 { return math.Sin(lat * radian) }
	}
	r := &rectangles{corner: cells.Min}
	for column := cells.Min.X; column < cells.Max.X; column++ {
		middle, _ := w.target.coordinatesAt(point{float64(column) + 0.5, 0})
		if w.system.IsAngular() {
			middle = geo.Wrap(middle, west)
		}
		half := w.target.step.x / 2
		r.columns = append(r.columns, w.x.overlap(middle-half, middle+half, w.period, length))
	}
	for row := cells.Min.Y; row < cells.Max.Y; row++ {
		_, top := w.target.onEarth(point{0, float64(row)})
		_, bottom := w.target.onEarth(point{0, float64(row + 1)})
		r.rows = append(r.rows, w.y.overlap(bottom, top, 0, height))
	}
	return r
}

func (r *rectangles) pixels(cell image.Point) image.Rectangle {
	across, down := &r.columns[cell.X-r.corner.X], &r.rows[cell.Y-r.corner.Y]
	return image.Rect(across.first, down.first, across.first+len(across.weights), down.first+len(down.weights))
}

func (r *rectangles) weights(cell image.Point, row, from, to int) ([]float64, float64) {
	across, down := &r.columns[cell.X-r.corner.X], &r.rows[cell.Y-r.corner.Y]
	return across.weights[from-across.first : to-across.first], down.weights[row-down.first]
}

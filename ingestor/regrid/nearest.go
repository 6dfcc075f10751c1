package regrid

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

// This file gives each cell the nearest pixel of a cloud.

// reach is how far a cloud's pixels count. It holds on to no open item.
type reach struct {
	key reachKey
	// radius is in radii of the earth.
	radius  float64
	covered image.Rectangle
	// toDegrees takes the target's coordinates to those of the cloud.
	toDegrees geo.Conversion
}

type reachKey struct {
	cloud  xxh3.Uint128
	target string
}

func (it *item) reachOf(c *cloud) (*reach, error) {
	hash, err := c.hash()
	if err != nil {
		return nil, err
	}
	r := &reach{key: reachKey{hash, it.target.key}, radius: it.Radius / earthRadius}
	return recall(&it.positions, r.key, nil, func() (_ *reach, bytes int, err error) {
		const overhead = 1 << 10
		if r.toDegrees, err = it.target.system.To(wgs84()); err != nil {
			return nil, 0, err
		}
		if r.radius == 0 {
			apart, err := c.spacing()
			if err != nil {
				return nil, 0, err
			}
			// A pixel always counts for the cell in which it lies.
			diagonal := math.Hypot(it.target.step.x, it.target.step.y) * metresIn(it.target.system)
			r.radius = max(apart.gap, diagonal/2/earthRadius)
		}
		r.covered, err = c.cellsWithin(r.radius, it.target)
		return r, overhead, err
	})
}

// cellsWithin returns the cells around all that may lie within a radius of a pixel.
func (c *cloud) cellsWithin(radius float64, t *target) (image.Rectangle, error) {
	convert, err := wgs84().To(t.system)
	if err != nil {
		return image.Rectangle{}, err
	}
	// Near its own area, no projection makes a length longer than this.
	const stretched = 1.5
	margin := radius * earthRadius / metresIn(t.system)
	if !t.system.IsAngular() {
		margin *= stretched
	}
	var covered image.Rectangle
	err = c.scan(func(_ image.Rectangle, lons, lats []float64) error {
		for i, lon := range lons {
			x, y := convert(lon, lats[i])
			at, half := t.place(x, y), point{margin / t.step.x, margin / t.step.y}
			if !isOnEarth(lon, lats[i]) || !at.exists() {
				continue
			}
			if t.system.IsAngular() {
				half.x /= math.Cos(min(math.Abs(y)+margin, 90) * radian)
			}
			own := box{at.minus(half), at.plus(half)}.cells()
			if around := t.around; !around.Empty() && (own.Min.X < around.Min.X || own.Max.X > around.Max.X) {
				own.Min.X, own.Max.X = around.Min.X, around.Max.X
			}
			covered = covered.Union(own.Intersect(t.extent))
		}
		return nil
	})
	return covered, err
}

type (
	treeKey  xxh3.Uint128
	picksKey struct {
		reachKey
		corner image.Point
	}
	mapKey struct {
		planes *planes
		outer  string
	}
)

// none is the pixel of a cell that has none within the radius.
const none = -1

// picks returns the nearest pixel of each cell of a patch that the cloud covers.
func (it *item) picks(l *layer, corner image.Point) (cells image.Rectangle, pixels []int32, err error) {
	cells = squareAt(corner, patchSide).Intersect(l.reach.covered)
	pixels, err = recall(&it.positions, picksKey{l.reach.key, corner}, nil, func() ([]int32, int, error) {
		t, done, err := borrow(&it.blocks, treeKey(l.reach.key.cloud), nil, func() (kept[*tree], error) {
			const spotBytes = 17
			spots, err := l.cloud.spots()
			return kept[*tree]{value: newTree(spots), bytes: spotBytes * cap(spots)}, err
		})
		if err != nil {
			return nil, 0, err
		}
		defer done()
		pixels := l.reach.pick(t, it.target, cells)
		return pixels, 4*len(pixels) + leafBytes, nil
	})
	return cells, pixels, err
}

// pick returns nil if no cell has a pixel.
func (r *reach) pick(t *tree, grid *target, cells image.Rectangle) (pixels []int32) {
	const side = 16
	var list [1]match
	vectorOf := func(cell image.Point) vector {
		return vectorAt(r.toDegrees(grid.onEarth(point{float64(cell.X) + 0.5, float64(cell.Y) + 0.5})))
	}
	for _, square := range squares(cells, side) {
		// No cell of a square lies twice as far from its middle as its corners do.
		middle, spread := vectorOf(square.Min.Add(square.Max).Div(2)), float32(0)
		low, high := square.Min, square.Max
		for _, corner := range []image.Point{low, high, {low.X, high.Y}, {high.X, low.Y}} {
			spread = max(spread, middle.squaredTo(vectorOf(corner)))
		}
		around := r.radius + 2*math.Sqrt(float64(spread))
		if !math.IsNaN(around) && len(t.nearest(middle, float32(around*around), list[:])) == 0 {
			continue
		}
		for cell := range cellsOf(square) {
			found := t.nearest(vectorOf(cell), float32(r.radius*r.radius), list[:])
			if len(found) == 0 {
				continue
			}
			if pixels == nil {
				pixels = slices.Repeat([]int32{none}, area(cells))
			}
			pixels[offsetIn(cells, cell.X, cell.Y)] = found[0].pixel
		}
	}
	return pixels
}

func (it *item) nearest(v *ingestor.Variable, l *layer) (*ingestor.Variable, error) {
	source, err := it.source(v, l, false)
	if err != nil {
		return nil, err
	}
	width := source.Type.Size()
	paint := func(outer []int, dst canvas) error {
		for corner, wanted := range squares(dst.wanted, patchSide) {
			cells, pixels, err := it.picks(l, corner)
			if err != nil {
				return err
			} else if pixels == nil {
				continue
			}
			values, err := it.wholeMap(source, outer)
			if err != nil {
				return err
			}
			for cell := range cellsOf(wanted) {
				if pixel := int(pixels[offsetIn(cells, cell.X, cell.Y)]); pixel != none {
					copy(dst.values[offsetIn(dst.cells, cell.X, cell.Y)*width:], values[pixel*width:][:width])
				}
			}
		}
		return nil
	}
	return it.onWindow(source.Variable, source, clipped(paint, l.reach.covered)), nil
}

func (it *item) wholeMap(source *planes, outer []int) ([]byte, error) {
	return recall(&it.blocks, mapKey{source, fmt.Sprint(outer)}, it, func() ([]byte, int, error) {
		pixels := image.Rectangle{Max: source.size}
		values := make([]byte, area(pixels)*source.Type.Size())
		return values, len(values), source.read(outer, pixels, values)
	})
}

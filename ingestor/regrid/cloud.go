package regrid

import (
	"cmp"
	"fmt"
	"image"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// maxCloud is the most pixels of a cloud, since some bytes of each are held in memory.
const maxCloud = 1 << 28

// cloud is pixels that each have a longitude and a latitude, which are taken to be on WGS 84.
type cloud struct {
	lon, lat *planes
	// times is nil unless the pixels have their own.
	times *pixelTimes
}

func (it *item) newCloud(g geo.Group, lon, lat *ingestor.Variable) (*cloud, error) {
	var dims []string
	var shape []int
	for _, v := range []*ingestor.Variable{lat, lon} {
		for d, dim := range v.Dims {
			if !slices.Contains(dims, dim) {
				dims, shape = append(dims, dim), append(shape, v.Shape[d])
			}
		}
	}
	// Some producers repeat the positions at every time.
	isTime := func(dim string) bool { return g.Find(dim) != nil && cf.IsTime(g.Find(dim)) }
	for len(dims) > 2 || len(dims) == 2 && shape[0] == 1 && isTime(dims[0]) {
		dims, shape = dims[1:], shape[1:]
	}
	dims, shape = append([]string{"", ""}, dims...), append([]int{1, 1}, shape...)
	f := frame{[2]string(dims[len(dims)-2:]), image.Pt(shape[len(shape)-1], shape[len(shape)-2])}
	if float64(f.size.X)*float64(f.size.Y) > maxCloud {
		return nil, fmt.Errorf("they place %d by %d pixels, and the limit is %d", f.size.X, f.size.Y, maxCloud)
	}
	c := &cloud{lon: it.planesOf(lon, f), lat: it.planesOf(lat, f)}
	if it.datesPixels {
		c.times = it.findPixelTimes(g, f)
	}
	return c, c.checkFixed(c.pixels())
}

func (c *cloud) pixels() image.Rectangle { return image.Rectangle{Max: c.lon.size} }

// checkFixed refuses positions of some pixels that differ from map to map.
func (c *cloud) checkFixed(pixels image.Rectangle) error {
	for _, p := range []*planes{c.lon, c.lat} {
		all := ingestor.Whole(p.outerShape())
		if all.Len() == 1 {
			continue
		}
		first, other := newDecoder(p), newDecoder(p)
		for outer := range all.Chunks(slices.Repeat([]int{1}, len(p.outer))) {
			for strip := range strips(pixels, stripPixels) {
				want, err := first.decode(nil, strip)
				got, otherErr := other.decode(outer, strip)
				if err = cmp.Or(err, otherErr); err != nil {
					return err
				}
				if slices.Compare(want, got) != 0 {
					return fmt.Errorf("the pixels move along %s; split the file into single maps", p.Dims[p.outer[0]])
				}
			}
		}
	}
	return nil
}

// scan visits the pixels in C order, a strip at a time, with their degrees.
func (c *cloud) scan(visit func(strip image.Rectangle, lons, lats []float64) error) error {
	decoders := [2]*decoder{newDecoder(c.lon), newDecoder(c.lat)}
	for _, d := range decoders {
		if !geo.InDegrees(d.Variable) {
			d.encoding.Scale, d.encoding.Offset = d.encoding.Scale/radian, d.encoding.Offset/radian
		}
	}
	for strip := range strips(c.pixels(), stripPixels) {
		lons, err := decoders[0].decode(nil, strip)
		if err != nil {
			return fmt.Errorf("%s: %w", c.lon.Name, err)
		}
		lats, err := decoders[1].decode(nil, strip)
		if err != nil {
			return fmt.Errorf("%s: %w", c.lat.Name, err)
		}
		if err := visit(strip, lons, lats); err != nil {
			return err
		}
	}
	return nil
}

// isOnEarth is false for a missing position, even if the file does not declare its fill value.
func isOnEarth(lon, lat float64) bool { return math.Abs(lat) <= 90 && math.Abs(lon) <= 2*turn }

// hash is the same for clouds with the same positions.
func (c *cloud) hash() (xxh3.Uint128, error) {
	hasher := xxh3.New()
	_, _ = fmt.Fprint(hasher, c.lon.size) // a hasher never fails
	err := c.scan(func(_ image.Rectangle, lons, lats []float64) error {
		_, _ = hasher.Write(arrow.GetBytes(lons))
		_, _ = hasher.Write(arrow.GetBytes(lats))
		return nil
	})
	return hasher.Sum128(), err
}

// spots returns the place of every pixel that has one, in C order.
func (c *cloud) spots() ([]spot, error) {
	spots := make([]spot, 0, area(c.pixels()))
	err := c.scan(func(strip image.Rectangle, lons, lats []float64) error {
		first := offsetIn(c.pixels(), strip.Min.X, strip.Min.Y)
		for i, lon := range lons {
			if isOnEarth(lon, lats[i]) {
				spots = append(spots, spot{vectorAt(lon, lats[i]), int32(first + i)})
			}
		}
		return nil
	})
	return spots, err
}

// spacing is how far apart a cloud's pixels lie, in radii of the earth.
type spacing struct {
	// usual is the distance between neighbours, and gap that within which all ground between pixels has one.
	usual, gap float64
}

// spacingSamples is about how many pixels are measured.
const spacingSamples = 2000

// measureRows finds the spacing of a cloud that has rows and columns, from its spots in C order.
func measureRows(spots []spot, columns int) spacing {
	byPixel := func(s spot, pixel int32) int { return cmp.Compare(s.pixel, pixel) }
	// toNeighbour takes the nearer of two, since the other may lie beyond a gap between swaths.
	toNeighbour := func(s spot, step int) float64 {
		nearest := math.Inf(1)
		for _, pixel := range []int32{s.pixel - int32(step), s.pixel + int32(step)} {
			if i, found := slices.BinarySearchFunc(spots, pixel, byPixel); found {
				nearest = min(nearest, math.Sqrt(float64(s.squaredTo(spots[i].vector))))
			}
		}
		return nearest
	}
	var sides, diagonals []float64
	for s := range someOf(spots) {
		if across, down := toNeighbour(s, 1), toNeighbour(s, columns); !math.IsInf(across+down, 0) {
			sides, diagonals = append(sides, math.Sqrt(across*down)), append(diagonals, math.Hypot(across, down))
		}
	}
	const nearlyAll, justOverHalf = 0.99, 0.6
	return spacing{quantile(sides, 0.5), justOverHalf * quantile(diagonals, nearlyAll)}
}

// measureList finds the spacing of a cloud whose order says nothing. Scattered points have no gap to be closed.
func measureList(t *tree) spacing {
	// On a square grid, the eighth neighbour lies across a diagonal. A pixel is its own neighbour 0.
	const neighbours, most, shareOfDiagonal = 8, 0.9, 0.7
	// On any grid the third neighbour is about as near as the first. Among random points it is nearly twice as far.
	const fewestOfGrid, leastEvenness = 32, 0.7
	var diagonals, evenness []float64
	for s := range someOf(t.spots) {
		found := t.nearest(s.vector, math.MaxFloat32, make([]match, 0, neighbours+1))
		distance := func(n int) float64 { return math.Sqrt(float64(found[min(n, len(found)-1)].squared)) }
		diagonals, evenness = append(diagonals, distance(neighbours)), append(evenness, distance(1)/distance(3))
	}
	apart := spacing{usual: quantile(diagonals, 0.5) / math.Sqrt2}
	if len(t.spots) >= fewestOfGrid && quantile(evenness, 0.5) >= leastEvenness {
		apart.gap = shareOfDiagonal * quantile(diagonals, most)
	}
	return apart
}

// someOf yields spots from all over a list, at steps that do not keep to one column.
func someOf(spots []spot) iter.Seq[spot] {
	return func(yield func(spot) bool) {
		for i := range min(len(spots), spacingSamples) {
			if len(spots) > spacingSamples {
				_, share := math.Modf(float64(i) * math.Phi)
				i = int(share * float64(len(spots)))
			}
			if !yield(spots[i]) {
				return
			}
		}
	}
}

func (c *cloud) spacing() (spacing, error) {
	spots, err := c.spots()
	if size := c.lon.size; min(size.X, size.Y) > 1 {
		return measureRows(spots, size.X), err
	}
	return measureList(newTree(spots)), err
}

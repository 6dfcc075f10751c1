package regrid

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
)

// axis is the pixels of a raster along one of its coordinates.
type axis struct {
	count int
	// edge and step are those of the first pixel. If the pixels differ in size, step is their mean.
	edge, step float64
	// centres and edges are nil if the pixels are evenly spaced.
	centres, edges []float64
}

// readAxis reads a coordinate. Even is the spacing that the grid's transform gives it, or has no step.
func readAxis(g geo.Group, v *ingestor.Variable, even axis, isLongitude bool) (axis, error) {
	centres, err := cf.ReadFloats(v)
	if err != nil {
		return even, err
	}
	for i := 1; isLongitude && i < len(centres); i++ {
		centres[i] = geo.Wrap(centres[i], centres[i-1]-turn/2)
	}
	if even.step != 0 && even.fits(centres, v.Type) {
		return even, nil
	}
	last := len(centres) - 1
	if last < 1 {
		return even, fmt.Errorf("%s has too few values to tell the size of its pixels", v.Name)
	}
	a := axis{count: len(centres), centres: centres, step: (centres[last] - centres[0]) / float64(last)}
	a.edges = []float64{centres[0] - (centres[1]-centres[0])/2}
	for i, centre := range centres[1:] {
		if !((centre-centres[i])*a.step > 0) {
			return a, errors.New(v.Name + " neither rises nor falls throughout, so it is no axis of a grid")
		}
		a.edges = append(a.edges, (centres[i]+centre)/2)
	}
	a.edges = append(a.edges, centres[last]+(centres[last]-centres[last-1])/2)
	bounds := g.Find(v.Attrs.Text("bounds"))
	if geo.IsNumeric(bounds) && slices.Equal(bounds.Shape, []int{a.count, 2}) {
		pairs, err := cf.ReadFloats(bounds)
		if err != nil {
			return a, err
		}
		a.takeEdges(pairs)
	}
	a.edge = a.edges[0]
	return a, nil
}

// fits reports whether an even axis has these centres, as far as their type can tell.
func (a axis) fits(centres []float64, stored ingestor.DataType) bool {
	slack := positionError * math.Abs(a.step)
	if stored == ingestor.Float32 {
		slack += 0x1p-22 * max(math.Abs(centres[0]), math.Abs(centres[len(centres)-1]))
	}
	for i, centre := range centres {
		if !(math.Abs(centre-a.at(float64(i)+0.5)) <= slack) {
			return false
		}
	}
	return true
}

// takeEdges uses CF's bounds of the pixels, if each pair lies around its centre.
func (a *axis) takeEdges(pairs []float64) {
	edges := make([]float64, a.count+1)
	for i, centre := range a.centres {
		if edges[i], edges[i+1] = pairs[2*i], pairs[2*i+1]; (edges[i+1]-edges[i])*a.step < 0 {
			edges[i], edges[i+1] = edges[i+1], edges[i]
		}
		if !((centre-edges[i])*(edges[i+1]-centre) >= 0) {
			return
		}
	}
	a.edges = edges
}

// reachPoles gives each pole to the outermost row, if that lies next to it, as the rows of a Gaussian grid do.
func (a *axis) reachPoles() {
	for _, end := range []int{0, a.count} {
		if a.edges != nil && math.Abs(a.edges[end]) > 90-math.Abs(a.step)/2 {
			a.edges[end] = math.Copysign(90, a.edges[end])
		}
	}
}

// edgeOf returns the coordinate at which a pixel begins.
func (a axis) edgeOf(pixel int) float64 {
	if a.edges != nil {
		return a.edges[pixel]
	}
	return a.edge + float64(pixel)*a.step
}

// at returns the coordinate of a position in pixels. It is linear between the centres of uneven ones.
func (a axis) at(position float64) float64 {
	if a.centres == nil {
		return a.edge + position*a.step
	}
	from, to := a.knots(max(0, min(floor(position+0.5), a.count)))
	return from.y + (position-from.x)*(to.y-from.y)/(to.x-from.x)
}

// positionOf is the inverse of at.
func (a axis) positionOf(coordinate float64) float64 {
	if a.centres == nil {
		return (coordinate - a.edge) / a.step
	}
	from, to := a.knots(sort.Search(a.count, func(i int) bool { return (a.centres[i]-coordinate)*a.step > 0 }))
	if from.y == to.y { // the centre lies on the outer edge, as at a pole
		return (from.x+to.x)/2 + (coordinate-from.y)/a.step
	}
	return from.x + (coordinate-from.y)*(to.x-from.x)/(to.y-from.y)
}

// knots returns the positions and coordinates of a pixel's centre and of the one before it, or of an outer edge.
func (a axis) knots(pixel int) (from, to point) {
	from, to = point{0, a.edges[0]}, point{float64(a.count), a.edges[a.count]}
	if pixel > 0 {
		from = point{float64(pixel) - 0.5, a.centres[pixel-1]}
	}
	if pixel < a.count {
		to = point{float64(pixel) + 0.5, a.centres[pixel]}
	}
	return from, to
}

// overlap is the weights of some consecutive pixels in one cell.
type overlap struct {
	first   int
	weights []float64
}

// overlap returns the pixels between two coordinates. Measure makes a coordinate proportional to area.
// An axis with a period, in pixels, goes on around the earth.
func (a axis) overlap(low, high float64, period int, measure func(float64) float64) (o overlap) {
	ends := [2]int{floor(a.positionOf(low)), floor(a.positionOf(high))}
	first, last := min(ends[0], ends[1])-1, max(ends[0], ends[1])+1
	switch {
	case period == 0:
		first, last = max(first, 0), min(last, a.count-1)
	case a.centres != nil: // positions beyond the ends of an uneven axis are only estimates
		first, last = first-period/2, last+period/2
	}
	for pixel := first; pixel <= last; pixel++ {
		own, turns := pixel, 0.0
		if period > 0 {
			own = wrapped(pixel, period)
			turns = math.Copysign(turn, a.step) * float64((pixel-own)/period)
		}
		from, to := a.edgeOf(own)+turns, a.edgeOf(own+1)+turns
		from, to = max(min(from, to), low), min(max(from, to), high)
		if to-from <= sliver*min(math.Abs(a.step), high-low) {
			continue
		}
		if o.weights == nil {
			o.first = pixel
		}
		o.weights = append(o.weights, make([]float64, pixel-o.first-len(o.weights))...)
		o.weights = append(o.weights, measure(to)-measure(from))
	}
	return o
}

func wrapped(pixel, period int) int { return (pixel%period + period) % period }

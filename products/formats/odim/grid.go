package odim

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

const (
	gridMapping = "crs"
	// cornerSlack is by how many pixels the corners may disagree with the size and scale.
	cornerSlack = 2
	maxPixels   = 1 << 20 // along one axis
)

type grid struct {
	gridKey
	system geo.CRS
}

type gridKey struct {
	definition string
	x, y       axis
}

// axis is evenly spaced pixel centres.
type axis struct {
	first, step float64
	count       int
}

func gridOf(im image) (g grid, err error) {
	shape := im.stored.Shape
	if len(shape) != 2 || min(shape[0], shape[1]) == 0 || max(shape[0], shape[1]) > maxPixels {
		return g, fmt.Errorf("its shape %v is not that of an image", shape)
	}
	if g.definition = im.where.Text("projdef"); g.definition == "" {
		return g, errors.New("where/projdef is missing")
	}
	if g.system, err = geo.Parse(g.definition); err != nil {
		return g, err
	}
	projection, err := g.system.Projection()
	if err != nil {
		return g, err
	}
	west, north, east, south := edges(projection, im.where)
	if g.inDegrees() && east < west {
		east += 360
	}
	if g.x, err = g.axisBetween(west, east, shape[1], im.where, "xscale"); err != nil {
		return g, err
	}
	g.y, err = g.axisBetween(north, south, shape[0], im.where, "yscale")
	return g, err
}

// edges projects the corners. An edge is NaN if both its corners are missing.
func edges(projection geo.Projection, where ingestor.Attrs) (west, north, east, south float64) {
	var xs, ys, xCounts, yCounts [2]float64
	for i, corner := range []string{"UL", "UR", "LL", "LR"} {
		lon, hasLon := number(where, corner+"_lon")
		lat, hasLat := number(where, corner+"_lat")
		if !hasLon || !hasLat {
			continue
		}
		x, y := projection.Forward(lon, lat)
		row, column := i/2, i%2
		xs[column], xCounts[column] = xs[column]+x, xCounts[column]+1
		ys[row], yCounts[row] = ys[row]+y, yCounts[row]+1
	}
	return xs[0] / xCounts[0], ys[0] / yCounts[0], xs[1] / xCounts[1], ys[1] / yCounts[1]
}

func (g *grid) inDegrees() bool { return g.system.Method == geo.Geographic }

// axisBetween centres the pixels between two edges. That is right both for the outer
// corners that the model asks for and for the pixel centres that some producers give.
func (g *grid) axisBetween(from, to float64, count int, where ingestor.Attrs, scaleName string) (axis, error) {
	span := to - from
	if math.IsNaN(span) || math.IsInf(span, 0) || span == 0 {
		return axis{}, errors.New("the corners in where are missing or do not enclose an area")
	}
	step, precision := span/float64(count), 1e9
	scale, given := number(where, scaleName)
	if metres := cmp.Or(g.system.Unit, 1); !g.inDegrees() {
		precision = 1e3 * metres
		// The scale should be in metres, but may be in the unit of the projection.
		if math.Abs(scale/metres-math.Abs(step)) < math.Abs(scale-math.Abs(step)) {
			scale /= metres
		}
	}
	scale = math.Copysign(scale, span)
	switch {
	case given && math.Abs(span/scale-float64(count)) <= cornerSlack:
		step = scale
	case given && !g.inDegrees(): // a geographic grid may give a nominal scale in metres
		return axis{}, fmt.Errorf("its corners are %.1f pixels of where/%s apart, but it has %d",
			span/scale, scaleName, count)
	}
	middle := math.Round((from+to)/2*precision) / precision
	return axis{middle - step*float64(count-1)/2, step, count}, nil
}

func (g *grid) dims() []string {
	if g.inDegrees() {
		return []string{"lat", "lon"}
	}
	return []string{"y", "x"}
}

func (g *grid) variables() []*ingestor.Variable {
	x, y := g.system.AxisAttrs()
	dims := g.dims()
	return []*ingestor.Variable{g.y.variable(dims[0], y), g.x.variable(dims[1], x), g.system.Variable(gridMapping)}
}

func (a axis) variable(name string, attrs ingestor.Attrs) *ingestor.Variable {
	values := make([]float64, a.count)
	for i := range values {
		values[i] = a.first + float64(i)*a.step
	}
	return ingestor.NewVariable(name, []string{name}, []int{a.count}, values, attrs)
}

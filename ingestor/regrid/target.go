package regrid

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strconv"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

const (
	turn   = geo.Turn
	radian = math.Pi / 180
	// earthRadius is the mean one in metres. It only sizes cells and searches.
	earthRadius = 6_371_000

	// maxSide is the most cells along a side of the grid, and maxWindow the most that one item may cover.
	maxSide   = 1 << 22
	maxWindow = 1 << 34
	// far is more cells than any grid has, and yet safe to count with.
	far = 1 << 30
	// sliver is the share of a cell that is put down to rounding.
	sliver = 1e-6
	// blockSide is the cells along a side of the blocks in which the grid is read.
	blockSide = 512

	mappingName = "spatial_ref"
)

// target is the grid that items are put on. Its columns count eastward from the origin, and its rows southward.
type target struct {
	system       geo.CRS
	origin, step point
	// extent is the cells that there are. Unless it is bounded, that is all that the system has room for.
	extent  image.Rectangle
	bounded bool
	// around is the cells of the whole earth if the coordinates are degrees, and is empty otherwise.
	around image.Rectangle
	// key is the same for targets with the same cells.
	key string
}

// newTarget takes options that leave nothing open.
func newTarget(o Options) (t *target, err error) {
	t = &target{origin: point{o.Origin[0], o.Origin[1]}}
	t.step = point{o.Resolution[0], o.Resolution[len(o.Resolution)-1]}
	if t.system, err = geo.Parse(o.CRS); err != nil {
		return nil, err
	}
	t.key, t.extent = fmt.Sprint(o.CRS, t.origin, t.step), image.Rect(-far, -far, far, far)
	bounds, _ := geo.ParseBounds(o.Bounds) // they have been validated
	if len(o.Box) > 0 {
		if bounds, err = t.boundsAround(o.Box); err != nil {
			return nil, fmt.Errorf("bbox: %w", err)
		}
	}
	if t.system.IsAngular() {
		if t.step.reach() > turn/2 {
			return nil, fmt.Errorf("--grid-resolution %g is too large, since this grid counts in degrees", t.step.reach())
		}
		t.around = t.earthFrom(westOf(bounds, o.Longitudes))
		t.extent = t.around
	}
	if t.bounded = bounds != nil; !t.bounded {
		return t, nil
	}
	if t.extent = t.extent.Intersect(t.centredWithin(*bounds)); t.extent.Empty() {
		return nil, errors.New("no cell has its centre within the grid's bounds; " +
			"give --grid-bounds and --grid-resolution in the units of --grid-crs")
	}
	if max(t.extent.Dx(), t.extent.Dy()) > maxSide {
		return nil, tooLarge("the grid would have", t.extent, fmt.Sprint(maxSide, " a side"))
	}
	return t, nil
}

func tooLarge(subject string, cells image.Rectangle, limit string) error {
	return fmt.Errorf("%s %d by %d cells, and the limit is %s; "+
		"give a larger --grid-resolution, in the units of --grid-crs, or a smaller --bbox or --grid-bounds",
		subject, cells.Dx(), cells.Dy(), limit)
}

// westOf returns where a grid's longitudes begin. The seam lies as far from its bounds as it can.
func westOf(bounds *geo.Bounds, longitudes string) float64 {
	switch {
	case bounds != nil:
		return min(bounds.XMin, (bounds.XMin+bounds.XMax-turn)/2)
	case longitudes == fromGreenwich:
		return 0
	}
	return -turn / 2
}

// fromGreenwich is the value of the option longitudes for those from 0 to 360.
const fromGreenwich = "0"

// earthFrom returns the cells of one turn of longitudes, from pole to pole.
func (t *target) earthFrom(west float64) image.Rectangle {
	cells := t.centredWithin(geo.Bounds{XMin: west, YMin: -90, XMax: west + turn, YMax: 90})
	cells.Max.X = min(cells.Max.X, cells.Min.X-floor(sliver-turn/t.step.x))
	return cells
}

func (t *target) centredWithin(b geo.Bounds) image.Rectangle {
	low, high := t.cellAt(b.XMin, b.YMax), t.cellAt(b.XMax, b.YMin)
	const slack = 0.5 + sliver
	return image.Rectangle{
		Min: image.Pt(-floor(slack-low.x), -floor(slack-low.y)),
		Max: image.Pt(floor(high.x+slack), floor(high.y+slack)),
	}
}

// boundsAround returns the edges of the cells that a box of longitudes and latitudes touches.
func (t *target) boundsAround(degrees []float64) (*geo.Bounds, error) {
	west, south, east, north := degrees[0], degrees[1], degrees[2], degrees[3]
	if east < west {
		east += turn
	}
	covered := box{t.cellAt(west, north), t.cellAt(east, south)}
	if t.system.Method != geo.Geographic {
		convert, err := wgs84().To(t.system)
		if err != nil {
			return nil, err
		}
		covered = outline(func(p point) point {
			x, y := convert(west+p.x*(east-west), south+p.y*(north-south))
			if t.system.IsAngular() {
				x = geo.Wrap(x, -turn/2)
			}
			return t.cellAt(x, y)
		})
	}
	if covered.isEmpty() {
		return nil, errors.New("--grid-crs cannot show any of it")
	}
	bounds := t.boundsOf(covered.cells())
	return &bounds, nil
}

func wgs84() geo.CRS { return geo.FromEPSG(4326) }

func (t *target) boundsOf(cells image.Rectangle) (b geo.Bounds) {
	b.XMin, b.YMax = t.coordinatesAt(point{float64(cells.Min.X), float64(cells.Min.Y)})
	b.XMax, b.YMin = t.coordinatesAt(point{float64(cells.Max.X), float64(cells.Max.Y)})
	return b
}

// cellAt returns the position of some coordinates in cells.
func (t *target) cellAt(x, y float64) point {
	return point{(x - t.origin.x) / t.step.x, (t.origin.y - y) / t.step.y}
}

// place is cellAt for a longitude in any turn.
func (t *target) place(x, y float64) point {
	if !t.around.Empty() {
		x = geo.Wrap(x, t.origin.x+float64(t.around.Min.X)*t.step.x)
	}
	return t.cellAt(x, y)
}

// coordinatesAt is the inverse of cellAt.
func (t *target) coordinatesAt(p point) (x, y float64) {
	return t.origin.x + p.x*t.step.x, t.origin.y - p.y*t.step.y
}

// onEarth is coordinatesAt, but stops at a pole.
func (t *target) onEarth(p point) (x, y float64) {
	if x, y = t.coordinatesAt(p); !t.around.Empty() {
		y = max(-90, min(y, 90))
	}
	return x, y
}

// metresIn is about the length of one unit of a system's coordinates.
func metresIn(system geo.CRS) float64 {
	switch {
	case system.IsAngular():
		return earthRadius * radian
	case system.Unit == 0:
		return 1
	}
	return system.Unit
}

// windowFor returns the cells that an item is given, from those that it covers.
// With whole blocks, the cube's chunks do not depend on which item comes first.
func (t *target) windowFor(covered image.Rectangle, wholeBlocks bool) (image.Rectangle, error) {
	window := covered.Intersect(t.extent)
	switch {
	case window.Empty() && !t.bounded:
		return window, errors.New("none of its pixels has a position that --grid-crs can show, " +
			"or the cells are far too small; check that --grid-resolution is in the units of --grid-crs")
	case window.Empty(): // the cube cuts what lies outside its bounds, and says so
		window.Min = image.Pt(t.extent.Max.X, t.extent.Min.Y)
	case max(window.Dx(), window.Dy()) > maxSide || window.Dx()*window.Dy() > maxWindow:
		limit := fmt.Sprint(maxSide, " a side and ", maxWindow, " for an item")
		return window, tooLarge("it would cover", window, limit)
	case t.bounded && wholeBlocks:
		window = squaresAround(window.Sub(t.extent.Min), blockSide).Add(t.extent.Min).Intersect(t.extent)
	}
	// The cube learns the spacing from two cells.
	if window.Max.Y == t.around.Max.Y && !t.bounded {
		window.Min.Y = min(window.Min.Y, window.Max.Y-2)
	}
	return squareAt(window.Min, 2).Union(window), nil
}

// dims are the names of the rows and the columns.
func (t *target) dims() []string {
	if t.system.Method == geo.Geographic {
		return []string{"lat", "lon"}
	}
	return []string{"y", "x"}
}

// coordinates returns those of a window, which tell the cube to place it, and the grid mapping.
func (t *target) coordinates(window image.Rectangle) []*ingestor.Variable {
	xAttrs, yAttrs := t.system.AxisAttrs()
	xAttrs[ingestor.AttrLabels], yAttrs[ingestor.AttrLabels] = ingestor.Lattice, ingestor.Lattice
	if b := t.boundsOf(t.extent); t.bounded {
		xAttrs[ingestor.AttrRoom], yAttrs[ingestor.AttrRoom] = []float64{b.XMin, b.XMax}, []float64{b.YMin, b.YMax}
	}
	xs, ys := make([]float64, window.Dx()), make([]float64, window.Dy())
	for i := range xs {
		xs[i] = geo.Tidy(t.origin.x+(float64(window.Min.X+i)+0.5)*t.step.x, t.step.x)
	}
	for i := range ys {
		ys[i] = geo.Tidy(t.origin.y-(float64(window.Min.Y+i)+0.5)*t.step.y, t.step.y)
	}
	dims := t.dims()
	return []*ingestor.Variable{
		ingestor.NewVariable(dims[0], dims[:1], []int{len(ys)}, ys, yAttrs),
		ingestor.NewVariable(dims[1], dims[1:], []int{len(xs)}, xs, xAttrs),
		t.system.Variable(mappingName),
	}
}

// withDigits rounds a number to that many significant digits.
func withDigits(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64) // it is Go's own text
	return rounded
}

package grib

import (
	"fmt"
	"math"
	"strings"

	"github.com/firecube/firecube/ingestor/geo"
)

// Grid is where a field's points lie: Ny rows of Nx along the axes of a reference
// system, or else a list of Nx points.
type Grid struct {
	// Kind is ecCodes' gridType.
	Kind   string
	Nx, Ny int
	CRS    geo.CRS
	// X and Y run in the order that the file scans them.
	X, Y Axis
	// GridRelative says that vector components follow the axes rather than east and north.
	GridRelative bool
	// Definition identifies a list of points by the bytes that describe it.
	Definition string

	// former is the grid as the first release read it, if that was otherwise.
	former   *Grid
	scanning int
	// parallels is the number of Gaussian latitudes from a pole to the equator, or 0.
	parallels int
	// rows holds the points of each row of a reduced grid.
	rows       []int
	longestRow int
}

// Axis is the first and last coordinate along a side of a grid.
type Axis struct{ First, Last float64 }

// The scanning mode flags (flag table 3.4).
const (
	scanWestward    = 0x80
	scanNorthward   = 0x40
	scanByColumn    = 0x20
	scanAlternating = 0x10
	scanStaggered   = 0x0f
)

// Points is the number of points.
func (g *Grid) Points() int { return g.Nx * g.Ny }

// IsNorthUp reports whether the axes point east and north everywhere.
func (g *Grid) IsNorthUp() bool {
	return g.CRS.Method == geo.Geographic || g.CRS.Method == geo.Mercator2SP
}

// IsList reports whether the points form no rectangle.
func (g *Grid) IsList() bool { return g.Definition != "" }

func (g *Grid) check() error {
	const maxSide, maxParallels = 1 << 20, 8000
	if g.Nx < 1 || g.Ny < 1 || g.Nx > maxPoints/g.Ny || !g.IsList() && max(g.Nx, g.Ny) > maxSide {
		return fmt.Errorf("its grid of %d by %d points is empty or past the limit of %d", g.Nx, g.Ny, maxPoints)
	}
	if g.parallels > maxParallels || g.parallels > 0 && max(g.Ny, len(g.rows)) > 2*g.parallels {
		return fmt.Errorf("its Gaussian grid N%d has too many rows or is past the limit of N%d",
			g.parallels, maxParallels)
	}
	if sum := g.X.First + g.X.Last + g.Y.First + g.Y.Last; math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fmt.Errorf("its %s grid has no place on the earth; the file is corrupt", g.Kind)
	}
	return nil
}

// asList makes the grid a list of points in the file's order.
func (g *Grid) asList(points int, definition []byte) *Grid {
	g.Nx, g.Ny, g.Definition = points, 1, "grid "+string(definition)
	return g
}

// spanDegrees sets the axes from the first and last point of a grid in degrees.
func (g *Grid) spanDegrees(lat1, lon1, lat2, lon2 float64) {
	g.X, g.Y = Axis{lon1, lon2}, Axis{lat1, lat2}
	west, east := &g.X.First, &g.X.Last
	if g.scanning&scanWestward != 0 {
		west, east = east, west
	}
	if *west > *east || *west == *east && g.Nx > 1 {
		if *west >= 180 {
			*west -= 360
		} else {
			*east += 360
		}
	}
	if g.CRS.Method == geo.RotatedPole && *west >= 180 {
		*west, *east = *west-360, *east-360
	}
}

// spanMetres sets the axes of a projected grid from its first point and its spacing.
func (g *Grid) spanMetres(lat, lon, dx, dy float64) {
	projection, _ := g.CRS.Projection() // the callers set methods that have one
	x, y := projection.Forward(lon, lat)
	if g.scanning&scanWestward != 0 {
		dx = -dx
	}
	if g.scanning&scanNorthward == 0 {
		dy = -dy
	}
	g.X, g.Y = Axis{x, x + dx*float64(g.Nx-1)}, Axis{y, y + dy*float64(g.Ny-1)}
}

// Xs returns the coordinate of each column.
func (g *Grid) Xs() []float64 { return g.X.spread(g.Nx) }

// Ys returns the coordinate of each row.
func (g *Grid) Ys() []float64 { return g.latitudes(g.Ny) }

func (g *Grid) latitudes(count int) []float64 {
	values := g.Y.spread(count)
	if g.parallels > 0 {
		for i, near := range values {
			values[i] = gaussianLatitude(g.parallels, near)
		}
	}
	return values
}

// spread rounds to a billionth, so that a decimal spacing gives decimal coordinates.
func (a Axis) spread(count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = math.Round((a.First+(a.Last-a.First)*float64(i)/float64(max(1, count-1)))*1e9) / 1e9
	}
	return values
}

// gaussianLatitude finds by Newton's method the root, nearest to a latitude, of the
// Legendre polynomial of degree 2n. The roots are almost evenly spaced.
func gaussianLatitude(n int, near float64) float64 {
	degree := float64(2 * n)
	index := max(0, min(degree-1, math.Round((90-near)/180*(degree+0.5)-0.75)))
	x := math.Cos(math.Pi * (index + 0.75) / (degree + 0.5))
	for range 4 {
		value, below := x, 1.0
		for k := 2.0; k <= degree; k++ {
			value, below = ((2*k-1)*x*value-(k-1)*below)/k, value
		}
		x -= value * (x*x - 1) / (degree * (x*value - below))
	}
	return math.Asin(x) * 180 / math.Pi
}

// Rows returns the points of each row of a reduced grid, or nil for any other. The caller must not change it.
func (g *Grid) Rows() []int { return g.rows }

// Latitudes returns the first and last latitude of a grid in degrees. A Gaussian grid's are
// exact, however the message has rounded them.
func (g *Grid) Latitudes() Axis {
	ends := g.latitudes(2)
	return Axis{ends[0], ends[1]}
}

// HasPositions reports whether Positions knows the grid.
func (g *Grid) HasPositions() bool { return !g.IsList() || g.rows != nil }

// Positions returns the longitude and latitude of each point, row by row.
func (g *Grid) Positions() (lons, lats []float64) {
	lons, lats = make([]float64, 0, g.Points()), make([]float64, 0, g.Points())
	projection, _ := g.CRS.Projection()
	rows, xs := g.Ny, []float64(nil)
	if g.rows != nil {
		rows = len(g.rows)
	} else {
		xs = g.Xs()
	}
	for j, y := range g.latitudes(rows) {
		if g.rows != nil {
			xs = g.reducedRow(g.rows[j])
		}
		for _, x := range xs {
			lon, lat := projection.Inverse(x, y)
			if g.CRS.Method == geo.RotatedPole { // the ranges are those of ecCodes
				lon = math.Remainder(lon, 360)
			} else if g.CRS.Method != geo.Geographic {
				lon -= 360 * math.Floor(lon/360)
			}
			lons, lats = append(lons, lon), append(lats, lat)
		}
	}
	return lons, lats
}

// reducedRow returns the longitudes of a row that the header gives that many points.
func (g *Grid) reducedRow(count int) []float64 {
	first, kept := g.reducedExtent(count)
	if g.parallels == 0 && !g.circles() {
		return g.X.spread(count)
	}
	return Axis{first, first + 360*float64(kept-1)/float64(max(1, count))}.spread(kept)
}

// reducedExtent returns a row's first longitude and its number of points. A Gaussian
// grid counts the whole circle, even where the field covers a part of it.
func (g *Grid) reducedExtent(count int) (first float64, kept int) {
	const rounding = 0.001
	if g.parallels == 0 || g.circles() || count == 0 {
		return g.X.First, count
	}
	spacing := 360 / float64(count)
	west, east := math.Ceil((g.X.First-rounding)/spacing), math.Floor((g.X.Last+rounding)/spacing)
	return west * spacing, max(0, min(count, int(east-west)+1))
}

// circles reports whether the rows of a reduced grid go round the earth.
func (g *Grid) circles() bool { return g.X.Last-g.X.First > 360-1.5*360/float64(g.longestRow) }

// reduce reads the lengths of rows, and returns their points in all. It keeps them
// only where they are laid out in the usual way.
func (g *Grid) reduce(s section, at, size int, turned bool) (points int) {
	var rows []int
	for j := 0; j < g.Ny && s.octets(at+j*size, size) != nil; j++ {
		rows = append(rows, s.uint(at+j*size, size))
		g.longestRow = max(g.longestRow, rows[j])
	}
	for _, count := range rows {
		_, kept := g.reducedExtent(count)
		points += kept
	}
	if len(rows) == g.Ny && g.scanning&^scanNorthward == 0 && !turned {
		g.rows = rows
	}
	g.Kind = "reduced_" + strings.TrimPrefix(g.Kind, "regular_")
	return points
}

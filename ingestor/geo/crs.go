package geo

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// CRS is a reference system, given by Method and its parameters, or else by Text or EPSG alone.
type CRS struct {
	EPSG int
	// Vertical is the code of a system of heights that goes with EPSG.
	Vertical int
	// Text is well-known text that the source supplies.
	Text   string
	Name   string
	Datum  Datum
	Method Method
	// Lat0 and Lon0 are the origin, and Lat1 and Lat2 the standard parallels, in degrees.
	// For RotatedPole the origin is the grid's south pole.
	Lat0, Lon0, Lat1, Lat2 float64
	// Scale is the scale factor at the origin; 0 stands for 1.
	Scale float64
	// FalseEasting and FalseNorthing are in the unit of the coordinates.
	FalseEasting, FalseNorthing float64
	// Azimuth and GridAngle, in degrees, orient an oblique Mercator.
	// For RotatedPole, GridAngle is the turn about the new polar axis, as GRIB counts it.
	Azimuth, GridAngle float64
	// Height is that of a satellite above the surface, in metres.
	Height float64
	// Unit is the metres in one unit of the coordinates; 0 stands for 1.
	Unit float64
}

// Datum is a geographic system: an ellipsoid and where it lies.
type Datum struct {
	// EPSG is the code of the geographic system, if it has one.
	EPSG int
	// System, Name and Ellipsoid are the names of the system, the datum and the ellipsoid.
	System, Name, Ellipsoid string
	// Radius is the semi-major axis in metres. InverseFlattening is 0 for a sphere.
	Radius, InverseFlattening float64
	// Meridian is the prime meridian, in degrees east of Greenwich.
	Meridian     float64
	MeridianName string
	ToWGS84      []float64
}

// WithAxes returns a datum with no name on the ellipsoid of those semi-axes.
func WithAxes(major, minor float64) Datum {
	if major == minor {
		return Datum{Radius: major}
	}
	return Datum{Radius: major, InverseFlattening: major / (major - minor)}
}

// UTM returns a zone of the Universal Transverse Mercator, with no datum.
func UTM(zone int, south bool) CRS {
	c := CRS{
		Method: TransverseMercator, Name: fmt.Sprintf("UTM zone %dN", zone),
		Lon0: float64(6*zone - 183), Scale: 0.9996, FalseEasting: 500_000,
	}
	if south {
		c.Name, c.FalseNorthing = fmt.Sprintf("UTM zone %dS", zone), 10_000_000
	}
	return c
}

// AxisAttrs returns the attributes of the x and y coordinates.
func (c CRS) AxisAttrs() (x, y ingestor.Attrs) {
	x, y = ingestor.Attrs{"axis": "X"}, ingestor.Attrs{"axis": "Y"}
	describe := func(xName, yName, xUnits, yUnits string) {
		x["standard_name"], y["standard_name"] = xName, yName
		if xUnits != "" {
			x["units"], y["units"] = xUnits, yUnits
		}
	}
	units := ""
	switch {
	case c.Unit == 1 || c.Unit == 0 && c.Method != Unknown:
		units = "m"
	case c.Unit == 1000:
		units = "km"
	case c.Unit != 0:
		units = number(c.Unit) + " m"
	}
	switch c.Method {
	case Geographic:
		describe("longitude", "latitude", "degrees_east", "degrees_north")
	case RotatedPole:
		describe("grid_longitude", "grid_latitude", "degrees", "degrees")
	default:
		describe("projection_x_coordinate", "projection_y_coordinate", units, units)
	}
	return x, y
}

func (c CRS) code() string {
	if c.Vertical != 0 {
		return fmt.Sprintf("EPSG:%d+%d", c.EPSG, c.Vertical)
	}
	return fmt.Sprintf("EPSG:%d", c.EPSG)
}

func (c CRS) scale() float64 { return cmp.Or(c.Scale, 1) }

func (c CRS) unit() float64 { return cmp.Or(c.Unit, 1) }

// IsAngular reports whether the coordinates are degrees.
func (c CRS) IsAngular() bool { return c.Method == Geographic || c.Method == RotatedPole }

func (c CRS) hasUnit(metres float64) bool {
	const rounding = 1e-9
	return math.Abs(c.unit()/metres-1) < rounding
}

// Equal reports whether two systems that are spelled out put coordinates in the same place, whatever their names.
func (c CRS) Equal(other CRS) bool {
	// Degrees and scales are often rounded to nine decimals, and lengths to the millimetre.
	const angleSlack, lengthSlack = 1e-8, 1e-3
	for q := originLatitude; q <= height; q++ {
		slack := lengthSlack
		if q.isAngle() || q == scaleFactor {
			slack = angleSlack
		}
		if !(math.Abs(c.value(q)-other.value(q)) <= slack) {
			return false
		}
	}
	return c.isSpelledOut() && c.Method == other.Method && c.hasUnit(other.unit()) && c.Datum.Equal(other.Datum)
}

// Equal reports whether two datums have the same ellipsoid, meridian and shift, and not two different codes.
func (d Datum) Equal(other Datum) bool {
	const lengthSlack, angleSlack = 1e-3, 1e-8 // metres and degrees
	sameShape := max(math.Abs(d.Radius-other.Radius), math.Abs(d.MinorRadius()-other.MinorRadius())) <= lengthSlack
	sameCode := d.EPSG == other.EPSG || d.EPSG == 0 || other.EPSG == 0
	return sameShape && sameCode && math.Abs(d.Meridian-other.Meridian) <= angleSlack && d.helmert() == other.helmert()
}

// MinorRadius is the semi-minor axis in metres.
func (d Datum) MinorRadius() float64 {
	if d.InverseFlattening == 0 {
		return d.Radius
	}
	return d.Radius * (1 - 1/d.InverseFlattening)
}

// InUnit returns the same projection for coordinates in a unit of that many metres.
// It reports false if the unit is another and the system cannot be spelled out.
func (c CRS) InUnit(metres float64) (CRS, bool) {
	if c.hasUnit(metres) {
		return c, true
	}
	c.FalseEasting, c.FalseNorthing = c.FalseEasting*c.unit()/metres, c.FalseNorthing*c.unit()/metres
	c.Unit, c.EPSG, c.Vertical, c.Text = metres, 0, 0, ""
	return c, c.Method != Unknown
}

func isFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) })
}

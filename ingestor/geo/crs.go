package geo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strconv"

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
	Azimuth, GridAngle float64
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
	Meridian float64
	ToWGS84  []float64
}

// WithAxes returns a datum with no name on the ellipsoid of those semi-axes.
func WithAxes(major, minor float64) Datum {
	if major == minor {
		return Datum{Radius: major}
	}
	return Datum{Radius: major, InverseFlattening: major / (major - minor)}
}

// FromEPSG returns the system of that code, spelled out if it is one of the commonest.
func FromEPSG(code int) CRS {
	c := CRS{EPSG: code}
	if datum, known := KnownDatum(code); known {
		c.Method, c.Datum = Geographic, datum
	}
	if zone, south := code%100, code/100 == 327; (south || code/100 == 326) && zone >= 1 && zone <= 60 {
		c = UTM(zone, south)
		c.Datum, _ = KnownDatum(4326)
		c.EPSG, c.Name = code, "WGS 84 / "+c.Name
	}
	return c
}

// UTM returns a zone of the Universal Transverse Mercator, with no datum.
func UTM(zone int, south bool) CRS {
	c := CRS{Method: TransverseMercator, Name: fmt.Sprintf("UTM zone %dN", zone), Lon0: float64(6*zone - 183), Scale: 0.9996, FalseEasting: 500_000}
	if south {
		c.Name, c.FalseNorthing = fmt.Sprintf("UTM zone %dS", zone), 10_000_000
	}
	return c
}

// Variable returns the grid mapping variable.
func (c CRS) Variable(name string) *ingestor.Variable {
	attrs := ingestor.Attrs{}
	if wkt := c.WKT(); wkt != "" {
		attrs["crs_wkt"] = wkt
	} else if c.EPSG != 0 {
		attrs["spatial_ref"] = c.code() // where rioxarray and pyproj look next
	}
	if c.EPSG != 0 {
		attrs["epsg_code"] = c.code()
	}
	// CF has no scale factor for a cone, so only the WKT describes one that has it.
	if method := methods[c.Method]; method.cf != "" && (c.Method != LambertConformal1SP || c.scale() == 1) {
		attrs["grid_mapping_name"] = method.cf
		maps.Copy(attrs, c.cfParameters())
		if c.Datum.InverseFlattening != 0 {
			attrs["semi_major_axis"], attrs["inverse_flattening"] = c.Datum.Radius, c.Datum.InverseFlattening
		} else if c.Datum.Radius != 0 {
			attrs["earth_radius"] = c.Datum.Radius
		}
		if c.Datum.Meridian != 0 {
			attrs["longitude_of_prime_meridian"] = c.Datum.Meridian
		}
	}
	return ingestor.NewVariable(name, nil, nil, []int32{0}, attrs)
}

func (c CRS) cfParameters() ingestor.Attrs {
	attrs := ingestor.Attrs{}
	for _, p := range c.parameters() {
		if first, second := attrs[p.cf].(float64); second {
			attrs[p.cf] = []float64{first, p.value}
		} else if p.cf != "" {
			attrs[p.cf] = p.value
		}
	}
	switch c.Method {
	case PolarStereographic:
		attrs["latitude_of_projection_origin"] = math.Copysign(90, c.Lat1)
		if math.Abs(c.Lat1) == 90 {
			delete(attrs, "standard_parallel")
			attrs["scale_factor_at_projection_origin"] = c.scale()
		}
	case LambertConformal1SP:
		attrs["standard_parallel"] = c.Lat0
	case RotatedPole:
		attrs["grid_north_pole_latitude"], attrs["grid_north_pole_longitude"] = -c.Lat0, math.Remainder(c.Lon0+180, 360)
	}
	return attrs
}

// Link sets the attributes by which a data variable names its system: CF's
// grid_mapping, and _CRS, which GDAL's Zarr driver reads instead.
func (c CRS) Link(attrs ingestor.Attrs, gridMapping string) {
	attrs["grid_mapping"] = gridMapping
	if c.Vertical != 0 {
		attrs["_CRS"] = map[string]any{"wkt": c.code()} // GDAL takes any spelling here
	} else if c.EPSG != 0 {
		attrs["_CRS"] = map[string]any{"url": "http://www.opengis.net/def/crs/EPSG/0/" + strconv.Itoa(c.EPSG)}
	} else if wkt := c.WKT(); wkt != "" {
		attrs["_CRS"] = map[string]any{"wkt": wkt}
	}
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

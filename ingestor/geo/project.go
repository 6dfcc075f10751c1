package geo

import (
	"cmp"
	"fmt"
	"math"
)

// The formulas are those of Snyder, Map Projections: A Working Manual (USGS 1987), and of EPSG Guidance Note 7-2.

const radian = math.Pi / 180

// Projection converts between degrees of longitude and latitude and a system's coordinates.
type Projection struct {
	Forward func(lon, lat float64) (x, y float64)
	// Inverse returns NaN for a point that is not on the earth.
	Inverse func(x, y float64) (lon, lat float64)
}

// mapping is a projection of the ellipsoid of radius 1, in radians from the central meridian.
// Where it has no inverse, that is found by iteration.
type mapping struct {
	forward, inverse func(a, b float64) (float64, float64)
}

// Projection returns the system's conversions, for all but a few rare methods.
// The longitudes and latitudes are those of the system's own datum and prime meridian.
func (c CRS) Projection() (Projection, error) {
	e := c.Datum.eccentricity()
	if c.Method == Stereographic && math.Abs(c.Lat0) == 90 {
		c.Method, c.Lat1 = PolarStereographic, c.Lat0
	}
	lat0, lat1, scale := c.Lat0*radian, c.Lat1*radian, c.scale()
	var m mapping
	switch c.Method {
	case Geographic:
		return Projection{unchanged, unchanged}, nil
	case RotatedPole:
		return c.rotation(), nil
	case Mercator1SP:
		m = e.mercator()
	case Mercator2SP:
		m, scale = e.mercator(), e.parallelRadius(lat1)
	case LambertConformal1SP:
		m = e.conic(lat0, lat0, lat0)
	case LambertConformal2SP:
		m = e.conic(lat0, lat1, c.Lat2*radian)
	case PolarStereographic:
		m = e.polar(lat1)
	case LambertAzimuthal:
		m = e.equalArea(lat0)
	case TransverseMercator:
		m = e.transverse(lat0)
	case WebMercator:
		m = eccentricity(0).mercator()
	case Albers:
		m = e.albers(lat0, lat1, c.Lat2*radian)
	case CylindricalEqualArea:
		m = e.cylindricalEqualArea(lat1)
	case Equirectangular:
		m = e.trueMeridian(lat0, func(float64) float64 { return e.parallelRadius(lat1) })
	case Sinusoidal:
		m = e.trueMeridian(0, e.parallelRadius)
	case GeostationarySweepX, GeostationarySweepY:
		m = e.geostationary(c.Height/c.Datum.Radius, c.Method == GeostationarySweepX)
	case Unknown:
		name := quoted(cmp.Or(c.Name, c.code()))
		return Projection{}, fmt.Errorf("positions in the system %s cannot be computed", name)
	default:
		var known bool
		if m, known = c.oblique(e); !known {
			name := quoted(methods[c.Method].wkt2)
			return Projection{}, fmt.Errorf("positions in the projection %s cannot be computed", name)
		}
	}
	if m.inverse == nil {
		m.inverse = invert(m.forward, lat0)
	}
	return c.place(m, scale*c.Datum.Radius/c.unit()), nil
}

func (c CRS) place(m mapping, radius float64) Projection {
	return Projection{
		Forward: func(lon, lat float64) (x, y float64) {
			x, y = m.forward(math.Remainder(lon-c.Lon0, 360)*radian, lat*radian)
			return x*radius + c.FalseEasting, y*radius + c.FalseNorthing
		},
		Inverse: func(x, y float64) (lon, lat float64) {
			lon, lat = m.inverse((x-c.FalseEasting)/radius, (y-c.FalseNorthing)/radius)
			return lon/radian + c.Lon0, lat / radian
		},
	}
}

// invert returns the inverse of a projection by Newton's method, which starts near the origin.
func invert(forward func(lon, lat float64) (x, y float64), origin float64) func(x, y float64) (lon, lat float64) {
	const rounds, nudge, longestStep, closeEnough = 40, 1e-7, 0.3, 1e-11
	const nearPole = 89 * radian
	return func(x, y float64) (lon, lat float64) {
		lat = min(max(origin, -nearPole), nearPole)
		for range rounds {
			x0, y0 := forward(lon, lat)
			if math.Hypot(x-x0, y-y0) < closeEnough {
				return lon, lat
			}
			x1, y1 := forward(lon+nudge, lat)
			x2, y2 := forward(lon, lat+nudge)
			scale := nudge / ((x1-x0)*(y2-y0) - (x2-x0)*(y1-y0))
			east, north := ((x-x0)*(y2-y0)-(y-y0)*(x2-x0))*scale, ((y-y0)*(x1-x0)-(x-x0)*(y1-y0))*scale
			damping := min(1, longestStep/math.Hypot(east, north))
			lon, lat = lon+east*damping, min(max(lat+north*damping, -math.Pi/2), math.Pi/2-2*nudge)
		}
		return math.NaN(), math.NaN()
	}
}

func (c CRS) rotation() Projection {
	tilt := (90 + c.Lat0) * radian
	return Projection{
		Forward: func(lon, lat float64) (x, y float64) {
			x, y = tilted((lon-c.Lon0)*radian, lat*radian, -tilt)
			return x/radian - c.GridAngle, y / radian
		},
		Inverse: func(x, y float64) (lon, lat float64) {
			lon, lat = tilted((x+c.GridAngle)*radian, y*radian, tilt)
			return lon/radian + c.Lon0, lat / radian
		},
	}
}

// tilted turns a sphere so that the point at 0, 0 moves north by an angle.
func tilted(lon, lat, angle float64) (float64, float64) {
	sinLon, cosLon := math.Sincos(lon)
	z, cosLat := math.Sincos(lat)
	sin, cos := math.Sincos(angle)
	x, y := cosLat*cosLon, cosLat*sinLon
	x, z = cos*x-sin*z, sin*x+cos*z
	return math.Atan2(y, x), math.Atan2(z, math.Hypot(x, y))
}

type eccentricity float64

func (d Datum) eccentricity() eccentricity {
	if d.InverseFlattening == 0 {
		return 0
	}
	flattening := 1 / d.InverseFlattening
	return eccentricity(math.Sqrt(flattening * (2 - flattening)))
}

func (e eccentricity) parallelRadius(lat float64) float64 {
	sin := float64(e) * math.Sin(lat)
	return math.Cos(lat) / math.Sqrt(1-sin*sin)
}

// flattened is what the ellipsoid takes from a sphere's isometric latitude.
func (e eccentricity) flattened(lat float64) float64 {
	return float64(e) * math.Atanh(float64(e)*math.Sin(lat))
}

func (e eccentricity) isometric(lat float64) float64 {
	return math.Asinh(math.Tan(lat)) - e.flattened(lat)
}

func (e eccentricity) fromIsometric(psi float64) float64 {
	lat := math.Atan(math.Sinh(psi))
	for i := 0; i < 6 && e != 0; i++ { // each round gains two digits
		lat = math.Atan(math.Sinh(psi + e.flattened(lat)))
	}
	return lat
}

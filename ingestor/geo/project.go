package geo

import (
	"fmt"
	"math"
)

// The formulas are those of Snyder, Map Projections: A Working Manual (USGS 1987).

const radian = math.Pi / 180

// Projection converts between degrees of longitude and latitude and a system's coordinates.
type Projection struct {
	Forward func(lon, lat float64) (x, y float64)
	// Inverse is nil for the transverse and oblique methods.
	Inverse func(x, y float64) (lon, lat float64)
}

// mapping is a projection of the ellipsoid of radius 1, in radians from the central meridian.
type mapping struct {
	forward, inverse func(a, b float64) (float64, float64)
}

// Projection returns the conversions of a geographic, rotated, Mercator, transverse
// or Swiss Mercator, Lambert, stereographic or azimuthal equidistant system.
func (c CRS) Projection() (Projection, error) {
	e := c.Datum.eccentricity()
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
	default:
		var known bool
		if m, known = c.oblique(e); !known {
			return Projection{}, fmt.Errorf("positions in the projection %s cannot be computed", quoted(methods[c.Method].wkt2))
		}
	}
	return c.place(m, scale*c.Datum.Radius/c.unit()), nil
}

func (c CRS) place(m mapping, radius float64) Projection {
	p := Projection{Forward: func(lon, lat float64) (x, y float64) {
		x, y = m.forward(math.Remainder(lon-c.Lon0, 360)*radian, lat*radian)
		return x*radius + c.FalseEasting, y*radius + c.FalseNorthing
	}}
	if m.inverse != nil {
		p.Inverse = func(x, y float64) (lon, lat float64) {
			lon, lat = m.inverse((x-c.FalseEasting)/radius, (y-c.FalseNorthing)/radius)
			return lon/radian + c.Lon0, lat / radian
		}
	}
	return p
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

func (e eccentricity) mercator() mapping {
	return mapping{
		func(lon, lat float64) (x, y float64) { return lon, e.isometric(lat) },
		func(x, y float64) (lon, lat float64) { return x, e.fromIsometric(y) },
	}
}

func (e eccentricity) conic(origin, first, second float64) mapping {
	n := math.Sin(first)
	if math.Abs(first-second) > 1e-10 {
		n = math.Log(e.parallelRadius(first)/e.parallelRadius(second)) / (e.isometric(second) - e.isometric(first))
	}
	equator := e.parallelRadius(first) * math.Exp(n*e.isometric(first)) / n
	return e.cone(n, equator, equator*math.Exp(-n*e.isometric(origin)))
}

// polar is the cone that has opened into a plane.
func (e eccentricity) polar(trueScale float64) mapping {
	n, lat := math.Copysign(1, trueScale), math.Abs(trueScale)
	sin := float64(e) * math.Sin(lat)
	return e.cone(n, n*(1+math.Sin(lat))/math.Sqrt(1-sin*sin)*math.Exp(-e.flattened(lat)), 0)
}

// cone takes the cone constant and the signed distances from the apex to the equator and to the origin.
func (e eccentricity) cone(n, equator, origin float64) mapping {
	sign := math.Copysign(1, n)
	return mapping{
		func(lon, lat float64) (x, y float64) {
			rho := equator * math.Exp(-n*e.isometric(lat))
			sin, cos := math.Sincos(n * lon)
			return rho * sin, origin - rho*cos
		},
		func(x, y float64) (lon, lat float64) {
			x, y = sign*x, sign*(origin-y)
			return math.Atan2(x, y) / n, e.fromIsometric(-math.Log(sign*math.Hypot(x, y)/equator) / n)
		},
	}
}

// area is proportional to the surface between the equator and a latitude.
func (e eccentricity) area(lat float64) float64 {
	sin, squared := math.Sin(lat), float64(e*e)
	if e == 0 {
		return 2 * sin
	}
	return (1 - squared) * (sin/(1-squared*sin*sin) + e.flattened(lat)/squared)
}

func (e eccentricity) equalArea(origin float64) mapping {
	whole := e.area(math.Pi / 2)
	authalic := func(lat float64) float64 { return math.Asin(max(-1, min(1, e.area(lat)/whole))) }
	radius, centre, stretch := math.Sqrt(whole/2), authalic(origin), 1.0
	if math.Cos(origin) > 1e-9 {
		stretch = e.parallelRadius(origin) / (radius * math.Cos(centre))
	}
	return mapping{
		func(lon, lat float64) (x, y float64) {
			lon, lat = tilted(lon, authalic(lat), -centre)
			k := radius * math.Sqrt(2/(1+math.Cos(lat)*math.Cos(lon)))
			return k * stretch * math.Cos(lat) * math.Sin(lon), k / stretch * math.Sin(lat)
		},
		func(x, y float64) (lon, lat float64) {
			x, y = x/(stretch*radius), y*stretch/radius
			chord := x*x + y*y
			k := math.Sqrt(1 - chord/4)
			lon, target := tilted(math.Atan2(k*x, 1-chord/2), math.Asin(k*y), centre)
			lat = target
			for i := 0; i < 5 && e != 0; i++ {
				lat += target - authalic(lat)
			}
			return lon, lat
		},
	}
}

// transverse uses Krüger's series to the third order, which is good to a millimetre.
func (e eccentricity) transverse(origin float64) mapping {
	root := math.Sqrt(1 - float64(e*e))
	n := (1 - root) / (1 + root)
	radius := (1 + n*n/4 + n*n*n*n/64) / (1 + n)
	terms := []float64{n/2 - 2*n*n/3 + 5*n*n*n/16, 13*n*n/48 - 3*n*n*n/5, 61 * n * n * n / 240}
	project := func(lon, lat float64) (x, y float64) {
		t := math.Sinh(e.isometric(lat))
		xi, eta := math.Atan2(t, math.Cos(lon)), math.Atanh(math.Sin(lon)/math.Hypot(1, t))
		x, y = eta, xi
		for i, term := range terms {
			j := float64(2*i + 2)
			x += term * math.Cos(j*xi) * math.Sinh(j*eta)
			y += term * math.Sin(j*xi) * math.Cosh(j*eta)
		}
		return x * radius, y * radius
	}
	_, northing := project(0, origin)
	return mapping{forward: func(lon, lat float64) (x, y float64) {
		x, y = project(lon, lat)
		return x, y - northing
	}}
}

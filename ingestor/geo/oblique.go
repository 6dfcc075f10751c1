package geo

import "math"

// oblique returns the forward mapping of the projections that centre on any point, as radar grids do.
func (c CRS) oblique(e eccentricity) (mapping, bool) {
	switch origin := c.Lat0 * radian; {
	case c.Method == Stereographic:
		return mapping{forward: e.stereographic(origin)}, true
	case c.Method == ObliqueStereographic:
		return mapping{forward: e.doubleStereographic(origin)}, true
	case c.Method == AzimuthalEquidistant:
		return mapping{forward: e.equidistant(origin)}, true
	case c.Method == ObliqueMercatorCenter && c.Azimuth == 90 && c.GridAngle == 90:
		return mapping{forward: e.swissMercator(origin)}, true
	}
	return mapping{}, false
}

// seenFrom returns a point of a sphere as east, north and up from a latitude on the central meridian.
func seenFrom(origin, lon, lat float64) (east, north, up float64) {
	lon, lat = tilted(lon, lat, -origin)
	return math.Cos(lat) * math.Sin(lon), math.Sin(lat), math.Cos(lat) * math.Cos(lon)
}

func (e eccentricity) stereographic(origin float64) func(lon, lat float64) (x, y float64) {
	conformal := func(lat float64) float64 { return math.Atan(math.Sinh(e.isometric(lat))) }
	diameter := 2 * e.parallelRadius(origin) / math.Cos(conformal(origin))
	return func(lon, lat float64) (x, y float64) {
		east, north, up := seenFrom(conformal(origin), lon, conformal(lat))
		return diameter * east / (1 + up), diameter * north / (1 + up)
	}
}

// view returns a place as east, north and up from an origin.
type view func(lon, lat float64) (east, north, up float64)

// gaussSphere maps the ellipsoid to the sphere that fits it best at the origin.
func (e eccentricity) gaussSphere(origin float64) (radius float64, see view) {
	squared := float64(e * e)
	stretch := math.Sqrt(1 + squared*math.Pow(math.Cos(origin), 4)/(1-squared))
	centre := math.Asin(math.Sin(origin) / stretch)
	shift := math.Asinh(math.Tan(centre)) - stretch*e.isometric(origin)
	radius = math.Sqrt(1-squared) / (1 - squared*math.Pow(math.Sin(origin), 2))
	return radius, func(lon, lat float64) (east, north, up float64) {
		return seenFrom(centre, stretch*lon, math.Atan(math.Sinh(stretch*e.isometric(lat)+shift)))
	}
}

// swissMercator maps Gauss's sphere to a cylinder which touches the origin.
func (e eccentricity) swissMercator(origin float64) func(lon, lat float64) (x, y float64) {
	radius, see := e.gaussSphere(origin)
	return func(lon, lat float64) (x, y float64) {
		east, north, up := see(lon, lat)
		return radius * math.Atan2(east, up), radius * math.Atanh(north)
	}
}

// doubleStereographic maps Gauss's sphere to a plane.
func (e eccentricity) doubleStereographic(origin float64) func(lon, lat float64) (x, y float64) {
	radius, see := e.gaussSphere(origin)
	return func(lon, lat float64) (x, y float64) {
		east, north, up := see(lon, lat)
		return 2 * radius * east / (1 + up), 2 * radius * north / (1 + up)
	}
}

// equidistant finds the geodesic from the origin by Vincenty's method.
func (e eccentricity) equidistant(origin float64) func(lon, lat float64) (x, y float64) {
	minor := math.Sqrt(1 - float64(e*e))
	f, centre := 1-minor, math.Atan(minor*math.Tan(origin))
	return func(lon, lat float64) (x, y float64) {
		reduced, onSphere := math.Atan(minor*math.Tan(lat)), lon
		for range 8 { // each round gains two digits
			east, north, cosArc := seenFrom(centre, onSphere, reduced)
			sinArc := math.Hypot(east, north)
			if sinArc == 0 {
				break
			}
			arc, sinAzimuth := math.Atan2(sinArc, cosArc), math.Cos(centre)*east/sinArc
			cos2Azimuth := max(1-sinAzimuth*sinAzimuth, 1e-30)
			middle := cosArc - 2*math.Sin(centre)*math.Sin(reduced)/cos2Azimuth
			c, u2 := f/16*cos2Azimuth*(4+f*(4-3*cos2Azimuth)), cos2Azimuth*(1/(minor*minor)-1)
			onSphere = lon + (1-c)*f*sinAzimuth*(arc+c*sinArc*(middle+c*cosArc*(2*middle*middle-1)))
			a, b := 1+u2/256*(64+u2*(5*u2-12)), u2/512*(128+u2*(37*u2-64))
			distance := minor * a * (arc - b*sinArc*(middle+b/4*cosArc*(2*middle*middle-1)))
			x, y = distance*east/sinArc, distance*north/sinArc
		}
		return x, y
	}
}

package proj

import (
	"errors"
	"math"
	"math/cmplx"
)

const (
	originLongitude = "longitude_of_projection_origin"
	centralMeridian = "longitude_of_central_meridian"
	originScale     = "scale_factor_at_projection_origin"
)

// methods set a projection's function and attributes, by the value of +proj.
var methods = map[string]func(*Projection){
	"longlat": geographic, "latlong": geographic, "lonlat": geographic, "latlon": geographic,
	"eqc": equirectangular, "merc": mercator, "somerc": swissMercator, "tmerc": transverseMercator, "utm": utm,
	"stere": stereographic, "lcc": conformalConic, "laea": azimuthalEqualArea, "aeqd": azimuthalEquidistant,
}

// isometric is the isometric latitude, which is Mercator's y.
func (p *Projection) isometric(lat float64) float64 {
	return math.Asinh(math.Tan(lat)) - p.e*math.Atanh(p.e*math.Sin(lat))
}

// parallel is the radius of a circle of latitude.
func (p *Projection) parallel(lat float64) float64 {
	return math.Cos(lat) / math.Sqrt(1-math.Pow(p.e*math.Sin(lat), 2))
}

// gudermannian is the latitude on a sphere that has an isometric latitude.
func gudermannian(isometric float64) float64 { return math.Atan(math.Sinh(isometric)) }

// seenFrom returns a point of a sphere as east, north and up from the point at lat0 on the central meridian.
func seenFrom(lat0, lon, lat float64) (east, north, up float64) {
	sin0, cos0 := math.Sincos(lat0)
	sin, cos := math.Sincos(lat)
	return cos * math.Sin(lon), cos0*sin - sin0*cos*math.Cos(lon), sin0*sin + cos0*cos*math.Cos(lon)
}

func geographic(p *Projection) { p.Metres, p.attrs["grid_mapping_name"] = 0, "latitude_longitude" }

func equirectangular(p *Projection) {
	width := math.Cos(p.number("lat_ts", 0) * degree)
	p.project = func(lon, lat float64) (x, y float64) { return width * lon, lat - p.lat0*degree }
}

func mercator(p *Projection) {
	if p.text["lat_ts"] != "" {
		p.k0 = p.parallel(p.number("lat_ts", 0) * degree)
	}
	p.describe("mercator", originLongitude, originScale)
	delete(p.attrs, "latitude_of_projection_origin")
	p.project = func(lon, lat float64) (x, y float64) { return p.k0 * lon, p.k0 * p.isometric(lat) }
}

// swissMercator maps the ellipsoid to Gauss's sphere, and that to a cylinder which touches the origin.
func swissMercator(p *Projection) {
	p.describe("oblique_mercator", originLongitude, originScale)
	p.attrs["azimuth_of_central_line"] = 90.0
	lat0, e2 := p.lat0*degree, p.e*p.e
	stretch := math.Sqrt(1 + e2*math.Pow(math.Cos(lat0), 4)/(1-e2))
	origin := math.Asin(math.Sin(lat0) / stretch)
	shift := math.Asinh(math.Tan(origin)) - stretch*p.isometric(lat0)
	radius := p.k0 * math.Sqrt(1-e2) / (1 - e2*math.Pow(math.Sin(lat0), 2))
	p.project = func(lon, lat float64) (x, y float64) {
		east, north, up := seenFrom(origin, stretch*lon, gudermannian(stretch*p.isometric(lat)+shift))
		return radius * math.Atan2(east, up), radius * math.Atanh(north)
	}
}

func utm(p *Projection) {
	zone := p.number("zone", 0)
	if zone < 1 || zone > 60 {
		p.err = errors.New("+zone must be from 1 to 60")
	}
	p.lon0, p.lat0, p.k0, p.x0, p.y0 = 6*zone-183, 0, 0.9996, 500_000, 0
	if _, south := p.text["south"]; south {
		p.y0 = 10_000_000
	}
	transverseMercator(p)
}

// transverseMercator is Krüger's series in the third flattening n.
func transverseMercator(p *Projection) {
	p.describe("transverse_mercator", centralMeridian, "scale_factor_at_central_meridian")
	minor := math.Sqrt(1 - p.e*p.e)
	n := (1 - minor) / (1 + minor)
	radius := p.k0 / (1 + n) * (1 + n*n/4)
	terms := [...]float64{n/2 - 2*n*n/3 + 5*n*n*n/16, 13*n*n/48 - 3*n*n*n/5, 61 * n * n * n / 240}
	fromEquator := func(lon, lat float64) (x, y float64) {
		east, north, up := seenFrom(0, lon, gudermannian(p.isometric(lat)))
		onSphere := complex(math.Atan2(north, up), math.Atanh(east))
		z := onSphere
		for j, term := range terms {
			z += complex(term, 0) * cmplx.Sin(complex(float64(2*j+2), 0)*onSphere)
		}
		return radius * imag(z), radius * real(z)
	}
	_, origin := fromEquator(0, p.lat0*degree)
	p.project = func(lon, lat float64) (x, y float64) {
		x, y = fromEquator(lon, lat)
		return x, y - origin
	}
}

func stereographic(p *Projection) {
	if math.Abs(p.lat0) == 90 {
		polarStereographic(p)
		return
	}
	p.describe("stereographic", originLongitude, originScale)
	origin := gudermannian(p.isometric(p.lat0 * degree))
	diameter := 2 * p.k0 * p.parallel(p.lat0*degree) / math.Cos(origin)
	p.project = func(lon, lat float64) (x, y float64) {
		east, north, up := seenFrom(origin, lon, gudermannian(p.isometric(lat)))
		return diameter * east / (1 + up), diameter * north / (1 + up)
	}
}

func polarStereographic(p *Projection) {
	pole, scale := p.lat0/90, originScale
	equator := 2 * p.k0 / math.Sqrt(math.Pow(1+p.e, 1+p.e)*math.Pow(1-p.e, 1-p.e))
	if exact := math.Abs(p.number("lat_ts", 90)); exact != 90 {
		equator = p.parallel(exact*degree) * math.Exp(p.isometric(exact*degree))
		p.attrs["standard_parallel"], scale = pole*exact, ""
	}
	p.describe("polar_stereographic", "straight_vertical_longitude_from_pole", scale)
	p.project = func(lon, lat float64) (x, y float64) {
		radius := equator * math.Exp(-p.isometric(pole*lat))
		return radius * math.Sin(lon), -pole * radius * math.Cos(lon)
	}
}

func conformalConic(p *Projection) {
	lat1 := p.number("lat_1", 0)
	lat2 := p.number("lat_2", lat1)
	if p.text["lat_2"] == "" {
		p.lat0 = p.number("lat_0", lat1)
	}
	if p.k0 == 1 { // CF has no scale factor for it
		p.describe("lambert_conformal_conic", centralMeridian, "")
		p.attrs["standard_parallel"] = []float64{lat1, lat2}
	}
	lat1, lat2 = lat1*degree, lat2*degree
	cone := math.Sin(lat1)
	if lat1 != lat2 {
		cone = math.Log(p.parallel(lat1)/p.parallel(lat2)) / (p.isometric(lat2) - p.isometric(lat1))
	}
	radius := func(lat float64) float64 {
		return p.k0 * p.parallel(lat1) / cone * math.Exp(cone*(p.isometric(lat1)-p.isometric(lat)))
	}
	p.project = func(lon, lat float64) (x, y float64) {
		return radius(lat) * math.Sin(cone*lon), radius(p.lat0*degree) - radius(lat)*math.Cos(cone*lon)
	}
}

func azimuthalEqualArea(p *Projection) {
	p.describe("lambert_azimuthal_equal_area", originLongitude, "")
	zoneArea := func(lat float64) float64 { // from the equator
		sin := math.Sin(lat)
		if p.e == 0 {
			return sin
		}
		return (1 - p.e*p.e) / 2 * (sin/(1-p.e*p.e*sin*sin) + math.Atanh(p.e*sin)/p.e)
	}
	hemisphere := zoneArea(math.Pi / 2)
	authalic := func(lat float64) float64 { return math.Asin(zoneArea(lat) / hemisphere) }
	origin, aspect := authalic(p.lat0*degree), 1.0
	if math.Abs(p.lat0) != 90 {
		aspect = p.parallel(p.lat0*degree) / math.Sqrt(hemisphere) / math.Cos(origin)
	}
	p.project = func(lon, lat float64) (x, y float64) {
		east, north, up := seenFrom(origin, lon, authalic(lat))
		scale := math.Sqrt(2 * hemisphere / (1 + up))
		return scale * east * aspect, scale * north / aspect
	}
}

// azimuthalEquidistant finds the geodesic from the origin by Vincenty's method.
func azimuthalEquidistant(p *Projection) {
	p.describe("azimuthal_equidistant", originLongitude, "")
	minor := math.Sqrt(1 - p.e*p.e)
	f, origin := 1-minor, math.Atan(minor*math.Tan(p.lat0*degree))
	p.project = func(lon, lat float64) (x, y float64) {
		reduced, onSphere := math.Atan(minor*math.Tan(lat)), lon
		for range 8 { // each round gains two digits
			east, north, cosArc := seenFrom(origin, onSphere, reduced)
			sinArc := math.Hypot(east, north)
			if sinArc == 0 {
				break
			}
			arc, sinAzimuth := math.Atan2(sinArc, cosArc), math.Cos(origin)*east/sinArc
			cos2Azimuth := max(1-sinAzimuth*sinAzimuth, 1e-30)
			middle := cosArc - 2*math.Sin(origin)*math.Sin(reduced)/cos2Azimuth
			c, u2 := f/16*cos2Azimuth*(4+f*(4-3*cos2Azimuth)), cos2Azimuth*(1/(minor*minor)-1)
			onSphere = lon + (1-c)*f*sinAzimuth*(arc+c*sinArc*(middle+c*cosArc*(2*middle*middle-1)))
			a, b := 1+u2/256*(64+u2*(5*u2-12)), u2/512*(128+u2*(37*u2-64))
			distance := minor * a * (arc - b*sinArc*(middle+b/4*cosArc*(2*middle*middle-1)))
			x, y = distance*east/sinArc, distance*north/sinArc
		}
		return x, y
	}
}

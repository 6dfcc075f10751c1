// Package proj reads PROJ strings: it names their CF grid mapping and projects
// points. It knows nothing of datum shifts.
package proj

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

const degree = math.Pi / 180

// ellipsoids are PROJ's names for a semi-major axis and an inverse flattening, which is 0 for a sphere.
var ellipsoids = map[string][2]float64{
	"WGS84": {6378137, 298.257223563}, "GRS80": {6378137, 298.257222101}, "NAD83": {6378137, 298.257222101},
	"WGS72": {6378135, 298.26}, "GRS67": {6378160, 298.247167427}, "sphere": {6370997, 0},
	"airy": {6377563.396, 299.3249646}, "bessel": {6377397.155, 299.1528128},
	"intl": {6378388, 297}, "krass": {6378245, 298.3}, "clrk66": {6378206.4, 294.978698213898},
}

// Projection is a map projection on an ellipsoid.
type Projection struct {
	// Metres is the length of one unit of x and y. It is 0 if they are longitude and latitude.
	Metres float64

	text       map[string]string
	err        error
	a, e       float64 // the semi-major axis and the eccentricity
	lon0, lat0 float64 // in degrees
	x0, y0, k0 float64
	// project takes radians, with longitude from lon0, to units of a.
	project func(lon, lat float64) (x, y float64)
	attrs   ingestor.Attrs
}

// Parse reads a definition such as "+proj=laea +lat_0=55 +lon_0=10 +ellps=WGS84".
func Parse(definition string) (*Projection, error) {
	p := &Projection{text: map[string]string{}, attrs: ingestor.Attrs{"proj4_params": definition}}
	for word := range strings.FieldsSeq(definition) {
		key, value, _ := strings.Cut(strings.TrimPrefix(word, "+"), "=")
		p.text[key] = value
	}
	p.readEllipsoid()
	p.lon0, p.lat0, p.k0 = p.number("lon_0", 0), p.number("lat_0", 0), p.number("k_0", p.number("k", 1))
	p.x0, p.y0 = p.number("x_0", 0), p.number("y_0", 0)
	p.Metres = p.number("to_meter", map[string]float64{"": 1, "m": 1, "km": 1000}[p.text["units"]])
	if p.Metres <= 0 || p.text["pm"] != "" || p.text["axis"] != "" {
		p.err = errors.New("its units, prime meridian or axis order are not supported")
	}
	if setUp := methods[p.text["proj"]]; setUp != nil {
		setUp(p)
	} else {
		p.err = fmt.Errorf("+proj=%s is not supported", p.text["proj"])
	}
	if p.err != nil {
		return nil, fmt.Errorf("projection %q: %w", definition, p.err)
	}
	if p.Metres != 0 {
		p.attrs["false_easting"], p.attrs["false_northing"] = p.x0/p.Metres, p.y0/p.Metres
	}
	return p, nil
}

// Forward projects a longitude and latitude in degrees.
func (p *Projection) Forward(lon, lat float64) (x, y float64) {
	if p.Metres == 0 {
		return lon, lat
	}
	x, y = p.project(math.Remainder(lon-p.lon0, 360)*degree, lat*degree)
	return (p.a*x + p.x0) / p.Metres, (p.a*y + p.y0) / p.Metres
}

// GridMapping returns the attributes of a CF grid mapping variable. It has no
// grid_mapping_name for a projection that CF lacks.
func (p *Projection) GridMapping() ingestor.Attrs { return p.attrs }

// number reads a parameter; an angle may end in its hemisphere.
func (p *Projection) number(key string, otherwise float64) float64 {
	text, given := p.text[key]
	if !given {
		return otherwise
	}
	digits := strings.TrimRight(text, "NSEW")
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		p.err = fmt.Errorf("+%s=%s is not a number", key, text)
	}
	if strings.ContainsAny(text[len(digits):], "SW") {
		return -value
	}
	return value
}

func (p *Projection) readEllipsoid() {
	name := cmp.Or(p.text["ellps"], p.text["datum"], "GRS80")
	named := ellipsoids[name]
	if p.text["a"] != "" && p.text["ellps"] == "" && p.text["datum"] == "" {
		named[1] = 0
	}
	p.a = p.number("R", p.number("a", named[0]))
	flattening := 0.0
	if inverse := p.number("rf", named[1]); inverse != 0 {
		flattening = 1 / inverse
	}
	flattening = 1 - p.number("b", p.a*(1-p.number("f", flattening)))/p.a
	switch {
	case !(p.a > 0 && flattening >= 0 && flattening < 0.1):
		p.err = fmt.Errorf("the ellipsoid %s is not known; give +a and +b", name)
	case flattening == 0 || p.text["R"] != "":
		p.attrs["earth_radius"] = p.a
	default:
		p.e = math.Sqrt(flattening * (2 - flattening))
		p.attrs["semi_major_axis"], p.attrs["inverse_flattening"] = p.a, math.Round(1e9/flattening)/1e9
	}
}

// describe names the grid mapping, with the CF name for lon0 and, if it has one, for k0.
func (p *Projection) describe(name, longitude, scale string) {
	p.attrs["grid_mapping_name"], p.attrs[longitude], p.attrs["latitude_of_projection_origin"] = name, p.lon0, p.lat0
	if scale != "" {
		p.attrs[scale] = p.k0
	}
}

package geo

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// codePattern matches an EPSG code in its usual spellings, and the code of a system of heights after it.
var codePattern = regexp.MustCompile(
	`^(?:(?:\+init=|urn:ogc:def:crs:)?epsg::?|https?://www\.opengis\.net/def/crs/epsg/0/)?` +
		`([1-9]\d{0,6})(?:\+(\d{1,7}))?$`)

// Parse reads EPSG:CODE, well-known text or a PROJ string.
func Parse(text string) (CRS, error) {
	text = strings.TrimSpace(text)
	if parts := codePattern.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		code, _ := strconv.Atoi(parts[1])
		c := FromEPSG(code)
		c.Vertical, _ = strconv.Atoi(parts[2])
		return c, nil
	}
	switch {
	case strings.HasSuffix(text, "]"):
		return FromWKT(text), nil
	case strings.Contains(text, "proj="):
		c, err := parseProj(text)
		if err != nil {
			return c, fmt.Errorf("the projection %q: %w", text, err)
		}
		return c, nil
	}
	return CRS{}, fmt.Errorf("%q is not EPSG:CODE, well-known text or a PROJ string", text)
}

// projTerms are the terms of a PROJ string that have not been used yet.
type projTerms map[string]string

func (p projTerms) text(key string) string {
	defer delete(p, key)
	return p[key]
}

// number leaves a malformed term in place, to be refused with the unknown ones.
func (p projTerms) number(key string, otherwise float64) float64 {
	value, err := strconv.ParseFloat(strings.TrimRight(p[key], "NESW"), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return otherwise
	}
	if strings.ContainsAny(p.text(key), "SW") {
		return -value
	}
	return value
}

func parseProj(text string) (CRS, error) {
	p := projTerms{}
	for term := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(strings.TrimPrefix(term, "+"), "=")
		p[key] = cmp.Or(value, "yes")
	}
	c := CRS{Lat0: p.number("lat_0", 0), Lon0: p.number("lon_0", 0), Unit: p.number("to_meter", 0)}
	c.Scale = p.number("k_0", p.number("k", 1))
	c.Lat1 = p.number("lat_1", 0)
	c.Lat2 = p.number("lat_2", c.Lat1)
	if unit, known := map[string]float64{"m": 1, "km": 1000, "ft": 0.3048, "us-ft": USSurveyFoot}[p["units"]]; known {
		c.Unit = unit
		delete(p, "units")
	}
	c.FalseEasting, c.FalseNorthing = p.number("x_0", 0)/c.unit(), p.number("y_0", 0)/c.unit()
	if err := c.setMethod(p); err != nil {
		return c, err
	}
	c.Datum = p.datum()
	if c.Datum.Radius < 10_000 { // radar networks give the earth's size, and so every length, in kilometres
		c.Datum.Radius, c.Unit = c.Datum.Radius*1000, c.unit()*1000
	}
	for key, value := range p {
		if !slices.Contains([]string{"no_defs", "type", "wktext", "over"}, key) && key+value != "nadgrids@null" {
			return c, fmt.Errorf("+%s=%s is not supported", key, value)
		}
	}
	return c, nil
}

func (c *CRS) setMethod(p projTerms) error {
	name := p.text("proj")
	c.Method = map[string]Method{
		"longlat": Geographic, "latlong": Geographic, "lonlat": Geographic, "latlon": Geographic,
		"tmerc": TransverseMercator, "merc": Mercator1SP, "somerc": ObliqueMercatorCenter, "lcc": LambertConformal2SP,
		"laea": LambertAzimuthal, "aea": Albers, "aeqd": AzimuthalEquidistant, "stere": Stereographic,
		"sterea": ObliqueStereographic, "eqc": Equirectangular, "cea": CylindricalEqualArea, "gnom": Gnomonic,
		"ortho": Orthographic, "sinu": Sinusoidal, "geos": GeostationarySweepY, "ob_tran": RotatedPole,
	}[name]
	_, hasTrueScale := p["lat_ts"]
	trueScale := p.number("lat_ts", c.Lat0)
	switch {
	case name == "utm":
		zone, unit := p.number("zone", 0), c.Unit
		if zone < 1 || zone > 60 || zone != math.Trunc(zone) {
			return errors.New("+proj=utm needs a +zone from 1 to 60")
		}
		*c = UTM(int(zone), p.text("south") != "")
		c.Unit = unit
		c.FalseEasting, c.FalseNorthing = c.FalseEasting/c.unit(), c.FalseNorthing/c.unit()
	case c.Method == Unknown:
		return fmt.Errorf("+proj=%s is not supported", name)
	case c.Method == Stereographic && math.Abs(c.Lat0) == 90:
		c.Method, c.Lat1 = PolarStereographic, math.Copysign(trueScale, c.Lat0)
	case c.Method == Mercator1SP && hasTrueScale:
		c.Method, c.Lat1 = Mercator2SP, trueScale
	case c.Method == LambertConformal2SP && c.Scale != 1:
		if c.Method = LambertConformal1SP; c.Lat1 != c.Lat0 || c.Lat2 != c.Lat0 {
			return errors.New("a scale factor with two standard parallels is not supported")
		}
	case c.Method == GeostationarySweepY:
		if c.Height = p.number("h", 0); c.Height <= 0 {
			return errors.New("+h is missing")
		}
		if p.text("sweep") == "x" {
			c.Method = GeostationarySweepX
		}
	case c.Method == RotatedPole:
		if inner := p.text("o_proj"); !slices.Contains([]string{"longlat", "latlong", "lonlat", "latlon"}, inner) {
			return fmt.Errorf("+o_proj=%s is not supported", inner)
		}
		c.Lat0, c.GridAngle, c.Unit = -p.number("o_lat_p", 90), 0-p.number("o_lon_p", 0), 0
	case c.Method == ObliqueMercatorCenter:
		c.Azimuth, c.GridAngle = 90, 90
	case hasTrueScale && (c.Method == Equirectangular || c.Method == CylindricalEqualArea):
		c.Lat1 = trueScale
	}
	return nil
}

// projEllipsoids has the EPSG codes of the common ellipsoids, by their names in PROJ.
var projEllipsoids = map[string]int{
	"airy": 7001, "bessel": 7004, "clrk66": 7008, "grs80": 7019, "intl": 7022, "krass": 7024,
	"wgs84": 7030, "wgs72": 7043, "sphere": 7052,
}

func (p projTerms) datum() Datum {
	datum, _ := KnownEllipsoid(7019) // PROJ's default
	if named, known := KnownEllipsoid(projEllipsoids[strings.ToLower(p["ellps"])]); known {
		datum = named
		delete(p, "ellps")
	}
	if named, known := KnownDatum(map[string]int{"WGS84": 4326, "NAD83": 4269, "NAD27": 4267}[p["datum"]]); known {
		datum = named
		delete(p, "datum")
	}
	if radius := p.number("R", p.number("a", 0)); radius > 0 {
		datum = WithAxes(radius, p.number("b", radius))
		datum.InverseFlattening = p.number("rf", datum.InverseFlattening)
	}
	for term := range strings.SplitSeq(p.text("towgs84"), ",") {
		if shift, err := strconv.ParseFloat(term, 64); err == nil {
			datum.ToWGS84 = append(datum.ToWGS84, shift)
		}
	}
	return datum
}

package geo

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Method is a kind of map projection.
type Method int

// The methods. PolarStereographic and Mercator2SP are true to scale at Lat1,
// whose sign picks the pole.
const (
	Unknown Method = iota
	Geographic
	RotatedPole
	TransverseMercator
	Mercator1SP
	Mercator2SP
	ObliqueMercator
	ObliqueMercatorCenter
	LambertConformal1SP
	LambertConformal2SP
	LambertAzimuthal
	Albers
	AzimuthalEquidistant
	EquidistantConic
	Stereographic
	PolarStereographic
	ObliqueStereographic
	Equirectangular
	CylindricalEqualArea
	Cassini
	Gnomonic
	Miller
	Orthographic
	Polyconic
	Robinson
	Sinusoidal
)

// methods gives each method's names in WKT 1 and CF, and its parameters as letters of CRS.parameters.
var methods = [...]struct{ wkt, cf, parameters string }{
	Geographic:            {"", "latitude_longitude", ""},
	RotatedPole:           {"", "rotated_latitude_longitude", ""},
	TransverseMercator:    {"Transverse_Mercator", "transverse_mercator", "omKen"},
	Mercator1SP:           {"Mercator_1SP", "mercator", "lken"},
	Mercator2SP:           {"Mercator_2SP", "mercator", "1len"},
	ObliqueMercator:       {"Hotine_Oblique_Mercator", "", "cCagken"},
	ObliqueMercatorCenter: {"Hotine_Oblique_Mercator_Azimuth_Center", "oblique_mercator", "cCagken"},
	LambertConformal1SP:   {"Lambert_Conformal_Conic_1SP", "lambert_conformal_conic", "omsen"},
	LambertConformal2SP:   {"Lambert_Conformal_Conic_2SP", "lambert_conformal_conic", "om12en"},
	LambertAzimuthal:      {"Lambert_Azimuthal_Equal_Area", "lambert_azimuthal_equal_area", "cCen"},
	Albers:                {"Albers_Conic_Equal_Area", "albers_conical_equal_area", "cM12en"},
	AzimuthalEquidistant:  {"Azimuthal_Equidistant", "azimuthal_equidistant", "cCen"},
	EquidistantConic:      {"Equidistant_Conic", "", "cC12en"},
	Stereographic:         {"Stereographic", "stereographic", "olken"},
	PolarStereographic:    {"Polar_Stereographic", "polar_stereographic", "tvsen"},
	ObliqueStereographic:  {"Oblique_Stereographic", "", "olken"},
	Equirectangular:       {"Equirectangular", "", "o1len"},
	CylindricalEqualArea:  {"Cylindrical_Equal_Area", "lambert_cylindrical_equal_area", "1men"},
	Cassini:               {"Cassini_Soldner", "", "olen"},
	Gnomonic:              {"Gnomonic", "", "olen"},
	Miller:                {"Miller_Cylindrical", "", "cCen"},
	Orthographic:          {"Orthographic", "orthographic", "olen"},
	Polyconic:             {"Polyconic", "", "olen"},
	Robinson:              {"Robinson", "", "Cen"},
	Sinusoidal:            {"Sinusoidal", "sinusoidal", "Cen"},
}

type parameter struct {
	wkt, cf string
	value   float64
}

func (c CRS) parameters() []parameter {
	all := map[rune]parameter{
		'o': {"latitude_of_origin", "latitude_of_projection_origin", c.Lat0},
		'c': {"latitude_of_center", "latitude_of_projection_origin", c.Lat0},
		'l': {"central_meridian", "longitude_of_projection_origin", c.Lon0},
		'm': {"central_meridian", "longitude_of_central_meridian", c.Lon0},
		'v': {"central_meridian", "straight_vertical_longitude_from_pole", c.Lon0},
		'C': {"longitude_of_center", "longitude_of_projection_origin", c.Lon0},
		'M': {"longitude_of_center", "longitude_of_central_meridian", c.Lon0},
		't': {"latitude_of_origin", "standard_parallel", c.Lat1},
		'1': {"standard_parallel_1", "standard_parallel", c.Lat1},
		'2': {"standard_parallel_2", "standard_parallel", c.Lat2},
		'k': {"scale_factor", "scale_factor_at_projection_origin", c.scale()},
		'K': {"scale_factor", "scale_factor_at_central_meridian", c.scale()},
		's': {"scale_factor", "", c.scale()},
		'a': {"azimuth", "azimuth_of_central_line", c.Azimuth},
		'g': {"rectified_grid_angle", "", c.GridAngle},
		'e': {"false_easting", "false_easting", c.FalseEasting},
		'n': {"false_northing", "false_northing", c.FalseNorthing},
	}
	var list []parameter
	for _, letter := range methods[c.Method].parameters {
		list = append(list, all[letter])
	}
	return list
}

const degree = `"degree",0.0174532925199433`

// WKT returns well-known text, or "" for a system known by its code alone.
func (c CRS) WKT() string {
	switch {
	case c.Text != "" || c.Method == Unknown || c.Datum.Radius == 0:
		return c.Text
	case c.Method == Geographic:
		return c.Datum.wkt()
	case c.Method == RotatedPole:
		return c.rotatedWKT()
	}
	text := fmt.Sprintf(`PROJCS[%s,%s,PROJECTION["%s"]`, quoted(c.Name), c.Datum.wkt(), methods[c.Method].wkt)
	for _, p := range c.parameters() {
		text += fmt.Sprintf(`,PARAMETER["%s",%s]`, p.wkt, number(p.value))
	}
	unit := map[float64]string{1: "metre", 1000: "kilometre", 0.3048: "foot", USSurveyFoot: "US survey foot"}[c.unit()]
	return text + fmt.Sprintf(`,UNIT[%s,%s]%s]`, quoted(unit), number(c.unit()), authority(c.EPSG))
}

// USSurveyFoot is that unit in metres.
const USSurveyFoot = 1200.0 / 3937

func (d Datum) wkt() string {
	shift, meridian := "", "Greenwich"
	if len(d.ToWGS84) > 0 {
		terms := strings.Split("0,0,0,0,0,0,0", ",")
		for i, term := range d.ToWGS84[:min(len(d.ToWGS84), len(terms))] {
			terms[i] = number(term)
		}
		shift = ",TOWGS84[" + strings.Join(terms, ",") + "]"
	}
	if d.Meridian != 0 {
		meridian = ""
	}
	return fmt.Sprintf(`GEOGCS[%s,DATUM[%s,SPHEROID[%s]%s],PRIMEM[%s,%s],UNIT[%s]%s]`,
		quoted(d.System), quoted(d.Name), d.shape(), shift, quoted(meridian), number(d.Meridian), degree, authority(d.EPSG))
}

func (d Datum) shape() string {
	return quoted(d.Ellipsoid) + "," + number(d.Radius) + "," + number(d.InverseFlattening)
}

// rotatedWKT is WKT 2, as the first version has no derived geographic systems.
func (c CRS) rotatedWKT() string {
	angle := func(name string, value float64) string {
		return fmt.Sprintf(`PARAMETER["%s (GRIB convention)",%s,ANGLEUNIT[%s]]`, name, number(value), degree)
	}
	return fmt.Sprintf(`GEOGCRS["Rotated pole",BASEGEOGCRS["unknown",DATUM["unknown",ELLIPSOID[%s]]],`+
		`DERIVINGCONVERSION["Pole rotation (GRIB convention)",METHOD["Pole rotation (GRIB convention)"],%s,%s,%s],`+
		`CS[ellipsoidal,2],AXIS["latitude",north],AXIS["longitude",east],ANGLEUNIT[%s]]`, c.Datum.shape(),
		angle("Latitude of the southern pole", c.Lat0), angle("Longitude of the southern pole", c.Lon0), angle("Axis rotation", 0), degree)
}

func authority(code int) string {
	if code == 0 {
		return ""
	}
	return fmt.Sprintf(`,AUTHORITY["EPSG","%d"]`, code)
}

func quoted(name string) string {
	return `"` + strings.ReplaceAll(cmp.Or(name, "unknown"), `"`, `""`) + `"`
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

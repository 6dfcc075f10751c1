package geo

import "slices"

// Method is a kind of map projection.
type Method int

// The methods. PolarStereographic and Mercator2SP are true to scale at Lat1,
// whose sign picks the pole. The logs of GRIB cubes hold these numbers, so a new method goes last.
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
	GeostationarySweepX
	GeostationarySweepY
	VerticalPerspective
	WebMercator
)

// quantity is one of the numbers in a CRS.
type quantity int

const (
	originLatitude quantity = iota + 1
	originLongitude
	firstParallel
	secondParallel
	azimuth
	gridAngle
	scaleFactor
	falseEasting
	falseNorthing
	height
)

func (q quantity) isAngle() bool { return q <= gridAngle }

func (c *CRS) field(q quantity) *float64 {
	return [...]*float64{
		originLatitude: &c.Lat0, originLongitude: &c.Lon0, firstParallel: &c.Lat1, secondParallel: &c.Lat2,
		azimuth: &c.Azimuth, gridAngle: &c.GridAngle, scaleFactor: &c.Scale,
		falseEasting: &c.FalseEasting, falseNorthing: &c.FalseNorthing, height: &c.Height,
	}[q]
}

func (c CRS) value(q quantity) float64 {
	if q == scaleFactor {
		return c.scale()
	}
	return *c.field(q)
}

// parameter is a quantity with the names that one method gives it in WKT 1, WKT 2 and CF.
// A name is empty where that standard does not state the quantity.
type parameter struct {
	quantity
	wkt1, wkt2, cf string
}

func (p parameter) inWKT1(name string) parameter { p.wkt1 = name; return p }
func (p parameter) inWKT2(name string) parameter { p.wkt2 = name; return p }
func (p parameter) inCF(name string) parameter   { p.cf = name; return p }

var (
	lat0 = parameter{originLatitude, "latitude_of_origin", "Latitude of natural origin",
		"latitude_of_projection_origin"}
	lon0 = parameter{originLongitude, "central_meridian", "Longitude of natural origin",
		"longitude_of_projection_origin"}
	lat1 = parameter{firstParallel, "standard_parallel_1", "Latitude of 1st standard parallel", "standard_parallel"}
	lat2 = parameter{secondParallel, "standard_parallel_2", "Latitude of 2nd standard parallel", "standard_parallel"}
	k0   = parameter{scaleFactor, "scale_factor", "Scale factor at natural origin", "scale_factor_at_projection_origin"}
	x0   = parameter{falseEasting, "false_easting", "False easting", "false_easting"}
	y0   = parameter{falseNorthing, "false_northing", "False northing", "false_northing"}

	meridian  = lon0.inCF("longitude_of_central_meridian")
	centreLat = lat0.inWKT1("latitude_of_center")
	centreLon = lon0.inWKT1("longitude_of_center")
	satellite = parameter{height, "satellite_height", "Satellite Height", "perspective_point_height"}

	coneLat = lat0.inWKT2("Latitude of false origin")
	coneLon = meridian.inWKT2("Longitude of false origin")
	coneX   = x0.inWKT2("Easting at false origin")
	coneY   = y0.inWKT2("Northing at false origin")
	// centredCone is the parameters of the cones that WKT 1 gives a centre and not an origin.
	centredCone = []parameter{
		coneLat.inWKT1("latitude_of_center"), coneLon.inWKT1("longitude_of_center"), lat1, lat2, coneX, coneY,
	}
)

// hotine is the parameters of an oblique Mercator, whose two variants differ in the false origin.
func hotine(x, y parameter) []parameter {
	return []parameter{
		centreLat.inWKT2("Latitude of projection centre"), centreLon.inWKT2("Longitude of projection centre"),
		{azimuth, "azimuth", "Azimuth of initial line", "azimuth_of_central_line"},
		{gridAngle, "rectified_grid_angle", "Angle from Rectified to Skew Grid", ""},
		k0.inWKT2("Scale factor on initial line"), x, y,
	}
}

// notation is a method's names in WKT 1, WKT 2 and CF, and its parameters.
type notation struct {
	wkt1, wkt2, cf string
	parameters     []parameter
}

var methods = [...]notation{
	Geographic: {cf: "latitude_longitude"},
	RotatedPole: {"", "Pole rotation (GRIB convention)", "rotated_latitude_longitude", []parameter{
		{originLatitude, "", "Latitude of the southern pole (GRIB convention)", ""},
		{originLongitude, "", "Longitude of the southern pole (GRIB convention)", ""},
		{gridAngle, "", "Axis rotation (GRIB convention)", ""},
	}},
	TransverseMercator: {"Transverse_Mercator", "Transverse Mercator", "transverse_mercator",
		[]parameter{lat0, meridian, k0.inCF("scale_factor_at_central_meridian"), x0, y0}},
	Mercator1SP: {"Mercator_1SP", "Mercator (variant A)", "mercator",
		[]parameter{lat0.inWKT1("").inCF(""), lon0, k0, x0, y0}},
	Mercator2SP: {"Mercator_2SP", "Mercator (variant B)", "mercator",
		[]parameter{lat1, lon0, x0, y0}},
	WebMercator: {"", "Popular Visualisation Pseudo Mercator", "",
		[]parameter{lat0, lon0, x0, y0}},
	ObliqueMercator: {"Hotine_Oblique_Mercator", "Hotine Oblique Mercator (variant A)", "",
		hotine(x0, y0)},
	ObliqueMercatorCenter: {"Hotine_Oblique_Mercator_Azimuth_Center", "Hotine Oblique Mercator (variant B)",
		"oblique_mercator",
		hotine(x0.inWKT2("Easting at projection centre"), y0.inWKT2("Northing at projection centre"))},
	LambertConformal1SP: {"Lambert_Conformal_Conic_1SP", "Lambert Conic Conformal (1SP)", "lambert_conformal_conic",
		[]parameter{lat0, meridian, k0.inCF(""), x0, y0}},
	LambertConformal2SP: {"Lambert_Conformal_Conic_2SP", "Lambert Conic Conformal (2SP)", "lambert_conformal_conic",
		[]parameter{coneLat, coneLon, lat1, lat2, coneX, coneY}},
	LambertAzimuthal: {"Lambert_Azimuthal_Equal_Area", "Lambert Azimuthal Equal Area", "lambert_azimuthal_equal_area",
		[]parameter{centreLat, centreLon, x0, y0}},
	Albers: {"Albers_Conic_Equal_Area", "Albers Equal Area", "albers_conical_equal_area",
		centredCone},
	AzimuthalEquidistant: {"Azimuthal_Equidistant", "Azimuthal Equidistant", "azimuthal_equidistant",
		[]parameter{centreLat, centreLon, x0, y0}},
	EquidistantConic: {"Equidistant_Conic", "Equidistant Conic", "",
		centredCone},
	Stereographic: {"Stereographic", "Stereographic", "stereographic",
		[]parameter{lat0, lon0, k0, x0, y0}},
	PolarStereographic: {"Polar_Stereographic", "Polar Stereographic (variant B)", "polar_stereographic", []parameter{
		{firstParallel, "latitude_of_origin", "Latitude of standard parallel", "standard_parallel"},
		{originLongitude, "central_meridian", "Longitude of origin", "straight_vertical_longitude_from_pole"},
		k0.inWKT2("").inCF(""), x0, y0,
	}},
	ObliqueStereographic: {"Oblique_Stereographic", "Oblique Stereographic", "",
		[]parameter{lat0, lon0, k0, x0, y0}},
	Equirectangular: {"Equirectangular", "Equidistant Cylindrical", "",
		[]parameter{lat0, lat1, lon0, x0, y0}},
	CylindricalEqualArea: {"Cylindrical_Equal_Area", "Lambert Cylindrical Equal Area", "lambert_cylindrical_equal_area",
		[]parameter{lat1, meridian, x0, y0}},
	Cassini:  {"Cassini_Soldner", "Cassini-Soldner", "", []parameter{lat0, lon0, x0, y0}},
	Gnomonic: {"Gnomonic", "Gnomonic", "", []parameter{lat0, lon0, x0, y0}},
	Miller: {"Miller_Cylindrical", "Miller Cylindrical", "",
		[]parameter{centreLat.inWKT2(""), centreLon, x0, y0}},
	Orthographic: {"Orthographic", "Orthographic", "orthographic", []parameter{lat0, lon0, x0, y0}},
	Polyconic:    {"Polyconic", "American Polyconic", "", []parameter{lat0, lon0, x0, y0}},
	Robinson:     {"Robinson", "Robinson", "", []parameter{centreLon, x0, y0}},
	Sinusoidal:   {"Sinusoidal", "Sinusoidal", "sinusoidal", []parameter{centreLon, x0, y0}},
	GeostationarySweepX: {"", "Geostationary Satellite (Sweep X)", "geostationary",
		[]parameter{lon0, satellite, x0, y0}},
	GeostationarySweepY: {"Geostationary_Satellite", "Geostationary Satellite (Sweep Y)", "geostationary",
		[]parameter{lon0, satellite, x0, y0}},
	VerticalPerspective: {"", "Vertical Perspective", "vertical_perspective", []parameter{
		lat0.inWKT2("Latitude of topocentric origin"), lon0.inWKT2("Longitude of topocentric origin"),
		satellite.inWKT2("Viewpoint height"), x0, y0,
	}},
}

// polarVariantA is how WKT 2 states a polar stereographic projection that has a scale factor at the pole.
var polarVariantA = notation{wkt2: "Polar Stereographic (variant A)", parameters: []parameter{
	{quantity: firstParallel, wkt2: lat0.wkt2}, lon0, k0, x0, y0,
}}

func (m Method) isGeostationary() bool { return m == GeostationarySweepX || m == GeostationarySweepY }

// Essential returns the system without the numbers that its method has no use for.
func (c CRS) Essential() CRS {
	for q := originLatitude; q <= height; q++ {
		if !slices.ContainsFunc(methods[c.Method].parameters, func(p parameter) bool { return p.quantity == q }) {
			*c.field(q) = 0
		}
	}
	return c
}

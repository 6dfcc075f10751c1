package geo

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// This file reads and writes the grid mappings of the CF conventions, appendix F.

// Variable returns the grid mapping variable.
func (c CRS) Variable(name string) *ingestor.Variable {
	attrs := ingestor.Attrs{}
	if wkt := c.WKT(); wkt != "" {
		attrs["crs_wkt"] = wkt
	} else if c.EPSG != 0 {
		attrs["spatial_ref"] = c.code() // where rioxarray and pyproj look next
	}
	if c.EPSG != 0 && c.Text == "" {
		attrs["epsg_code"] = c.code()
	}
	// CF has no scale factor for a cone, so only the WKT describes one that has it.
	if method := methods[c.Method]; method.cf != "" && (c.Method != LambertConformal1SP || c.scale() == 1) {
		attrs["grid_mapping_name"] = method.cf
		maps.Copy(attrs, c.cfParameters())
		maps.Copy(attrs, c.Datum.cfParameters())
	}
	return ingestor.NewVariable(name, nil, nil, []int32{0}, attrs)
}

func (d Datum) cfParameters() ingestor.Attrs {
	attrs := ingestor.Attrs{}
	if d.InverseFlattening != 0 {
		attrs["semi_major_axis"], attrs["inverse_flattening"] = d.Radius, d.InverseFlattening
	} else if d.Radius != 0 {
		attrs["earth_radius"] = d.Radius
	}
	if d.Meridian != 0 {
		attrs["longitude_of_prime_meridian"] = d.Meridian
	}
	return attrs
}

func (c CRS) cfParameters() ingestor.Attrs {
	attrs := ingestor.Attrs{}
	for _, p := range methods[c.Method].parameters {
		if first, isSecond := attrs[p.cf].(float64); isSecond {
			attrs[p.cf] = []float64{first, c.value(p.quantity)}
		} else if p.cf != "" {
			attrs[p.cf] = c.value(p.quantity)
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
		if c.GridAngle != 0 {
			attrs["north_pole_grid_longitude"] = -c.GridAngle
		}
	case GeostationarySweepX:
		attrs["latitude_of_projection_origin"], attrs["sweep_angle_axis"] = 0.0, "x"
	case GeostationarySweepY:
		attrs["latitude_of_projection_origin"], attrs["sweep_angle_axis"] = 0.0, "y"
	}
	return attrs
}

// fromMapping returns the system that a grid mapping states. As in GDAL, well-known text wins over the parameters.
// Those give the false origin in the units of the coordinates, which the caller passes.
func fromMapping(attrs ingestor.Attrs, units string) (CRS, bool) {
	if c, found := firstSystem(attrs, "crs_wkt", "spatial_ref", "esri_pe_string"); found {
		// A code names the datum more exactly than text does, and may add a system of heights.
		if coded, _ := firstSystem(attrs, "epsg_code"); c.EPSG != 0 && coded.EPSG == c.EPSG && !coded.contradicts(c) {
			return coded, true
		}
		return c, true
	}
	if c, found := fromParameters(attrs, units); found {
		return c, true
	}
	return firstSystem(attrs, slices.Concat([]string{"epsg_code", "epsg", "EPSG_code", "srid"}, projAttributes)...)
}

func (c CRS) contradicts(other CRS) bool {
	return c.isSpelledOut() && other.isSpelledOut() && !c.Equal(other)
}

// projAttributes are the names under which producers give a PROJ string.
var projAttributes = []string{"proj4", "proj4text", "proj4string", "proj4_string", "proj4_params", "gdal_projection"}

// firstSystem reads the first of those attributes that holds a code, well-known text or a PROJ string.
func firstSystem(attrs ingestor.Attrs, names ...string) (CRS, bool) {
	for _, name := range names {
		text := attrs.Text(name)
		if code, isNumber := cf.Number(attrs, name); isNumber {
			text = number(code)
		}
		if c, err := Parse(text); err == nil {
			return c, true
		}
	}
	return CRS{}, false
}

// firstNumber returns the first of those attributes that is a number.
func firstNumber(attrs ingestor.Attrs, names ...string) (float64, bool) {
	for _, name := range names {
		if values := numbersIn(attrs, name); len(values) > 0 {
			return values[0], true
		}
	}
	return 0, false
}

// numbersIn returns an attribute's numbers, which some producers give as text.
func numbersIn(attrs ingestor.Attrs, name string) []float64 {
	values := cf.Numbers(attrs, name)
	for word := range strings.FieldsSeq(strings.ReplaceAll(attrs.Text(name), ",", " ")) {
		value, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil
		}
		values = append(values, value)
	}
	return values
}

func fromParameters(attrs ingestor.Attrs, units string) (CRS, bool) {
	name := attrs.Text("grid_mapping_name")
	index := slices.IndexFunc(methods[:], func(method notation) bool { return method.cf == name })
	if name == "" || index < 0 {
		return CRS{}, false
	}
	c := CRS{Method: Method(index), Datum: datumOf(attrs)}
	if c.Method == Geographic {
		c.EPSG = c.Datum.EPSG
		return c, c.isSound()
	}
	var hasLat, hasLon bool
	c.Lat0, hasLat = firstNumber(attrs, "latitude_of_projection_origin")
	c.Lon0, hasLon = firstNumber(attrs,
		"straight_vertical_longitude_from_pole", "longitude_of_central_meridian", "longitude_of_projection_origin")
	c.Scale, _ = firstNumber(attrs, "scale_factor_at_central_meridian", "scale_factor_at_projection_origin")
	c.Azimuth, _ = firstNumber(attrs, "azimuth_of_central_line")
	c.Height, _ = firstNumber(attrs, "perspective_point_height")
	c.FalseEasting, _ = firstNumber(attrs, "false_easting")
	c.FalseNorthing, _ = firstNumber(attrs, "false_northing")
	parallels := numbersIn(attrs, "standard_parallel")
	if len(parallels) > 0 {
		c.Lat1, c.Lat2 = parallels[0], parallels[len(parallels)-1]
	}
	hasParallel, isComplete := len(parallels) > 0, hasLon
	switch c.Method {
	case RotatedPole:
		lat, hasLat := firstNumber(attrs, "grid_north_pole_latitude")
		lon, hasLon := firstNumber(attrs, "grid_north_pole_longitude")
		turn, _ := firstNumber(attrs, "north_pole_grid_longitude")
		c.setNorthPole(lat, lon, turn)
		return c, hasLat && hasLon && c.isSound()
	case Mercator1SP:
		if c.Lat0 = 0; hasParallel {
			c.Method = Mercator2SP
		}
	case LambertConformal1SP, Albers:
		isScaled := c.scale() != 1 && c.Lat1 == c.Lat2
		if c.Method == LambertConformal1SP && hasParallel && !isScaled {
			c.Method = LambertConformal2SP
		}
		if !hasLat && c.Lat1 == c.Lat2 {
			c.Lat0 = c.Lat1
		}
		isComplete = hasLon && (hasParallel || c.Method == LambertConformal1SP && hasLat)
	case PolarStereographic:
		if hasParallel {
			c.Lat1, c.Scale = math.Copysign(c.Lat1, cmp.Or(c.Lat0, c.Lat1)), 0
		} else {
			c.Lat1 = c.Lat0
		}
		isComplete = hasLon && (hasParallel || math.Abs(c.Lat0) == 90)
	case CylindricalEqualArea:
		if squared := c.scale() * c.scale(); !hasParallel {
			e := float64(c.Datum.eccentricity())
			c.Lat1 = math.Asin(math.Sqrt((1-squared)/(1-squared*e*e))) / radian
		}
	case GeostationarySweepX:
		if attrs.Text("sweep_angle_axis") != "x" && attrs.Text("fixed_angle_axis") != "y" {
			c.Method = GeostationarySweepY
		}
		isComplete = hasLon && c.Height > 0
	case VerticalPerspective:
		isComplete = hasLon && c.Height > 0
	case ObliqueMercatorCenter:
		c.GridAngle = 90 // CF leaves it open, and pyproj reads it so
	case Sinusoidal:
		isComplete = true
	}
	c.Unit = c.sizeOf(units)
	return c, isComplete && c.isSound()
}

// sizeOf returns the metres in a unit of the system's coordinates, or 0 if the units do not tell.
// A satellite's projection counts its height for each radian of the scan.
func (c CRS) sizeOf(units string) float64 {
	if c.Method.isGeostationary() && radiansIn(units) != 0 {
		return radiansIn(units) * c.Height
	}
	return metresIn(units)
}

// setNorthPole takes a rotated pole as CF states it.
func (c *CRS) setNorthPole(lat, lon, gridLongitude float64) {
	c.Lat0, c.Lon0, c.GridAngle = -lat, math.Remainder(lon+180, 360), 0-gridLongitude
}

// datumOf reads the figure of the earth. As in GDAL, a mapping that states none is on WGS 84.
func datumOf(attrs ingestor.Attrs) Datum {
	standard, _ := KnownDatum(wgs84)
	d := standard
	if radius, found := firstNumber(attrs, "semi_major_axis", "earth_radius"); found {
		minor, _ := firstNumber(attrs, "semi_minor_axis")
		d = WithAxes(radius, cmp.Or(minor, radius))
		if inverse, _ := firstNumber(attrs, "inverse_flattening"); inverse > 1 {
			d.InverseFlattening = inverse
		}
	}
	if isKilometres := 6300 < d.Radius && d.Radius < 6400; isKilometres {
		d.Radius *= 1000
	}
	meridian, _ := firstNumber(attrs, "longitude_of_prime_meridian")
	name, shift := attrs.Text("horizontal_datum_name"), numbersIn(attrs, "towgs84")
	const rounding = 1e-6 // GRS 1980 differs by 1.5e-6
	sameShape := d.Radius == standard.Radius && math.Abs(d.InverseFlattening-standard.InverseFlattening) < rounding
	if sameShape && meridian == 0 && shift == nil && name == "" {
		return standard
	}
	return Datum{
		System: attrs.Text("geographic_crs_name"), Name: name, Ellipsoid: attrs.Text("reference_ellipsoid_name"),
		Radius: d.Radius, InverseFlattening: d.InverseFlattening, Meridian: meridian, ToWGS84: shift,
	}
}

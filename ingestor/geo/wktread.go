package geo

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

var geographicKeywords = []string{"GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS"}

// isWKT2 tells the versions apart by the first keyword, which ends in CRS only in version 2.
func isWKT2(text string) bool {
	keyword, _, found := strings.Cut(text, "[")
	return found && strings.HasSuffix(strings.TrimSpace(keyword), "CRS")
}

// FromWKT keeps well-known text as it is. The system is also spelled out if all of its text is understood.
func FromWKT(text string) CRS {
	system := parseElement(text)
	var shift *element
	for system.is("COMPD_CS", "COMPOUNDCRS", "BOUNDCRS", "SOURCECRS") {
		shift = cmp.Or(system.child("ABRIDGEDTRANSFORMATION"), shift)
		system = system.first()
	}
	c, understood := readSystem(system)
	if shift != nil {
		c.Datum.ToWGS84 = readShift(shift)
		understood = understood && c.Datum.ToWGS84 != nil
	}
	if !understood || !c.isSound() {
		c = CRS{}
		if system.is("PROJCS", "PROJCRS") && axisUnit(system) > 0 {
			c.Unit = axisUnit(system)
		} else if system.is(geographicKeywords...) && system.child("DERIVINGCONVERSION", "EXTENSION") == nil {
			c.Method = Geographic
		}
	}
	c.Text, c.EPSG = text, system.code()
	return c
}

// isSound reports whether the numbers are ones that a system can have.
func (c CRS) isSound() bool {
	d := c.Datum
	numbers := []float64{
		d.Radius, d.InverseFlattening, d.Meridian, c.Lat0, c.Lon0, c.Lat1, c.Lat2, c.Scale,
		c.FalseEasting, c.FalseNorthing, c.Azimuth, c.GridAngle, c.Height, c.Unit,
	}
	hasShape := d.Radius > 0 && (d.InverseFlattening == 0 || d.InverseFlattening > 1)
	onEarth := max(math.Abs(c.Lat0), math.Abs(c.Lat1), math.Abs(c.Lat2)) <= 90
	return isFinite(append(numbers, d.ToWGS84...)...) && hasShape && onEarth && c.Unit >= 0 && c.Scale >= 0
}

const webMercatorCode = 3857

// isWebSphere reports whether a system is the Mercator projection of a sphere that GDAL
// writes for Web Mercator. It gives the same coordinates.
func (c CRS) isWebSphere() bool {
	const equatorialRadius = 6378137
	isMercator := c.Method == Mercator1SP || c.Method == Mercator2SP
	return isMercator && c.Equal(CRS{Method: c.Method, Datum: Datum{Radius: equatorialRadius}})
}

func readSystem(system *element) (c CRS, understood bool) {
	// GDAL states in a PROJ string what version 1 cannot.
	if extension := system.child("EXTENSION"); extension != nil {
		c, err := parseProj(extension.text(1))
		if err == nil && system.code() == webMercatorCode && c.isWebSphere() {
			return FromEPSG(webMercatorCode), true
		}
		return c, err == nil
	}
	base := cmp.Or(system.child("GEOGCS", "BASEGEOGCRS", "BASEGEODCRS"), system)
	c.Datum = readDatum(base)
	conversion := cmp.Or(system.child("CONVERSION", "DERIVINGCONVERSION"), system)
	method := conversion.child("PROJECTION", "METHOD")
	if system.is(geographicKeywords...) && method == nil {
		c.Method = Geographic
		return c, inDegrees(1, axisUnit(system)) == 1
	}
	c.Name, c.Method = system.text(0), methodsByName()[plainName(method.text(0))]
	if c.Method != RotatedPole {
		c.Unit = axisUnit(system)
	}
	stated := map[quantity]bool{}
	for _, p := range conversion.all("PARAMETER") {
		q := quantitiesByName()[plainName(p.text(0))]
		switch value := p.number(1); {
		case q == 0 && value != 0:
			return c, false
		case q == 0:
		case q.isAngle():
			*c.field(q) = inDegrees(value, cmp.Or(p.unit(), axisUnit(base)))
		case q == scaleFactor:
			c.Scale = value * cmp.Or(p.unit(), 1)
		case q == height:
			c.Height = value * cmp.Or(p.unit(), c.unit())
		default:
			*c.field(q) = value * (cmp.Or(p.unit(), c.unit()) / c.unit())
		}
		stated[q] = true
	}
	c.settleVariant(plainName(method.text(0)), stated)
	return c, c.Method != Unknown && c.Equal(c.Essential()) && hasUsualAxes(system)
}

// settleVariant brings to our form the methods that other notations state with other parameters.
func (c *CRS) settleVariant(name string, stated map[quantity]bool) {
	switch {
	case name == "polerotationnetcdfcfconvention":
		c.setNorthPole(c.Lat0, c.Lon0, c.GridAngle)
	case name == "projobtranoprojlonglat":
		c.Lat0, c.GridAngle = -c.Lat0, 0-c.GridAngle
	case c.Method == PolarStereographic && !stated[firstParallel]:
		c.Lat0, c.Lat1 = 0, c.Lat0
	case c.Method == Mercator1SP && stated[firstParallel]:
		c.Method = Mercator2SP
	case c.Method == Mercator1SP && c.Lat0 != 0:
		c.Method = Unknown
	case c.Method == LambertConformal2SP && !stated[secondParallel] && c.Lat1 == c.Lat0:
		c.Method, c.Lat1 = LambertConformal1SP, 0
	case c.Method == LambertConformal2SP && !stated[secondParallel],
		c.Method == ObliqueMercatorCenter && !stated[gridAngle], c.Method == ObliqueMercator && !stated[gridAngle]:
		c.Lat2, c.GridAngle = c.Lat1, c.Azimuth
	}
}

// hasUsualAxes reports whether x counts eastward and y northward. Near a pole both point the same way.
func hasUsualAxes(system *element) bool {
	var directions []string
	for _, axis := range system.all("AXIS") {
		directions = append(directions, strings.ToLower(axis.text(1)))
	}
	isPolar := len(directions) == 2 && directions[0] == directions[1]
	return isPolar || !slices.Contains(directions, "west") && !slices.Contains(directions, "south")
}

func axisUnit(system *element) float64 { return cmp.Or(system.unit(), system.child("AXIS").unit()) }

// inDegrees converts an angle from a unit of that many radians, where 0 stands for degrees.
func inDegrees(angle, unit float64) float64 {
	const rounding = 1e-8
	if unit == 0 || math.Abs(unit/radian-1) < rounding {
		return angle
	}
	return angle * unit / radian
}

func readDatum(system *element) Datum {
	datum := system.child("DATUM", "GEODETICDATUM", "ENSEMBLE")
	ellipsoid, meridian := datum.child("SPHEROID", "ELLIPSOID"), system.child("PRIMEM")
	d := Datum{
		EPSG: system.code(), System: system.text(0), Name: strings.TrimSuffix(datum.text(0), " ensemble"),
		Ellipsoid: ellipsoid.text(0), Radius: ellipsoid.number(1) * cmp.Or(ellipsoid.unit(), 1),
		InverseFlattening: ellipsoid.number(2), Meridian: inDegrees(meridian.number(1), meridian.unit()),
		MeridianName: meridian.text(0),
	}
	if shift := datum.child("TOWGS84"); shift != nil {
		for i := range shift.values {
			d.ToWGS84 = append(d.ToWGS84, shift.number(i))
		}
	}
	return d
}

// readShift returns the terms of a Helmert shift, or nil for any other transformation.
func readShift(transformation *element) (terms []float64) {
	method := plainName(transformation.child("METHOD").text(0))
	if !strings.HasPrefix(method, "positionvector") && !strings.HasPrefix(method, "geocentrictranslation") {
		return nil
	}
	for _, p := range transformation.all("PARAMETER") {
		terms = append(terms, p.number(1))
	}
	if len(terms) == 7 {
		terms[6] = (terms[6] - 1) * 1e6
	}
	return terms
}

// methodsByName has each method's plain names in both versions, and those that Esri and PROJ add.
var methodsByName = sync.OnceValue(func() map[string]Method {
	byName := map[string]Method{
		"albers": Albers, "cassini": Cassini, "doublestereographic": ObliqueStereographic,
		"gausskruger": TransverseMercator, "lambertconformalconic": LambertConformal2SP,
		"mercator": Mercator1SP, "mercatorauxiliarysphere": WebMercator, "behrmann": CylindricalEqualArea,
		"platecarree": Equirectangular, "polarstereographicvarianta": PolarStereographic,
		"stereographicnorthpole": PolarStereographic, "stereographicsouthpole": PolarStereographic,
		"polerotationnetcdfcfconvention": RotatedPole, "projobtranoprojlonglat": RotatedPole,
	}
	for method, names := range methods {
		byName[plainName(names.wkt1)], byName[plainName(names.wkt2)] = Method(method), Method(method)
	}
	delete(byName, "")
	return byName
})

// quantitiesByName is the same for the parameters.
var quantitiesByName = sync.OnceValue(func() map[string]quantity {
	byName := map[string]quantity{
		"height": height, "azimuthatprojectioncentre": azimuth, "scalefactoratprojectioncentre": scaleFactor,
		"gridnorthpolelatitudenetcdfcfconvention": originLatitude, "olatp": originLatitude,
		"gridnorthpolelongitudenetcdfcfconvention": originLongitude, "lon0": originLongitude,
		"northpolegridlongitudenetcdfcfconvention": gridAngle, "olonp": gridAngle,
	}
	for _, method := range methods {
		for _, p := range method.parameters {
			byName[plainName(p.wkt1)], byName[plainName(p.wkt2)] = p.quantity, p.quantity
		}
	}
	byName[plainName(lat0.wkt1)] = originLatitude // only the polar projection means its parallel by this name
	delete(byName, "")
	return byName
})

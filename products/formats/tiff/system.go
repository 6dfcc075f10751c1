package tiff

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/geo"
)

// Writers give a code, keys that spell a system out, or both, and the two need not agree.
// This file settles that as GDAL does, which the reference tests check for many combinations.

// CRS returns the reference system, or nil if the file names none.
func (g Georeference) CRS() (*geo.CRS, error) {
	k := g.keys
	isGeographic := k.number(keyModelType) == modelGeographic || k.number(keyModelType, keyProjected, keyMethod) == 0
	citation := cmp.Or(k.texts[keyProjectedCitation], k.texts[keyGeographicCitation])
	_, esri, _ := strings.Cut(citation, "ESRI PE String = ")
	var c geo.CRS
	var err error
	switch code := k.code(keyProjected); {
	case !isGeographic && code != 0 && code < userDefined:
		c, err = k.amended(geo.FromEPSG(code))
	case isGeographic && k.code(keyGeographic) != 0:
		c, err = k.geographic()
	case esri != "":
		c = k.withEsri(geo.FromWKT(esri))
	case isGeographic && k.number(keyGeographic, keyDatum, keyEllipsoid, keySemiMajor) != 0:
		c, err = k.geographic()
	case k.code(keyProjection) != 0 || k.code(keyMethod) != 0:
		c, err = k.amended(geo.CRS{})
	case code != 0:
		err = fmt.Errorf("the private code %d is not known", code)
	default:
		return nil, nil
	}
	return k.withHeights(c), err
}

// withEsri returns the system that Esri's text gives, unless the keys spell out another.
func (k geoKeys) withEsri(text geo.CRS) geo.CRS {
	if c, err := k.amended(geo.CRS{}); err == nil && k.code(keyModelType) != 0 && !c.Equal(text) {
		return c
	}
	return text
}

// withHeights adds the vertical system, which GDAL trusts only from GeoTIFF 1.1 on.
func (k geoKeys) withHeights(c geo.CRS) *geo.CRS {
	switch code := k.code(keyVertical); {
	case k.revision < 1 || c.EPSG == 0:
	case code/100 != 49:
		c.Vertical = code
	case c.Method == geo.Geographic: // codes from 4900 are whole systems of three dimensions
		c = geo.CRS{EPSG: code, Method: geo.Geographic}
	}
	return &c
}

func (k geoKeys) geographic() (geo.CRS, error) {
	if code := k.code(keyGeographic); code != 0 { // another ellipsoid would not move a longitude and a latitude
		datum, _ := geo.KnownDatum(code)
		return geo.CRS{EPSG: code, Method: geo.Geographic, Datum: datum}, nil
	}
	datum, err := k.datum(geo.Datum{})
	return geo.CRS{EPSG: datum.EPSG, Method: geo.Geographic, Datum: datum}, cmp.Or(err, k.checkAngles())
}

// amended returns the projected system that the keys make of a code's, which is the zero value if there is no code.
func (k geoKeys) amended(coded geo.CRS) (geo.CRS, error) {
	unit, err := k.unit(cmp.Or(coded.Unit, 1))
	if err != nil {
		return coded, err
	}
	c, converts := coded.InUnit(unit)
	_, hasMethod := methods[k.code(keyMethod)]
	switch {
	case coded.EPSG == 0 || hasMethod || k.code(keyMethod) != 0 && coded.Method != geo.Unknown:
		if c, err = k.projection(unit); err != nil {
			return c, err
		}
	case !converts || c.Method == geo.WebMercator && c.EPSG == 0:
		return c, fmt.Errorf("EPSG:%d in another unit than its own is not supported", coded.EPSG)
	case coded.Method == geo.Unknown:
		if base := k.code(keyGeographic); base != 0 && coded.Datum.EPSG != 0 && base != coded.Datum.EPSG {
			err = fmt.Errorf("EPSG:%d on another datum than its own is not supported", coded.EPSG)
		}
		return coded, err
	}
	if c.Datum, err = k.datum(coded.Datum); c.Equal(coded) {
		return coded, err
	}
	c.EPSG = 0
	return c, err
}

// checkAngles refuses angles that are not in degrees.
func (k geoKeys) checkAngles() error {
	degrees := []int{9102, 9107, 9108, 9110, 9122} // most of these name only a way to print them
	unit, size := k.code(keyAngularUnits), cmp.Or(k.number(keyAngleSize)*180/math.Pi, 1)
	if slices.Contains(degrees, unit) || unit == 0 && math.Abs(size-1) < 1e-8 {
		return nil
	}
	return fmt.Errorf("the angular unit %.0f is not supported", k.number(keyAngularUnits))
}

// unit returns the metres in a unit of the coordinates.
func (k geoKeys) unit(otherwise float64) (float64, error) {
	code := k.code(keyLinearUnits)
	if code == 0 {
		return cmp.Or(max(k.number(keyUnitSize), 0), otherwise), nil
	}
	if metres, known := geo.KnownLength(code); known {
		return metres, nil
	}
	return 0, fmt.Errorf("the linear unit %d is not supported", code)
}

// datum returns the geographic system that the keys make of a projected system's own.
func (k geoKeys) datum(coded geo.Datum) (geo.Datum, error) {
	const datumToSystem, greenwich = 2000, 8901
	named, isNamed := geo.KnownDatum(k.code(keyDatum) - datumToSystem)
	if k.code(keyGeographic) != 0 {
		coded, _ = geo.KnownDatum(k.code(keyGeographic))
	} else if k.code(keyDatum) != 0 {
		coded = named
	}
	if isNamed && coded.Radius != 0 && named.Radius != coded.Radius {
		return coded, fmt.Errorf("the datum %d is not that of EPSG:%d", k.code(keyDatum), coded.EPSG)
	}
	d := coded
	ellipsoid, known := geo.KnownEllipsoid(k.code(keyEllipsoid))
	if known {
		d.Ellipsoid, d.Radius, d.InverseFlattening = ellipsoid.Ellipsoid, ellipsoid.Radius, ellipsoid.InverseFlattening
	}
	if k.has(keySemiMajor, keySemiMinor) {
		major := cmp.Or(k.number(keySemiMajor), d.Radius)
		shape := geo.WithAxes(major, cmp.Or(k.number(keySemiMinor), d.MinorRadius(), major))
		d.Radius, d.InverseFlattening = shape.Radius, shape.InverseFlattening
	}
	d.InverseFlattening = cmp.Or(k.number(keyInverseFlattening), d.InverseFlattening)
	if d.Radius <= 0 {
		code := k.number(keyGeographic, keyDatum, keyEllipsoid)
		return d, fmt.Errorf("the ellipsoid of datum %.0f is not known", code)
	}
	if k.has(keyMeridianLongitude) && (k.code(keyGeographic) == 0 || coded.EPSG == 0) {
		d.Meridian, d.MeridianName = k.number(keyMeridianLongitude), ""
	}
	if meridian := k.code(keyPrimeMeridian); meridian != 0 && meridian != greenwich && d.Meridian == 0 {
		return d, fmt.Errorf("the prime meridian %d is not known", meridian)
	}
	if d.Equal(coded) {
		return coded, nil
	}
	d.EPSG, d.ToWGS84 = 0, k.numbers[keyToWGS84]
	if d.Radius != coded.Radius {
		d.Ellipsoid = ellipsoid.Ellipsoid
	}
	k.name(&d)
	return d, nil
}

// name reads the citation, which is one name or GDAL's list of them.
func (k geoKeys) name(d *geo.Datum) {
	for part := range strings.SplitSeq(k.texts[keyGeographicCitation], "|") {
		switch label, name, _ := strings.Cut(part, " = "); label {
		case "GCS Name":
			d.System = name
		case "Datum":
			d.Name = name
		case "Ellipsoid":
			d.Ellipsoid = name
		case part:
			d.System, d.Name = cmp.Or(d.System, part), cmp.Or(d.Name, part)
		}
	}
}

var methods = map[int]geo.Method{
	1: geo.TransverseMercator, 3: geo.ObliqueMercator, 7: geo.Mercator1SP, 8: geo.LambertConformal2SP,
	9: geo.LambertConformal1SP, 10: geo.LambertAzimuthal, 11: geo.Albers, 12: geo.AzimuthalEquidistant,
	13: geo.EquidistantConic, 14: geo.Stereographic, 15: geo.PolarStereographic, 16: geo.ObliqueStereographic,
	17: geo.Equirectangular, 18: geo.Cassini, 19: geo.Gnomonic, 20: geo.Miller, 21: geo.Orthographic, 22: geo.Polyconic,
	23: geo.Robinson, 24: geo.Sinusoidal, 28: geo.CylindricalEqualArea, 9815: geo.ObliqueMercatorCenter,
}

// utmZone reads the code of a projection, of which only the UTM zones are known.
func utmZone(code int) (geo.CRS, bool) {
	const north, south = 160, 161
	zone := code % 100
	return geo.UTM(zone, code/100 == south), (code/100 == north || code/100 == south) && zone >= 1 && zone <= 60
}

// projection takes each parameter from the first of the keys that writers use for it.
func (k geoKeys) projection(unit float64) (geo.CRS, error) {
	method := methods[k.code(keyMethod)]
	if zone, isZone := utmZone(k.code(keyProjection)); isZone && !k.has(keyMethod) {
		zone, _ = zone.InUnit(unit)
		return zone, nil
	}
	lons := []int{keyOriginLongitude, keyFalseLongitude, keyCenterLongitude}
	lats := []int{keyOriginLatitude, keyFalseLatitude, keyCenterLatitude}
	if method == geo.PolarStereographic {
		lons = slices.Insert(lons, 0, keyPoleLongitude)
	}
	c := geo.CRS{
		Method: method, Name: cmp.Or(k.texts[keyProjectedCitation], k.texts[keyCitation]), Unit: unit,
		Lon0: k.number(lons...), Lat0: k.number(lats...), Scale: k.number(keyOriginScale, keyCenterScale),
		Lat1: k.number(keyFirstParallel), Lat2: k.number(keySecondParallel),
		FalseEasting:  k.number(keyEasting, keyCenterEasting, keyFalseEasting),
		FalseNorthing: k.number(keyNorthing, keyCenterNorthing, keyFalseNorthing),
		Azimuth:       k.number(keyAzimuth), GridAngle: 90,
	}
	if k.has(keyRectifiedAngle) {
		c.GridAngle = k.number(keyRectifiedAngle)
	}
	switch method {
	case geo.Unknown:
		return c, fmt.Errorf("the projection %d is not supported", cmp.Or(k.code(keyMethod), k.code(keyProjection)))
	case geo.Stereographic:
		c.Scale = k.number(keyOriginScale)
	case geo.PolarStereographic:
		c.Lat1 = c.Lat0
	case geo.Mercator1SP:
		switch {
		case c.Lat0 != 0 && (k.has(keyFirstParallel) || cmp.Or(c.Scale, 1) != 1):
			return c, errors.New("a Mercator projection with both an origin latitude and a scale is not supported")
		case c.Lat0 != 0: // writers put the parallel of true scale there
			c.Method, c.Lat1 = geo.Mercator2SP, c.Lat0
		case k.has(keyFirstParallel):
			c.Method = geo.Mercator2SP
		}
	}
	return c.Essential(), k.checkAngles()
}

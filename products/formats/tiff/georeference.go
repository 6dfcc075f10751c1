package tiff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor/geo"
)

// Georeference places an image, as GDAL does: pixel positions count from the outer corner of the first pixel.
type Georeference struct {
	// Transform gives x = [0] + column*[1] + row*[2] and y = [3] + column*[4] + row*[5]. It is nil if the file has none.
	Transform []float64
	// ControlPoints stand in for a transform, each as column, row, 0, x, y, z.
	ControlPoints []float64
	// PixelIsPoint says that a value is a sample at its pixel's centre, not a mean over it.
	PixelIsPoint bool
	keys         geoKeys
}

// The GeoKeys that are read (OGC GeoTIFF 1.1, annex E).
const (
	keyModelType, keyRasterType, keyCitation                         = 1024, 1025, 1026
	keyGeographic, keyGeographicCitation, keyDatum, keyPrimeMeridian = 2048, 2049, 2050, 2051
	keyAngularUnits, keyEllipsoid, keySemiMajor, keySemiMinor        = 2054, 2056, 2057, 2058
	keyInverseFlattening, keyMeridianLongitude, keyToWGS84           = 2059, 2061, 2062
	keyProjected, keyProjectedCitation, keyProjection, keyMethod     = 3072, 3073, 3074, 3075
	keyLinearUnits, keyUnitSize, keyFirstParallel, keySecondParallel = 3076, 3077, 3078, 3079
	keyOriginLongitude, keyOriginLatitude, keyEasting, keyNorthing   = 3080, 3081, 3082, 3083
	keyFalseLongitude, keyFalseLatitude, keyFalseEasting             = 3084, 3085, 3086
	keyFalseNorthing, keyCenterLongitude, keyCenterLatitude          = 3087, 3088, 3089
	keyCenterEasting, keyCenterNorthing, keyOriginScale              = 3090, 3091, 3092
	keyCenterScale, keyAzimuth, keyPoleLongitude, keyRectifiedAngle  = 3093, 3094, 3095, 3096

	keyVertical = 4096

	modelGeographic, userDefined = 2, 32767
)

type geoKeys struct {
	numbers map[int][]float64
	texts   map[int]string
	// revision is 1 for GeoTIFF 1.1.
	revision int
}

// Georeference reads the GeoTIFF tags.
func (m *Image) Georeference() (Georeference, error) {
	d := m.directory
	g := Georeference{keys: d.geoKeys()}
	g.PixelIsPoint = g.keys.number(keyRasterType) == 2
	shift := 0.0
	if g.PixelIsPoint {
		shift = 0.5
	}
	switch scale, ties, matrix := d.floats(tagPixelScale), d.floats(tagTiepoints), d.floats(tagTransformation); {
	case len(scale) >= 2 && scale[0] != 0 && scale[1] != 0 && len(ties) >= 6:
		height := -math.Abs(scale[1]) // GDAL takes a negative scale for a writer's slip
		g.Transform = []float64{ties[3] - ties[0]*scale[0], scale[0], 0, ties[4] - ties[1]*height, 0, height}
	case len(matrix) == 16:
		g.Transform = []float64{matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]}
	case len(ties) >= 6:
		g.ControlPoints = ties[:len(ties)/6*6]
		for point := range slices.Chunk(g.ControlPoints, 6) {
			point[0], point[1] = point[0]+shift, point[1]+shift
		}
	}
	if t := g.Transform; t != nil {
		t[0], t[3] = t[0]-shift*(t[1]+t[2]), t[3]-shift*(t[4]+t[5])
		if sum := t[0] + t[3]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return g, fmt.Errorf("its transform %v is corrupt", t)
		}
	}
	return g, d.err
}

func (d *directory) geoKeys() geoKeys {
	k := geoKeys{numbers: map[int][]float64{}, texts: map[int]string{}}
	entries, doubles := d.ints(tagGeoKeys), d.floats(tagGeoDoubles)
	text, _ := d.values(tagGeoText)
	const maxKeys = 256 // the standard has about 50
	for i := 4; i+4 <= min(len(entries), 4*maxKeys); i += 4 {
		k.revision = entries[2]
		switch key, tag, count, at := entries[i], entries[i+1], entries[i+2], entries[i+3]; {
		case tag == 0:
			k.numbers[key] = []float64{float64(at)}
		case tag == tagGeoDoubles && count > 0 && at+count <= len(doubles):
			k.numbers[key] = doubles[at : at+count]
		case tag == tagGeoText && at <= len(text):
			k.texts[key] = strings.TrimRight(d.decoded(tagGeoText, text[at:min(at+count, len(text))]), "|")
		}
	}
	return k
}

// heightScale is the scale and offset that GDAL keeps among these tags for one band with a vertical system.
func (d *directory) heightScale() (scale, offset float64) {
	scales, ties := d.floats(tagPixelScale), d.floats(tagTiepoints)
	if k := d.geoKeys(); len(scales) < 3 || scales[2] == 0 || len(ties) < 6 || k.revision < 1 || k.number(keyVertical) == 0 {
		return 1, 0
	}
	return scales[2], ties[5] - ties[2]*scales[2]
}

// number returns the first of those keys that is there, or 0.
func (k geoKeys) number(keys ...int) float64 {
	for _, key := range keys {
		if values := k.numbers[key]; values != nil {
			return values[0]
		}
	}
	return 0
}

// code returns a key's EPSG code, or 0 if it has none.
func (k geoKeys) code(key int) int {
	if code := int(k.number(key)); code != userDefined {
		return code
	}
	return 0
}

// CRS returns the reference system, or nil if the file names none.
func (g Georeference) CRS() (*geo.CRS, error) {
	k := g.keys
	geographic := k.number(keyModelType) == modelGeographic || k.number(keyModelType, keyProjected, keyMethod) == 0
	_, esri, _ := strings.Cut(cmp.Or(k.texts[keyProjectedCitation], k.texts[keyGeographicCitation]), "ESRI PE String = ")
	var c geo.CRS
	var err error
	switch {
	case !geographic && k.code(keyProjected) != 0 && k.code(keyProjected) < userDefined:
		c = geo.FromEPSG(k.code(keyProjected))
		if unit := k.unit(); unit != 0 && c.Method != geo.Unknown {
			c, _ = c.InUnit(unit)
		}
	case geographic && k.code(keyGeographic) != 0:
		c = geo.FromEPSG(k.code(keyGeographic))
		if c.Method == geo.Unknown {
			c = geo.CRS{EPSG: c.EPSG, Method: geo.Geographic}
		}
	case esri != "":
		c = geo.FromWKT(esri)
		c.Unit = k.unit()
	case geographic && k.number(keyGeographic, keyDatum, keyEllipsoid, keySemiMajor) != 0:
		c.Method = geo.Geographic
		c.Datum, err = k.datum()
	case k.code(keyProjection) != 0 || k.code(keyMethod) != 0:
		c, err = k.projected()
	case k.code(keyProjected) != 0:
		err = fmt.Errorf("the private code %d is not known", k.code(keyProjected))
	default:
		return nil, nil
	}
	return k.withHeights(c), err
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

func (k geoKeys) unit() float64 {
	return cmp.Or(map[int]float64{9001: 1, 9002: 0.3048, 9003: geo.USSurveyFoot, 9036: 1000}[k.code(keyLinearUnits)], k.number(keyUnitSize))
}

func (k geoKeys) datum() (geo.Datum, error) {
	const datumToSystem, degree, anyDegree, greenwich = 2000, 9102, 9122, 8901
	if unit := k.code(keyAngularUnits); unit != 0 && unit != degree && unit != anyDegree {
		return geo.Datum{}, fmt.Errorf("the angular unit %d is not supported", unit)
	}
	if datum, known := geo.KnownDatum(cmp.Or(k.code(keyGeographic), k.code(keyDatum)-datumToSystem)); known {
		return datum, nil
	}
	datum, known := geo.KnownEllipsoid(k.code(keyEllipsoid))
	if major := k.number(keySemiMajor); !known && major > 0 {
		datum = geo.WithAxes(major, cmp.Or(k.number(keySemiMinor), major))
		datum.InverseFlattening = cmp.Or(k.number(keyInverseFlattening), datum.InverseFlattening)
	} else if !known {
		return datum, fmt.Errorf("the ellipsoid of datum %.0f is not known", k.number(keyGeographic, keyDatum, keyEllipsoid))
	}
	if meridian := k.code(keyPrimeMeridian); meridian != 0 && meridian != greenwich && k.number(keyMeridianLongitude) == 0 {
		return datum, fmt.Errorf("the prime meridian %d is not known", meridian)
	}
	datum.EPSG, datum.Meridian, datum.ToWGS84 = k.code(keyGeographic), k.number(keyMeridianLongitude), k.numbers[keyToWGS84]
	for part := range strings.SplitSeq(k.texts[keyGeographicCitation], "|") {
		switch label, name, _ := strings.Cut(part, " = "); label {
		case "GCS Name":
			datum.System = name
		case "Datum":
			datum.Name = name
		case "Ellipsoid":
			datum.Ellipsoid = name
		case part:
			datum.System, datum.Name = cmp.Or(datum.System, part), cmp.Or(datum.Name, part)
		}
	}
	return datum, nil
}

var methods = map[int]geo.Method{
	1: geo.TransverseMercator, 3: geo.ObliqueMercator, 7: geo.Mercator1SP, 8: geo.LambertConformal2SP, 9: geo.LambertConformal1SP,
	10: geo.LambertAzimuthal, 11: geo.Albers, 12: geo.AzimuthalEquidistant, 13: geo.EquidistantConic, 14: geo.Stereographic,
	15: geo.PolarStereographic, 16: geo.ObliqueStereographic, 17: geo.Equirectangular, 18: geo.Cassini, 19: geo.Gnomonic, 20: geo.Miller,
	21: geo.Orthographic, 22: geo.Polyconic, 23: geo.Robinson, 24: geo.Sinusoidal, 28: geo.CylindricalEqualArea, 9815: geo.ObliqueMercatorCenter,
}

// projected takes each parameter from any key that writers use for it.
func (k geoKeys) projected() (c geo.CRS, err error) {
	c = geo.CRS{
		Method: methods[k.code(keyMethod)], Name: cmp.Or(k.texts[keyProjectedCitation], k.texts[keyCitation]),
		Lon0: k.number(keyPoleLongitude, keyFalseLongitude, keyOriginLongitude, keyCenterLongitude),
		Lat0: k.number(keyFalseLatitude, keyOriginLatitude, keyCenterLatitude),
		Lat1: k.number(keyFirstParallel), Lat2: k.number(keySecondParallel), Scale: k.number(keyOriginScale, keyCenterScale),
		FalseEasting:  k.number(keyEasting, keyCenterEasting, keyFalseEasting),
		FalseNorthing: k.number(keyNorthing, keyCenterNorthing, keyFalseNorthing),
		Azimuth:       k.number(keyAzimuth), GridAngle: k.number(keyRectifiedAngle, keyAzimuth),
	}
	switch code := k.code(keyProjection); {
	case (code/100 == 160 || code/100 == 161) && code%100 >= 1 && code%100 <= 60:
		c = geo.UTM(code%100, code/100 == 161)
		c.FalseEasting, c.FalseNorthing = c.FalseEasting/cmp.Or(k.unit(), 1), c.FalseNorthing/cmp.Or(k.unit(), 1)
	case c.Method == geo.Unknown:
		return c, fmt.Errorf("the projection %d is not supported", cmp.Or(k.code(keyMethod), code))
	case c.Method == geo.Mercator1SP && k.numbers[keyFirstParallel] != nil:
		c.Method = geo.Mercator2SP
	case c.Method == geo.PolarStereographic:
		c.Lat1 = c.Lat0
	}
	if c.Unit = k.unit(); c.Unit == 0 && k.code(keyLinearUnits) != 0 {
		return c, fmt.Errorf("the linear unit %d is not supported", k.code(keyLinearUnits))
	}
	c.Datum, err = k.datum()
	return c, err
}

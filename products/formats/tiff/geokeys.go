package tiff

import (
	"slices"
	"strings"
)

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

	keyAngleSize, keyVertical = 2055, 4096

	modelGeographic, userDefined = 2, 32767
)

type geoKeys struct {
	numbers map[int][]float64
	texts   map[int]string
	// revision is 1 for GeoTIFF 1.1.
	revision int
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

// has reports whether any of those keys is there.
func (k geoKeys) has(keys ...int) bool {
	return slices.ContainsFunc(keys, func(key int) bool { return k.numbers[key] != nil })
}

package eos

import (
	"math"
	"strings"

	"github.com/firecube/firecube/ingestor/geo"
)

// unpackDegrees reads an angle of the form DDDMMMSSS.SS.
func unpackDegrees(packed float64) float64 {
	seconds := math.Mod(packed, 1e3)
	minutes := math.Mod(math.Trunc(packed/1e3), 1e3)
	return math.Trunc(packed/1e6) + minutes/60 + seconds/3600
}

func (s *Structure) projection() string {
	return strings.TrimPrefix(strings.TrimPrefix(s.settings["Projection"], "HE5_"), "GCTP_")
}

// The places in ProjParams, which are those of the General Cartographic Transformation Package.
const (
	majorAxis = iota
	minorAxis
	firstParallel
	secondParallel
	centralLongitude
	originLatitude
	falseEasting
	falseNorthing
)

const (
	epsgWGS84    = 4326
	epsgUTMNorth = 32600
	epsgUTMSouth = 32700
)

func (s *Structure) parameter(index int) float64 { return s.number("ProjParams", index) }

func (s *Structure) angle(index int) float64 { return unpackDegrees(s.parameter(index)) }

func (s *Structure) namesWGS84() bool {
	const sphereCodeOfWGS84 = 12
	return s.number("SphereCode", 0) == sphereCodeOfWGS84
}

// datum returns the zero value for an ellipsoid that is not supported.
func (s *Structure) datum() (datum geo.Datum) {
	// The second parameter is the minor axis, or the square of the eccentricity, or 0 for a sphere.
	switch radius, shape := s.parameter(majorAxis), math.Abs(s.parameter(minorAxis)); {
	case radius > 0 && shape > 1:
		datum = geo.WithAxes(radius, shape)
	case radius > 0 && shape < 1:
		datum = geo.WithAxes(radius, radius*math.Sqrt(1-shape))
	case s.namesWGS84():
		datum, _ = geo.KnownDatum(epsgWGS84)
	}
	return datum
}

// utmZone reads ZoneCode, which is negative in the south.
func (s *Structure) utmZone() geo.CRS {
	const zones = 60
	zone := s.number("ZoneCode", 0)
	isZone := math.Abs(zone) >= 1 && math.Abs(zone) <= zones
	switch {
	case !isZone || !s.namesWGS84():
		return geo.CRS{}
	case zone < 0:
		return geo.FromEPSG(epsgUTMSouth - int(zone))
	}
	return geo.FromEPSG(epsgUTMNorth + int(zone))
}

// system returns the zero value for a projection or an ellipsoid that is not supported.
func (s *Structure) system() geo.CRS {
	c := geo.CRS{
		Datum: s.datum(), Lon0: s.angle(centralLongitude), Lat0: s.angle(originLatitude),
		FalseEasting: s.parameter(falseEasting), FalseNorthing: s.parameter(falseNorthing),
	}
	switch s.projection() {
	case "GEO":
		return geo.FromEPSG(epsgWGS84)
	case "UTM":
		return s.utmZone()
	case "SNSOID":
		c.Method = geo.Sinusoidal
	case "LAMAZ":
		c.Method = geo.LambertAzimuthal
	case "PS":
		c.Method, c.Lat1 = geo.PolarStereographic, c.Lat0
	case "CEA":
		c.Method, c.Lat0, c.Lat1 = geo.CylindricalEqualArea, 0, c.Lat0
	case "ALBERS":
		c.Method, c.Lat1, c.Lat2 = geo.Albers, s.angle(firstParallel), s.angle(secondParallel)
	case "LAMCC":
		c.Method, c.Lat1, c.Lat2 = geo.LambertConformal2SP, s.angle(firstParallel), s.angle(secondParallel)
	}
	lacksParameters := math.IsNaN(c.Lon0 + c.Lat0 + c.FalseEasting + c.FalseNorthing)
	if c.Method == geo.Unknown || c.Datum.Radius == 0 || lacksParameters {
		return geo.CRS{}
	}
	return c.Essential()
}

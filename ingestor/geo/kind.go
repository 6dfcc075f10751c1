package geo

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
)

// Kind is the horizontal direction that a coordinate measures.
type Kind int

// The kinds. X and Y are those of a projection, of a rotated pole or of a picture.
const (
	Other Kind = iota
	Longitude
	Latitude
	X
	Y
)

// Eastward reports whether a kind runs across a map.
func (k Kind) Eastward() bool { return k == Longitude || k == X }

// Northward reports whether a kind runs up a map.
func (k Kind) Northward() bool { return k == Latitude || k == Y }

// IsNumeric reports whether a variable's values can be read as real numbers.
func IsNumeric(v *ingestor.Variable) bool {
	if v == nil || v.Unsupported != nil {
		return false
	}
	return v.Type.IsFloat() || v.Type.IsSigned() || v.Type.IsUnsigned() || v.Type == ingestor.Bool
}

// KindOf reads a variable's attributes, and then its name.
func KindOf(v *ingestor.Variable) Kind {
	if !IsNumeric(v) {
		return Other
	}
	if kind := StatedKind(v); kind != Other {
		return kind
	}
	kind := cmp.Or(KindOfName(v.Name), KindOfName(v.Attrs.Text("axis")))
	isLength := metresIn(v.Attrs.Text("units")) != 0
	switch {
	case isLength && kind.Eastward():
		return X
	case isLength && kind.Northward():
		return Y
	}
	return kind
}

// placeWord matches nav_lat, TLAT, lat2d and PixelLatitude, but not "platform", "relative" or "along".
var placeWord = regexp.MustCompile(`(?i)latitude|longitude|(^|[^a-z])(lat|lon)|(lat|lon|xlong)([^a-z]|$)`)

// StatedKind reads only what the CF conventions say: the standard name, and then the units.
func StatedKind(v *ingestor.Variable) Kind {
	switch v.Attrs.Text("standard_name") {
	case "projection_x_coordinate", "projection_x_angular_coordinate", "grid_longitude":
		return X
	case "projection_y_coordinate", "projection_y_angular_coordinate", "grid_latitude":
		return Y
	case "longitude":
		return Longitude
	case "latitude":
		return Latitude
	}
	var kind Kind
	switch cf.DegreesOf(v.Attrs.Text("units")) {
	case "degrees_east":
		kind = Longitude
	case "degrees_north":
		kind = Latitude
	default:
		return Other
	}
	// Some producers give a wind's direction in degrees_north too, so the units alone do not settle it.
	if !cf.IsCoordinate(v) && !placeWord.MatchString(v.Name+" "+v.Attrs.Text("long_name")) {
		return Other
	}
	return kind
}

// KindOfName reads the name of a dimension, a variable or a column.
func KindOfName(name string) Kind {
	name, _, _ = strings.Cut(strings.ToLower(name), " (")
	switch name {
	case "lon", "long", "lng", "longitude", "nlon", "nav_lon", "decimallongitude",
		"xlong", "xlong_m", "xlong_u", "xlong_v":
		return Longitude
	case "lat", "latitude", "nlat", "nav_lat", "decimallatitude",
		"xlat", "xlat_m", "xlat_u", "xlat_v":
		return Latitude
	case "x", "nx", "xc", "rlon", "xgrid", "west_east", "west_east_stag", "easting":
		return X
	case "y", "ny", "yc", "rlat", "ygrid", "south_north", "south_north_stag", "northing":
		return Y
	}
	return Other
}

// InDegrees reports whether a variable is a longitude or a latitude that is not in radians.
func InDegrees(v *ingestor.Variable) bool {
	kind := KindOf(v)
	return (kind == Longitude || kind == Latitude) && radiansIn(v.Attrs.Text("units")) == 0
}

// USSurveyFoot is that unit in metres.
const USSurveyFoot = 1200.0 / 3937

// metresIn returns the size of a unit of length, such as "km" or "0.3048 m", and 0 for any other unit.
func metresIn(units string) float64 {
	count := 1.0
	if first, rest, found := strings.Cut(units, " "); found {
		if factor, err := strconv.ParseFloat(first, 64); err == nil && factor > 0 && isFinite(factor) {
			count, units = factor, rest
		}
	}
	switch strings.TrimSuffix(plainName(units), "s") {
	case "m", "meter", "metre":
		return count
	case "km", "kilometer", "kilometre":
		return count * 1000
	case "ft", "foot", "feet":
		return count * 0.3048
	case "ussurveyfoot", "ussurveyfeet", "usft":
		return count * USSurveyFoot
	}
	return 0
}

// radiansIn returns the size of a radian or a microradian, and 0 for any other unit.
func radiansIn(units string) float64 {
	switch strings.TrimSuffix(plainName(units), "s") {
	case "rad", "radian":
		return 1
	case "urad", "microrad", "microradian":
		return 1e-6
	}
	return 0
}

// plainName keeps a name's letters and digits, in lower case, so that its spellings compare equal.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

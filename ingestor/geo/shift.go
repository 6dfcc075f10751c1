package geo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Conversion takes coordinates from one system to another. It returns NaN for a point that either cannot show.
type Conversion func(x, y float64) (float64, float64)

// To returns the conversion from this system's coordinates to another's.
func (c CRS) To(target CRS) (Conversion, error) {
	if c.Same(target) {
		return unchanged, nil
	}
	from, err := c.Projection()
	if err != nil {
		return nil, err
	}
	to, err := target.Projection()
	if err != nil {
		return nil, err
	}
	shift, err := c.Datum.shiftTo(target.Datum)
	if err != nil {
		return nil, err
	}
	return func(x, y float64) (float64, float64) {
		const rounding = 1e-9
		lon, lat := from.Inverse(x, y)
		if math.IsNaN(lon) || !(math.Abs(lat) <= 90+rounding) {
			return math.NaN(), math.NaN()
		}
		return to.Forward(shift(lon, max(-90, min(lat, 90))))
	}, nil
}

// Same reports whether two systems have the same coordinates. Unlike Equal, it also judges by codes and texts.
func (c CRS) Same(other CRS) bool {
	if c.isSpelledOut() || other.isSpelledOut() {
		return c.Equal(other)
	}
	return c.isStated() && c.EPSG == other.EPSG && (c.EPSG != 0 || c.Text == other.Text)
}

// Spell returns a text that Parse reads as this system. It is empty if no system is stated.
func (c CRS) Spell() string {
	if c.EPSG != 0 && c.Same(FromEPSG(c.EPSG)) {
		return fmt.Sprintf("EPSG:%d", c.EPSG)
	}
	return c.WKT()
}

// Graticule returns the system of longitudes and latitudes on this one's datum.
func (c CRS) Graticule() CRS { return CRS{EPSG: c.Datum.EPSG, Method: Geographic, Datum: c.Datum} }

// SharesDegreesWith reports whether a place has the same longitude and latitude on both datums.
func (d Datum) SharesDegreesWith(other Datum) bool {
	own, ownErr := d.shifts()
	others, otherErr := other.shifts()
	switch {
	case d.Meridian != other.Meridian:
		return false
	case d.Equal(other), d.isUnplaced(), other.isUnplaced():
		return true
	}
	return ownErr == nil && otherErr == nil && own == nil && others == nil
}

// shiftTo returns what takes longitudes and latitudes to another datum.
func (d Datum) shiftTo(target Datum) (Conversion, error) {
	if d.SharesDegreesWith(target) {
		return unchanged, nil
	}
	if d.isUnplaced() || target.isUnplaced() {
		return func(lon, lat float64) (float64, float64) { return lon + d.Meridian - target.Meridian, lat }, nil
	}
	there, err := d.shifts()
	if err != nil {
		return nil, err
	}
	back, err := target.shifts()
	if err != nil {
		return nil, err
	}
	return func(lon, lat float64) (float64, float64) {
		lon += d.Meridian
		point := there.at(lon, lat).apply(d.cartesian(lon, lat))
		shiftedLon, shiftedLat := target.geodetic(back.at(lon, lat).undo(point))
		// The longitude keeps its number of turns.
		return lon + math.Remainder(shiftedLon-lon, 360) - target.Meridian, shiftedLat
	}, nil
}

// isUnplaced reports whether a datum is only a figure of the earth, as those of weather models and satellites are.
// By convention its longitudes and latitudes are used unshifted.
func (d Datum) isUnplaced() bool {
	if d.ToWGS84 != nil {
		return false
	}
	name := strings.TrimPrefix(plainName(d.Name), "d")
	isVague := slices.ContainsFunc([]string{"unknown", "unnamed", "notspecified", "undefined", "hughes1980"},
		func(word string) bool { return strings.HasPrefix(name, word) })
	return d.InverseFlattening == 0 || isVague || name == "" && d.EPSG == 0
}

// isGeocentric reports whether a datum has the ellipsoid of satellite surveys, which put it within metres of WGS 84.
func (d Datum) isGeocentric() bool {
	const major, minor, metres = 6378137, 6356752.3, 1
	return math.Abs(d.Radius-major) < metres && math.Abs(d.MinorRadius()-minor) < metres
}

// helmert is a shift to WGS 84: three lengths in metres, three turns of the position vector in arc seconds,
// and a change of scale in parts per million.
type helmert [7]float64

// regionalShift is a shift with the area that it was made for.
type regionalShift struct {
	west, south, east, north float64
	helmert
}

// shifts are those of one datum, the most accurate first.
type shifts []regionalShift

// shifts returns nil for a datum that is WGS 84 to all purposes.
func (d Datum) shifts() (all shifts, err error) {
	if d.ToWGS84 != nil {
		all = shifts{{helmert: d.helmert()}}
	} else {
		all = knownShifts(cmp.Or(d.EPSG, datumNamed(d.Name)))
	}
	moves := slices.ContainsFunc(all, func(s regionalShift) bool { return s.helmert != helmert{} })
	switch {
	case d.isGeocentric() && !moves:
		return nil, nil
	case all == nil:
		return nil, fmt.Errorf("no shift from the datum %s to others is known; "+
			"stay on that datum, or state the system as a PROJ string with +towgs84", quoted(d.Name))
	}
	return all, nil
}

// at returns the best shift that was made for a place, or else the one that was made for the largest area.
func (all shifts) at(lon, lat float64) (widest helmert) {
	largest := -1.0
	for _, s := range all {
		width := s.east - s.west
		if width < 0 {
			width += 360
		}
		if s.south <= lat && lat <= s.north && math.Mod(lon-s.west+720, 360) <= width {
			return s.helmert
		}
		if area := width * (s.north - s.south); area > largest {
			widest, largest = s.helmert, area
		}
	}
	return widest
}

// turned turns a point by the shift's small angles, or back if the sign is negative.
func (h helmert) turned(p [3]float64, sign float64) [3]float64 {
	const arcSecond = radian / 3600
	x, y, z := sign*h[3]*arcSecond, sign*h[4]*arcSecond, sign*h[5]*arcSecond
	return [3]float64{p[0] - z*p[1] + y*p[2], p[1] + z*p[0] - x*p[2], p[2] - y*p[0] + x*p[1]}
}

func (h helmert) apply(p [3]float64) [3]float64 {
	p = h.turned(p, +1)
	for i := range p {
		p[i] = p[i]*(1+h[6]/1e6) + h[i]
	}
	return p
}

func (h helmert) undo(p [3]float64) [3]float64 {
	for i := range p {
		p[i] = (p[i] - h[i]) / (1 + h[6]/1e6)
	}
	return h.turned(p, -1)
}

// cartesian returns a place on the ellipsoid in metres from its centre.
func (d Datum) cartesian(lon, lat float64) [3]float64 {
	e := float64(d.eccentricity())
	sinLat, cosLat := math.Sincos(lat * radian)
	sinLon, cosLon := math.Sincos(lon * radian)
	normal := d.Radius / math.Sqrt(1-e*e*sinLat*sinLat)
	return [3]float64{normal * cosLat * cosLon, normal * cosLat * sinLon, normal * (1 - e*e) * sinLat}
}

// geodetic is the inverse of cartesian by Bowring's formula, which is exact enough near the surface.
func (d Datum) geodetic(p [3]float64) (lon, lat float64) {
	major, minor, fromAxis := d.Radius, d.MinorRadius(), math.Hypot(p[0], p[1])
	sin, cos := math.Sincos(math.Atan2(p[2]*major, fromAxis*minor))
	focus := major*major - minor*minor
	lat = math.Atan2(p[2]+focus/minor*sin*sin*sin, fromAxis-focus/major*cos*cos*cos)
	return math.Atan2(p[1], p[0]) / radian, lat / radian
}

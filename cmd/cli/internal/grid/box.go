// Package grid gathers places into boxes, and reads scattered values of a variable.
package grid

import "math"

// minSplit is the narrowest stretch of longitudes with no place that a box leaves out to cross the antimeridian.
const minSplit = 60

// hair is a fraction of a degree that is too small to be printed.
const hair = 1e-9

// Box gathers places into the smallest box of longitudes and latitudes that holds them. Its zero value is empty.
type Box struct {
	latitudes span
	// degrees has the span of the longitudes within each whole degree from -180.
	degrees [360]span
}

type span struct {
	low, high float64
	any       bool
}

func (s *span) add(value float64) {
	if !s.any {
		*s = span{value, value, true}
	}
	s.low, s.high = min(s.low, value), max(s.high, value)
}

// IsPlace reports whether two numbers are a longitude and a latitude, and no fill values.
func IsPlace(lon, lat float64) bool { return math.Abs(lon) <= 720 && math.Abs(lat) <= 90.001 }

// Wrap returns the longitude from west up to west+360 that is the same as lon.
func Wrap(lon, west float64) float64 { return lon - 360*math.Floor((lon-west)/360) }

// Unwrap makes a coordinate's longitudes run on across a seam.
// If they go round the globe, it centres them on Greenwich instead.
func Unwrap(lons []float64) (global bool) {
	for i := 1; i < len(lons); i++ {
		lons[i] = Wrap(lons[i], lons[i-1]-180)
	}
	n := float64(len(lons))
	global = n > 1 && math.Abs(lons[len(lons)-1]-lons[0])*n/(n-1) > 359.9
	if global {
		for i, lon := range lons {
			lons[i] = Wrap(lon, -180)
		}
	}
	return global
}

// Add takes in a place, and ignores what is none.
func (b *Box) Add(lon, lat float64) {
	if IsPlace(lon, lat) {
		lon = Wrap(lon, -180)
		b.degrees[min(max(int(lon+180), 0), 359)].add(lon)
		b.latitudes.add(min(max(lat, -90), 90))
	}
}

// AddLine takes in the shorter way between two places, so that the box has no gap there.
func (b *Box) AddLine(fromLon, fromLat, toLon, toLat float64) {
	b.Add(fromLon, fromLat)
	b.Add(toLon, toLat)
	if IsPlace(fromLon, fromLat) && IsPlace(toLon, toLat) {
		toLon = Wrap(toLon, fromLon-180)
		b.AddParallel(min(fromLon, toLon), max(fromLon, toLon), fromLat)
	}
}

// AddParallel takes in every longitude from west to east.
func (b *Box) AddParallel(west, east, lat float64) {
	if !IsPlace(west, lat) || !IsPlace(east, lat) {
		return
	}
	b.Add(west, lat)
	b.Add(east, lat)
	for lon := math.Floor(west) + 1; lon <= east; lon++ {
		b.Add(lon-hair, lat) // at the antimeridian, this is the other end of the map
		b.Add(lon, lat)
	}
}

// Bounds returns the box. East is less than west if it crosses the antimeridian.
func (b *Box) Bounds() (west, south, east, north float64, ok bool) {
	var held []span
	for _, degree := range b.degrees {
		if degree.any {
			held = append(held, degree)
		}
	}
	if len(held) == 0 {
		return -180, -90, 180, 90, false
	}
	west, east = held[0].low, held[len(held)-1].high
	widest := max(360-(east-west), minSplit)
	for i := 1; i < len(held); i++ {
		if empty := held[i].low - held[i-1].high; empty > widest {
			west, east, widest = held[i].low, held[i-1].high, empty
		}
	}
	// A box that only touches the antimeridian does not cross it.
	const rounding = 1e-6
	if east < west && east < -180+rounding {
		east = 180
	} else if east < west && west > 180-rounding {
		west = -180
	}
	return west, b.latitudes.low, east, b.latitudes.high, true
}

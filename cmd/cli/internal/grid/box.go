package grid

import "math"

// minSplit is the narrowest stretch of longitudes with no place that a box leaves out to cross the antimeridian.
const minSplit = 60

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

// Unwrap makes a coordinate's longitudes run on across a seam or, if they go round the globe, centres them on Greenwich.
func Unwrap(lons []float64) (global bool) {
	for i := 1; i < len(lons); i++ {
		lons[i] = Wrap(lons[i], lons[i-1]-180)
	}
	n := float64(len(lons))
	if global = n > 1 && math.Abs(lons[len(lons)-1]-lons[0])*n/(n-1) > 359.9; global {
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
	return west, b.latitudes.low, east, b.latitudes.high, true
}

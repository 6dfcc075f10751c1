package geo

import "math"

// geostationary is the view of a satellite at a height above the equator. The coordinates are the angles
// of its scan, times that height. GOES sweeps about the x axis, and Meteosat and Himawari about the y axis.
func (e eccentricity) geostationary(height float64, sweepsX bool) mapping {
	distance, minorSquared := 1+height, 1-float64(e*e)
	return mapping{
		func(lon, lat float64) (x, y float64) {
			fromAxis := e.parallelRadius(lat)
			toward, east, north := fromAxis*math.Cos(lon), fromAxis*math.Sin(lon), fromAxis*minorSquared*math.Tan(lat)
			depth := distance - toward
			switch {
			case toward*distance < 1: // beyond the horizon
				return math.NaN(), math.NaN()
			case sweepsX:
				return height * math.Atan2(east, math.Hypot(north, depth)), height * math.Atan2(north, depth)
			}
			return height * math.Atan2(east, depth), height * math.Atan2(north, math.Hypot(east, depth))
		},
		func(x, y float64) (lon, lat float64) {
			// The line of sight goes this far east and north for each unit of depth.
			east, north := math.Tan(x/height), math.Tan(y/height)
			if sweepsX {
				east *= math.Hypot(1, north)
			} else {
				north *= math.Hypot(1, east)
			}
			a := 1 + east*east + north*north/minorSquared
			depth := (distance - math.Sqrt(distance*distance-a*(distance*distance-1))) / a
			toward := distance - depth
			east, north = east*depth, north*depth
			return math.Atan2(east, toward), math.Atan2(north/minorSquared, math.Hypot(toward, east))
		},
	}
}

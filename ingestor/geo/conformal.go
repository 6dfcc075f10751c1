package geo

import (
	"math"
)

// This file has the projections that keep angles: Mercator, the cone and the polar plane.

func (e eccentricity) mercator() mapping {
	return mapping{
		func(lon, lat float64) (x, y float64) { return lon, e.isometric(lat) },
		func(x, y float64) (lon, lat float64) { return x, e.fromIsometric(y) },
	}
}

func (e eccentricity) conic(origin, first, second float64) mapping {
	n := math.Sin(first)
	if math.Abs(first-second) > 1e-10 {
		n = math.Log(e.parallelRadius(first)/e.parallelRadius(second)) / (e.isometric(second) - e.isometric(first))
	}
	equator := e.parallelRadius(first) * math.Exp(n*e.isometric(first)) / n
	return e.cone(n, equator, equator*math.Exp(-n*e.isometric(origin)))
}

// polar is the cone that has opened into a plane.
func (e eccentricity) polar(trueScale float64) mapping {
	n, lat := math.Copysign(1, trueScale), math.Abs(trueScale)
	sin := float64(e) * math.Sin(lat)
	return e.cone(n, n*(1+math.Sin(lat))/math.Sqrt(1-sin*sin)*math.Exp(-e.flattened(lat)), 0)
}

// cone takes the cone constant and the signed distances from the apex to the equator and to the origin.
func (e eccentricity) cone(n, equator, origin float64) mapping {
	sign := math.Copysign(1, n)
	return mapping{
		func(lon, lat float64) (x, y float64) {
			rho := equator * math.Exp(-n*e.isometric(lat))
			sin, cos := math.Sincos(n * lon)
			return rho * sin, origin - rho*cos
		},
		func(x, y float64) (lon, lat float64) {
			x, y = sign*x, sign*(origin-y)
			return aroundApex(x, y, n), e.fromIsometric(-math.Log(sign*math.Hypot(x, y)/equator) / n)
		},
	}
}

// aroundApex returns the longitude of a point on an unrolled cone, and NaN in the gap between its edges.
func aroundApex(x, y, n float64) float64 {
	const rounding = 1e-9
	if lon := math.Atan2(x, y) / n; math.Abs(lon) <= math.Pi+rounding {
		return lon
	}
	return math.NaN()
}

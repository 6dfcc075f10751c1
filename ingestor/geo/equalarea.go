package geo

import "math"

// area is proportional to the surface between the equator and a latitude.
func (e eccentricity) area(lat float64) float64 {
	sin, squared := math.Sin(lat), float64(e*e)
	if e == 0 {
		return 2 * sin
	}
	return (1 - squared) * (sin/(1-squared*sin*sin) + e.flattened(lat)/squared)
}

// authalic returns the latitude on the sphere that has the same areas.
func (e eccentricity) authalic(lat float64) float64 {
	return math.Asin(max(-1, min(1, e.area(lat)/e.area(math.Pi/2))))
}

func (e eccentricity) fromAuthalic(target float64) float64 {
	lat := target
	for i := 0; i < 5 && e != 0; i++ { // each round gains two digits
		lat += target - e.authalic(lat)
	}
	return lat
}

// fromArea returns NaN for more area than a hemisphere has, but for rounding.
func (e eccentricity) fromArea(area float64) float64 {
	share := area / e.area(math.Pi/2)
	if math.Abs(share) > 1+1e-9 {
		return math.NaN()
	}
	return e.fromAuthalic(math.Asin(max(-1, min(1, share))))
}

func (e eccentricity) equalArea(origin float64) mapping {
	radius, centre, stretch := math.Sqrt(e.area(math.Pi/2)/2), e.authalic(origin), 1.0
	if math.Cos(origin) > 1e-9 {
		stretch = e.parallelRadius(origin) / (radius * math.Cos(centre))
	}
	return mapping{
		func(lon, lat float64) (x, y float64) {
			lon, lat = tilted(lon, e.authalic(lat), -centre)
			k := radius * math.Sqrt(2/(1+math.Cos(lat)*math.Cos(lon)))
			return k * stretch * math.Cos(lat) * math.Sin(lon), k / stretch * math.Sin(lat)
		},
		func(x, y float64) (lon, lat float64) {
			x, y = x/(stretch*radius), y*stretch/radius
			chord := x*x + y*y
			k := math.Sqrt(1 - chord/4)
			lon, lat = tilted(math.Atan2(k*x, 1-chord/2), math.Asin(k*y), centre)
			return lon, e.fromAuthalic(lat)
		},
	}
}

func (e eccentricity) albers(origin, first, second float64) mapping {
	m1, m2 := e.parallelRadius(first), e.parallelRadius(second)
	n := math.Sin(first)
	if math.Abs(first-second) > 1e-10 {
		n = (m1*m1 - m2*m2) / (e.area(second) - e.area(first))
	}
	c, sign := m1*m1+n*e.area(first), math.Copysign(1, n)
	fromApex := func(lat float64) float64 { return math.Sqrt(c-n*e.area(lat)) / n }
	apex := fromApex(origin)
	return mapping{
		func(lon, lat float64) (x, y float64) {
			sin, cos := math.Sincos(n * lon)
			return fromApex(lat) * sin, apex - fromApex(lat)*cos
		},
		func(x, y float64) (lon, lat float64) {
			x, y = sign*x, sign*(apex-y)
			return aroundApex(x, y, n), e.fromArea((c - (x*x+y*y)*n*n) / n)
		},
	}
}

func (e eccentricity) cylindricalEqualArea(trueScale float64) mapping {
	k := e.parallelRadius(trueScale)
	return mapping{
		func(lon, lat float64) (x, y float64) { return k * lon, e.area(lat) / (2 * k) },
		func(x, y float64) (lon, lat float64) { return x / k, e.fromArea(2 * k * y) },
	}
}

package geo

import "math"

// transverse uses Krüger's series to the third order, which is good to a millimetre.
func (e eccentricity) transverse(origin float64) mapping {
	root := math.Sqrt(1 - float64(e*e))
	n := (1 - root) / (1 + root)
	radius := (1 + n*n/4 + n*n*n*n/64) / (1 + n)
	fromSphere := [3]float64{n/2 - 2*n*n/3 + 5*n*n*n/16, 13*n*n/48 - 3*n*n*n/5, 61 * n * n * n / 240}
	toSphere := [3]float64{-n/2 + 2*n*n/3 - 37*n*n*n/96, -n*n/48 - n*n*n/15, -17 * n * n * n / 480}
	project := func(lon, lat float64) (x, y float64) {
		t := math.Sinh(e.isometric(lat))
		x, y = krueger(fromSphere, math.Atanh(math.Sin(lon)/math.Hypot(1, t)), math.Atan2(t, math.Cos(lon)))
		return x * radius, y * radius
	}
	_, northing := project(0, origin)
	return mapping{
		func(lon, lat float64) (x, y float64) {
			x, y = project(lon, lat)
			return x, y - northing
		},
		func(x, y float64) (lon, lat float64) {
			eta, xi := krueger(toSphere, x/radius, (y+northing)/radius)
			sinh, cos := math.Sinh(eta), math.Cos(xi)
			return math.Atan2(sinh, cos), e.fromIsometric(math.Asinh(math.Sin(xi) / math.Hypot(sinh, cos)))
		},
	}
}

func krueger(terms [3]float64, eta, xi float64) (x, y float64) {
	x, y = eta, xi
	for i, term := range terms {
		j := float64(2*i + 2)
		x += term * math.Cos(j*xi) * math.Sinh(j*eta)
		y += term * math.Sin(j*xi) * math.Cosh(j*eta)
	}
	return x, y
}

// trueMeridian returns a projection whose parallels are straight and as far apart as they are on the earth.
// Width is the length of a radian of each parallel.
func (e eccentricity) trueMeridian(origin float64, width func(lat float64) float64) mapping {
	const rounding = 1e-6
	meridian := e.transverse(origin)
	_, south := meridian.forward(0, -math.Pi/2)
	_, north := meridian.forward(0, math.Pi/2)
	return mapping{
		func(lon, lat float64) (x, y float64) {
			_, y = meridian.forward(0, lat)
			return lon * width(lat), y
		},
		func(x, y float64) (lon, lat float64) {
			_, lat = meridian.inverse(0, y)
			if lon = x / width(lat); math.Abs(lon) > math.Pi+rounding || y < south-rounding || y > north+rounding {
				return math.NaN(), math.NaN()
			}
			return lon, lat
		},
	}
}

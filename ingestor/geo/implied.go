package geo

import (
	"math"
	"slices"

	"github.com/firecube/firecube/ingestor"
)

// This file finds the system of a grid that has no grid mapping.

// fromZarr reads the attributes in which GDAL and the proj convention state a system.
func fromZarr(attrs ingestor.Attrs) (CRS, bool) {
	if c, found := firstSystem(attrs, "proj:wkt2", "proj:code", "proj:epsg"); found {
		return c, true
	}
	gdal, _ := attrs["_CRS"].(map[string]any)
	return firstSystem(gdal, "url", "wkt")
}

// fromGlobals reads the projection that a file's own attributes state.
func fromGlobals(attrs ingestor.Attrs) (CRS, bool) {
	if c, found := fromZarr(attrs); found {
		return c, true
	}
	if c, found := fromWRF(attrs); found {
		return c, true
	}
	return firstSystem(attrs, slices.Concat([]string{"crs_wkt", "crs"}, projAttributes)...)
}

// fromWRF reads the attributes of the Weather Research and Forecasting model.
func fromWRF(attrs ingestor.Attrs) (CRS, bool) {
	const lambert, polar, mercator, latLon = 1, 2, 3, 6
	const earthRadius = 6_370_000
	get := func(name string) float64 {
		if value, found := firstNumber(attrs, name); found {
			return value
		}
		return math.NaN()
	}
	c := CRS{Datum: Datum{Radius: earthRadius}, Lon0: get("STAND_LON"), Lat1: get("TRUELAT1")}
	switch get("MAP_PROJ") {
	case lambert:
		c.Method, c.Lat0, c.Lat2 = LambertConformal2SP, get("MOAD_CEN_LAT"), get("TRUELAT2")
		if math.Abs(c.Lat2) > 90 { // the model's mark for a cone with one parallel
			c.Lat2 = c.Lat1
		}
	case polar:
		c.Method = PolarStereographic
	case mercator: // the model takes no meridian for it, and the centre keeps the seam far away
		c.Method, c.Lon0 = Mercator2SP, get("CEN_LON")
	case latLon:
		c = CRS{Method: Geographic, Datum: c.Datum}
	}
	return c, c.Method != Unknown && c.isSound()
}

// wrfTransform places a whole domain of that model by its centre, where its positions cannot be read.
func wrfTransform(attrs ingestor.Attrs, grid *Grid) *Transform {
	var stated [6]float64
	for i, name := range []string{
		"CEN_LON", "CEN_LAT", "DX", "DY", "WEST-EAST_GRID_DIMENSION", "SOUTH-NORTH_GRID_DIMENSION",
	} {
		var found bool
		if stated[i], found = firstNumber(attrs, name); !found {
			return nil
		}
	}
	lon, lat, dx, dy, xEdges, yEdges := stated[0], stated[1], stated[2], stated[3], stated[4], stated[5]
	rows, columns := float64(grid.Shape[0]), float64(grid.Shape[1])
	// A staggered variable has a value at each edge, and any other has one fewer.
	isWhole := (columns == xEdges || columns == xEdges-1) && (rows == yEdges || rows == yEdges-1)
	projection, err := grid.System.Projection()
	if !isWhole || err != nil || grid.System.IsAngular() {
		return nil
	}
	x, y := projection.Forward(lon, lat)
	return &Transform{x - dx*columns/2, dx, 0, y - dy*rows/2, 0, dy}
}

// impliedSystem returns the system of a variable that names no grid mapping.
func (g Group) impliedSystem(v *ingestor.Variable, grid *Grid) (CRS, bool) {
	if c, found := fromZarr(v.Attrs); found && grid.suits(c) {
		return c, true
	}
	if c, found := fromGlobals(g.Attrs); found && grid.suits(c) {
		return c, true
	}
	// By convention, longitudes and latitudes with no datum are used as they are on WGS 84.
	return FromEPSG(wgs84), InDegrees(grid.X) && InDegrees(grid.Y)
}

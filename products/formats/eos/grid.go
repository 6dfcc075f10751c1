package eos

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

var gridDims = [2]string{"XDim", "YDim"}

// placeOnGrid gives a field the centres of its cells and a grid mapping.
func (f Field) placeOnGrid(group geo.Group, v *ingestor.Variable) {
	grid := f.Structure
	system := grid.system()
	x, y := system.AxisAttrs()
	placedAxes := 0
	for axis, attrs := range []ingestor.Attrs{x, y} {
		d := slices.Index(f.Dims, gridDims[axis])
		if d < 0 || len(f.Dims) != len(v.Dims) {
			continue
		}
		values := grid.centres(axis, v.Shape[d])
		if values == nil {
			continue
		}
		placedAxes++
		if dim := v.Dims[d]; group.Coordinate(v, d) == nil {
			addIfNew(group.Dataset, ingestor.NewVariable(dim, []string{dim}, []int{len(values)}, values, attrs))
		}
	}
	mapping := system.Variable(strings.Join(strings.Fields(grid.Name+"_mapping"), "_"))
	// Where the coordinates or the system do not say where a tile lies, its settings tell it from others.
	if placedAxes < len(gridDims) || system.Method == geo.Unknown {
		for _, key := range placingSettings {
			if value := grid.settings[key]; value != "" {
				mapping.Attrs["HDFEOS_"+key] = value
			}
		}
	}
	addIfNew(group.Dataset, mapping)
	if group.Find(v.Attrs.Text("grid_mapping")) == nil {
		v.Attrs["grid_mapping"] = mapping.Name
	}
}

var placingSettings = []string{
	"Projection", "ZoneCode", "ProjParams", "UpperLeftPointMtrs", "LowerRightMtrs", "GridOrigin",
}

func addIfNew(group *ingestor.Dataset, v *ingestor.Variable) {
	if group.Variable(v.Name) == nil {
		group.Variables = append(group.Variables, v)
	}
}

// unpackDegrees reads an angle of the form DDDMMMSSS.SS.
func unpackDegrees(packed float64) float64 {
	seconds := math.Mod(packed, 1e3)
	minutes := math.Mod(math.Trunc(packed/1e3), 1e3)
	return math.Trunc(packed/1e6) + minutes/60 + seconds/3600
}

func (s *Structure) projection() string {
	return strings.TrimPrefix(strings.TrimPrefix(s.settings["Projection"], "HE5_"), "GCTP_")
}

// system reads the projection's parameters, which are those of the General Cartographic Transformation Package.
// It returns the zero value for a projection or an ellipsoid that is not supported.
func (s *Structure) system() geo.CRS {
	const major, minor, firstParallel, secondParallel, longitude, latitude, easting, northing = 0, 1, 2, 3, 4, 5, 6, 7
	const wgs84, wgs84Sphere = 4326, 12
	parameter := func(index int) float64 { return s.number("ProjParams", index) }
	angle := func(index int) float64 { return unpackDegrees(parameter(index)) }
	c := geo.CRS{
		Lon0: angle(longitude), Lat0: angle(latitude),
		FalseEasting: parameter(easting), FalseNorthing: parameter(northing),
	}
	// The second parameter is the minor axis, or the square of the eccentricity, or 0 for a sphere.
	switch radius, shape := parameter(major), math.Abs(parameter(minor)); {
	case radius > 0 && shape > 1:
		c.Datum = geo.WithAxes(radius, shape)
	case radius > 0 && shape < 1:
		c.Datum = geo.WithAxes(radius, radius*math.Sqrt(1-shape))
	case s.number("SphereCode", 0) == wgs84Sphere:
		c.Datum, _ = geo.KnownDatum(wgs84)
	}
	switch zone := s.number("ZoneCode", 0); s.projection() {
	case "GEO":
		return geo.FromEPSG(wgs84)
	case "UTM":
		if s.number("SphereCode", 0) == wgs84Sphere && zone >= 1 && zone <= 60 {
			return geo.FromEPSG(32600 + int(zone))
		}
		if s.number("SphereCode", 0) == wgs84Sphere && zone <= -1 && zone >= -60 {
			return geo.FromEPSG(32700 - int(zone))
		}
	case "SNSOID":
		c.Method = geo.Sinusoidal
	case "LAMAZ":
		c.Method = geo.LambertAzimuthal
	case "PS":
		c.Method, c.Lat1 = geo.PolarStereographic, c.Lat0
	case "CEA":
		c.Method, c.Lat0, c.Lat1 = geo.CylindricalEqualArea, 0, c.Lat0
	case "ALBERS":
		c.Method, c.Lat1, c.Lat2 = geo.Albers, angle(firstParallel), angle(secondParallel)
	case "LAMCC":
		c.Method, c.Lat1, c.Lat2 = geo.LambertConformal2SP, angle(firstParallel), angle(secondParallel)
	}
	if c.Method == geo.Unknown || c.Datum.Radius == 0 || math.IsNaN(c.Lon0+c.Lat0+c.FalseEasting+c.FalseNorthing) {
		return geo.CRS{}
	}
	return c.Essential()
}

// centres returns the coordinates of a dimension of that many cells, or nil if the grid does not tell them.
// The axis is 0 for XDim and 1 for YDim.
func (s *Structure) centres(axis, count int) []float64 {
	first, last := s.number("UpperLeftPointMtrs", axis), s.number("LowerRightMtrs", axis)
	switch s.projection() {
	case "GEO":
		// Some producers write plain degrees. As packed ones they would all be within minutes of 0, 0.
		const fullCircle = 360
		if s.largestCorner() > fullCircle {
			first, last = unpackDegrees(first), unpackDegrees(last)
		}
	case "BCEA", "SOM": // their corners are not coordinates of the projection, or those of one block only
		return nil
	}
	// Producers disagree on what another origin means for the order of the rows.
	startsUpperLeft := strings.HasSuffix(cmp.Or(s.settings["GridOrigin"], "UL"), "UL")
	const maxCells = 1 << 24
	isWhole := s.number(gridDims[axis], 0) == float64(count) && count <= maxCells
	if span := last - first; !startsUpperLeft || !isWhole || span == 0 || math.IsNaN(span) || math.IsInf(span, 0) {
		return nil
	}
	offset := 0.5
	if strings.HasSuffix(s.settings["PixelRegistration"], "CORNER") {
		offset = 0
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = first + (last-first)*(float64(i)+offset)/float64(count)
	}
	return values
}

func (s *Structure) largestCorner() (largest float64) {
	for axis := range gridDims {
		first, last := s.number("UpperLeftPointMtrs", axis), s.number("LowerRightMtrs", axis)
		largest = max(largest, math.Abs(first), math.Abs(last))
	}
	return largest
}

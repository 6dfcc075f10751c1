package hdf5

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor/geo"
)

// eosGrid is one grid in the StructMetadata of an HDF-EOS5 file, which is text in the Object Description Language.
type eosGrid struct {
	// settings are the grid's own, such as GridName and Projection.
	settings map[string]string
	// fields has the names of each field's dimensions.
	fields map[string][]string
}

// parseStructMetadata returns the grids. It passes over the swaths, whose places are arrays of the file.
func parseStructMetadata(text string) (grids []*eosGrid) {
	const gridDepth = 2 // GridStructure, then GRID_1
	var open []string
	var field string
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(strings.ReplaceAll(value, `"`, ""))
		inGrids := len(open) > 0 && open[0] == "GridStructure"
		switch {
		case key == "GROUP" || key == "OBJECT":
			if open = append(open, value); inGrids && len(open) == gridDepth {
				grids = append(grids, &eosGrid{map[string]string{}, map[string][]string{}})
			}
		case key == "END_GROUP" || key == "END_OBJECT":
			open = open[:max(len(open)-1, 0)]
		case !inGrids || len(open) < gridDepth:
		case len(open) == gridDepth:
			grids[len(grids)-1].settings[key] = value
		case key == "DataFieldName":
			field = value
		case key == "DimList":
			grids[len(grids)-1].fields[field] = splitList(value)
		}
	}
	return grids
}

func splitList(text string) []string {
	return strings.Split(strings.ReplaceAll(strings.Trim(text, "()"), " ", ""), ",")
}

// number returns an element of a setting, which is NaN if it is missing.
func (g *eosGrid) number(key string, index int) float64 {
	if list := splitList(g.settings[key]); index < len(list) {
		if value, err := strconv.ParseFloat(list[index], 64); err == nil {
			return value
		}
	}
	return math.NaN()
}

// unpackDegrees reads an angle of the form DDDMMMSSS.SS.
func unpackDegrees(packed float64) float64 {
	seconds := math.Mod(packed, 1e3)
	minutes := math.Mod(math.Trunc(packed/1e3), 1e3)
	return math.Trunc(packed/1e6) + minutes/60 + seconds/3600
}

func (g *eosGrid) projection() string {
	return strings.TrimPrefix(strings.TrimPrefix(g.settings["Projection"], "HE5_"), "GCTP_")
}

// system reads the projection's parameters, which are those of the General Cartographic Transformation Package.
// It returns the zero value for a projection or an ellipsoid that is not supported.
func (g *eosGrid) system() geo.CRS {
	const major, minor, longitude, latitude, easting, northing = 0, 1, 4, 5, 6, 7
	const wgs84, wgs84Sphere = 4326, 12
	parameter := func(index int) float64 { return g.number("ProjParams", index) }
	c := geo.CRS{
		Lon0: unpackDegrees(parameter(longitude)), Lat0: unpackDegrees(parameter(latitude)),
		FalseEasting: parameter(easting), FalseNorthing: parameter(northing),
	}
	// The second parameter is the minor axis, or the square of the eccentricity, or 0 for a sphere.
	switch radius, shape := parameter(major), math.Abs(parameter(minor)); {
	case radius > 0 && shape > 1:
		c.Datum = geo.WithAxes(radius, shape)
	case radius > 0 && shape < 1:
		c.Datum = geo.WithAxes(radius, radius*math.Sqrt(1-shape))
	case g.number("SphereCode", 0) == wgs84Sphere:
		c.Datum, _ = geo.KnownDatum(wgs84)
	}
	switch zone := g.number("ZoneCode", 0); g.projection() {
	case "GEO":
		return geo.FromEPSG(wgs84)
	case "UTM":
		if g.number("SphereCode", 0) == wgs84Sphere && zone >= 1 && zone <= 60 {
			return geo.FromEPSG(32600 + int(zone))
		}
		if g.number("SphereCode", 0) == wgs84Sphere && zone <= -1 && zone >= -60 {
			return geo.FromEPSG(32700 - int(zone))
		}
	case "SNSOID":
		c.Method = geo.Sinusoidal
	case "LAMAZ":
		c.Method = geo.LambertAzimuthal
	case "PS":
		c.Method, c.Lat1 = geo.PolarStereographic, c.Lat0
	}
	if c.Method == geo.Unknown || c.Datum.Radius == 0 || math.IsNaN(c.Lon0+c.Lat0+c.FalseEasting+c.FalseNorthing) {
		return geo.CRS{}
	}
	return c.Essential()
}

// centres returns the coordinates of a dimension of that many cells, or nil if the grid does not tell them.
// The axis is 0 for XDim and 1 for YDim.
func (g *eosGrid) centres(axis, count int) []float64 {
	first, last := g.number("UpperLeftPointMtrs", axis), g.number("LowerRightMtrs", axis)
	if g.projection() == "GEO" {
		first, last = unpackDegrees(first), unpackDegrees(last)
	}
	// Producers disagree on what another origin means for the order of the rows.
	startsUpperLeft := strings.HasSuffix(cmp.Or(g.settings["GridOrigin"], "UL"), "UL")
	const maxCells = 1 << 24
	isWhole := g.number(eosDims[axis], 0) == float64(count) && count <= maxCells
	if span := last - first; !startsUpperLeft || !isWhole || span == 0 || math.IsNaN(span) || math.IsInf(span, 0) {
		return nil
	}
	offset := 0.5
	if strings.HasSuffix(g.settings["PixelRegistration"], "CORNER") {
		offset = 0
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = first + (last-first)*(float64(i)+offset)/float64(count)
	}
	return values
}

var eosDims = [2]string{"XDim", "YDim"}

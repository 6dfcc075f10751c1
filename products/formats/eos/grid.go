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

// centres returns the coordinates of a dimension of that many cells, or nil if the grid does not tell them.
// The axis is 0 for XDim and 1 for YDim.
func (s *Structure) centres(axis, count int) []float64 {
	first, last := s.edges(axis)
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
	span := last - first
	hasExtent := span != 0 && !math.IsNaN(span) && !math.IsInf(span, 0)
	if !startsUpperLeft || !isWhole || !hasExtent {
		return nil
	}
	offset := 0.5
	if strings.HasSuffix(s.settings["PixelRegistration"], "CORNER") {
		offset = 0
	}
	values := make([]float64, count)
	for i := range values {
		values[i] = first + span*(float64(i)+offset)/float64(count)
	}
	return values
}

// edges returns the outer edges of an axis, as they are written.
func (s *Structure) edges(axis int) (first, last float64) {
	return s.number("UpperLeftPointMtrs", axis), s.number("LowerRightMtrs", axis)
}

func (s *Structure) largestCorner() (largest float64) {
	for axis := range gridDims {
		first, last := s.edges(axis)
		largest = max(largest, math.Abs(first), math.Abs(last))
	}
	return largest
}

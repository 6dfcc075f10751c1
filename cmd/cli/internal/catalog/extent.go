package catalog

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
)

const (
	// maxValues is the largest coordinate that is read, and listedValues the longest whose values are listed.
	maxValues    = 1 << 24
	listedValues = 200
)

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) })
}

// measured describes a dimension by the values of its coordinate.
func measured(values []float64, stored ingestor.DataType) object {
	if stored == ingestor.Float32 {
		for i, value := range values {
			values[i], _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64) // so that 0.1 stays 0.1
		}
	}
	described := object{"type": "other", "extent": []float64{slices.Min(values), slices.Max(values)}, "step": nil}
	step, even := (values[len(values)-1]-values[0])/float64(len(values)-1), len(values) > 1
	for i, value := range values {
		even = even && math.Abs(value-values[0]-float64(i)*step) <= math.Abs(step)/100
	}
	if even {
		described["step"] = math.Abs(step)
	} else if len(values) <= listedValues {
		described["values"] = values
	}
	return described
}

// referenceSystem is the EPSG code or the well-known text of the grid that has a dimension, or nil.
func referenceSystem(group geo.Group, dim string) (any, error) {
	grids, err := group.Grids()
	for _, v := range group.Variables {
		grid := grids[v]
		if grid == nil || !slices.Contains(grid.Dims[:], dim) {
			continue
		}
		if grid.System.EPSG != 0 {
			return grid.System.EPSG, nil
		}
		if text := cmp.Or(grid.System.WKT2(), grid.System.WKT()); text != "" {
			return text, nil
		}
	}
	return nil, err
}

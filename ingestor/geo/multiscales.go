package geo

import (
	"maps"
	"strconv"
	"strings"

	"github.com/firecube/firecube/ingestor"
)

// Coarsened returns the attributes that Georeference gave an array or a grid mapping, for
// the grid that has the same corner and whose cells each join factor by factor of its own.
func Coarsened(attrs ingestor.Attrs, factor int) ingestor.Attrs {
	coarse := maps.Clone(attrs)
	scaled := func(t Transform) Transform {
		f := float64(factor)
		return Transform{t[0], t[1] * f, t[2] * f, t[3], t[4] * f, t[5] * f}
	}
	if t := geoTransformIn(attrs); t != nil {
		coarse["GeoTransform"] = scaled(*t).geoTransform()
	}
	if t, shape := spatialTransformIn(attrs), numbersIn(attrs, "spatial:shape"); t != nil && len(shape) == 2 {
		cells := [2]int{ingestor.CeilDiv(int(shape[0]), factor), ingestor.CeilDiv(int(shape[1]), factor)}
		scaled(*t).setSpatial(coarse, cells)
	}
	return coarse
}

// Multiscales returns the attributes of a group whose children 0 to levels each halve the one before,
// as Zarr's multiscales convention has them. finest are those of an array of the group 0.
// scale has the factor along each of its dimensions, or is nil to leave that unsaid.
func Multiscales(finest ingestor.Attrs, levels int, scale []float64) ingestor.Attrs {
	var layout []any
	for level := range levels + 1 {
		entry, transform := map[string]any{"asset": strconv.Itoa(level)}, map[string]any{}
		if scale != nil {
			transform["scale"], transform["translation"] = scale, make([]float64, len(scale))
		}
		if level > 0 {
			entry["derived_from"], entry["transform"] = strconv.Itoa(level-1), transform
		}
		if coarse := Coarsened(finest, 1<<level); coarse["spatial:transform"] != nil {
			entry["spatial:shape"], entry["spatial:transform"] = coarse["spatial:shape"], coarse["spatial:transform"]
		}
		layout = append(layout, entry)
	}
	attrs := ingestor.Attrs{"multiscales": map[string]any{"layout": layout, "resampling_method": "average"}}
	for name, value := range finest {
		if strings.HasPrefix(name, "proj:") || strings.HasPrefix(name, "spatial:") {
			attrs[name] = value
		}
	}
	own := convention("multiscales", "d35379db-88df-4056-af3a-620245f8e347", "Multiscale layout of zarr datasets")
	others, _ := finest["zarr_conventions"].([]any)
	attrs["zarr_conventions"] = append([]any{own}, others...)
	return attrs
}

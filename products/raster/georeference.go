package raster

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/formats/tiff"
)

const gridMapping = "spatial_ref"

// georeference adds the coordinates of pixel centres and the grid mapping. With no
// transform they count pixels, as in GDAL.
func georeference(dataset *ingestor.Dataset, data *ingestor.Variable, place tiff.Georeference, system *geo.CRS) {
	height, width := data.Shape[len(data.Shape)-2], data.Shape[len(data.Shape)-1]
	if system == nil {
		system = new(geo.CRS)
	}
	xAttrs, yAttrs := system.AxisAttrs()
	mapping, t := system.Variable(gridMapping), place.Transform
	if wkt := system.WKT(); wkt != "" && system.EPSG == 0 {
		// rioxarray reads this attribute first, so it must never agree with a cube that states a code there.
		mapping.Attrs["spatial_ref"] = wkt
	}
	if t == nil {
		t = []float64{0, 1, 0, 0, 0, 1}
		addControlPoints(dataset, data, place.ControlPoints, mapping.Attrs)
		xAttrs, yAttrs = ingestor.Attrs{"long_name": "column"}, ingestor.Attrs{"long_name": "row"}
	} else {
		if min(width, height) == 1 { // the centre of a single row or column does not tell its size
			mapping.Attrs["GeoTransform"] = strings.Trim(fmt.Sprint(t), "[]")
		}
		data.Attrs["grid_mapping"] = gridMapping
		addCoordinate(dataset, data, mapping)
	}
	if rotated := t[2] != 0 || t[4] != 0; rotated {
		addCoordinate(dataset, data, centres("xc", t[:3], height, width, xAttrs))
		addCoordinate(dataset, data, centres("yc", t[3:], height, width, yAttrs))
		return
	}
	y, x := axis("y", t[3], t[5], height, yAttrs), axis("x", t[0], t[1], width, xAttrs)
	dataset.Variables = append(dataset.Variables, y, x)
}

func axis(name string, edge, spacing float64, count int, attrs ingestor.Attrs) *ingestor.Variable {
	values := make([]float64, count)
	for i := range values {
		values[i] = edge + (float64(i)+0.5)*spacing
	}
	return ingestor.NewVariable(name, []string{name}, []int{count}, values, attrs)
}

// centres computes on demand one coordinate of every pixel of a rotated grid.
func centres(name string, t []float64, height, width int, attrs ingestor.Attrs) *ingestor.Variable {
	delete(attrs, "axis")
	read := func(region ingestor.Region, dst []byte) error {
		for i := range region.Len() {
			row, column := region.Start[0]+i/region.Shape[1], region.Start[1]+i%region.Shape[1]
			centre := t[0] + (float64(column)+0.5)*t[1] + (float64(row)+0.5)*t[2]
			binary.LittleEndian.PutUint64(dst[8*i:], math.Float64bits(centre))
		}
		return nil
	}
	return &ingestor.Variable{
		Name: name, Dims: []string{"y", "x"}, Shape: []int{height, width},
		Type: ingestor.Float64, Attrs: attrs, Data: ingestor.ReaderFunc(read),
	}
}

// addControlPoints keeps them as coordinates, whose x and y have the attributes of their system.
func addControlPoints(dataset *ingestor.Dataset, data *ingestor.Variable, points []float64, system ingestor.Attrs) {
	for part, name := range []string{"gcp_column", "gcp_row", "", "gcp_x", "gcp_y", "gcp_z"} {
		var values []float64
		for i := part; i < len(points) && name != ""; i += 6 {
			values = append(values, points[i])
		}
		var attrs ingestor.Attrs
		if name == "gcp_x" || name == "gcp_y" {
			attrs = system
		}
		if values != nil {
			addCoordinate(dataset, data, ingestor.NewVariable(name, []string{"gcp"}, []int{len(values)}, values, attrs))
		}
	}
}

package raster

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/products/formats/tiff"
)

// Coordinates returns those that an image of a size and a place gets, and
// the attributes that tie a variable over y and x to them.
func Coordinates(height, width int, transform geo.Transform, system geo.CRS) ([]*ingestor.Variable, ingestor.Attrs) {
	var dataset ingestor.Dataset
	data := &ingestor.Variable{Shape: []int{height, width}, Attrs: ingestor.Attrs{}}
	georeference(&dataset, data, tiff.Georeference{Transform: transform[:]}, &system)
	return dataset.Variables, data.Attrs
}

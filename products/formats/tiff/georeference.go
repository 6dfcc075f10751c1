package tiff

import (
	"fmt"
	"math"
	"slices"
)

// Georeference places an image, as GDAL does: pixel positions count from the outer corner of the first pixel.
type Georeference struct {
	// Transform gives x = [0] + column*[1] + row*[2] and y = [3] + column*[4] + row*[5].
	// It is nil if the file has none.
	Transform []float64
	// ControlPoints stand in for a transform, each as column, row, 0, x, y, z.
	ControlPoints []float64
	// PixelIsPoint says that a value is a sample at its pixel's centre, not a mean over it.
	PixelIsPoint bool
	keys         geoKeys
}

// Georeference reads the GeoTIFF tags.
func (m *Image) Georeference() (Georeference, error) { return m.directory.georeference() }

// Georeference reads those of a page that need not hold an image, as that of a GeoJP2 box does not.
func (f *File) Georeference(page int) (Georeference, error) { return f.pages[page].georeference() }

func (d *directory) georeference() (Georeference, error) {
	g := Georeference{keys: d.geoKeys()}
	g.PixelIsPoint = g.keys.number(keyRasterType) == 2
	shift := 0.0
	if g.PixelIsPoint {
		shift = 0.5
	}
	switch scale, ties, matrix := d.floats(tagPixelScale), d.floats(tagTiepoints), d.floats(tagTransformation); {
	case len(scale) >= 2 && scale[0] != 0 && scale[1] != 0 && len(ties) >= 6:
		height := -math.Abs(scale[1]) // GDAL takes a negative scale for a writer's slip
		g.Transform = []float64{ties[3] - ties[0]*scale[0], scale[0], 0, ties[4] - ties[1]*height, 0, height}
	case len(matrix) == 16:
		g.Transform = []float64{matrix[3], matrix[0], matrix[1], matrix[7], matrix[4], matrix[5]}
	case len(ties) >= 6:
		g.ControlPoints = ties[:len(ties)/6*6]
		for point := range slices.Chunk(g.ControlPoints, 6) {
			point[0], point[1] = point[0]+shift, point[1]+shift
		}
	}
	if t := g.Transform; t != nil {
		t[0], t[3] = t[0]-shift*(t[1]+t[2]), t[3]-shift*(t[4]+t[5])
		if sum := t[0] + t[3]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return g, fmt.Errorf("its transform %v is corrupt", t)
		}
	}
	return g, d.err
}

// heightScale is the scale and offset that GDAL keeps among these tags for one band with a vertical system.
func (d *directory) heightScale() (scale, offset float64) {
	scales, ties := d.floats(tagPixelScale), d.floats(tagTiepoints)
	keys := d.geoKeys()
	hasVerticalSystem := keys.revision >= 1 && keys.number(keyVertical) != 0
	if !hasVerticalSystem || len(scales) < 3 || scales[2] == 0 || len(ties) < 6 {
		return 1, 0
	}
	return scales[2], ties[5] - ties[2]*scales[2]
}

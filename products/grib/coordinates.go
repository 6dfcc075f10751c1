package grib

import (
	"sync"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

const gridMapping = "spatial_ref"

// coordinateNames are closed to parameters.
var coordinateNames = []string{
	"time", "valid_time", "step", "number", "latitude", "longitude", "x", "y", "values", gridMapping,
}

// frame is dimensions with their sizes and the variables that describe them.
type frame struct {
	dims      []string
	shape     []int
	variables []*ingestor.Variable
	// auxiliary names the variables that a coordinates attribute has to list.
	auxiliary []string
	// index gives a field's place along the dimensions, in C order.
	index func(field) int
}

func (f *frame) size() int { return ingestor.Whole(f.shape).Len() }

func (f *frame) indexOf(of field) int {
	if f.index == nil {
		return 0
	}
	return f.index(of)
}

func (f *frame) addDim(name string, size int) {
	f.dims, f.shape = append(f.dims, name), append(f.shape, size)
}

func (f *frame) addAuxiliary(v *ingestor.Variable) {
	f.variables, f.auxiliary = append(f.variables, v), append(f.auxiliary, v.Name)
}

func addDimension[T ingestor.Number](f *frame, name string, values []T, attrs ingestor.Attrs) {
	f.addDim(name, len(values))
	f.variables = append(f.variables, ingestor.NewVariable(name, []string{name}, []int{len(values)}, values, attrs))
}

// geometry returns a grid's frame. The run's items share its values, which are computed once.
type geometry func() frame

func newGeometry(grid *gribfile.Grid) geometry {
	return sync.OnceValue(func() frame {
		var f frame
		x, y := grid.CRS.AxisAttrs()
		switch {
		case grid.IsList():
			f.addDim("values", grid.Nx)
		case grid.CRS.Method == geo.Geographic:
			addDimension(&f, "latitude", grid.Ys(), y)
			addDimension(&f, "longitude", grid.Xs(), x)
		default:
			addDimension(&f, "y", grid.Ys(), y)
			addDimension(&f, "x", grid.Xs(), x)
		}
		if grid.HasPositions() && (grid.IsList() || grid.CRS.Method != geo.Geographic) {
			f.addPositions(grid)
		}
		if !grid.IsList() {
			f.addAuxiliary(grid.CRS.Variable(gridMapping))
		}
		return f
	})
}

func (f *frame) addPositions(grid *gribfile.Grid) {
	dims, shape := f.dims, f.shape
	positions := sync.OnceValue(func() [2]ingestor.Reader {
		lons, lats := grid.Positions()
		return [2]ingestor.Reader{
			ingestor.NewVariable("", dims, shape, lats, nil).Data,
			ingestor.NewVariable("", dims, shape, lons, nil).Data,
		}
	})
	for i, name := range []string{"latitude", "longitude"} {
		read := func(region ingestor.Region, dst []byte) error { return positions()[i].Read(region, dst) }
		f.addAuxiliary(&ingestor.Variable{
			Name: name, Dims: dims, Shape: shape, Type: ingestor.Float64,
			Attrs: ingestor.Attrs{"standard_name": name, "units": []string{"degrees_north", "degrees_east"}[i]},
			Data:  ingestor.ReaderFunc(read),
		})
	}
}

func timeAttrs(standardName, longName string) ingestor.Attrs {
	return ingestor.Attrs{
		"standard_name": standardName, "long_name": longName,
		"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian",
	}
}

// durationAttrs has the dtype by which xarray decodes a duration.
func durationAttrs(longName string) ingestor.Attrs {
	return ingestor.Attrs{"long_name": longName, "units": "seconds", "dtype": "timedelta64[ns]"}
}

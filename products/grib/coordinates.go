package grib

import (
	"slices"
	"sync"
	"time"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/geo"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

const gridMapping = "spatial_ref"

// coordinateNames are closed to parameters.
var coordinateNames = []string{"time", "valid_time", "step", "number", "latitude", "longitude", "x", "y", "values", gridMapping}

// frame is dimensions with their sizes and the variables that describe them.
type frame struct {
	dims      []string
	shape     []int
	variables []*ingestor.Variable
	// auxiliary names the variables that a coordinates attribute has to list.
	auxiliary []string
}

func (f *frame) addDim(name string, size int) {
	f.dims, f.shape = append(f.dims, name), append(f.shape, size)
}

func (f *frame) addAuxiliary(v *ingestor.Variable) {
	f.variables, f.auxiliary = append(f.variables, v), append(f.auxiliary, v.Name)
}

// addAxis adds a dimension, or as in cfgrib a scalar coordinate if there is one value.
func addAxis[T ingestor.Number](f *frame, name string, values []T, attrs ingestor.Attrs) {
	if len(values) == 1 {
		f.addAuxiliary(ingestor.NewVariable(name, nil, nil, values, attrs))
		return
	}
	addDimension(f, name, values, attrs)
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
		return [2]ingestor.Reader{ingestor.NewVariable("", dims, shape, lats, nil).Data, ingestor.NewVariable("", dims, shape, lons, nil).Data}
	})
	for i, name := range []string{"latitude", "longitude"} {
		f.addAuxiliary(&ingestor.Variable{
			Name: name, Dims: dims, Shape: shape, Type: ingestor.Float64,
			Attrs: ingestor.Attrs{"standard_name": name, "units": []string{"degrees_north", "degrees_east"}[i]},
			Data:  ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error { return positions()[i].Read(region, dst) }),
		})
	}
}

func timeAttrs(standardName, longName string) ingestor.Attrs {
	return ingestor.Attrs{"standard_name": standardName, "long_name": longName, "units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian"}
}

// durationAttrs has the dtype by which xarray decodes a duration.
func durationAttrs(longName string) ingestor.Attrs {
	return ingestor.Attrs{"long_name": longName, "units": "seconds", "dtype": "timedelta64[ns]"}
}

// timeFrame holds the time and the step.
func (l *layout) timeFrame(g *group, times []int64) frame {
	var f frame
	if l.byValidTime {
		addDimension(&f, "time", times, timeAttrs("time", "time at which a field is valid"))
		return f
	}
	addDimension(&f, "time", times, timeAttrs("forecast_reference_time", "initial time of forecast"))
	var steps, valid []int64
	for _, step := range g.steps.values {
		steps = append(steps, int64(step/time.Second))
	}
	for _, t := range times {
		for _, step := range steps {
			valid = append(valid, t+step)
		}
	}
	attrs := durationAttrs("time since forecast_reference_time")
	attrs["standard_name"] = "forecast_period"
	addAxis(&f, "step", steps, attrs)
	f.addAuxiliary(ingestor.NewVariable("valid_time", f.dims, f.shape, valid, timeAttrs("time", "time at which a field is valid")))
	return f
}

func (g *group) memberFrame() frame {
	var f frame
	var members []int64
	for _, member := range g.members.values {
		members = append(members, int64(member))
	}
	if members != nil {
		addAxis(&f, "number", members, ingestor.Attrs{"standard_name": "realization", "long_name": "ensemble member"})
	}
	return f
}

// levelFrame labels a layer by its first surface, and gives both as bounds.
func (g *group) levelFrame() frame {
	var f frame
	var firsts, bounds []float64
	for _, level := range g.levels.values {
		firsts, bounds = append(firsts, level.First), append(bounds, level.First, level.Second)
	}
	attrs := ingestor.Attrs{}
	if g.kind.Units != "" {
		attrs["units"] = g.kind.Units
	}
	if g.kind.Units == "hPa" {
		attrs["standard_name"], attrs["positive"] = "air_pressure", "down"
	}
	if g.vertical != nil {
		attrs["GRIB_pv"] = g.vertical
	}
	addAxis(&f, g.kind.Name, firsts, attrs)
	if g.kind.Layer {
		attrs["bounds"] = g.kind.Name + "_bounds"
		f.addAuxiliary(ingestor.NewVariable(g.kind.Name+"_bounds", append(slices.Clone(f.dims), "bounds"), append(slices.Clone(f.shape), 2), bounds, nil))
	}
	return f
}

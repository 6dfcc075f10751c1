package grib

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// axis maps each value to its index, once it is sorted.
type axis[T comparable] struct {
	index  map[T]int
	values []T
}

func (a *axis[T]) add(values ...T) {
	if a.index == nil {
		a.index = map[T]int{}
	}
	for _, value := range values {
		a.index[value] = 0
	}
}

func (a *axis[T]) has(value T) bool {
	_, found := a.index[value]
	return found
}

func (a *axis[T]) sort(compare func(a, b T) int) {
	a.values = slices.SortedFunc(maps.Keys(a.index), compare)
	for i, value := range a.values {
		a.index[value] = i
	}
}

// axisOf returns the sorted values that some fields have.
func axisOf[T comparable](fields []field, value func(field) T, compare func(a, b T) int) axis[T] {
	var a axis[T]
	for _, f := range fields {
		a.add(value(f))
	}
	a.sort(compare)
	return a
}

// growth says how the cube adds labels to a dimension.
type growth struct {
	// order is a value of ingestor.AttrLabels.
	order string
	room  []float64
}

// fixed is the growth of a dimension that every item has whole.
var fixed growth

// addAxis adds a dimension. As in cfgrib, one that is fixed at one value is a scalar coordinate.
func addAxis[T ingestor.Number](f *frame, name string, values []T, attrs ingestor.Attrs, grows growth) {
	if grows.order == "" && len(values) == 1 {
		f.addAuxiliary(ingestor.NewVariable(name, nil, nil, values, attrs))
		return
	}
	if grows.order != "" {
		attrs[ingestor.AttrLabels] = grows.order
	}
	if len(grows.room) > 0 {
		attrs[ingestor.AttrRoom] = grows.room
	}
	addDimension(f, name, values, attrs)
}

// clock splits the time at which a field is valid into a time and a step.
type clock struct{ byValidTime bool }

// time is a field's place on the time axis, in seconds from 1970.
func (c clock) time(f *gribfile.Field) int64 { return f.Reference.Add(f.Step - c.step(f)).Unix() }

func (c clock) step(f *gribfile.Field) time.Duration {
	if c.byValidTime {
		return 0
	}
	return f.Step
}

// timeFrame holds the times of the fields, and the steps.
func (c clock) timeFrame(fields []field, steps axis[time.Duration], grows growth) frame {
	times := axisOf(fields, func(f field) int64 { return c.time(f.Field) }, cmp.Compare)
	f := frame{index: func(f field) int {
		return times.index[c.time(f.Field)]*len(steps.values) + steps.index[c.step(f.Field)]
	}}
	validAttrs := timeAttrs("time", "time at which a field is valid")
	if c.byValidTime {
		addDimension(&f, "time", times.values, validAttrs)
		return f
	}
	addDimension(&f, "time", times.values, timeAttrs("forecast_reference_time", "initial time of forecast"))
	var seconds, valid []int64
	for _, step := range steps.values {
		seconds = append(seconds, int64(step/time.Second))
	}
	for _, t := range times.values {
		for _, step := range seconds {
			valid = append(valid, t+step)
		}
	}
	attrs := durationAttrs("time since forecast_reference_time")
	attrs["standard_name"] = "forecast_period"
	addAxis(&f, "step", seconds, attrs, grows)
	f.addAuxiliary(ingestor.NewVariable("valid_time", f.dims, f.shape, valid, validAttrs))
	return f
}

func memberFrame(members axis[int], grows growth) frame {
	f := frame{index: func(f field) int { return members.index[f.Member] }}
	var numbers []int64
	for _, member := range members.values {
		numbers = append(numbers, int64(member))
	}
	if numbers != nil {
		attrs := ingestor.Attrs{"standard_name": "realization", "long_name": "ensemble member"}
		addAxis(&f, "number", numbers, attrs, grows)
	}
	return f
}

// levelOrder has pressures run from the ground up, as in cfgrib.
func levelOrder(kind gribfile.LevelKind) string {
	if kind.Units == "hPa" {
		return ingestor.Descending
	}
	return ingestor.Ascending
}

func compareLevels(a, b gribfile.Level) int {
	if levelOrder(a.Kind) == ingestor.Descending {
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Second, b.Second))
}

// levelFrame labels a layer by its first surface, and gives both as bounds.
func levelFrame(kind gribfile.LevelKind, levels axis[gribfile.Level], vertical []float64, grows growth) frame {
	f := frame{index: func(f field) int { return levels.index[f.Level] }}
	var firsts, bounds []float64
	for _, level := range levels.values {
		firsts, bounds = append(firsts, level.First), append(bounds, level.First, level.Second)
	}
	attrs := ingestor.Attrs{}
	if kind.Units != "" {
		attrs["units"] = kind.Units
	}
	if kind.Units == "hPa" {
		attrs["standard_name"], attrs["positive"] = "air_pressure", "down"
	}
	if vertical != nil {
		attrs["GRIB_pv"] = vertical
	}
	addAxis(&f, kind.Name, firsts, attrs, grows)
	if kind.Layer {
		attrs["bounds"] = kind.Name + "_bounds"
		dims, shape := append(slices.Clone(f.dims), "bounds"), append(slices.Clone(f.shape), 2)
		f.addAuxiliary(ingestor.NewVariable(kind.Name+"_bounds", dims, shape, bounds, nil))
	}
	return f
}

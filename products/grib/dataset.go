package grib

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// rootOf returns an item's groups as one dataset. A group with no name is the root.
func rootOf(groups []*ingestor.Dataset) *ingestor.Dataset {
	slices.SortFunc(groups, func(a, b *ingestor.Dataset) int { return strings.Compare(a.Name, b.Name) })
	if groups[0].Name == "" {
		return groups[0]
	}
	return &ingestor.Dataset{Attrs: maps.Clone(groups[0].Attrs), Groups: groups}
}

// partition sorts fields into heaps by a key.
func partition[K comparable](fields []field, key func(field) K) map[K][]field {
	heaps := map[K][]field{}
	for _, f := range fields {
		k := key(f)
		heaps[k] = append(heaps[k], f)
	}
	return heaps
}

// spell writes a duration in its largest whole unit.
func spell(d time.Duration) string {
	switch {
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d%time.Minute == 0:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", d/time.Second)
}

// assembly makes the variables of one group of one item.
type assembly struct {
	ctx              ingestor.Context
	scratch          *rawdata.Scratch
	grid             *gribfile.Grid
	when, who, where frame
	// shared says that other items may fill the places for which this one has no field.
	shared bool
}

// heap is an item's fields of one variable.
type heap struct {
	name    string
	fields  []field
	height  frame
	attrs   ingestor.Attrs
	float64 bool
}

// newGroup returns a group that has its coordinates.
func (a *assembly) newGroup(name string, first field, heights ...frame) *ingestor.Dataset {
	attrs := ingestor.Attrs{"Conventions": "CF-1.8", "GRIB_edition": first.Edition, "GRIB_centre": first.Centre}
	dataset := &ingestor.Dataset{Name: name, Time: "time", Attrs: attrs}
	for _, f := range slices.Concat([]frame{a.when, a.who}, heights, []frame{a.where}) {
		for _, v := range f.variables {
			own := *v // items share the geometry, and a transform may change what it is given
			own.Attrs = maps.Clone(v.Attrs)
			dataset.Variables = append(dataset.Variables, &own)
		}
	}
	return dataset
}

// variables returns a parameter's variable and, for a statistic, the periods that it is taken over.
func (a *assembly) variables(h heap) []*ingestor.Variable {
	var who frame
	if h.fields[0].InEnsemble {
		who = a.who
	}
	v := &ingestor.Variable{
		Name: h.name, Type: ingestor.Float32, Attrs: h.attrs,
		Dims:  slices.Concat(a.when.dims[:1], who.dims, a.when.dims[1:], h.height.dims, a.where.dims),
		Shape: slices.Concat(a.when.shape[:1], who.shape, a.when.shape[1:], h.height.shape, a.where.shape),
	}
	if h.float64 {
		v.Type = ingestor.Float64
	}
	v.Chunks = append(slices.Repeat([]int{1}, len(v.Dims)-len(a.where.dims)), a.where.shape...)
	data := &stack{
		ctx: a.ctx, grid: a.grid, shape: v.Shape, chunks: v.Chunks, size: v.Type.Size(), fields: map[int]field{},
	}
	v.Data, v.Streamed = data, a.grid.Points()*data.size > rawdata.MaxWholeChunk
	if v.Streamed {
		data.scratch = a.scratch
	}

	steps := a.when.size() / a.when.shape[0]
	for _, f := range h.fields {
		moment := a.when.indexOf(f)
		index := moment/steps*who.size() + who.indexOf(f)
		index = index*steps + moment%steps
		index = index*h.height.size() + h.height.indexOf(f)
		v.Unsupported = cmp.Or(v.Unsupported, f.Unsupported)
		if v.Unsupported == nil {
			v.Unsupported = data.put(index, f)
		}
	}
	a.markSparse(v)

	variables := []*ingestor.Variable{v}
	auxiliary := slices.Concat(a.when.auxiliary, who.auxiliary, h.height.auxiliary, a.where.auxiliary)
	if h.fields[0].StepType != "instant" {
		periods := a.periods(h)
		v.Unsupported = cmp.Or(periods.Unsupported, v.Unsupported) // it explains why two fields met
		variables, auxiliary = append(variables, periods), append(auxiliary, periods.Name)
	}
	v.Attrs["coordinates"] = strings.Join(auxiliary, " ")
	return variables
}

// periods returns the variable that says how long a period a statistic covers at each time and step.
func (a *assembly) periods(h heap) *ingestor.Variable {
	seconds := slices.Repeat([]float64{math.NaN()}, a.when.size())
	var clash error
	for _, f := range h.fields {
		known := &seconds[a.when.indexOf(f)]
		if a.shared && !math.IsNaN(*known) && *known != f.Period.Seconds() {
			shorter := min(f.Period, time.Duration(*known)*time.Second)
			clash = fmt.Errorf("two periods of %s end at step %s; ingest all the files into a new target "+
				"with `--periods %s`, or pick one with --filter", h.name, spell(f.Step), spell(shorter))
		}
		*known = f.Period.Seconds()
	}
	attrs := durationAttrs("length of the period, ending at the valid time, over which " + h.name + " is taken")
	v := ingestor.NewVariable(h.name+"_period", a.when.dims, a.when.shape, seconds, attrs)
	v.Unsupported = clash
	a.markSparse(v)
	return v
}

// markSparse marks a variable with no gaps too, since its fields may lie in the gaps of another item.
func (a *assembly) markSparse(v *ingestor.Variable) {
	if a.shared {
		v.Attrs[ingestor.AttrSparse] = "true"
	}
}

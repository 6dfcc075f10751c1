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
	"github.com/firecube/firecube/products/formats/rawdata"
)

// dataset returns an item's fields: at the root if the run has one group of them.
func (l *layout) dataset(ctx ingestor.Context, fields []field) *ingestor.Dataset {
	byGroup := map[*group][]field{}
	for _, f := range fields {
		g := l.groupOf(f.Field)
		byGroup[g] = append(byGroup[g], f)
	}
	scratch := rawdata.NewScratch(ctx)
	root := &ingestor.Dataset{Release: scratch.Close}
	for _, g := range slices.SortedFunc(maps.Keys(byGroup), func(a, b *group) int { return strings.Compare(a.name, b.name) }) {
		dataset := l.groupDataset(ctx, scratch, g, byGroup[g])
		if g.name == "" {
			dataset.Release = root.Release
			return dataset
		}
		root.Groups = append(root.Groups, dataset)
	}
	root.Attrs = globalAttrs(fields[0])
	return root
}

func globalAttrs(f field) ingestor.Attrs {
	return ingestor.Attrs{"Conventions": "CF-1.8", "GRIB_edition": f.Edition, "GRIB_centre": f.Centre}
}

func (l *layout) groupDataset(ctx ingestor.Context, scratch *rawdata.Scratch, g *group, fields []field) *ingestor.Dataset {
	var times axis[int64]
	byName := map[string][]field{}
	for _, f := range fields {
		times.add(l.time(f.Field))
		for _, name := range g.series[keyOf(f.Field)].variableNames(f) {
			byName[name] = append(byName[name], f)
		}
	}
	times.sort(cmp.Compare)
	a := assembly{scratch, l, g, times, l.timeFrame(g, times.values), g.memberFrame(), g.levelFrame(), g.geometry()}

	dataset := &ingestor.Dataset{Name: g.name, Time: "time", Attrs: globalAttrs(fields[0])}
	for _, v := range slices.Concat(a.when.variables, a.who.variables, a.height.variables, a.where.variables) {
		own := *v // items share the geometry, and a transform may change what it is given
		own.Attrs = maps.Clone(v.Attrs)
		dataset.Variables = append(dataset.Variables, &own)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		dataset.Variables = append(dataset.Variables, a.variables(ctx, name, byName[name])...)
	}
	return dataset
}

// variableNames returns each variable whose period the field has. The first hour
// of a forecast is both a total since the start and the first of the hourly ones.
func (s *series) variableNames(f field) []string {
	bucket := s.name + "_" + spell(f.Period)
	switch {
	case !s.byPeriod:
		return []string{s.name}
	case f.Period != f.Step:
		return []string{bucket}
	case s.buckets.has(f.Period):
		return []string{s.name, bucket}
	}
	return []string{s.name}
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

// assembly is one group of one item.
type assembly struct {
	scratch                  *rawdata.Scratch
	layout                   *layout
	group                    *group
	times                    axis[int64]
	when, who, height, where frame
}

// variables returns a parameter's variable and, for a statistic, the periods that it is taken over.
func (a *assembly) variables(ctx ingestor.Context, name string, fields []field) []*ingestor.Variable {
	g, s := a.group, a.group.series[keyOf(fields[0].Field)]
	who, members := frame{}, 1
	if s.inEnsemble {
		who, members = a.who, len(g.members.values)
	}
	v := &ingestor.Variable{
		Name: name, Type: ingestor.Float32, Attrs: a.attrs(s),
		Dims:  slices.Concat(a.when.dims[:1], who.dims, a.when.dims[1:], a.height.dims, a.where.dims),
		Shape: slices.Concat(a.when.shape[:1], who.shape, a.when.shape[1:], a.height.shape, a.where.shape),
	}
	if s.float64 {
		v.Type = ingestor.Float64
	}
	v.Chunks = append(slices.Repeat([]int{1}, len(v.Dims)-len(a.where.dims)), a.where.shape...)
	data := &stack{ctx: ctx, grid: g.grid, shape: v.Shape, chunks: v.Chunks, size: v.Type.Size(), fields: map[int]field{}}
	if v.Data, v.Streamed = data, g.grid.Points()*data.size > rawdata.MaxWholeChunk; v.Streamed {
		data.scratch = a.scratch
	}

	steps := len(g.steps.values)
	periods := slices.Repeat([]float64{math.NaN()}, len(a.times.values)*steps)
	for _, f := range fields {
		t, step := a.times.index[a.layout.time(f.Field)], g.steps.index[a.layout.step(f.Field)]
		member := 0
		if s.inEnsemble {
			member = g.members.index[f.Member]
		}
		if v.Unsupported = cmp.Or(v.Unsupported, f.Unsupported); v.Unsupported == nil {
			v.Unsupported = data.put(((t*members+member)*steps+step)*len(g.levels.values)+g.levels.index[f.Level], f)
		}
		periods[t*steps+step] = f.Period.Seconds()
	}
	variables, auxiliary := []*ingestor.Variable{v}, slices.Concat(a.when.auxiliary, who.auxiliary, a.height.auxiliary, a.where.auxiliary)
	if s.stepType != "instant" {
		attrs := durationAttrs("length of the period, ending at the valid time, over which " + name + " is taken")
		variables = append(variables, ingestor.NewVariable(name+"_period", a.when.dims, a.when.shape, periods, attrs))
		auxiliary = append(auxiliary, name+"_period")
	}
	v.Attrs["coordinates"] = strings.Join(auxiliary, " ")
	return variables
}

func (a *assembly) attrs(s *series) ingestor.Attrs {
	g, parameter := a.group, s.example.Parameter
	attrs := ingestor.Attrs{
		"long_name": parameter.LongName, "GRIB_shortName": parameter.ShortName,
		"GRIB_typeOfLevel": g.kind.Name, "GRIB_stepType": s.stepType, "GRIB_gridType": g.grid.Kind,
	}
	for i, key := range codeKeys[s.example.Edition] {
		attrs["GRIB_"+key] = s.example.Code[i]
	}
	for key, text := range map[string]string{"units": parameter.Units, "standard_name": parameter.StandardName, "GRIB_variant": s.variant} {
		if text != "" {
			attrs[key] = text
		}
	}
	if parameter.ID != 0 {
		attrs["GRIB_paramId"] = parameter.ID
	}
	if s.example.GridRelative {
		attrs["GRIB_uvRelativeToGrid"] = 1
	}
	// The cube compares this where no coordinate would show that the points have moved.
	if attrs["GRIB_grid"] = g.grid.Kind; !g.grid.HasPositions() || g.vertical != nil {
		attrs["GRIB_grid"] = g.grid.Kind + " " + fingerprint(g.grid.Definition, g.vertical)
	}
	if !g.grid.IsList() {
		attrs["grid_mapping"] = gridMapping
	}
	return attrs
}

// codeKeys name the parts of a field's Code, by edition.
var codeKeys = [...][]string{1: {"table2Version", "indicatorOfParameter"}, 2: {"discipline", "parameterCategory", "parameterNumber"}}

package grib

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/firecube/firecube/ingestor"
	gribfile "github.com/firecube/firecube/products/formats/grib"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// sheet is an item's fields of one group.
type sheet struct {
	grid     *gribfile.Grid
	geometry geometry
	fields   []field
	byName   map[string][]field
}

// assemble returns a group with only the steps, members and levels that its fields have.
// The cube finds their places among those of other items.
func (p *Product) assemble(ctx ingestor.Context, scratch *rawdata.Scratch, group string, s *sheet) *ingestor.Dataset {
	inEnsemble := slices.DeleteFunc(slices.Clone(s.fields), func(f field) bool { return !f.InEnsemble })
	members := axisOf(inEnsemble, func(f field) int { return f.Member }, cmp.Compare)
	steps := axisOf(s.fields, func(f field) time.Duration { return p.clock().step(f.Field) }, cmp.Compare)
	a := assembly{
		ctx: ctx, scratch: scratch, grid: s.grid, where: s.geometry(), shared: true,
		when: p.clock().timeFrame(s.fields, steps, p.Steps.growth()),
		who:  memberFrame(members, p.Members.growth()),
	}
	heights := p.levelFrames(s.fields)
	var sorted []frame
	for _, kind := range slices.Sorted(maps.Keys(heights)) {
		sorted = append(sorted, heights[kind])
	}
	dataset := a.newGroup(group, s.fields[0], sorted...)

	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		h := heap{name: name, fields: s.byName[name]}
		first := h.fields[0].Field
		h.float64 = p.Float64 || slices.ContainsFunc(h.fields, func(f field) bool { return f.NeedsFloat64() })
		h.attrs = exampleOf(first).attrs(s.grid, first.Level.Kind.Name, verticalOf(first))
		if isStacked(first) {
			h.height = heights[first.Level.Kind.Name]
		} else {
			describeLevel(h.attrs, first.Level)
		}
		dataset.Variables = append(dataset.Variables, a.variables(h)...)
	}
	return dataset
}

// levelFrames returns the dimensions of levels that some fields lie along, by their names.
func (p *Product) levelFrames(fields []field) map[string]frame {
	stacked := slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !isStacked(f.Field) })
	frames := map[string]frame{}
	for name, along := range partition(stacked, func(f field) string { return f.Level.Kind.Name }) {
		kind := along[0].Level.Kind
		levels := axisOf(along, func(f field) gribfile.Level { return f.Level }, compareLevels)
		frames[name] = levelFrame(kind, levels, verticalOf(along[0].Field), p.Levels.growth(kind))
	}
	return frames
}

// describeLevel states a single level in attributes, as a scalar coordinate would apply to the whole group.
func describeLevel(attrs ingestor.Attrs, level gribfile.Level) {
	attrs["GRIB_level"] = level.First
	if level.Kind.Layer {
		attrs["GRIB_secondLevel"] = level.Second
	}
	if level.Kind.Units != "" {
		attrs["GRIB_levelUnits"] = level.Kind.Units
	}
}

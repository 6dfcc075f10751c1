package grib

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/products/formats/rawdata"
)

func (l *layout) groupsOf(ctx ingestor.Context, scratch *rawdata.Scratch, fields []field) ([]*ingestor.Dataset, error) {
	if !l.holds(fields) { // the file has changed since the run listed it
		l = l.stored.successor()
		for _, f := range fields {
			l.addField(f.Field)
		}
		l.finish()
	}
	if err := l.checkFrames(fields, l.filter); err != nil {
		return nil, err
	}
	var groups []*ingestor.Dataset
	for g, fields := range partition(fields, func(f field) *group { return l.groupOf(f.Field) }) {
		groups = append(groups, l.groupDataset(ctx, scratch, g, fields))
	}
	return groups, nil
}

// groupDataset gives the fields all the steps, members and levels of their group.
func (l *layout) groupDataset(
	ctx ingestor.Context, scratch *rawdata.Scratch, g *group, fields []field,
) *ingestor.Dataset {
	a := assembly{
		ctx: ctx, scratch: scratch, grid: g.grid, where: g.geometry(),
		when: l.timeFrame(fields, g.steps, fixed), who: memberFrame(g.members, fixed),
	}
	height := levelFrame(g.kind, g.levels, g.vertical, fixed)
	dataset := a.newGroup(g.name, fields[0], height)
	byName := map[string][]field{}
	for _, f := range fields {
		for _, name := range g.series[keyOf(f.Field)].variableNames(f) {
			byName[name] = append(byName[name], f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		s := g.series[keyOf(byName[name][0].Field)]
		dataset.Variables = append(dataset.Variables, a.variables(heap{
			name: name, fields: byName[name], height: height, float64: s.float64,
			attrs: s.example.attrs(g.grid, g.kind.Name, g.vertical),
		})...)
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

package grib

import (
	"maps"
	"slices"
	"strings"
	"time"

	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// groupMemory is a group of a layout, as the log keeps it.
type groupMemory struct {
	Name     string `json:",omitempty"`
	Grid     *gribfile.Grid
	Kind     gribfile.LevelKind
	Vertical []float64 `json:",omitempty"`
	Steps    []time.Duration
	Levels   [][2]float64
	Members  []int `json:",omitempty"`
	Series   []seriesMemory
}

type seriesMemory struct {
	example
	Float64, ByPeriod bool
	Buckets           []time.Duration `json:",omitempty"`
	// Name is that of the variable. The first release wrote none, and Former keeps that fact.
	Name   string
	Former bool `json:",omitempty"`
}

func (l *layout) remember(m *memory) {
	for _, g := range l.groups {
		kept := groupMemory{
			Name: g.name, Grid: g.grid, Kind: g.kind, Vertical: g.vertical,
			Steps: g.steps.values, Members: g.members.values,
		}
		for _, level := range g.levels.values {
			kept.Levels = append(kept.Levels, [2]float64{level.First, level.Second})
		}
		byName := func(a, b *series) int { return strings.Compare(a.name, b.name) }
		for _, s := range slices.SortedFunc(maps.Values(g.series), byName) {
			buckets := slices.Sorted(maps.Keys(s.buckets.index))
			kept.Series = append(kept.Series, seriesMemory{s.example, s.float64, s.byPeriod, buckets, s.name, s.former})
		}
		m.Groups = append(m.Groups, kept)
	}
}

// storedLayout returns the layout of what a cube holds.
func (p *Product) storedLayout(groups []groupMemory) *layout {
	l := &layout{clock: p.clock(), filter: p.Filter, alwaysFloat64: p.Float64, promisedSteps: p.Steps, recalled: groups}
	l.restore()
	return l
}

// successor returns a copy of a stored layout, to which a run adds its fields.
func (l *layout) successor() *layout {
	next := *l
	next.stored = l
	next.restore()
	return &next
}

func (l *layout) restore() {
	l.groups, l.groupsByLevel = nil, map[gribfile.LevelKind][]*group{}
	for _, kept := range l.recalled {
		g := l.addGroup(kept.Grid, kept.Kind, kept.Vertical)
		g.name = kept.Name
		g.steps.add(kept.Steps...)
		g.members.add(kept.Members...)
		for _, level := range kept.Levels {
			g.levels.add(gribfile.Level{Kind: kept.Kind, First: level[0], Second: level[1]})
		}
		for _, s := range kept.Series {
			added := g.addSeries(s.example, s.Float64 || l.alwaysFloat64)
			added.name, added.byPeriod = s.Name, s.ByPeriod
			added.buckets.add(s.Buckets...)
			added.former = s.Former || s.Name == ""
			l.hasFormer = l.hasFormer || added.former
		}
		g.nameSeries()
	}
	l.nameGroups((*group).formerNames)
}

package grib

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	gribfile "github.com/firecube/firecube/products/formats/grib"
)

// memory is a layout as the log keeps it, so that a run lays out new files like
// the stored ones without reading those.
type memory struct {
	TimeAxis string
	Groups   []groupMemory
}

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

// Memory returns the layout that Group arrived at.
func (p *Product) Memory() ([]byte, error) {
	l := p.runLayout()
	if l == nil {
		return nil, nil
	}
	m := memory{TimeAxis: p.TimeAxis}
	for _, g := range l.groups {
		kept := groupMemory{
			Name: g.name, Grid: g.grid, Kind: g.kind, Vertical: g.vertical,
			Steps: g.steps.values, Members: g.members.values,
		}
		for _, level := range g.levels.values {
			kept.Levels = append(kept.Levels, [2]float64{level.First, level.Second})
		}
		for _, s := range slices.SortedFunc(maps.Values(g.series), func(a, b *series) int { return strings.Compare(a.name, b.name) }) {
			buckets := slices.Sorted(maps.Keys(s.buckets.index))
			kept.Series = append(kept.Series, seriesMemory{s.example, s.float64, s.byPeriod, buckets, s.name, s.former})
		}
		m.Groups = append(m.Groups, kept)
	}
	return json.Marshal(m)
}

// Recall takes the layout of the stored files, which every later one extends.
func (p *Product) Recall(data []byte) error {
	var m memory
	if data != nil {
		err := json.Unmarshal(data, &m)
		if err == nil && slices.ContainsFunc(m.Groups, func(g groupMemory) bool { return g.Grid == nil }) {
			err = errors.New("a grid is missing")
		}
		if err != nil {
			return fmt.Errorf("the log's record of the GRIB layout is damaged: %w", err)
		}
	}
	if cmp.Or(m.TimeAxis, p.TimeAxis) != p.TimeAxis {
		return fmt.Errorf("the cube has another time axis; add --option time_axis=%s, or use a new target", m.TimeAxis)
	}
	p.recalled = m
	p.stored = p.newLayout()
	for _, g := range p.stored.groups {
		g.steps.sort(cmp.Compare)
	}
	return nil
}

func (l *layout) restore(m memory) {
	for _, kept := range m.Groups {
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

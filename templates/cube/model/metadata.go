package model

import (
	"maps"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
)

// The attributes that follow the cube's first and last data.
const (
	CoverageStart = "time_coverage_start"
	CoverageEnd   = "time_coverage_end"
)

// Edit is what another tool changed in the attributes of a group or an array.
// It lies above the items' attributes, so that no later item undoes it.
type Edit struct {
	Set     zarr.Attrs `json:"set,omitempty"`
	Removed []string   `json:"removed,omitempty"`
}

func (e Edit) applyTo(attrs zarr.Attrs) zarr.Attrs {
	if len(e.Set)+len(e.Removed) == 0 {
		return attrs
	}
	edited := zarr.Attrs{}
	maps.Copy(edited, attrs)
	maps.Copy(edited, e.Set)
	for _, name := range e.Removed {
		delete(edited, name)
	}
	return edited
}

// Hierarchy is the cube's metadata as readers should see it.
func (c *Cube) Hierarchy() *zarr.Hierarchy { return c.Shortened(c.Lengths) }

// Shortened is the Hierarchy with no more steps on each axis than given.
func (c *Cube) Shortened(lengths []int) *zarr.Hierarchy {
	c = c.WithLevels()
	h := &zarr.Hierarchy{Format: c.Options.Version(), Groups: c.coveredGroups(), Arrays: map[string]*zarr.Array{}}
	for _, a := range c.Arrays {
		if a.Private || a.Timed() && lengths[a.Axis] == 0 && !c.showsEmpty(a.Axis) {
			continue
		}
		shaped := a.withLength(lengths)
		shaped.Attrs = c.Edits[a.Path].applyTo(shaped.Attrs)
		h.Arrays[a.Path] = shaped
	}
	for path, edit := range c.Edits {
		if c.Array(path) == nil {
			h.Groups[path] = edit.applyTo(h.Groups[path])
		}
	}
	return h
}

// showsEmpty reports whether the arrays of an axis are published with no step.
// xarray cannot open an empty axis in another calendar.
func (c *Cube) showsEmpty(axis int) bool {
	return c.Lengths[axis] == 0 && c.Axes[axis].Calendar.Compatible(cf.Standard)
}

func (c *Cube) coveredGroups() map[string]zarr.Attrs {
	groups := map[string]zarr.Attrs{}
	maps.Copy(groups, c.Groups)
	home := maps.Clone(c.Groups[c.Home])
	for name, covered := range map[string]Coverage{CoverageStart: c.Start, CoverageEnd: c.End} {
		if c.HomeText(name) != "" && covered.Text != "" {
			home[name], groups[c.Home] = covered.Text, home
		}
	}
	if c.Pyramid != nil {
		c.addLevelGroups(groups)
	}
	return groups
}

// HomeText returns a text attribute of the group that items go into.
func (l *Layout) HomeText(attribute string) string {
	text, _ := l.Groups[l.Home][attribute].(string)
	return text
}

// HeldEnds returns the earliest and the latest step that holds data, and the calendar of the former.
// Both are vacant if there is none.
func (c *Cube) HeldEnds() (first, last Step, calendar cf.Calendar) {
	for axis, steps := range c.Timelines {
		start, end := steps.heldEnds()
		if start.Vacant() {
			continue
		}
		if first.Vacant() || start.Time.Compare(first.Time) < 0 {
			first, calendar = start, c.Axes[axis].Calendar
		}
		if last.Vacant() || end.Time.Compare(last.Time) > 0 {
			last = end
		}
	}
	return first, last, calendar
}

package model

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// Origin says which version of an item some values came from.
type Origin string

const (
	// Current values are those of the version that the log records.
	Current Origin = ""
	// Retained values came from an earlier version or a wider selection, and the last run left them alone.
	Retained Origin = "retained"
	// Detached values are at times that the item has rolled on from. Ingesting it again never withdraws them.
	Detached Origin = "detached"
)

// AdoptedURI is that of the record which holds what another tool wrote.
const AdoptedURI = "adopted:"

// Holder is an item as one of its steps sees it.
type Holder struct {
	URI, Name string
	Origin    Origin
	// Key names its receipts where values are combined. Unlike the URI, it stays when the file moves.
	Key uint64
	*Footprint
}

// PartsOf returns what any of some holders has of an array, as disjoint parts.
func PartsOf(holders []*Holder, path string) []ingestor.Region {
	if len(holders) == 1 {
		return holders[0].Parts(path)
	}
	return AreaOf(holders, path).Boxes
}

// AreaOf is PartsOf as an index.
func AreaOf(holders []*Holder, path string) *BoxIndex {
	area := &BoxIndex{}
	for i, holder := range holders {
		if i > 0 && holder.Footprint == holders[i-1].Footprint {
			continue
		}
		for _, part := range holder.Parts(path) {
			area.Cover(part)
		}
	}
	return area
}

// Holding is a holder and its times on each axis. A footprint over some times is a set of boxes.
type Holding struct {
	*Holder
	Times []timeline.Times
}

// On returns the times on one axis.
func (h Holding) On(axis int) timeline.Times {
	if axis < len(h.Times) {
		return h.Times[axis]
	}
	return nil
}

// IsEmpty reports whether there is no time on any axis.
func (h Holding) IsEmpty() bool {
	return !slices.ContainsFunc(h.Times, func(times timeline.Times) bool { return len(times) > 0 })
}

// Only returns the holding with just the times that pass a test.
func (h Holding) Only(keep func(axis int, time cf.Time) bool) Holding {
	kept := Holding{Holder: h.Holder, Times: make([]timeline.Times, len(h.Times))}
	for axis, times := range h.Times {
		kept.Times[axis] = times.Only(func(time cf.Time) bool { return keep(axis, time) })
	}
	return kept
}

// As returns the holding with another origin.
func (h Holding) As(origin Origin) Holding {
	holder := *h.Holder
	holder.Origin = origin
	return Holding{&holder, h.Times}
}

// withTimes returns the holding with other times on one axis.
func (h Holding) withTimes(axis int, times timeline.Times) Holding {
	all := make([]timeline.Times, max(len(h.Times), axis+1))
	copy(all, h.Times)
	all[axis] = times
	return Holding{h.Holder, all}
}

// Cut is some boxes that a holding loses: a footprint at some times of an axis.
type Cut struct {
	Axis      int
	Times     timeline.Times
	Footprint *Footprint
}

// HasValues reports whether a footprint gives the steps of an axis anything but their time and grid.
type HasValues func(footprint *Footprint, axis int) bool

// Holdings are all that one item holds.
type Holdings []Holding

// Without returns the holdings after a cut. A step at which no values are left is given up.
func (h Holdings) Without(cut Cut, hasValues HasValues) Holdings {
	var rest, narrowed Holdings
	for _, holding := range h {
		times := holding.On(cut.Axis)
		hit := times.Only(cut.Times.Has)
		footprint := holding.Footprint
		if len(hit) > 0 {
			footprint = footprint.Without(cut.Footprint)
		}
		if footprint == holding.Footprint {
			rest = append(rest, holding)
			continue
		}
		rest = append(rest, holding.withTimes(cut.Axis, times.Without(cut.Times.Has)))
		if hasValues(footprint, cut.Axis) {
			holder := *holding.Holder
			holder.Footprint = footprint
			narrowed = append(narrowed, Holding{Holder: &holder}.withTimes(cut.Axis, hit))
		}
	}
	return append(rest, narrowed...).Merged()
}

// Merged joins the holdings that differ only in their times, and drops the empty ones.
// The first one stays even so, as it records which arrays the item has.
func (h Holdings) Merged() Holdings {
	var merged Holdings
	for i, holding := range h {
		if i > 0 && holding.IsEmpty() {
			continue
		}
		alike := func(other Holding) bool { return other.Origin == holding.Origin && other.ID() == holding.ID() }
		at := slices.IndexFunc(merged, alike)
		if at < 0 {
			merged = append(merged, holding)
			continue
		}
		for axis, times := range holding.Times {
			merged[at] = merged[at].withTimes(axis, timeline.Union(merged[at].On(axis), times))
		}
	}
	return merged
}

// Only returns the holdings with just the times that pass a test.
func (h Holdings) Only(keep func(axis int, time cf.Time) bool) Holdings {
	kept := make(Holdings, len(h))
	for i, holding := range h {
		kept[i] = holding.Only(keep)
	}
	return kept
}

// On returns the times of all holdings on one axis.
func (h Holdings) On(axis int) timeline.Times {
	lists := make([]timeline.Times, len(h))
	for i, holding := range h {
		lists[i] = holding.On(axis)
	}
	return timeline.Union(lists...)
}

// Split returns the holdings that have an origin, and the others.
func (h Holdings) Split(origin Origin) (with, others Holdings) {
	for _, holding := range h {
		if holding.Origin == origin {
			with = append(with, holding)
		} else {
			others = append(others, holding)
		}
	}
	return with, others
}

// Has reports whether any of the holdings has an array.
func (h Holdings) Has(path string) bool {
	return slices.ContainsFunc(h, func(holding Holding) bool { return holding.Has(path) })
}

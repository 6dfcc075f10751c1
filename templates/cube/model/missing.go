package model

import (
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// WithoutMissing drops the times that a record says are missing. That concerns only the item's current version.
func (l *Layout) WithoutMissing(holdings Holdings, missing []chunkmanager.Lack) Holdings {
	if len(missing) == 0 {
		return holdings
	}
	held := slices.Clone(holdings)
	for i, holding := range held {
		if holding.Origin == Current {
			held[i] = holding.Only(func(axis int, time cf.Time) bool { return !l.Axes[axis].Lacks(missing, time) })
		}
	}
	return held
}

// timeRange is what a cube lacks of an item: times of a group's axis, in microseconds since 1970.
type timeRange chunkmanager.Lack

func (a Axis) rangeAt(time cf.Time) timeRange {
	at := timeline.Micros(time)
	return timeRange{Group: a.Group, Start: at, End: at + 1}
}

func (r timeRange) includes(other timeRange) bool {
	return r.Group == other.Group && r.Start <= other.Start && other.End <= r.End
}

// Lacks reports whether a record's Missing includes a time of the axis.
func (a Axis) Lacks(missing []chunkmanager.Lack, time cf.Time) bool {
	at := a.rangeAt(time)
	return slices.ContainsFunc(missing, func(lack chunkmanager.Lack) bool { return timeRange(lack).includes(at) })
}

// Missing returns a record's Missing that holds just those of an item's times that pass a test.
func (a Axis) Missing(times timeline.Times, lacks func(cf.Time) bool) (missing []chunkmanager.Lack) {
	for i, time := range times {
		switch at := a.rangeAt(time); {
		case !lacks(time):
		case i > 0 && lacks(times[i-1]):
			missing[len(missing)-1].End = at.End
		default:
			missing = append(missing, chunkmanager.Lack(at))
		}
	}
	return missing
}

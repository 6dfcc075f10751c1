package plan

import (
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// A gap on a regular axis is taken for a wrong date if it has more empty slots than both of these allow.
const (
	plausibleGap        = 250_000
	plausibleGapPerStep = 10
)

// refuseMisdated refuses the items that lie so far from the others that a regular axis would be nearly empty.
func (p *planner) refuseMisdated() error {
	for number, axis := range p.axes {
		if axis.Grid == nil {
			continue
		}
		first, last := p.plausibleTimes(number)
		isPlausible := func(t cf.Time) bool { return t.Compare(first) >= 0 && t.Compare(last) <= 0 }
		for _, e := range p.entries {
			outliers := e.times(number).Without(isPlausible)
			if len(outliers) == 0 {
				continue
			}
			spell := axis.Calendar.Format
			err := e.refuse("its time %s is more than %d slots of --time-step %s from the others (%s to %s); "+
				"leave it out if it is misdated, or else extend the axis to it with --time-start and --time-end",
				spell(outliers[0]), plausibleGap, axis.Grid.Step, spell(first), spell(last))
			p.leftOut[e.Item.URI] = true // no slot is kept for such a time
			if err := p.skip(err); err != nil {
				return err
			}
		}
	}
	return nil
}

// plausibleTimes returns the ends of the times that no implausible gap parts from the cube,
// from the user's bounds or, in a new cube, from most of the input.
func (p *planner) plausibleTimes(axis int) (first, last cf.Time) {
	slots, stored := p.axes[axis].Grid.In(p.axes[axis].Calendar), p.Cube.Timeline(axis)
	certain, incoming := timeline.Union(slots.Bounds(), stored.Ends()), timesOf(p.entries, axis)
	limit := int64(max(plausibleGap, plausibleGapPerStep*len(incoming)))
	all := timeline.Union(certain, incoming)
	var best timeline.Times
	for from, to := 0, 1; to <= len(all); to++ {
		if to < len(all) {
			between := len(certain) > 0 && all[to-1].Compare(certain[0]) >= 0 && all[to].Compare(certain.Last()) <= 0
			if between || slots.Between(all[to-1], all[to]) <= limit {
				continue
			}
		}
		cluster := all[from:to]
		isLargest := len(certain) == 0 && len(cluster) >= len(best)
		if isLargest || slices.ContainsFunc(certain, cluster.Has) {
			best = cluster
		}
		from = to
	}
	if len(best) == 0 {
		return first, last
	}
	return best[0], best.Last()
}

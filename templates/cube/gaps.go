package cube

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// widenForGaps widens the arrays that have gained a gap which they cannot show. It
// returns those that some item lacks. The spans are where the timelines changed.
func (c *cube) widenForGaps(before *cube, spans []timeline.Span) (lacking []string) {
	for id, a := range c.Arrays {
		gap, lacked := false, false
		switch {
		case a.Role.IsDerived():
		case a.timed() && (id >= len(before.Arrays) || !before.Arrays[id].timed()):
			gap, lacked = c.gaps(id, timeline.Span{To: c.Lengths[a.Axis]})
		case a.timed():
			gap, lacked = c.gaps(id, spans[a.Axis])
		default:
			covered := 0
			for _, p := range a.Parts {
				covered += p.Box.Len()
			}
			gap = covered < a.step().Len()
		}
		if gap && !a.showsGaps() {
			c.Arrays[id] = a.widened(c.Options)
		}
		if lacked {
			lacking = append(lacking, a.Path)
		}
	}
	return lacking
}

// gaps reports whether an array lacks values in a span, and whether it has none at a step that holds others.
func (c *cube) gaps(id int, span timeline.Span) (gap, lacked bool) {
	a := c.Arrays[id]
	steps, whole := c.steps[a.Axis], a.step()
	for i := span.From; i < min(span.To, len(steps)) && !lacked; i++ {
		if i > span.From && steps[i].Crew == steps[i-1].Crew {
			continue
		}
		holders, empty, held := steps[i].Crew.Holders(), []ingestor.Region{whole}, false
		for _, holder := range holders {
			if held = held || holder.Arrays.Has(id); held && holder.Boxes == nil {
				empty = nil
				break
			}
			for _, box := range holder.Parts(id, whole) {
				empty = subtract(empty, box)
			}
		}
		gap, lacked = gap || len(empty) > 0, !held && holders != nil
	}
	return gap, lacked
}

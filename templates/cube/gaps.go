package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// provideForGaps widens the arrays that have gained a gap which they cannot show, or
// gives them stand-ins where no form shows one. It returns those that some item lacks.
// The spans are where the timelines changed, and the entries bring the new values.
func (c *cube) provideForGaps(before *stored, spans []timeline.Span, entries []*entry) (lacking []int) {
	for id, a := range c.Arrays {
		gap, lacked := c.gaps(id, before.cube, spans)
		switch {
		case !gap || a.StandIn:
		case c.hasNoMissingDate(a):
			c.Arrays[id] = a.widened(c.Options).withStandIn()
		case a.showsGaps():
		case a.timed() && a.form.MayRound() && wouldRound(id, before, entries):
			c.Arrays[id] = a.withStandIn()
		default:
			c.Arrays[id] = a.widened(c.Options)
		}
		if lacked {
			lacking = append(lacking, id)
		}
	}
	return lacking
}

// gaps reports whether an array lacks values where it changed, and whether it has none at a step that holds others.
func (c *cube) gaps(id int, before *cube, spans []timeline.Span) (gap, lacked bool) {
	switch a := c.Arrays[id]; {
	case a.Role.IsDerived():
		return false, false
	case !a.timed():
		covered := 0
		for _, p := range a.Parts {
			covered += p.Box.Len()
		}
		return covered < a.step().Len(), false
	case id < len(before.Arrays) && before.Arrays[id].timed() && before.hasNoMissingDate(a) == c.hasNoMissingDate(a):
		return c.gapsWithin(id, spans[a.Axis])
	default:
		return c.gapsWithin(id, timeline.Span{To: c.Lengths[a.Axis]})
	}
}

func (c *cube) gapsWithin(id int, span timeline.Span) (gap, lacked bool) {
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

// hasNoMissingDate reports whether xarray reads an array of times with cftime, which
// takes a missing one for the epoch or fails on it.
func (c *cube) hasNoMissingDate(a *array) bool {
	if !a.timed() || !a.form.IsTime() {
		return false
	}
	steps := c.line(a.Axis)
	beyondNumPy := func(t cf.Time) bool { return max(t.Seconds, -t.Seconds) >= 1<<63/1_000_000_000 }
	return !a.form.HasNaT() || len(steps) > 0 && (beyondNumPy(steps[0].Time) || beyondNumPy(steps[len(steps)-1].Time))
}

// wouldRound looks for an integer that float64 cannot hold, in the cube and in the first
// and last entry. One that lies elsewhere is refused when it is written.
func wouldRound(id int, before *stored, entries []*entry) bool {
	var variables []view.View
	if id < len(before.Arrays) {
		variables = append(variables, before.view(id, static, 0))
	}
	entries = slices.DeleteFunc(slices.Clone(entries), func(e *entry) bool { return e.supplies[id] == nil })
	for i, e := range entries {
		if i == 0 || i == len(entries)-1 {
			variables = append(variables, e.view(e.supplies[id][0]))
		}
	}
	return slices.ContainsFunc(variables, view.View.Rounds)
}

// reportLacking warns of an array that some items lack, and refuses one that cannot show it.
func (p *plan) reportLacking(id int) error {
	a := p.final.Arrays[id]
	if !a.StandIn {
		p.job.Context.Logger().Warn("some items lack a variable, whose values are missing at their steps", "variable", a.Path)
		return nil
	}
	cause := "its integers have no _FillValue, and too many digits to become float64"
	if a.form.IsTime() {
		cause = "xarray has no missing date in this calendar or at these years"
	}
	refusal := fmt.Errorf("%s is in some items and not in others, and cannot have gaps: %s; leave it out with --option drop_variables=%[1]s, "+
		"which for a cube that has it means a copy with `firecube ingest zarr`", a.Path, cause)
	usual := id < len(p.base().Arrays) || len(p.base().Arrays) == 0 && p.entries[0].arrays.Has(id)
	for _, e := range p.entries {
		if e.arrays.Has(id) != usual {
			return e.refuse("%w", refusal)
		}
	}
	return refusal
}

package plan

import (
	"slices"

	"github.com/firecube/firecube/templates/cube/model"
)

// followCoverage keeps time_coverage_start and _end with the cube's first and last
// data. They have the text of the items that hold those, where that can be trusted.
func (d *draft) followCoverage(after *model.Cube) {
	first, last, calendar := after.HeldEnds()
	if first.Vacant() {
		return
	}
	follow := func(old model.Coverage, step model.Step, text func(*entry) string) model.Coverage {
		next := model.Coverage{Time: step.Time}
		if old.Time == step.Time {
			next = old
		}
		for _, holder := range step.Holders() {
			if e := d.ingested(holder); e != nil {
				next.Text = text(e)
			}
		}
		if next.Text == "" {
			next.Text = calendar.Format(step.Time) + "Z"
		}
		return next
	}
	after.Start = follow(after.Start, first, func(*entry) string { return after.HomeText(model.CoverageStart) })
	after.End = follow(after.End, last, func(e *entry) string {
		isFirst := slices.ContainsFunc(first.Holders(), func(h *model.Holder) bool { return d.ingested(h) == e })
		if e.CoverageEnd == after.HomeText(model.CoverageEnd) && !isFirst {
			return "" // every item says the same
		}
		return e.CoverageEnd
	})
}

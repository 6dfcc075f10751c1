package cube

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/timeline"
)

const (
	coverageStart = "time_coverage_start"
	coverageEnd   = "time_coverage_end"
)

// coverage is the first or last time that holds data, and its time_coverage attribute.
type coverage struct {
	Time cf.Time `json:"time"`
	Text string  `json:"text"`
}

func (c *cube) coveredGroups() map[string]zarr.Attrs {
	groups, root := maps.Clone(c.Groups), maps.Clone(c.Groups[c.Home])
	for name, covered := range map[string]coverage{coverageStart: c.Start, coverageEnd: c.End} {
		if c.rootText(name) != "" && covered.Text != "" {
			root[name], groups[c.Home] = covered.Text, root
		}
	}
	return groups
}

// followCoverage keeps time_coverage_start and _end with the cube's first and last
// data. They have the text of the items that hold those, where that can be trusted.
func (c *cube) followCoverage(fresh map[*timeline.Holder]*entry) {
	first, last, calendar := c.heldEnds()
	if first.Crew == nil {
		return
	}
	follow := func(old coverage, step timeline.Step, text func(*entry) string) coverage {
		next := coverage{Time: step.Time}
		if old.Time == step.Time {
			next = old
		}
		for _, holder := range step.Crew.Holders() {
			if e := fresh[holder]; e != nil {
				next.Text = text(e)
			}
		}
		if next.Text == "" {
			next.Text = calendar.Format(step.Time) + "Z"
		}
		return next
	}
	c.Start = follow(c.Start, first, func(*entry) string { return c.rootText(coverageStart) })
	c.End = follow(c.End, last, func(e *entry) string {
		if e.CoverageEnd == c.rootText(coverageEnd) && !slices.Contains(first.Crew.Holders(), e.holder) {
			return "" // every item says the same
		}
		return e.CoverageEnd
	})
}

func (c *cube) rootText(attribute string) string {
	text, _ := c.Groups[c.Home][attribute].(string)
	return text
}

// heldEnds returns the earliest and the latest step that holds data.
func (c *cube) heldEnds() (first, last timeline.Step, calendar cf.Calendar) {
	for x, steps := range c.steps {
		for _, step := range steps {
			if step.Crew != nil {
				if first.Crew == nil || step.Time.Compare(first.Time) < 0 {
					first, calendar = step, c.Axes[x].Calendar
				}
				break
			}
		}
		for _, step := range slices.Backward(steps) {
			if step.Crew != nil {
				if last.Crew == nil || step.Time.Compare(last.Time) > 0 {
					last = step
				}
				break
			}
		}
	}
	return first, last, calendar
}

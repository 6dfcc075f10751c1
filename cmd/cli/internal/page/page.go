// Package page writes a product's report as one HTML file that loads nothing.
package page

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor/cf"
)

//go:embed page.html
var layout string

const (
	// timelineWidth is in the units of the timeline's picture.
	timelineWidth = 1000
	listedGaps    = 20
)

// Write draws the maps of a measured report, and writes the page.
func Write(ctx context.Context, out io.Writer, report *inspect.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{"bars": bars, "profile": profile}).Parse(layout)
	if err != nil {
		return err
	}
	figures, undrawn, err := drawMaps(ctx, report)
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	var timelines []timeline
	for _, times := range report.Times {
		timelines = append(timelines, timelineOf(times))
	}
	content := map[string]any{"Report": report, "Timelines": timelines, "Figures": figures, "Undrawn": undrawn}
	return page.Execute(out, content)
}

type timeline struct {
	*coverage.Coverage
	Summary string
	// Holes are the gaps, joined where they touch in the picture.
	Holes  []hole
	Listed []coverage.Gap
}

type hole struct {
	From, Width float64
	Title       string
}

func timelineOf(c *coverage.Coverage) timeline {
	t := timeline{Coverage: c, Summary: inspect.SpellCoverage(c), Listed: c.Longest(listedGaps)}
	// Each time stands for the step that begins with it.
	step := c.StepSeconds()
	length := coverage.Seconds(c.First, c.Last) + step
	at := func(moment cf.Time, later float64) float64 {
		return math.Round(10*timelineWidth*(coverage.Seconds(c.First, moment)+later)/length) / 10
	}
	for _, gap := range c.Gaps {
		from := at(gap.From, step)
		to := max(at(gap.To, 0), from+1.5)
		if last := len(t.Holes) - 1; last >= 0 && from < t.Holes[last].From+t.Holes[last].Width {
			t.Holes[last].Width, t.Holes[last].Title = to-t.Holes[last].From, "Several gaps, until "+gap.Before
		} else {
			title := fmt.Sprintf("Between %s and %s: %s", gap.After, gap.Before, gap.Extent())
			t.Holes = append(t.Holes, hole{from, to - from, title})
		}
	}
	return t
}

// bars is the outline of a histogram that is 20 units high.
func bars(counts []int) string {
	var path strings.Builder
	for i, count := range counts {
		if count > 0 {
			fmt.Fprintf(&path, "M%d 20h4v-%.1fh-4z", 5*i, 1+19*float64(count)/float64(slices.Max(counts)))
		}
	}
	return path.String()
}

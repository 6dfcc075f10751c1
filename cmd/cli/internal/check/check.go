// Package check asks whether a product's data is good: recent, without gaps, and within a user's rules on values.
package check

import (
	"context"
	"fmt"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/cmd/cli/internal/period"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/quality"
)

// The rules that are not about values.
const (
	maxAgeRule = "max-age"
	noGapsRule = "no-gaps"
	// hasDataRule is always checked, since nothing at all would break no other rule.
	hasDataRule = "has-data"
)

// Request is the rules, and the data that they are for.
type Request struct {
	Values quality.Rules
	// MaxAge is 0 if the data may be of any age. It counts back from Now.
	MaxAge time.Duration
	Now    time.Time
	NoGaps bool
	// Last is the number of a cube's newest steps, or of a table's newest items. With neither
	// it nor a Period, the values of the newest are checked, and the gaps of all.
	Last   int
	Period period.Period
}

// Fault is a rule that some data breaks.
type Fault struct {
	Rule     string `json:"rule"`
	Variable string `json:"variable,omitempty"`
	// Time is that of the step at fault, or the first of several up to TimeEnd.
	Time    string `json:"time,omitempty"`
	TimeEnd string `json:"time_end,omitempty"`
	Problem string `json:"problem"`
	// Files are the URIs of the items that the data came from.
	Files []string `json:"files"`
}

// Result is what a check has found.
type Result struct {
	// Checked counts the steps or items whose values were judged, and Unit says which.
	Checked int     `json:"checked"`
	Unit    string  `json:"unit"`
	Faults  []Fault `json:"faults"`
}

type checker struct {
	Request
	Result
}

// Run checks a cube or a table. An error means that it could not tell.
func Run(ctx context.Context, manager *chunkmanager.Manager, request Request) (Result, error) {
	report, err := inspect.Open(ctx, manager)
	if err != nil {
		return Result{}, err
	}
	c := &checker{Request: request, Result: Result{Faults: []Fault{}}}
	if report.Kind == "table" {
		err = c.checkTable(ctx, manager)
	} else {
		err = c.checkCube(ctx, report, manager.State())
	}
	return c.Result, err
}

func (c *checker) fault(f Fault) {
	f.Files = append([]string{}, f.Files...)
	c.Faults = append(c.Faults, f)
}

// newest is how many of the newest steps or items have their values checked, or 0 for all of the period.
func (c *checker) newest() int {
	if c.Period.IsAll() {
		return max(c.Last, 1)
	}
	return c.Last
}

func (c *checker) noData(name string) {
	problem := "there is no data"
	if !c.Period.IsAll() {
		problem += " in " + c.Period.String()
	}
	c.fault(Fault{Rule: hasDataRule, Variable: name, Problem: problem})
}

func (c *checker) checkAge(times *coverage.Coverage, files []string) error {
	if c.MaxAge == 0 {
		return nil
	}
	if !times.Calendar.Compatible(cf.ProlepticGregorian) {
		return fmt.Errorf("%s has the calendar %s, whose times have no age; leave out --max-age",
			times.Name, times.Calendar)
	}
	if age := c.Now.Sub(times.Last.Go()); age > c.MaxAge {
		problem := fmt.Sprintf("the newest data is %s old, and may be %s",
			period.Age(age).Spell(), period.Age(c.MaxAge).Spell())
		c.fault(Fault{Rule: maxAgeRule, Variable: times.Name, Time: times.End, Problem: problem, Files: files})
	}
	return nil
}

// checkGaps reports those in the period. With Last it passes over those before the first time that was chosen.
func (c *checker) checkGaps(times *coverage.Coverage, first cf.Time) {
	for _, gap := range times.Gaps {
		from, to := times.Lacking(gap)
		lacking := chunkmanager.Extent{TimeMin: times.Calendar.Format(from), TimeMax: times.Calendar.Format(to)}
		if !c.NoGaps || !c.Period.Touches(lacking) || c.Last > 0 && gap.From.Compare(first) < 0 {
			continue
		}
		fault := Fault{Rule: noGapsRule, Variable: times.Name, Time: gap.After, TimeEnd: gap.Before}
		fault.Problem = gap.Extent() + " between these times"
		c.fault(fault)
	}
}

package check

import (
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/cmd/cli/internal/coverage"
	"github.com/firecube/firecube/cmd/cli/internal/inspect"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/geo"
	"github.com/firecube/firecube/ingestor/quality"
	"github.com/firecube/firecube/templates/cube/model"
)

func (c *checker) checkCube(ctx context.Context, report *inspect.Report, state *chunkmanager.State) error {
	c.Unit = "step"
	cube := report.Model()
	if len(report.Variables) == 0 {
		c.noData("")
		return nil
	}
	if len(cube.Axes) == 0 && (c.MaxAge > 0 || c.NoGaps || c.Last > 0 || !c.Period.IsAll()) {
		return errors.New("the cube has no time axis; only --max-missing and --range apply to it")
	}
	subjects, err := c.subjectsOf(report)
	if err != nil {
		return err
	}
	chosen := make([][]int, len(cube.Axes))
	for axis, steps := range cube.Timelines {
		times := report.Times[axis]
		chosen[axis] = c.chooseSteps(steps, times.Calendar)
		if len(chosen[axis]) == 0 {
			c.noData(times.Name)
			continue
		}
		if err := c.checkAxisAge(state, cube, axis, *times); err != nil {
			return err
		}
		c.checkGaps(times, steps.At(chosen[axis][0]).Time)
		if !c.Values.IsEmpty() {
			c.Checked += len(chosen[axis])
		}
	}
	for _, subject := range subjects {
		v := variable{subject, cube, cube.Array(subject.Path())}
		if !v.array.Timed() {
			err = c.checkStatic(ctx, v)
		} else {
			err = c.checkSteps(ctx, v, chosen[v.array.Axis])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkAxisAge takes a bin to be as old as the newest value in it, since its label is its start.
func (c *checker) checkAxisAge(state *chunkmanager.State, cube *model.Cube, axis int, times coverage.Coverage) error {
	steps := cube.Timelines[axis]
	last, _ := steps.Find(times.Last)
	if c.MaxAge > 0 && !cube.Combine.TimeBin.IsZero() {
		newest, err := model.NewRecords(state, cube).NewestIn(model.Bin{Axis: axis, Time: times.Last})
		if err != nil {
			return err
		}
		times.Last, times.End = newest, times.Calendar.Format(newest)
	}
	return c.checkAge(&times, urisOf(steps.At(last).Holders()))
}

func (c *checker) subjectsOf(report *inspect.Report) ([]quality.Subject, error) {
	var names []string
	for _, v := range report.Variables {
		names = append(names, v.Name)
	}
	if err := c.Values.CheckNames(names, false); err != nil {
		return nil, err
	}
	return c.Values.Subjects(report.Dataset, "", func(group geo.Group, v *ingestor.Variable) int {
		return report.Model().Array(group.PathOf(v.Name)).Along
	})
}

// chooseSteps returns the positions to check, in order. Steps with no data are left to --no-gaps.
func (c *checker) chooseSteps(steps model.Timeline, calendar cf.Calendar) (chosen []int) {
	for position := steps.Len() - 1; position >= 0; position-- {
		step := steps.At(position)
		if step.Vacant() || !c.Period.IsAll() && !c.Period.Contains(calendar.Format(step.Time)) {
			continue
		}
		chosen = append(chosen, position)
		if len(chosen) == c.newest() {
			break
		}
	}
	slices.Reverse(chosen)
	return chosen
}

func urisOf(holders []*model.Holder) (uris []string) {
	for _, holder := range holders {
		uris = append(uris, holder.URI)
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

// variable is an array of a cube with its rule.
type variable struct {
	quality.Subject
	cube  *model.Cube
	array *model.Array
}

func (v variable) count(ctx context.Context, box ingestor.Region) ([]quality.Tally, error) {
	return v.Count(ctx, runtime.GOMAXPROCS(0), box)
}

// countBoxes tallies disjoint boxes together.
func (v variable) countBoxes(ctx context.Context, boxes []ingestor.Region) (sum quality.Tally, _ error) {
	for _, box := range boxes {
		tallies, err := v.count(ctx, box)
		if err != nil {
			return sum, err
		}
		sum.Add(quality.Sum(tallies))
	}
	return sum, nil
}

// countHeld reads only what items hold, since the rest may be stand-ins that look like values.
func (v variable) countHeld(ctx context.Context, held []ingestor.Region, size int) (quality.Tally, error) {
	tally, err := v.countBoxes(ctx, held)
	absent := int64(size) - tally.Values
	tally.Add(quality.Tally{Values: absent, Missing: absent})
	return tally, err
}

func (v variable) boxesAt(position int, parts []ingestor.Region) (boxes []ingestor.Region) {
	for _, part := range parts {
		boxes = append(boxes, v.array.Box(part, model.StepRange{From: position, To: position + 1}))
	}
	return boxes
}

// countSteps reads neighbouring steps together, so that a chunk which spans several is decoded once.
func (v variable) countSteps(ctx context.Context, positions []int) (tallies []quality.Tally, _ error) {
	steps, whole := v.cube.Timeline(v.array.Axis), v.array.WholeStep()
	var ranges []model.StepRange
	for _, position := range positions {
		if !v.array.StandIn {
			ranges = append(ranges, model.StepRange{From: position, To: position + 1})
			continue
		}
		held := v.boxesAt(position, model.PartsOf(steps.At(position).Holders(), v.Path()))
		tally, err := v.countHeld(ctx, held, whole.Len())
		if err != nil {
			return nil, err
		}
		tallies = append(tallies, tally)
	}
	for _, joined := range model.JoinRanges(ranges) {
		counted, err := v.count(ctx, v.array.Box(whole, joined))
		if err != nil {
			return nil, err
		}
		tallies = append(tallies, counted...)
	}
	return tallies, nil
}

// culprits returns the items at a step whose own values break a rule, or else all that have the variable there.
func (v variable) culprits(ctx context.Context, position int, rule string) ([]string, error) {
	holders := slices.Clone(v.cube.Timeline(v.array.Axis).At(position).Holders())
	holders = slices.DeleteFunc(holders, func(holder *model.Holder) bool { return !holder.Has(v.Path()) })
	if len(holders) < 2 {
		return urisOf(holders), nil
	}
	var guilty []*model.Holder
	for _, holder := range holders {
		own, err := v.countBoxes(ctx, v.boxesAt(position, holder.Parts(v.Path())))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(v.Judge(own), func(breach quality.Breach) bool { return breach.Rule == rule }) {
			guilty = append(guilty, holder)
		}
	}
	if guilty == nil { // What none of them has brought is missing.
		return urisOf(holders), nil
	}
	return urisOf(guilty), nil
}

func (c *checker) checkSteps(ctx context.Context, v variable, positions []int) error {
	tallies, err := v.countSteps(ctx, positions)
	if err != nil {
		return err
	}
	steps, calendar := v.cube.Timeline(v.array.Axis), v.cube.Axes[v.array.Axis].Calendar
	timeOf := func(i int) string { return calendar.Format(steps.At(positions[i]).Time) }
	v.JudgeSteps(tallies, func(i int, breach quality.Breach) {
		fault := Fault{Rule: breach.Rule, Variable: v.Path(), Problem: breach.Problem}
		if i >= 0 {
			var failure error
			fault.Time = timeOf(i)
			fault.Files, failure = v.culprits(ctx, positions[i], breach.Rule)
			err = errors.Join(err, failure)
			c.fault(fault)
			return
		}
		var lacking []*model.Holder
		for i, tally := range tallies {
			if tally.Missing > 0 {
				lacking = append(lacking, steps.At(positions[i]).Holders()...)
			}
		}
		fault.Time, fault.TimeEnd, fault.Files = timeOf(0), timeOf(len(positions)-1), urisOf(lacking)
		c.fault(fault)
	})
	return err
}

func (c *checker) checkStatic(ctx context.Context, v variable) error {
	whole := ingestor.Whole(v.Shape)
	held := []ingestor.Region{whole}
	if v.array.StandIn {
		held = v.array.StoredBoxes()
	}
	tally, err := v.countHeld(ctx, held, whole.Len())
	if err != nil {
		return err
	}
	for _, breach := range v.Judge(tally) {
		c.fault(Fault{Rule: breach.Rule, Variable: v.Path(), Problem: breach.Problem})
	}
	return nil
}

package cube

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/regular"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// regulate applies the slot options to every axis.
func (p *plan) regulate(t *Template, headers []*intake.Header) error {
	options := t.WithSchema(t.reader.Schema)
	for x := range p.axes {
		axis := &p.axes[x]
		axis.Tolerance = cmp.Or(options.TimeTolerance, axis.Tolerance)
		if axis.Grid == nil && options.TimeStep == 0 {
			if options.TimeStart+options.TimeEnd != "" {
				return errors.New("time_start and time_end need time_step")
			}
			continue
		}
		g, err := options.Grid(axis.Grid, axis.Calendar, axis.Tolerance, p.earliest(x, headers))
		if err != nil {
			return err
		}
		for _, step := range p.current.line(x) {
			if axis.Grid == nil && !g.Has(step.Time) {
				return fmt.Errorf("time_step=%s: the cube holds %s, which is not on that axis", g.Step, axis.Calendar.Format(step.Time))
			}
		}
		axis.Grid = g
	}
	return nil
}

// earliest is the cube's first time on an axis, or else the input's.
func (p *plan) earliest(x int, headers []*intake.Header) cf.Time {
	if steps := p.current.line(x); len(steps) > 0 {
		return steps[0].Time
	}
	for _, h := range headers {
		for _, own := range h.Axes {
			if own.Group == p.axes[x].Group && len(own.Times) > 0 {
				return own.Times[0]
			}
		}
	}
	return cf.Time{}
}

// place returns an item's times as an axis of the cube has them.
func (p *plan) place(own intake.Axis, x int) (intake.Steps, error) {
	axis := p.axes[x]
	if !axis.Calendar.Compatible(own.Calendar) || len(own.Times) > 0 && axis.Calendar.Date(own.Times[0]) != own.Calendar.Date(own.Times[0]) {
		return own.Steps, fmt.Errorf("its times are in the %s calendar, but the cube's are in the %s calendar; ingest it into another target", own.Calendar, axis.Calendar)
	}
	if axis.Grid == nil && axis.Tolerance == 0 {
		return own.Steps, nil
	}
	times := make(timeline.Times, len(own.Times))
	for i, t := range own.Times {
		var err error
		if axis.Grid == nil {
			times[i] = regular.Nearest(t, p.current.line(x), axis.Tolerance)
		} else if times[i], err = axis.Grid.Slot(t, axis.Calendar, axis.Tolerance); err != nil {
			return own.Steps, err
		}
		if i > 0 && times[i] == times[i-1] {
			return own.Steps, fmt.Errorf("two of its times fall into the slot %s; lower time_tolerance", axis.Calendar.Format(times[i]))
		}
	}
	own.Times = times
	return own.Steps, nil
}

// slots returns the times that each axis gains as slots.
func (p *plan) slots() ([]timeline.Times, error) {
	reserved := make([]timeline.Times, len(p.axes))
	for x, axis := range p.axes {
		if p.job.Slots != nil || axis.Grid == nil && !p.allocating {
			continue
		}
		steps := p.current.line(x)
		times := timeline.Union(steps.Times(func(timeline.Step) bool { return true }), timesOf(p.entries, x))
		if axis.Grid != nil {
			var err error
			if times, err = axis.Grid.Covering(times); err != nil {
				return nil, err
			}
		}
		reserved[x] = times.Without(func(t cf.Time) bool {
			at, found := steps.Find(t)
			return found && steps[at].Reserved
		})
	}
	return reserved, nil
}

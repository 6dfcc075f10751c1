package cube

import (
	"fmt"
	"slices"
	"sort"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
)

// Newest makes the template a contract.Retainer.
func (t *Template) Newest(job *contract.Job) (newest cf.Time, calendar cf.Calendar, err error) {
	cube, err := model.Load(job.State())
	if err != nil {
		return cf.Missing, calendar, err
	}
	if len(cube.Axes) == 0 && len(cube.Arrays) > 0 {
		return cf.Missing, calendar, contract.ErrNoTimes
	}
	_, last, calendar := cube.HeldEnds()
	if last.Vacant() {
		return cf.Missing, calendar, nil
	}
	if slices.ContainsFunc(cube.Axes, func(axis model.Axis) bool { return !axis.Calendar.Compatible(calendar) }) {
		return cf.Missing, calendar, fmt.Errorf("%w in one calendar for all its groups", contract.ErrNoTimes)
	}
	return last.Time, calendar, nil
}

// Around looks at the steps of all axes together.
func (t *Template) Around(job *contract.Job, period cf.TimeRange) (*contract.Surroundings, error) {
	cube, err := model.Load(job.State())
	if err != nil {
		return nil, err
	}
	data, within := contract.NewSurroundings(period), map[string]bool{}
	for _, steps := range cube.Timelines {
		for _, step := range steps.All() {
			if step.Vacant() || !data.Add(step.Time) {
				continue
			}
			for _, holder := range step.Holders() {
				within[holder.URI] = true
			}
		}
	}
	data.Items = len(within)
	return data, nil
}

// leaveOutOld takes the steps before the job's cutoff out of a request, and the items that have no others.
func leaveOutOld(job *contract.Job, request *plan.Request) error {
	if job.Cutoff == nil {
		return nil
	}
	var headers []*intake.Header
	for _, h := range request.Headers {
		recent, aged := withoutOldSteps(h, request.Cube, *job.Cutoff)
		held, err := request.Records.Held(h.Item.URI)
		if err != nil {
			return err
		}
		isRecent := func(holding model.Holding) bool {
			return !holding.Only(func(_ int, time cf.Time) bool { return time.Compare(*job.Cutoff) >= 0 }).IsEmpty()
		}
		// The planner must decide what becomes of the recent steps of an earlier version.
		if aged.Wholly && slices.ContainsFunc(held, isRecent) {
			recent, aged = h, chunkmanager.Aged{}
		}
		if aged.Until != "" {
			job.LeaveOut(*h.Item, aged)
		}
		if !aged.Wholly {
			headers = append(headers, recent)
		}
	}
	recall := request.Recall
	request.Headers = headers
	request.Recall = func(uri string) (h *intake.Header) {
		h = recall(uri)
		if h == nil {
			return nil
		}
		h, aged := withoutOldSteps(h, request.Cube, *job.Cutoff)
		if aged.Until != "" {
			job.LeaveOut(*h.Item, aged)
		}
		return h
	}
	dropOldStart(request, *job.Cutoff)
	return nil
}

// dropOldStart keeps a time_start that every run repeats from bringing back the slots that an axis has lost.
func dropOldStart(request *plan.Request, cutoff cf.Time) {
	axis := request.Cube.Axes[0]
	start, err := axis.Calendar.Parse(request.Slots.TimeStart)
	if err == nil && axis.Grid != nil && start.Compare(cutoff) < 0 {
		request.Slots.TimeStart = ""
	}
}

// withoutOldSteps returns the header of an item as if it began at a cutoff, and what that leaves out.
func withoutOldSteps(h *intake.Header, cube *model.Cube, cutoff cf.Time) (*intake.Header, chunkmanager.Aged) {
	recent, until, left := *h, cf.Missing, 0
	recent.Axes = slices.Clone(h.Axes)
	for number, own := range h.Axes {
		if !own.Calendar.Compatible(cube.Axes[0].Calendar) { // the planner refuses it
			return h, chunkmanager.Aged{}
		}
		old := sort.Search(len(own.Times), func(i int) bool { return labelOf(cube, own, i).Compare(cutoff) >= 0 })
		left += len(own.Times) - old
		if old == 0 {
			continue
		}
		until = contract.Later(until, labelOf(cube, own, old-1))
		steps := intake.Steps{Times: own.Times[old:], Index: make([]int, len(own.Times)-old)}
		for i := range steps.Index {
			steps.Index[i] = own.Source(old + i)
		}
		recent.Axes[number].Steps = steps
	}
	if until == cf.Missing {
		return h, chunkmanager.Aged{}
	}
	return &recent, chunkmanager.Aged{Until: cube.Axes[0].Calendar.Format(until), Wholly: left == 0}
}

// labelOf returns the time under which a cube would store a step of an item: that of its bin or its slot.
func labelOf(cube *model.Cube, own intake.Axis, step int) cf.Time {
	time := own.Times[step]
	if bin := cube.Combine.TimeBin; !bin.IsZero() {
		start, _ := bin.Bin(own.Calendar, time)
		return start
	}
	for _, axis := range cube.Axes {
		if axis.Group == own.Group && axis.Grid != nil {
			time, _ = axis.Grid.In(axis.Calendar).Slot(time, axis.Tolerance) // a time that has no slot stays as it is
		}
	}
	return time
}

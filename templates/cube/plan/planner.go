package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// planner is one attempt at a plan.
type planner struct {
	*Request
	schema
	scalars
	outputs
	// plan outlasts the attempt, and gathers the items that each one holds or defers.
	plan *Plan
	// Cube and Records are those of the request, as they are once room has been made.
	Cube    *model.Cube
	Records *model.Records
	lines   lines
	// room is the change set that moves stored values along some lines, or nil.
	room       *change.Set
	movedAlong []string
	// fitted has the latest entries that differ, by their labels.
	fitted map[labelsKey][]*entry
	// lastDating is that of the items which share the list of axes that begins at lastAxes.
	lastAxes   *intake.Axis
	lastDating *dating
	// renewed keeps the answers of renews.
	renewed map[string]bool
	// base is the cube without the arrays that the run creates anew.
	base    *model.Cube
	entries []*entry
	// headerOf finds the header of an item of the attempt.
	headerOf func(uri string) *intake.Header
	// leftOut are the items that the next attempt must do without.
	leftOut map[string]bool
	// recalled are the stored items that it must take in, and askedFor the URIs that any attempt has tried to recall.
	recalled map[string]*intake.Header
	askedFor map[string]bool
	// contributing has what each entry gives to the arrays of combined values.
	contributing map[*entry]*contributor
	// looseSlots are those of each axis that has a tolerance and no grid.
	looseSlots []timeline.Times
	// atomic says that the run must be one commit.
	atomic bool
}

// Make plans for some items.
func Make(request Request) (*Plan, error) {
	request.Headers = slices.SortedFunc(slices.Values(request.Headers), byTime)
	request.Cube, request.Skipped = request.Cube.WithoutLevels(), slices.Clone(request.Skipped)
	plan, askedFor := &Plan{}, map[string]bool{}
	// An item that is left out must leave no trace, so the others are planned again without it.
	for {
		p := newPlanner(&request)
		p.plan, p.askedFor = plan, askedFor
		if err := p.attempt(); err != nil || !p.mustRetry() {
			return plan, err
		}
		request.Headers = slices.DeleteFunc(request.Headers, func(h *intake.Header) bool { return p.leftOut[h.Item.URI] })
		if len(p.recalled) > 0 {
			request.Headers = slices.AppendSeq(request.Headers, maps.Values(p.recalled))
			slices.SortFunc(request.Headers, byTime)
		}
	}
}

// mustRetry reports whether the attempt has found that it needs other items.
func (p *planner) mustRetry() bool { return len(p.leftOut)+len(p.recalled) > 0 }

func newPlanner(request *Request) *planner {
	return &planner{
		Request: request, Cube: request.Cube, Records: request.Records,
		headerOf: intake.Finder(request.Headers), leftOut: map[string]bool{},
		fitted: map[labelsKey][]*entry{}, renewed: map[string]bool{}, recalled: map[string]*intake.Header{},
	}
}

// attempt goes through the stages of planning, unless one of them leaves an item out.
func (p *planner) attempt() error {
	stages := []func() error{
		p.layLines,
		p.makeRoom,
		p.begin,
		p.renewMeanings,
		p.enterAll,
		p.checkGroupDecoding,
		p.checkRemnants,
		p.withdrawLeftParts,
		p.refuseMisdated,
		p.settleOverlaps,
		p.holdLate,
		p.deferPastSettling,
		p.settleBins,
		p.finish,
	}
	for _, stage := range stages {
		if err := p.skip(stage()); err != nil || p.mustRetry() {
			return err
		}
	}
	return nil
}

// skip leaves out the item that an error blames, if the run may go on without it.
func (p *planner) skip(err error) error {
	bad, blamed := errors.AsType[*ingestor.ItemError](err)
	if !blamed || p.headerOf(bad.Item.URI) == nil {
		return err
	}
	if !p.leftOut[bad.Item.URI] {
		p.leftOut[bad.Item.URI] = true
		p.Skipped = append(p.Skipped, p.headerOf(bad.Item.URI))
	}
	return p.Reject(bad.Item, err)
}

// finish works out the final cube, and from it the layout and the batches.
func (p *planner) finish() error {
	plan := p.plan
	gainsGrowth := len(p.Cube.Arrays) > 0 && p.Share == nil && !p.Growth.Equal(p.Cube.Growth)
	if len(p.entries) == 0 && (len(plan.Held) > 0 || !p.gainsGrid() && !gainsGrowth) {
		return nil
	}
	course, err := p.setCourse()
	if err != nil {
		return err
	}
	all := &Batch{course: course, entries: p.entries, first: true, last: true}
	draft, err := all.draft(p.Cube, p.Records)
	if err != nil {
		return err
	}
	final, changed := draft.cube(p.outline())
	if slices.ContainsFunc(final.Lengths, func(length int) bool { return length > timeline.MaxSteps }) {
		return fmt.Errorf("the time axis would have more than the limit of %d steps", timeline.MaxSteps)
	}
	if course.statics, err = p.realize(final); err != nil {
		return err
	}
	integers := integersOf(final)
	draft.listsLacking = len(p.lines) == 0 // where items fill parts, it is natural that others are still to come
	lacking := draft.provideForGaps(final, changed, p.Items, p.Stored)
	if err := p.checkLacking(final, lacking); err != nil {
		return err
	}
	if err := p.checkVirtual(final); err != nil {
		return err
	}
	if err := p.checkForeignGaps(final); err != nil {
		return err
	}
	if course.masked, err = p.settleRanges(final); err != nil {
		return err
	}
	if _, err := final.Hierarchy().Documents(); err != nil {
		return err
	}
	if err := p.checkWorker(final); err != nil {
		return err
	}
	draft.followCoverage(final)
	course.layout, course.start, course.end = final.Layout, final.Start, final.End
	plan.Outcome, plan.Lacking = draft.set(final, changed), lacking
	plan.Widened = slices.DeleteFunc(integers, func(path string) bool { return !final.Array(path).Zarr.Type.IsFloat() })
	all.addStatics(plan.Outcome)
	if err := all.addFolds(plan.Outcome); err != nil {
		return err
	}
	plan.Unbinned = slices.Sorted(maps.Keys(p.unbinned))
	plan.Batches, plan.Effects = p.batches(course, final), p.effects(plan.Outcome)
	if p.room != nil {
		plan.Batches = slices.Insert(plan.Batches, 0, &Batch{prepared: p.room})
	}
	return nil
}

// outline is the layout of the final cube, without its arrays and groups.
func (p *planner) outline() model.Layout {
	return model.Layout{
		Home: p.Cube.Home, TimeFrom: p.TimeFrom, Combine: p.Combine, Growth: p.Growth,
		Pyramid: p.Cube.Pyramid, Axes: p.axes,
	}
}

// effects says in sentences what the plan does to stored data, and what it leaves out of the items.
func (p *planner) effects(outcome *change.Set) (effects []string) {
	if p.room != nil {
		effects = append(effects, "Moves the stored values along "+strings.Join(p.movedAlong, " and ")+" to make room.")
	}
	effects = slices.Concat(effects, p.renamings, outcome.Effects())
	values, items := 0, 0
	for _, e := range p.entries {
		if e.cropped > 0 {
			values, items = values+e.cropped, items+1
		}
	}
	if items > 0 {
		effects = append(effects,
			fmt.Sprintf("Cuts %d values outside --grid-bounds from %d of the items.", values, items))
	}
	return effects
}

// byTime orders items by their first time, and then by name.
func byTime(a, b *intake.Header) int {
	return cmp.Or(
		firstTime(a).Compare(firstTime(b)),
		strings.Compare(a.Item.Name, b.Item.Name),
		strings.Compare(a.Item.URI, b.Item.URI),
	)
}

// never is after all times.
var never = cf.Time{Seconds: 1 << 62}

// firstTime is never for an item that has none.
func firstTime(h *intake.Header) cf.Time {
	first := never
	for _, axis := range h.Axes {
		if len(axis.Times) > 0 && axis.Times[0].Compare(first) < 0 {
			first = axis.Times[0]
		}
	}
	return first
}

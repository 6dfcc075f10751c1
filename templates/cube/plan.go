package cube

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// plan is how a run's items go into a cube.
type plan struct {
	job    *contract.Job
	reader *intake.Reader
	// current is the cube with every batch so far.
	current *stored
	// restart says that the one item replaces a cube that has no time axis.
	restart bool
	// stale are the URIs of the items whose stored steps are yet to be replaced.
	stale map[string]bool
	// allocating makes slots of the items' times and stores none of their steps.
	allocating bool

	schema
	entries []*entry
	// reserved are the slots of each axis, and target the layout. The first batch
	// brings in both, and the static arrays.
	reserved []timeline.Times
	target   layout
	started  bool
	// atomic says that the run must be one commit.
	atomic bool
	// final is the cube after the last batch.
	final *cube
}

// Plan reads the items' headers, fits them to the cube and cuts them into batches.
func (t *Template) Plan(job *contract.Job, items []ingestor.Item) (*contract.Plan, error) {
	p, err := t.plan(job, items, false)
	if err != nil {
		return nil, explainDamage(err)
	}
	report := p.report()
	p.final = nil // a long axis takes much memory, and each batch works out its own
	return report, nil
}

func (t *Template) plan(job *contract.Job, items []ingestor.Item, allocating bool) (*plan, error) {
	if err := t.prepare(job); err != nil {
		return nil, err
	}
	state := job.State()
	current, err := load(state)
	if err != nil {
		return nil, err
	}
	t.reader.Home, t.reader.Options.TimeFrom = current.Home, cmp.Or(t.TimeFrom, current.TimeFrom)
	base := plan{job: job, reader: t.reader, allocating: allocating}
	base.current = &stored{cube: current, ctx: job.Context, store: job.Store, state: state}
	if base.restart, err = t.admit(job, current, items); err != nil {
		return nil, err
	}
	slotted := allocating || t.SlotOptions != SlotOptions{}
	headers, err := t.scan(job, items, len(items) == 1 && len(current.Axes) == 0 && !slotted)
	if err != nil {
		return nil, err
	}
	if len(current.Arrays) == 0 && len(headers) > 0 {
		if err := t.product.CheckNames(); err != nil {
			return nil, err
		}
	}
	// An item that is skipped must leave no trace, so the others are planned again without it.
	for {
		p := base
		skipped, err := p.make(t, headers)
		if err != nil || len(skipped) == 0 {
			return &p, err
		}
		headers = slices.DeleteFunc(headers, func(h *intake.Header) bool { return skipped[h.Item.URI] })
	}
}

// admit checks the options and the items against an existing cube, and reports
// whether the one item starts it afresh.
func (t *Template) admit(job *contract.Job, c *cube, items []ingestor.Item) (restart bool, err error) {
	if job.State().Documents[layoutDocument] == nil {
		return false, nil
	}
	if err := errors.Join(t.Agree(c.Options), checkNotEmptied(job, c)); err != nil {
		return false, err
	}
	if len(c.Axes) == 0 {
		for uri, record := range job.State().Items {
			if i := slices.IndexFunc(items, func(item ingestor.Item) bool { return item.URI != uri }); i >= 0 {
				return false, fmt.Errorf("%s cannot join the cube, which is %s as it is and has no time axis; "+
					"ingest it into another target, or first ingest %[2]s alone with --force-reingest and --option time_from", items[i].Name, record.Name)
			}
		}
		return replaces(job) && len(c.Arrays) > 0, nil
	}
	for _, a := range c.Arrays {
		if a.timed() && !a.Role.IsDerived() {
			if err := t.AgreeWithArray(a.Path, a.Zarr, a.Along); err != nil {
				return false, err
			}
		}
	}
	return false, nil
}

// replaces reports whether an item that is ingested again replaces what it stored.
func replaces(job *contract.Job) bool { return job.Force || job.OnOverlap != contract.OverlapKeep }

// make plans for some items, and returns those that it had to skip.
func (p *plan) make(t *Template, headers []*intake.Header) (skipped map[string]bool, err error) {
	p.stale, skipped = map[string]bool{}, map[string]bool{}
	for _, h := range headers {
		if record := p.job.State().Items[h.Item.URI]; record != nil && (replaces(p.job) || record.GrewInto(h.Item)) {
			p.stale[h.Item.URI] = true
		}
	}
	skip := func(err error) error {
		bad, blamed := errors.AsType[*ingestor.ItemError](err)
		if !blamed {
			return err
		}
		skipped[bad.Item.URI] = true
		return p.job.Reject(bad.Item, err)
	}
	if err := p.begin(t, headers); err != nil {
		return nil, err
	}
	for _, h := range headers {
		if err := p.enter(h); err != nil {
			if err := skip(err); err != nil {
				return nil, err
			}
		}
	}
	if len(skipped) > 0 || len(p.entries) == 0 {
		return skipped, nil
	}
	if err := p.settleOverlaps(skip); err != nil || len(skipped) > 0 {
		return skipped, err
	}
	if err := p.finish(t); err != nil {
		return skipped, skip(err)
	}
	return nil, nil
}

// finish works out the final cube, and from it the layout.
func (p *plan) finish(t *Template) (err error) {
	if p.reserved, err = p.slots(); err != nil {
		return err
	}
	edits, err := p.edits(p.entries)
	if err != nil {
		return err
	}
	var spans []timeline.Span
	p.final, spans = p.current.edited(layout{Home: p.current.Home, TimeFrom: p.reader.Options.TimeFrom, Axes: p.axes}, edits)
	if slices.ContainsFunc(p.final.Lengths, func(length int) bool { return length > timeline.MaxSteps }) {
		return fmt.Errorf("the time axis would have more than the limit of %d steps", timeline.MaxSteps)
	}
	if err := p.realize(t); err != nil {
		return err
	}
	for _, id := range p.final.provideForGaps(p.base(), spans, p.entries) {
		if err := p.reportLacking(id); err != nil {
			return err
		}
	}
	if p.allocating {
		p.final.followCoverage(byHolder(p.entries))
		start, end := p.final.Start, p.final.End
		p.final, spans = p.current.edited(p.final.layout, p.reservations())
		p.final.Start, p.final.End = start, end
		p.final.provideForGaps(p.base(), spans, p.entries)
	}
	p.target = p.final.layout
	if _, err := p.final.hierarchy(hiding{}).Documents(); err != nil {
		return err
	}
	return p.checkWorker()
}

// base is the cube that the plan builds on.
func (p *plan) base() *stored {
	if p.restart {
		return &stored{cube: &cube{}}
	}
	return p.current
}

func (p *plan) reservations() []timeline.Edits {
	edits := make([]timeline.Edits, len(p.axes))
	if !p.started {
		for x, times := range p.reserved {
			edits[x].Add(timeline.Reserve, nil, times)
		}
	}
	return edits
}

// edits returns what storing some entries does to each timeline.
func (p *plan) edits(entries []*entry) ([]timeline.Edits, error) {
	edits := p.reservations()
	for _, e := range entries {
		if p.stale[e.Item.URI] {
			if err := p.retire(e, edits); err != nil {
				return nil, err
			}
		}
		for _, evicted := range e.evictions {
			edits[evicted.axis].Add(timeline.Leave, &timeline.Holder{URI: evicted.uri}, evicted.times)
		}
		for x := range e.steps {
			edits[x].Add(timeline.Join, e.holder, e.times(x))
		}
	}
	return edits, nil
}

// retire takes the steps of an item's earlier version out of the timelines.
func (p *plan) retire(e *entry, edits []timeline.Edits) error {
	holdings, err := p.current.held(p.job.State().Items[e.Item.URI])
	for _, holding := range holdings {
		for x := range edits {
			edits[x].Add(timeline.Leave, holding.Holder, holding.On(x).Without(p.outside(x)))
		}
	}
	return err
}

func (p *plan) report() *contract.Plan {
	if len(p.entries) == 0 {
		return &contract.Plan{}
	}
	extent := p.extentOf(p.entries)
	report := &contract.Plan{Batches: p.batches(), TimeMin: extent.TimeMin, TimeMax: extent.TimeMax}
	for _, a := range p.final.Arrays {
		shaped := p.final.shaped(a)
		report.Variables = append(report.Variables, contract.PlannedVariable{
			Name: a.Path, Type: string(shaped.Type), Dims: shaped.Dims, Shape: shaped.Shape, Chunks: shaped.Chunks,
		})
	}
	return report
}

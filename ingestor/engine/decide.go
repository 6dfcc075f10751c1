package engine

import (
	"fmt"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

func (r *run) decide(items []ingestor.Item) (decision chunkmanager.Decision, err error) {
	if items, err = r.withoutSettling(items); err != nil {
		return decision, err
	}
	if template, ok := r.Template.(contract.Referrer); ok && template.Refers(r.manager.State()) {
		r.source.ByVersion = true
	}
	in := r.newInputs()
	rules := chunkmanager.Rules{
		Resume: r.Options.Resume, Force: r.Options.Force,
		AcceptChanged: in.acceptsChanged, Reject: r.reject, Inputs: in,
	}
	rules.Lacks = func(record *chunkmanager.Item) bool {
		return r.wantsAgain(record) || r.review != nil && r.review.Lacks(record)
	}
	if r.Slots != nil {
		template, ok := r.Template.(contract.SlotTemplate)
		if !ok {
			return decision, fmt.Errorf("slots are for Zarr cubes, and this run writes %s output; "+
				"leave out --slot-start, --slot-end and --slot-size", r.Template.Format())
		}
		if rules.Scope, err = template.SlotScope(r.job(r.ctx)); err != nil {
			return decision, err
		}
	}
	defer r.result.Resume.time()()
	if decision, err = r.manager.State().Decide(items, rules); err == nil && r.uploads != nil {
		r.uploads.settle(r.manager.State(), items, &decision)
	}
	return decision, err
}

// acceptsChanged reports whether a changed item can be passed on with nothing lost unasked.
func (in *inputs) acceptsChanged(record *chunkmanager.Item) bool {
	// A template with labels takes the item if it agrees wherever it overlaps, and refuses it otherwise.
	if in.Template.Labelled() || in.Options.OnOverlap != contract.OverlapRefuse || record.Aged.Wholly {
		return true
	}
	if in.keeper == nil {
		return false
	}
	withRows, err := in.withRows()
	return err == nil && !withRows[record.URI]
}

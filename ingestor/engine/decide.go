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
	in := r.newInputs()
	rules := chunkmanager.Rules{
		Resume: r.Options.Resume, Force: r.Options.Force, AcceptChanged: in.acceptsChanged, Reject: r.reject, Inputs: in,
	}
	if r.review != nil {
		rules.Lacks = r.review.Lacks
	}
	if r.Slots != nil {
		template, ok := r.Template.(contract.SlotTemplate)
		if !ok {
			return decision, fmt.Errorf("slots are for Zarr cubes, and this run writes %s output; leave out the --slot options", r.Template.Format())
		}
		if rules.Scope, err = template.SlotScope(r.job(r.ctx)); err != nil {
			return decision, err
		}
	}
	defer r.result.Resume.time()()
	return r.manager.State().Decide(items, rules)
}

// acceptsChanged reports whether a changed item can be passed on with nothing lost unasked.
func (in *inputs) acceptsChanged(item ingestor.Item, record *chunkmanager.Item) bool {
	if in.Options.OnOverlap != contract.OverlapRefuse {
		return true
	}
	if in.Template.Labelled() {
		// Array files are filled in place, and a cube refuses one that has lost a time.
		earlier := in.state().Run(record.Run)
		return in.watching && earlier != nil && earlier.Watch && !record.LostFiles(item)
	}
	if in.keeper == nil {
		return false
	}
	withRows, err := in.withRows()
	return err == nil && !withRows[record.URI]
}

package engine

import (
	"fmt"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

func (r *run) decide(items []ingestor.Item) (decision chunkmanager.Decision, err error) {
	rules := chunkmanager.Rules{
		Resume: r.Options.Resume, Force: r.Options.Force, AcceptChanged: r.acceptsChanged, Reject: r.reject,
		Hash: func(items []ingestor.Item) (map[string]string, error) {
			// An unreadable item must not pass for a new one, whose rows would double.
			return r.hashAll(r.ctx, items, r.readers(items), r.reject)
		},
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

func (r *run) acceptsChanged(item ingestor.Item, record *chunkmanager.Item) bool {
	return r.Options.OnOverlap != contract.OverlapRefuse || r.watching && r.hasOnlyGrown(item, record)
}

// hasOnlyGrown reports whether a changed item is one whose writer had paused. One that
// was overwritten is not: taking it would silently remove what it had stored.
func (r *run) hasOnlyGrown(item ingestor.Item, record *chunkmanager.Item) bool {
	earlier := r.state().Run(record.Run)
	early := earlier != nil && earlier.Watch
	switch {
	case record.LostFiles(item):
		return false
	case early && r.Template.Labelled():
		// Array files are filled in place, and a cube refuses one that has lost a time.
		return true
	case item.Size <= record.Size || !r.isFile(item):
		return false
	case len(item.Members) > 0:
		return early
	}
	start, err := r.source.HashStart(r.ctx, item, record.Size)
	return err == nil && start == record.Hash
}

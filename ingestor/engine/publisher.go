package engine

import (
	"context"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// publisher is a template as the log uses it.
type publisher struct {
	contract.Template
	run *run
}

// Publisher returns what finishes or undoes the work of dead runs, for a command that claims a product itself.
func Publisher(request Request) chunkmanager.Publisher {
	return newSession(request).newRun().publisher()
}

func (r *run) publisher() chunkmanager.Publisher {
	plain := publisher{r.Template, r}
	if guard, guards := r.Template.(contract.Reconciler); guards {
		return struct {
			publisher
			chunkmanager.Guard
		}{plain, guard}
	}
	return plain
}

// Clean runs under the log's context, which outlasts a signal. The claim may be another
// than the run's own, so the job sees the product as the claim does.
func (p publisher) Clean(ctx context.Context, claim *chunkmanager.Run, left chunkmanager.RunRecord) error {
	job := p.run.job(&pluginContext{Context: ctx, run: p.run, logger: p.run.Logger})
	job.Store, job.State, job.Slots = claim.Store(), claim.State, claim.Slots()
	return p.Template.Clean(job, claim, left)
}

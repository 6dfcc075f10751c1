package engine

import (
	"context"

	"github.com/firecube/firecube/ingestor/engine/contract"
)

// reconcile has the template compare what is published with the log, and logs the mend that it asks for.
func (r *run) reconcile() error {
	keeper, keeps := r.Template.(contract.Reconciler)
	if !keeps {
		return nil
	}
	for {
		version := r.manager.State().Version
		mend, err := keeper.Reconcile(r.job(r.ctx))
		switch {
		case err != nil && r.claim == nil && r.Slots == nil:
			// The difference may be the work of a run that began after the log was read.
			if r.manager.Refresh(r.ctx) != nil || r.manager.State().Version == version {
				return err
			}
			err = r.checkProduct()
		case err != nil, mend == nil, r.Options.DryRun:
			return err
		default:
			if err = r.acquire(); err == nil && r.manager.State().Version == version {
				return r.claim.Commit(context.WithoutCancel(r.ctx), *mend)
			}
		}
		if err != nil {
			return err
		}
	}
}

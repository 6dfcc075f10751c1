package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// Maintenance is a command's handle on a product, for work other than an ingest.
type Maintenance struct {
	// Job's State is the product as last read. Until Begin, other runs may change it.
	Job *contract.Job
	run *run
	// items are those that Discover found.
	items []ingestor.Item
}

// Maintain reads a product's log and calls work. Unless work calls Begin, nothing
// is written. Request.Plugin.Name names the command in the log.
func Maintain(ctx context.Context, request Request, work func(*Maintenance) error) error {
	request.Options.Resume = true // maintenance never needs a flag to get past a dead run
	request.Hooks, request.Monitors = nil, nil
	s := newSession(request)
	r := s.newRun()
	err := r.execute(ctx, func() error {
		if err := r.readLog(ctx); err != nil {
			return err
		}
		m := &Maintenance{Job: r.job(r.ctx), run: r}
		if err := work(m); err != nil || r.claim == nil {
			return err
		}
		if err := r.adoptSettings(m.items); err != nil {
			return err
		}
		var note chunkmanager.Commit
		if err := r.remember(&note); err != nil || note.Documents == nil {
			return err
		}
		return r.note(note)
	})
	return errors.Join(err, s.close())
}

// Discover lists the request's items. Finding none is an error.
func (m *Maintenance) Discover() (_ []ingestor.Item, err error) {
	if m.items, err = m.run.discover(); err != nil {
		return nil, err
	}
	return m.items, m.run.checkSettings(m.items, nil)
}

// Begin claims the product, which it creates if need be, and recovers from dead
// runs. The claim is released, after a rollback if work failed, when work returns.
func (m *Maintenance) Begin() (*chunkmanager.Run, error) {
	err := m.run.acquire()
	if err == nil && !m.run.adopt {
		err = m.run.reconcile()
	}
	return m.run.claim, err
}

// Adopt is Begin for a target that holds foreign data.
func (m *Maintenance) Adopt() (*chunkmanager.Run, error) {
	m.run.adopt = true
	return m.Begin()
}

// Delete removes data from a product, and returns how much. With Options.DryRun it only counts.
func Delete(ctx context.Context, request Request, what contract.Deletion) (removed chunkmanager.Extent, err error) {
	deleter, ok := request.Template.(contract.Deleter)
	if !ok {
		return removed, fmt.Errorf("data cannot be deleted from %s output", request.Template.Format())
	}
	err = Maintain(ctx, request, func(m *Maintenance) error {
		var claim *chunkmanager.Run
		if !request.Options.DryRun { // even with nothing to delete: an earlier try may have died after its commit
			if claim, err = m.Begin(); err != nil {
				return err
			}
		}
		commit, err := deleter.Delete(m.Job, claim, what)
		removed = commit.Extent
		isEmpty := commit.Rows == 0 && len(commit.Items)+len(commit.Removed) == 0
		if err != nil || claim == nil || isEmpty {
			return err
		}
		commit.Cleanup = cmp.Or(commit.Cleanup, "delete-span")
		return claim.Commit(context.WithoutCancel(ctx), commit)
	})
	return removed, err
}

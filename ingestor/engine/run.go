package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/settings"
	"github.com/firecube/firecube/ingestor/telemetry"
	"github.com/firecube/firecube/storage"
)

// Ingest carries out one run. The result is never nil, and says what was
// committed even if the run then failed. Skipped bad items are in the result, and
// are no error.
func Ingest(ctx context.Context, request Request) (*Result, error) {
	s := newSession(request)
	r := s.newRun()
	err := r.execute(ctx, func() error {
		items, err := r.survey()
		if err != nil {
			return err
		}
		return r.ingest(items)
	})
	return &r.result, errors.Join(err, s.close())
}

// run is one run. It claims the product only once it has something to write, so
// that a refused run, or one with nothing to do, leaves no trace.
type run struct {
	*session
	id     string
	ctx    *pluginContext
	claim  *chunkmanager.Run
	adopt  bool
	result Result
	meter  meter
	// masked counts the values outside valid ranges since the last measuring.
	masked atomic.Int64
	marks  *marks
	// review is nil if the request has no settings, and reviewedAt is the version of the state that it is of.
	review     *settings.Review
	reviewedAt int64
	// heldBack is set if a watch keeps items from the run that are still to be ingested.
	heldBack bool
	// settling are the items that are still being written, and deferred the URIs of those that wait for them.
	settling []ingestor.Item
	deferred map[string]bool
	// unwanted has the errors of the items that have nothing that was asked for, by URI.
	unwanted map[string]error
	// unselected are those of them that have none of the selected variables.
	unselected []ingestor.Item
	// listed are all items of the input, while the first plan is made.
	listed []ingestor.Item
	// relocated is the state with the relocations that are not logged yet.
	relocated *chunkmanager.State

	retention *retention
	// confirmed is set once the user has agreed to what keep_last deletes.
	confirmed bool

	logOnce sync.Once
	logErr  error

	rejections sync.Mutex
	rejected   map[string]chunkmanager.Failure
}

func (s *session) newRun() *run {
	return &run{
		session: s, id: chunkmanager.NewRunID(s.Plugin.Name),
		rejected: map[string]chunkmanager.Failure{}, deferred: map[string]bool{}, retention: &retention{},
		unwanted: map[string]error{},
	}
}

// execute surrounds a run's work with its span, its plugins' set-up, its first and
// last events and the release of its claim.
func (r *run) execute(ctx context.Context, work func() error) error {
	var endSpan func(error)
	ctx = ingestor.WithFiles(ctx, r.source)
	root := &pluginContext{Context: ctx, run: r}
	r.ctx, endSpan = root.span("ingest", "run_id", r.id, "plugin", r.Plugin.Name, "product", r.Name)
	r.startMeter()
	err := guard(func() error {
		if err := r.startPlugins(r.ctx); err != nil {
			return err
		}
		if _, err := r.notify(r.ctx, ingestor.Event{Stage: ingestor.BeforeRun}); err != nil {
			return err
		}
		return work()
	})
	r.Progress.Stop()
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w; what was committed stays, and --resume goes on from there", context.Cause(ctx))
	}
	if crash, ok := errors.AsType[*contract.PanicError](err); ok {
		r.ctx.logger.Debug("panic", "stack", string(crash.Stack))
	}
	err = errors.Join(err, r.release(err))
	farewell := &pluginContext{Context: context.WithoutCancel(r.ctx), run: r, logger: r.ctx.logger}
	_, hookErr := r.notify(farewell, ingestor.Event{
		Stage: ingestor.AfterRun, Rows: r.result.Rows, Bytes: r.result.Bytes, Error: describe(err),
	})
	err = errors.Join(err, hookErr)
	r.stopMeter(err)
	endSpan(err)
	return err
}

func guard(work func() error) (err error) {
	defer contract.Recover(&err)
	return work()
}

// describe is an error as it may be recorded or sent.
func describe(err error) string {
	if err == nil {
		return ""
	}
	return telemetry.Mask(err.Error())
}

func (r *run) takesOver() bool { return r.Options.Resume || r.Options.Force }

// readLog reads the log once for the run. Discovery may ask for it while survey does.
func (r *run) readLog(ctx context.Context) error {
	r.logOnce.Do(func() { r.logErr = guard(func() error { return r.updateManager(ctx) }) })
	return r.logErr
}

// survey discovers the items while it reads the log, since either may take a while.
func (r *run) survey() (items []ingestor.Item, err error) {
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	read := make(chan error)
	go func() { read <- r.readLog(ctx) }()
	if err = guard(func() (err error) { items, err = r.discoverNews(); return err }); err != nil {
		stop()
	}
	return items, cmp.Or(err, <-read)
}

// checkProduct refuses a foreign or busy target, and recovers from dead runs.
func (r *run) checkProduct() error {
	if err := r.manager.CheckTarget(r.ctx, r.Template.Format()); err != nil {
		return err
	}
	if r.manager.State().AtRest() {
		return nil
	}
	// The other run may have ended during discovery.
	if err := r.manager.Refresh(r.ctx); err != nil || r.manager.State().AtRest() {
		return err
	}
	if r.Options.DryRun {
		return r.manager.CheckClaims(r.ctx, r.takesOver())
	}
	return r.acquire()
}

func (r *run) acquire() (err error) {
	if r.claim == nil {
		claim := chunkmanager.Claim{
			Plugin: r.Plugin.Name, Format: r.Template.Format(), Version: Version(),
			Lease: r.Options.Lease, Adopt: r.adopt, Force: r.Options.Force,
		}
		r.claim, err = r.manager.Begin(r.ctx, r.id, claim, r.publisher(), r.takesOver())
	}
	return err
}

func (r *run) release(failure error) error {
	if r.claim == nil {
		return nil
	}
	if errors.Is(failure, storage.ErrFenced) {
		_ = r.claim.End(r.ctx, storage.ErrFenced) // it could only fail for the same reason
		return nil
	}
	if failure != nil {
		failure = errors.New(describe(failure))
	}
	return r.claim.End(r.ctx, failure)
}

func (r *run) state() *chunkmanager.State {
	if r.relocated != nil {
		return r.relocated
	}
	return r.manager.State()
}

func (r *run) job(ctx *pluginContext) *contract.Job {
	o := r.Options
	return &contract.Job{
		Context: ctx, Store: r.store, State: r.state, Slots: r.Slots, Budget: r.budget,
		Workers: o.Workers, BatchSize: o.BatchSize, MemoryLimit: int64(o.MemoryLimit), Workspace: o.Workspace,
		Force: o.Force, OnOverlap: o.OnOverlap, Reject: r.reject, Progress: r.Progress.Add,
		Hold: r.hold, Settling: r.settling, Listed: r.listed, Defer: r.postpone,
		Cutoff: r.retention.cutoff, LeaveOut: r.retention.leaveOut, Remembered: r.recalledKeys,
		Exists: func(uri string) (bool, error) { return r.source.Exists(ctx, uri) },
		Hash: func(item ingestor.Item) (string, error) {
			if !r.isFile(item) {
				return "", nil
			}
			return r.source.Hash(ctx, item)
		},
	}
}

func (r *run) ingest(items []ingestor.Item) error {
	if err := r.checkProduct(); err != nil {
		return err
	}
	if err := r.reconcile(); err != nil {
		return err
	}
	listed := items
	items, err := r.pastMark(items)
	if err != nil {
		return err
	}
	plan, err := r.planAndClaim(items)
	if err != nil {
		return err
	}
	if err := r.checkSomeWanted(listed); err != nil {
		return err
	}
	defer r.warnOfUnselected()
	r.result.describePlan(plan)
	old := r.retention.whollyOld(items)
	r.marks.finish(old)
	r.result.TooOld += len(old)
	if r.Options.DryRun {
		if r.result.Deleted = r.retention.doomed.Rows; r.result.Deleted > 0 {
			plan.Effects = append(plan.Effects, r.deletionEffect())
		}
		if r.product.Preview != nil {
			plan.Effects = append(plan.Effects, r.product.Preview(r.result.PlannedItems)...)
		}
		return nil
	}
	if err := r.adoptSettings(listed); err != nil {
		return err
	}
	if err := r.rememberRetention(); err != nil {
		return err
	}
	if err := r.writeAll(plan); err != nil {
		return err
	}
	if err := r.checkSomeWanted(listed); err != nil { // a table opens its items only as it writes them
		return err
	}
	if err := r.deleteOld(listed, old); err != nil {
		return err
	}
	if finisher, ok := r.Template.(contract.Finisher); ok {
		return finisher.Finish(r.job(r.ctx))
	}
	return nil
}

// planAndClaim plans first and claims second, and plans again if another run got in between.
func (r *run) planAndClaim(items []ingestor.Item) (*contract.Plan, error) {
	for {
		version := r.manager.State().Version
		if err := r.reviewSettings(); err != nil {
			return nil, err
		}
		if err := r.reviewRetention(); err != nil {
			return nil, err
		}
		decision, err := r.decide(items)
		if err != nil {
			return nil, err
		}
		r.countSkipped(items, decision)
		r.marks.await(decision.Ingest)
		relocating := len(decision.Relocations.Items) > 0
		if relocating {
			r.relocated = r.manager.State().With(decision.Relocations)
		}
		plan, err := r.checkAndPlan(items, decision.Ingest)
		r.relocated = nil
		if err != nil || r.Options.DryRun || len(plan.Batches) == 0 && !relocating && !r.retentionWrites() {
			return plan, err
		}
		if err := r.confirmRetention(); err != nil {
			return nil, err
		}
		if err := r.acquire(); err != nil {
			return nil, err
		}
		switch {
		case r.manager.State().Version != version:
		case relocating:
			return plan, r.claim.Note(r.ctx, decision.Relocations)
		default:
			return plan, nil
		}
	}
}

func (r *run) checkAndPlan(listed, written []ingestor.Item) (*contract.Plan, error) {
	if err := r.checkSettings(listed, written); err != nil {
		return nil, err
	}
	r.Progress.Announce("checking the new items")
	defer r.Progress.Stop()
	r.listed = listed
	plan, err := r.plan(written)
	r.listed = nil
	// These items may be only some of the series, so a name that they lack is no reason to stop.
	if err == nil && r.asksForMore() {
		if unknown := r.product.CheckNames(); unknown != nil {
			r.ctx.logger.Warn("a selected name is in none of this run's items", "error", unknown)
		}
	}
	return plan, err
}

func (r *run) plan(items []ingestor.Item) (plan *contract.Plan, err error) {
	if items = r.withoutRejected(items); len(items) == 0 && !r.reshapes() {
		return &contract.Plan{}, nil
	}
	ctx, end := r.ctx.span("batch.prepare")
	defer func() { end(err) }()
	defer r.result.Planning.time()()
	r.source.Expect(items)
	plan, err = r.Template.Plan(r.job(ctx), items)
	return plan, r.nameRightProduct(err)
}

func (r *run) reshapes() bool {
	reshaper, can := r.Template.(contract.Reshaper)
	return can && reshaper.Reshapes(r.job(r.ctx))
}

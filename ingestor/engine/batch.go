package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
)

// writeAll commits the plan's batches in order. When one loses items, to a hook
// or because they are bad, the rest is planned again.
func (r *run) writeAll(plan *contract.Plan) (err error) {
	// Planning may have found a file to be unfinished, for which the items after it must wait.
	if r.Template.Labelled() && len(r.settling) > 0 {
		if plan, err = r.plan(itemsOf(plan.Batches)); err != nil {
			return err
		}
	}
	defer r.result.Writing.time()()
	r.Progress.Start(r.result.PlannedBytes)
	for batches := plan.Batches; len(batches) > 0; {
		next := contract.Batch{Items: itemsOf(batches[:1]), Bytes: batches[0].Bytes, Work: batches[0].Work}
		kept, err := r.attempt(next)
		if err != nil {
			return err
		}
		if kept == nil {
			batches = batches[1:]
			continue
		}
		if plan, err = r.plan(append(kept, itemsOf(batches[1:])...)); err != nil {
			return err
		}
		batches = plan.Batches
	}
	r.settleUnselected()
	return r.noteLeftovers()
}

func itemsOf(batches []contract.PlannedBatch) (items []ingestor.Item) {
	for _, batch := range batches {
		items = slices.Grow(items, len(batch.Items))
		for _, item := range batch.Items {
			items = append(items, *item)
		}
	}
	return items
}

// attempt commits a batch and returns nil, or else returns those of its items that remain to be written.
func (r *run) attempt(batch contract.Batch) (remaining []ingestor.Item, err error) {
	if err := context.Cause(r.ctx); err != nil {
		return nil, err
	}
	batch.ID = fmt.Sprintf("%s-%04d", r.id[len(r.id)-8:], r.result.Batches+r.result.BatchesFailed+1)
	ctx, end := r.ctx.span("batch", "batch_id", batch.ID)
	defer func() { end(err) }()
	defer r.source.Release()

	event := ingestor.Event{Stage: ingestor.BeforeBatch, Batch: batch.ID, Items: batch.Items}
	kept, err := r.notify(ctx, event)
	if err != nil || len(kept) < len(batch.Items) {
		r.marks.finish(batch.Items)
		r.marks.await(kept)
		return append([]ingestor.Item{}, kept...), err
	}
	commit, err := r.write(ctx, &batch)
	if err == nil {
		err = r.commit(ctx, batch, commit)
	}
	event.Stage, event.Items, event.Error = ingestor.AfterBatch, batch.Items, describe(err)
	event.Rows, event.Bytes = commit.Rows, commit.Bytes
	if _, hookErr := r.notify(ctx, event); err == nil || hookErr != nil {
		return nil, errors.Join(err, hookErr)
	}
	r.result.BatchesFailed++
	bad, isItem := errors.AsType[*ingestor.ItemError](err)
	if !isItem || !slices.ContainsFunc(batch.Items, func(item ingestor.Item) bool { return item.URI == bad.Item.URI }) {
		return nil, err
	}
	if err := r.reject(bad.Item, err); err != nil {
		return nil, err
	}
	return slices.Clone(batch.Items), r.claim.Rollback(ctx)
}

// write has the template store a batch, and drops from the batch what the template rejected.
func (r *run) write(parent *pluginContext, batch *contract.Batch) (_ chunkmanager.Commit, err error) {
	ctx, end := parent.span("batch." + r.Template.Format() + "_write")
	defer func() { end(err) }()
	// Local files are hashed meanwhile. Remote ones are hashed as their blocks arrive, so they wait.
	var early map[string]chunkmanager.Item
	unhashed := r.fingerprinted(batch.Items)
	local := slices.DeleteFunc(slices.Clone(batch.Items), func(item ingestor.Item) bool {
		return !storage.IsLocal(item.URI) || unhashed[item.URI]
	})
	hashCtx, stopHashing := context.WithCancel(ctx)
	var hashing sync.WaitGroup
	hashing.Go(func() { early, _ = r.identifyAll(hashCtx, local, (r.Options.Workers+3)/4, tryLater) })
	defer func() { stopHashing(); hashing.Wait() }()

	r.source.Expect(batch.Items)
	commit, err := r.Template.Write(r.job(ctx), r.claim, *batch)
	r.source.Expect(nil) // hashes need only the blocks that were never read
	if err != nil {
		return chunkmanager.Commit{}, err
	}
	hashing.Wait()
	batch.Items = r.withoutRejected(batch.Items)
	records := make([]chunkmanager.Item, len(batch.Items))
	err = contract.Parallel(ctx, r.readers(batch.Items), len(records), func(_, i int) (err error) {
		item, hashed := batch.Items[i], false
		if records[i], hashed = early[item.URI]; unhashed[item.URI] {
			records[i] = chunkmanager.Record(item)
		} else if !hashed {
			records[i], err = r.identify(ctx, item)
		}
		if err == nil && r.isFile(item) {
			err = r.source.Unchanged(ctx, item)
		}
		return contract.Blame(item, err)
	})
	if err != nil {
		return chunkmanager.Commit{}, err
	}
	r.addRecords(&commit, batch.ID, records)
	return commit, nil
}

// fingerprinted returns the URIs of the changed items of which the template reads only what is new. A hash would
// read all the rest at each change. Without one, such an item is compared by value once it has moved.
func (r *run) fingerprinted(items []ingestor.Item) map[string]bool {
	uris := map[string]bool{}
	for _, item := range items {
		if record := r.state().Items[item.URI]; record != nil && record.Fingerprints != nil && !r.Options.Force {
			uris[item.URI] = !record.Unchanged(item)
		}
	}
	return uris
}

// readers is how many items are checked at once. For remote ones that is mostly waiting.
func (r *run) readers(items []ingestor.Item) int {
	if slices.ContainsFunc(items, func(item ingestor.Item) bool { return !storage.IsLocal(item.URI) }) {
		return max(r.Options.Workers, storage.Requests)
	}
	return r.Options.Workers
}

func tryLater(ingestor.Item, error) error { return nil }

// addRecords gives every item of a batch a full record in the commit.
func (r *run) addRecords(commit *chunkmanager.Commit, batch string, records []chunkmanager.Item) {
	commit.Batch = batch
	at := make(map[string]int, len(commit.Items))
	for i, record := range commit.Items {
		at[record.URI] = i
	}
	for _, record := range records {
		record.Run, record.Batch, record.Aged = r.id, batch, r.retention.aged[record.URI]
		if j, given := at[record.URI]; given {
			record.Detail, record.Missing = commit.Items[j].Detail, commit.Items[j].Missing
			if record.Aged.Until == "" { // fingerprints would vouch for the steps that were left out
				record.Fingerprints = commit.Items[j].Fingerprints
			}
			commit.Items[j] = record
		} else {
			commit.Items = append(commit.Items, record)
		}
	}
}

func (r *run) commit(parent *pluginContext, batch contract.Batch, commit chunkmanager.Commit) (err error) {
	ctx, end := parent.span("batch.commit")
	defer func() { end(err) }()
	commit.Failed = r.unloggedFailures()
	if err := r.remember(&commit); err != nil {
		return err
	}
	// A signal waits for the commit, which is short, so that written work is not thrown away.
	if err := r.claim.Commit(context.WithoutCancel(ctx), commit); err != nil {
		return err
	}
	r.result.addBatch(batch, commit.Extent, len(r.retention.whollyOld(batch.Items)))
	ctx.logger.Info("committed a batch", "items", len(batch.Items), "rows", commit.Rows, "bytes", commit.Bytes,
		"time_min", commit.TimeMin, "time_max", commit.TimeMax)
	r.measure()
	r.marks.finish(batch.Items)
	return r.saveMark()
}

// unloggedFailures leaves out what the log says already, so that retries do not grow it.
func (r *run) unloggedFailures() []chunkmanager.Failure {
	return slices.DeleteFunc(slices.Clone(r.result.Failed), func(failure chunkmanager.Failure) bool {
		return r.state().Failed[failure.URI].Error == failure.Error
	})
}

// noteLeftovers records what no batch's commit took along.
func (r *run) noteLeftovers() error {
	if failed := r.unloggedFailures(); len(failed) > 0 {
		if err := r.note(chunkmanager.Commit{Failed: failed}); err != nil {
			return err
		}
	}
	return r.saveMark()
}

func (r *run) note(commit chunkmanager.Commit) error {
	if err := r.acquire(); err != nil {
		return err
	}
	return r.claim.Note(r.ctx, commit)
}

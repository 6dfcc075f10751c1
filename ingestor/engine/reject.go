package engine

import (
	"errors"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// withoutRejected leaves out the items that have failed, wait, or are unwanted.
func (r *run) withoutRejected(items []ingestor.Item) []ingestor.Item {
	if len(r.rejected)+len(r.deferred)+len(r.unwanted) == 0 {
		return items
	}
	return slices.DeleteFunc(slices.Clone(items), func(item ingestor.Item) bool {
		_, bad := r.rejected[item.URI]
		return bad || r.deferred[item.URI] || r.unwanted[item.URI] != nil
	})
}

// reject deals with a bad item as on_error says.
func (r *run) reject(item ingestor.Item, err error) error {
	if contract.IsUnwanted(err) && r.state().Items[item.URI] == nil {
		r.passOver(item, err)
		return nil
	}
	if r.failedForItsWriter(item, err) {
		r.awaitWriter(item)
		return nil
	}
	if errors.Is(err, contract.ErrCut) {
		r.hold(item, err)
		return nil
	}
	err = r.nameRightProduct(contract.Blame(item, err))
	if r.Options.OnError != skipBadItems || r.ctx.Err() != nil {
		return err
	}
	r.leaveOut(item, err, false)
	return nil
}

// hold leaves out an item that cannot be stored yet.
func (r *run) hold(item ingestor.Item, reason error) {
	r.leaveOut(item, contract.Blame(item, reason), true)
}

// leaveOut records an item as failed, once.
func (r *run) leaveOut(item ingestor.Item, err error, held bool) {
	r.rejections.Lock()
	defer r.rejections.Unlock()
	if _, again := r.rejected[item.URI]; again {
		return
	}
	failure := chunkmanager.Failure{URI: item.URI, Name: item.Name, Run: r.id, Error: describe(err), Held: held}
	if detailed, has := errors.AsType[*contract.DetailedError](err); has {
		failure.Detail = detailed.Detail
	}
	r.rejected[item.URI] = failure
	r.result.Failed = append(r.result.Failed, failure)
	switch {
	case r.watching && r.state().Failed[item.URI].Error == failure.Error:
	case held:
		r.ctx.logger.Error("holding an item", "item", item.URI, "error", err)
	default:
		r.ctx.logger.Error("skipping a bad item", "item", item.URI, "error", err)
	}
}

// postpone leaves an item for a later run, and counts that as no failure.
func (r *run) postpone(item ingestor.Item) {
	r.ctx.logger.Info("an item waits for an earlier one that is still being written", "item", item.URI)
	r.rejections.Lock()
	defer r.rejections.Unlock()
	r.deferred[item.URI] = true
}

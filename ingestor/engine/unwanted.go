package engine

import (
	"errors"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// passOver leaves out an item that has nothing that was asked for, and counts that as no failure.
func (r *run) passOver(item ingestor.Item, reason error) {
	r.rejections.Lock()
	defer r.rejections.Unlock()
	if r.unwanted[item.URI] == nil && errors.Is(reason, contract.ErrOutside) {
		r.result.Outside++
	}
	r.unwanted[item.URI] = contract.Blame(item, reason)
	r.marks.finish([]ingestor.Item{item})
}

// checkSomeWanted refuses a run that passes over all of its items, since a name or the box is probably mistyped.
// A box that has served for stored items is not in doubt.
func (r *run) checkSomeWanted(listed []ingestor.Item) error {
	if len(listed) == 0 || len(r.unwanted) < len(listed) || r.watching {
		return nil
	}
	if r.result.Outside > 0 && len(r.state().Items) > 0 {
		return nil
	}
	// An item that got as far as the box had the selected variables.
	liesOutside := func(item ingestor.Item) bool { return errors.Is(r.unwanted[item.URI], contract.ErrOutside) }
	return r.unwanted[listed[max(0, slices.IndexFunc(listed, liesOutside))].URI]
}

// warnOfUnselected tells of the items that have none of the selected variables, in case one has merely been renamed.
func (r *run) warnOfUnselected(listed []ingestor.Item) {
	for _, item := range listed {
		if errors.Is(r.unwanted[item.URI], ingestor.ErrNothingSelected) {
			r.ctx.logger.Warn("files that have none of the selected variables are left out",
				"count", len(r.unwanted)-r.result.Outside, "first", item.Title())
			return
		}
	}
}

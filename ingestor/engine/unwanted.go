package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// passOver leaves out an item that has nothing that was asked for, and counts that as no failure.
func (r *run) passOver(item ingestor.Item, reason error) {
	r.rejections.Lock()
	defer r.rejections.Unlock()
	if r.unwanted[item.URI] == nil {
		if errors.Is(reason, contract.ErrOutside) {
			r.result.Outside++
		} else {
			r.unselected = append(r.unselected, item)
		}
	}
	r.unwanted[item.URI] = contract.Blame(item, reason)
	if errors.Is(reason, contract.ErrOutside) {
		r.marks.finish([]ingestor.Item{item})
	}
}

// dates matches what tells the files of one series apart, such as 20240103 or 2024/01/03T06.
var dates = regexp.MustCompile(`\d{4,}([-_./T:]\d{2,})*`)

func undated(uri string) string { return dates.ReplaceAllString(uri, "*") }

// settleUnselected decides on the items that have none of the selected variables, once all others are stored.
// One that is named like a stored item is no other variable's file but a gap in the series, so it is held.
func (r *run) settleUnselected() {
	if len(r.unselected) == 0 {
		return
	}
	storedSeries := map[string]bool{}
	for uri := range r.state().Items {
		storedSeries[undated(uri)] = true
	}
	var others []ingestor.Item
	for _, item := range r.unselected {
		if !storedSeries[undated(item.URI)] {
			others = append(others, item)
			continue
		}
		r.hold(item, fmt.Errorf("%w (it is held, because its path differs from a stored file's only in the date; "+
			"select what it holds as well, or leave it out with --input-filters)", r.unwanted[item.URI]))
	}
	r.unselected = others
	if r.result.Items > 0 { // otherwise the selection may be mistyped, and the mark must wait
		r.marks.finish(others)
	}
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
func (r *run) warnOfUnselected() {
	if len(r.unselected) == 0 {
		return
	}
	first := slices.MinFunc(r.unselected, func(a, b ingestor.Item) int { return cmp.Compare(a.URI, b.URI) })
	r.ctx.logger.Warn("files that have none of the selected variables are left out",
		"count", len(r.unselected), "first", first.Title())
}

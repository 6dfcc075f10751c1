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

// numbers matches what tells apart the files of a series that has no dates, such as day1 and day2.
var numbers = regexp.MustCompile(`\d+`)

// seriesOf returns the paths of the stored items, each with a star for what a pattern matches.
func (r *run) seriesOf(varying *regexp.Regexp) map[string]bool {
	series := map[string]bool{}
	for uri := range r.state().Items {
		series[varying.ReplaceAllString(uri, "*")] = true
	}
	return series
}

// settleUnselected decides on the items that have none of the selected variables, once all others are stored.
// One that is named like a stored item is no other variable's file but a gap in the series, so it is held.
func (r *run) settleUnselected() {
	if len(r.unselected) == 0 {
		return
	}
	dated, numbered := r.seriesOf(dates), r.seriesOf(numbers)
	// A short number may name a band as well as a day. Whoever types the selection can tell which, and
	// where dates tell the stored files apart, it is not the day.
	doubtsNumbers := r.recalledSelection != "" && len(dated) == len(r.state().Items)
	var others []ingestor.Item
	for _, item := range r.unselected {
		switch reason := r.unwanted[item.URI]; {
		case dated[dates.ReplaceAllString(item.URI, "*")]:
			r.hold(item, fmt.Errorf("%w (it is held, because its path differs from a stored file's only in the date; "+
				"select what it holds as well, or leave it out with --input-filters)", reason))
		case doubtsNumbers && !dates.MatchString(item.Title()) && numbered[numbers.ReplaceAllString(item.URI, "*")]:
			r.hold(item, fmt.Errorf("%w (it is held, because its path differs from a stored file's only in a number; "+
				"to do without it, repeat the selection or use --input-filters)", reason))
		default:
			others = append(others, item)
		}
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
	details := []any{"count", len(r.unselected), "first", first.Title()}
	if r.recalledSelection != "" {
		details = append(details, "remembered", r.recalledSelection)
	}
	r.ctx.logger.Warn("files that have none of the selected variables are left out", details...)
}

package cube

import (
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

const (
	// batchBytes is the decoded size of a batch, unless the user counts it in items.
	batchBytes = 1 << 30
	// variableCost is what each variable of each item adds to that, for its bookkeeping.
	variableCost = 8 << 10
)

// work is a batch's part of its plan.
type work struct {
	*plan
	batch []*entry
}

func (p *plan) batches() []contract.Batch {
	var batches []contract.Batch
	from := 0
	for _, to := range append(p.cuts(), len(p.entries)) {
		batch := contract.Batch{Work: work{p, p.entries[from:to]}, Items: make([]ingestor.Item, 0, to-from)}
		for _, e := range p.entries[from:to] {
			batch.Items, batch.Bytes = append(batch.Items, e.Item), batch.Bytes+e.bytes()
		}
		batches, from = append(batches, batch), to
	}
	return batches
}

// cuts returns the entries that begin a batch, but for the first.
func (p *plan) cuts() (cuts []int) {
	switch {
	case p.atomic || len(p.axes) == 0:
		return nil
	case p.job.BatchSize > 0:
		for i := p.job.BatchSize; i < len(p.entries); i += p.job.BatchSize {
			cuts = append(cuts, i)
		}
		return cuts
	}
	cost := func(e *entry) int64 { return e.bytes() + int64(len(e.Variables))*variableCost }
	var size, remaining int64
	for _, e := range p.entries {
		remaining += cost(e)
	}
	largest, rowBytes := p.largestArray()
	late, reached := p.lateEntries(), -1
	for i, e := range p.entries {
		first, last := p.spanOf(e, largest.Axis)
		// A cut within a chunk has it written twice, and one within a step leaves a gap for a while.
		clean := first > reached && first%largest.row() == 0
		due := size >= batchBytes && clean || size >= max(2*batchBytes, 4*rowBytes) && first > reached || size >= max(8*batchBytes, 8*rowBytes)
		if due && remaining > batchBytes/4 && (i <= late.From || i >= late.To) {
			cuts, size = append(cuts, i), 0
		}
		size, remaining, reached = size+cost(e), remaining-cost(e), max(reached, last)
	}
	return cuts
}

// largestArray is the timed array with the largest steps. rowBytes is the size of all arrays over one of its objects' steps.
func (p *plan) largestArray() (largest *array, rowBytes int64) {
	size := func(a *array) int { return a.step().Len() * chunkwriter.Width(a.Zarr.Type) }
	largest = p.target.Arrays[p.axes[0].Array]
	for _, a := range p.target.Arrays {
		if a.timed() && a.Role != intake.Time {
			if rowBytes += int64(size(a)); largest.Role == intake.Time || size(a) > size(largest) {
				largest = a
			}
		}
	}
	return largest, rowBytes * int64(largest.row())
}

// spanOf returns an entry's first and last step in the final cube, or -1.
func (p *plan) spanOf(e *entry, axis int) (first, last int) {
	times := e.times(axis)
	if len(times) == 0 {
		return -1, -1
	}
	first, _ = p.final.steps[axis].Find(times[0])
	last, _ = p.final.steps[axis].Find(times[len(times)-1])
	return first, last
}

// lateEntries spans those that push stored steps along, which one batch should do once.
func (p *plan) lateEntries() (late timeline.Span) {
	for i, e := range p.entries {
		for x, steps := range p.current.steps {
			inserts := func(t cf.Time) bool {
				at, found := steps.Find(t)
				return !found && at < len(steps)
			}
			if slices.ContainsFunc(e.times(x), inserts) {
				if late.To == 0 {
					late.From = i
				}
				late.To = i + 1
			}
		}
	}
	return late
}

// extentOf counts the steps of some entries.
func (p *plan) extentOf(entries []*entry) (extent chunkmanager.Extent) {
	for x, axis := range p.axes {
		extent.Add(extentOf(axis, timesOf(entries, x)))
	}
	return extent
}

func timesOf(entries []*entry, axis int) timeline.Times {
	lists := make([]timeline.Times, len(entries))
	for i, e := range entries {
		lists[i] = e.times(axis)
	}
	return timeline.Union(lists...)
}

func extentOf(axis axis, times timeline.Times) chunkmanager.Extent {
	if len(times) == 0 {
		return chunkmanager.Extent{}
	}
	return chunkmanager.Extent{Rows: int64(len(times)), TimeMin: axis.Calendar.Format(times[0]), TimeMax: axis.Calendar.Format(times[len(times)-1])}
}

package plan

import (
	"slices"

	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

const (
	// batchBytes is the decoded size of a batch, unless the user counts it in items.
	batchBytes = 1 << 30
	// variableCost is what each variable of each item adds to that, for its bookkeeping.
	variableCost = 8 << 10
)

// batches divides the entries. Each batch has a list of its own, so that a long run holds less and less.
func (p *planner) batches(course *course, final *model.Cube) (batches []*Batch) {
	from := 0
	for _, to := range append(p.batchStarts(final), len(p.entries)) {
		entries := slices.Clone(p.entries[from:to])
		batches = append(batches, &Batch{course: course, entries: entries, first: from == 0, last: to == len(p.entries)})
		from = to
	}
	return batches
}

// batchStarts returns the entries that begin a batch, but for the first.
func (p *planner) batchStarts(final *model.Cube) (starts []int) {
	switch {
	case p.atomic || p.Preallocate || len(p.axes) == 0:
		return nil
	case p.BatchSize > 0:
		for i := p.BatchSize; i < len(p.entries); i += p.BatchSize {
			starts = append(starts, i)
		}
		return starts
	}
	cost := func(e *entry) int64 { return e.bytes() + int64(len(e.Variables))*variableCost }
	var size, remaining int64
	for _, e := range p.entries {
		remaining += cost(e)
	}
	largest, rowBytes := largestArray(final)
	firstLate, lastLate := p.lateEntries()
	reached := -1
	for i, e := range p.entries {
		first, last := positionsOf(e, largest.Axis, final)
		// Ending within a step leaves a gap for a while, and ending within a chunk has it written twice.
		betweenSteps := first > reached
		betweenChunks := betweenSteps && first%largest.RowSteps() == 0
		due := betweenChunks && size >= batchBytes ||
			betweenSteps && size >= max(2*batchBytes, 4*rowBytes) ||
			size >= max(8*batchBytes, 8*rowBytes)
		amongLate := firstLate < i && i <= lastLate
		if due && remaining > batchBytes/4 && !amongLate {
			starts, size = append(starts, i), 0
		}
		size, remaining, reached = size+cost(e), remaining-cost(e), max(reached, last)
	}
	return starts
}

// largestArray is the timed array with the largest steps.
// rowBytes is the size of all arrays over the steps of one of its objects.
func largestArray(cube *model.Cube) (largest *model.Array, rowBytes int64) {
	size := func(a *model.Array) int { return a.WholeStep().Len() * chunkwriter.Width(a.Zarr.Type) }
	largest = cube.TimeArray(0)
	for _, a := range cube.Arrays {
		if !a.Timed() || a.Role == intake.Time || a.Foreign {
			continue
		}
		rowBytes += int64(size(a))
		if largest.Role == intake.Time || size(a) > size(largest) {
			largest = a
		}
	}
	return largest, rowBytes * int64(largest.RowSteps())
}

// positionsOf returns an entry's first and last step in a cube, or -1.
func positionsOf(e *entry, axis int, cube *model.Cube) (first, last int) {
	times := e.times(axis)
	if len(times) == 0 {
		return -1, -1
	}
	first, _ = cube.Timelines[axis].Find(times[0])
	last, _ = cube.Timelines[axis].Find(times.Last())
	return first, last
}

// lateEntries returns the first and the last entry that moves stored steps, which one batch should do once.
func (p *planner) lateEntries() (first, last int) {
	first, last = len(p.entries), -1
	for i, e := range p.entries {
		for axis, stored := range p.Cube.Timelines {
			if slices.ContainsFunc(e.times(axis), stored.Displaces) {
				first, last = min(first, i), i
			}
		}
	}
	return first, last
}

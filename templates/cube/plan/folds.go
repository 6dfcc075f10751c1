package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/fold"
	"github.com/firecube/firecube/templates/cube/model"
)

// addFolds adds what the batch does to the arrays of combined values, and to their receipts.
func (b *Batch) addFolds(set *change.Set) error {
	inBatch, visited := map[*contributor]bool{}, map[*bin]bool{}
	for _, e := range b.entries {
		if by := b.contributing[e]; by != nil {
			inBatch[by] = true
			for _, own := range by.bins {
				visited[own] = true
			}
		}
	}
	if len(visited) == 0 {
		return nil
	}
	bins := slices.SortedFunc(maps.Keys(visited), func(x, y *bin) int { return x.Time.Compare(y.Time) })
	set.Receipts = receiptsOf(bins, inBatch)
	for _, a := range set.Arrays {
		if a.Method == "" {
			continue
		}
		f := &folding{Array: a, set: set, inBatch: inBatch}
		f.fold = &fold.Fold{Method: a.Method, Bins: map[int]*fold.Bin{}}
		for _, own := range bins {
			if own.Axis == a.Axis {
				f.add(own)
			}
		}
		if err := f.finish(b.items); err != nil {
			return err
		}
	}
	return nil
}

// receiptsOf returns those that a batch writes: of its own items, and of the stored ones that lose something.
func receiptsOf(bins []*bin, inBatch map[*contributor]bool) change.Receipts {
	receipts := change.Receipts{}
	for _, own := range bins {
		for key, candidates := range own.owned {
			if !slices.ContainsFunc(candidates, func(c *candidate) bool { return inBatch[c.by] || c.stored && c.out }) {
				continue
			}
			var counting []*model.Contribution
			for _, c := range candidates {
				if !c.out {
					counting = append(counting, &c.Contribution)
				}
			}
			receipts[model.Receipt{Bin: own.Bin, Key: key}] = counting
		}
	}
	return receipts
}

// folding is the working out of one array's fold, a bin after another.
type folding struct {
	*change.Array
	set     *change.Set
	inBatch map[*contributor]bool
	fold    *fold.Fold
	// sample is any of its sources. previous is where the writes that reach the last bin begin.
	sample   *fold.Source
	previous int
}

// locate returns the step of a bin, how much further on it was stored, and its parts before and after.
func (f *folding) locate(own *bin) (steps model.StepRange, shift int, before, after []ingestor.Region) {
	if !f.Timed() {
		if f.Before != nil {
			before = f.Before.StoredBoxes()
		}
		return steps, 0, before, f.StoredBoxes()
	}
	at, _ := f.set.After.Timelines[f.Axis].Find(own.Time)
	was, _ := f.set.Before.Timeline(f.Axis).Find(own.Time)
	before = model.PartsOf(f.set.Before.BinAt(own.Bin), f.Path)
	after = model.PartsOf(f.set.After.BinAt(own.Bin), f.Path)
	return model.StepRange{From: at, To: at + 1}, was - at, before, after
}

func (f *folding) add(own *bin) {
	steps, shift, before, after := f.locate(own)
	resets := own.resets[f.Path]
	next := &fold.Bin{Shift: shift, Ranks: own.ranks[f.Path]}
	f.fold.Bins[steps.From] = next
	for _, part := range model.Subtract(before, resets...) {
		next.Stored.Add(part)
	}

	var written model.BoxIndex
	var writes []change.Write
	write := func(box ingestor.Region, leading *fold.Source) {
		for _, part := range written.Cover(box) {
			source := &change.Source{Fold: f.fold, Leading: leading}
			writes = append(writes, change.Write{Steps: steps, Part: part, Source: source})
		}
	}
	for _, c := range own.all {
		if c.Array != f.Path || !f.inBatch[c.by] {
			continue
		}
		for _, box := range c.folds {
			next.Add(fold.Input{
				Contribution: &c.Contribution, Source: c.source, Index: c.index, Box: box, Digests: !c.digested,
			})
			write(box, c.source)
			f.sample = c.source
		}
	}
	// An item that adds no value still holds its part, and the sink must learn what is stored there.
	for _, box := range slices.Concat(common(resets, after), model.Subtract(after, before...)) {
		write(box, nil)
	}
	if f.extend(writes); f.Timed() {
		f.clear(steps, common(next.Stored.Boxes, written.Boxes), change.Clear{Merged: true})
		f.clear(steps, common(common(resets, before), after), change.Clear{})
		f.clear(steps, model.Subtract(before, after...), change.Clear{Withdrawn: true})
	}
}

// common returns what two lists of disjoint boxes both cover.
func common(boxes, others []ingestor.Region) []ingestor.Region {
	return model.Subtract(boxes, model.Subtract(boxes, others...)...)
}

func (f *folding) clear(steps model.StepRange, parts []ingestor.Region, kind change.Clear) {
	for _, kind.Part = range parts {
		kind.Steps = steps
		f.Clears = append(f.Clears, kind)
	}
}

// extend joins a bin's writes to those of the bin before if they are alike, so that a long chunk is decoded once.
func (f *folding) extend(writes []change.Write) {
	earlier := f.Writes[f.previous:]
	continues := func(a, b change.Write) bool { return a.Steps.To == b.Steps.From && a.Part.Equal(b.Part) }
	if !slices.EqualFunc(earlier, writes, continues) {
		f.previous, f.Writes = len(f.Writes), append(f.Writes, writes...)
		return
	}
	for i := range earlier {
		earlier[i].Steps.To++
		earlier[i].Leading = cmp.Or(earlier[i].Leading, writes[i].Leading)
	}
}

// finish gives the companions the same change, and finds how the results are rounded.
func (f *folding) finish(items Reader) error {
	for _, companion := range f.set.Arrays {
		if companion.Beside == f.Path {
			companion.Writes, companion.Clears = f.Writes, f.Clears
		}
	}
	if f.sample == nil {
		return nil
	}
	rounding, err := f.sample.Rounding(items)
	if rounding.Type == f.Zarr.Type {
		f.fold.Rounding = rounding
	}
	return err
}

// movedReceipts returns all receipts of some records, whose parts have moved.
func movedReceipts(moved *model.Records) (receipts change.Receipts, err error) {
	receipts = change.Receipts{}
	for at, keys := range moved.Receipts() {
		for _, key := range keys {
			name := model.Receipt{Bin: at, Key: key}
			if receipts[name], err = moved.Contributions(name); err != nil {
				return nil, err
			}
		}
	}
	return receipts, nil
}

// deletedReceipts returns those of the items that a deletion takes out of bins.
// It refuses to leave values that such an item has gone into.
func deletedReceipts(records *model.Records, after *model.Cube) (change.Receipts, error) {
	receipts := change.Receipts{}
	for at, keys := range records.Receipts() {
		if at.Axis == model.Static && slices.ContainsFunc(after.Arrays, isCombined) {
			continue
		}
		var holders []*model.Holder
		if at.Axis != model.Static {
			holders = after.BinAt(at)
		}
		staying := map[uint64]bool{}
		for _, holder := range holders {
			staying[holder.Key] = true
		}
		for _, key := range keys {
			if staying[key] {
				continue
			}
			name := model.Receipt{Bin: at, Key: key}
			contributions, err := records.Contributions(name)
			if err == nil {
				err = checkDeletable(contributions, holders, after, at)
			}
			if err != nil {
				return nil, err
			}
			receipts[name] = nil
		}
	}
	return receipts, nil
}

func isCombined(a *model.Array) bool { return a.IsCombined() }

func checkDeletable(deleted []*model.Contribution, staying []*model.Holder, cube *model.Cube, at model.Bin) error {
	for _, c := range deleted {
		for _, holder := range staying {
			if c.Digest != 0 && holder.Meets(c.Array, c.Part) {
				return fmt.Errorf("%s at %s is combined from what is to be deleted and from %s, "+
					"which cannot be parted; delete that whole step with --time-range alone, "+
					"and ingest the files that should stay with --resume",
					c.Array, cube.Axes[at.Axis].Calendar.Format(at.Time), holder.Name)
			}
		}
	}
	return nil
}

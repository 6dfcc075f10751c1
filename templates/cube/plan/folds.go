package plan

import (
	"cmp"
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
	for _, box := range slices.Concat(model.Common(resets, after), model.Subtract(after, before...)) {
		write(box, nil)
	}
	f.extend(writes)
	if f.Timed() {
		f.clear(steps, model.Common(next.Stored.Boxes, written.Boxes), change.Clear{Merged: true})
		f.clear(steps, model.Common(model.Common(resets, before), after), change.Clear{})
		f.clear(steps, model.Subtract(before, after...), change.Clear{Withdrawn: true})
	}
}

func (f *folding) clear(steps model.StepRange, parts []ingestor.Region, kind change.Clear) {
	for _, part := range parts {
		kind.Steps, kind.Part = steps, part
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

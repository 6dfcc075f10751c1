package sink

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// checkOverwritten refuses a change set that would destroy values which another tool wrote. It must come
// before the intent is logged, because a rollback makes all that the intent names what the log says.
func (l *Ledger) checkOverwritten(declared Intent) error {
	if state := l.run.State(); l.run.Slots() == nil && state.Version == int64(state.Run(l.run.ID()).Commits) {
		return nil // this run began the cube
	}
	requests, ctx := storage.RequestGroup(l.before.ctx)
	for _, a := range l.set.Arrays {
		old := l.before.Array(a.Path)
		if old == nil || a.Before == nil || !old.Timed() || old.Foreign || old.Role.IsDerived() {
			continue
		}
		seen, published := map[string]bool{}, ingestor.Whole(l.before.Shaped(old).Shape)
		check := func(boxes []ingestor.Region, wanted func(isExpected bool) bool) {
			for _, box := range boxes {
				for position := range box.Chunks(old.Zarr.ObjectShape()) {
					key := old.Zarr.Key(old.Path, position)
					if seen[key] || ctx.Err() != nil || !model.Meet(old.Zarr.ObjectAt(position), published) {
						continue
					}
					if wanted(l.before.Expects(old, position)) {
						seen[key], position = true, slices.Clone(position)
						requests.Go(func() error { return l.checkUnedited(old, position) })
					}
				}
			}
		}
		if l.purpose.Forced {
			// A forced run may have come to mend what it replaces, so only what it adds to must be sound.
			check(addedTo(a), func(isExpected bool) bool { return isExpected })
			continue
		}
		check(declared.BoxesOf(old), func(bool) bool { return true })
		// The writer verifies the objects that it moves, but never looks where it expects none.
		moved := old.Box(old.WholeStep(), l.movedSteps(old))
		check([]ingestor.Region{moved}, func(isExpected bool) bool { return !isExpected })
	}
	return requests.Wait()
}

// addedTo returns the boxes that an array's writes fill without replacing any value of their rows.
func addedTo(a *change.Array) (boxes []ingestor.Region) {
	if a.FillsGaps() || !a.KeepsObjectsOf(a.Before) {
		return nil
	}
	cleared := map[int]bool{}
	for _, clear := range a.Clears {
		for row := clear.Steps.From / a.RowSteps(); row*a.RowSteps() < clear.Steps.To; row++ {
			cleared[row] = true
		}
	}
	for _, write := range a.Writes {
		for _, step := range slices.Compact([]int{write.Steps.From, write.Steps.To - 1}) {
			if !cleared[step/a.RowSteps()] {
				boxes = append(boxes, a.Box(write.Part, model.StepRange{From: step, To: step + 1}))
			}
		}
	}
	return boxes
}

// movedSteps returns the steps of a stored array that the change set encodes again.
func (l *Ledger) movedSteps(old *model.Array) model.StepRange {
	length := l.before.Lengths[old.Axis]
	if l.set.Rebuilds(old.Path) {
		return model.StepRange{To: length}
	}
	if first, moves := l.set.FirstMoved(old.Axis); moves {
		return model.StepRange{From: first, To: length}
	}
	return model.StepRange{}
}

// checkUnedited refuses an object that is not the log's. A missing one has nothing to lose.
func (l *Ledger) checkUnedited(a *model.Array, position []int) (err error) {
	key := a.Zarr.Key(a.Path, position)
	if l.before.Expects(a, position) {
		err = l.verifyStored(a, position, key)
	} else if _, err = l.before.Store.Stat(l.before.ctx, key); err == nil {
		err = ErrStray
	}
	if err == nil || errors.Is(err, storage.ErrNotFound) {
		return nil
	}
	return fmt.Errorf("%s: %w", key, err)
}

// verifyStored checks an object against its digest. It keeps a small chunk, which the writer is likely to read next.
func (l *Ledger) verifyStored(a *model.Array, position []int, key string) error {
	stored := l.before
	logged, err := stored.digests.find(a, position)
	if err != nil || logged.digest == 0 {
		return err
	}
	isSmall := a.Zarr.Shards == nil && a.Zarr.ObjectAt(position).Len()*a.Zarr.Type.Size() <= smallChunk
	if !isSmall || DigestsValues(a) || a.Zarr.Type.Size() == 0 {
		_, err := stored.Verify(a, position, stored.InStore(key))
		return err
	}
	data, err := surely(func() ([]byte, error) { return stored.Store.Get(stored.ctx, key) })
	if err != nil {
		return err
	}
	if _, err := stored.Verify(a, position, Content{data}); err != nil {
		return err
	}
	stored.checked.keep(key, data, l.purpose.MemoryLimit/checkedShare)
	return nil
}

package icechunk

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

// dropRows removes the objects that lie past the end of an axis that has shrunk.
func (w *writer) dropRows() error {
	for _, a := range w.set.Arrays {
		if !a.Timed() || a.Before == nil || !a.Before.Timed() || w.set.Rebuilds(a.Path) {
			continue
		}
		size := a.RowSteps()
		rows := ingestor.CeilDiv(w.set.After.Lengths[a.Axis], size)
		past := model.StepRange{From: rows * size, To: w.set.Before.Timeline(a.Axis).Len()}
		if past.Len() == 0 {
			continue
		}
		for position := range a.Box(a.WholeStep(), past).Chunks(a.Zarr.ObjectShape()) {
			if err := w.Store(a, chunkwriter.Object{Position: position}, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func shrinks(set *change.Set) bool {
	for axis, length := range set.Before.Lengths {
		if set.After.Timeline(axis).Len() < length {
			return true
		}
	}
	return false
}

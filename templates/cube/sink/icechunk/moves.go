package icechunk

import (
	"slices"

	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/change"
)

// MovedRows makes the writer a write.Mover.
func (w *writer) MovedRows(a *change.Array) []change.RowMove { return w.moved[a.Path] }

// moveRows gives the objects that late steps displace their new positions, and copies nothing.
func (w *writer) moveRows() error {
	w.moved = map[string][]change.RowMove{}
	requests, ctx := storage.RequestGroup(w.ctx)
	for _, a := range w.set.Arrays {
		w.moved[a.Path] = w.set.MovedRows(a)
		for _, move := range w.moved[a.Path] {
			for position := range a.Box(a.WholeStep(), move.Steps).Chunks(a.Zarr.ObjectShape()) {
				if ctx.Err() != nil {
					break
				}
				from, to := slices.Clone(position), slices.Clone(position)
				from[a.Along] += move.Shift / a.RowSteps()
				requests.Go(func() error { return w.move(a, from, to) })
			}
		}
	}
	if err := requests.Wait(); err != nil {
		return err
	}
	return w.ctx.Err()
}

func (w *writer) move(a *change.Array, from, to []int) error {
	if err := w.ledger.Move(a, from, to); err != nil {
		return err
	}
	ref, found, err := w.base.Chunk(w.ctx, a.Path, indexOf(from))
	if err != nil {
		return err
	}
	if isStray := !a.Foreign && !w.before.Expects(a.Before, from); !found || isStray {
		return w.remove(a, to)
	}
	w.place(a, to, ref)
	return nil
}

package write

import (
	"sort"

	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

// Mover is a sink that gives stored objects other positions without reading them.
type Mover interface {
	// MovedRows returns the rows of an array that the sink moves by itself, in order. They are not encoded again.
	MovedRows(a *change.Array) []change.RowMove
}

// piecesBeside returns the pieces of the steps within a range that are in none of some moves.
func (w *arrayWriter) piecesBeside(moves []change.RowMove, steps model.StepRange) []chunkwriter.Piece {
	var pieces []chunkwriter.Piece
	first := sort.Search(len(moves), func(i int) bool { return moves[i].Steps.To > steps.From })
	for _, move := range moves[first:] {
		if move.Steps.From >= steps.To {
			break
		}
		if before := (model.StepRange{From: steps.From, To: move.Steps.From}); before.Len() > 0 {
			pieces = append(pieces, w.pieces(before)...)
		}
		steps.From = move.Steps.To
	}
	if steps.Len() == 0 {
		return pieces
	}
	return append(pieces, w.pieces(steps)...)
}

package pipeline

import (
	"iter"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

// passesPieces reports whether the chain keeps its product's fast path, and with it how each value was spelled.
func (c *chain) passesPieces() bool {
	needsWholeTable := func(s stage) bool { return s.transform.TransformRows == nil }
	return c.product.Pieces != nil && len(c.sides) == 0 && !slices.ContainsFunc(c.stages, needsWholeTable)
}

func (c *chain) pieces(ctx ingestor.Context, item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	return func(yield func(pieces.Piece, error) bool) {
		for piece, err := range c.product.Pieces(ctx, item) {
			if !yield(func() (pieces.Rows, error) { return c.transformPiece(piece) }, err) {
				return
			}
		}
	}
}

func (c *chain) transformPiece(piece pieces.Piece) (pieces.Rows, error) {
	rows, err := piece()
	if err != nil || rows.NumCols() == 0 {
		return rows, err
	}
	for _, s := range c.stages {
		if !s.takes(c.label) {
			continue
		}
		if rows, err = s.transform.TransformRows(rows); err != nil {
			return rows, s.blame(err)
		}
	}
	return rows, nil
}

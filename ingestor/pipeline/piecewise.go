package pipeline

import (
	"fmt"
	"iter"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/pieces"
)

// piecewise is a chain that keeps its product's fast path, and with it how each value was spelled.
type piecewise struct{ *chain }

func (c *chain) passesPieces() bool {
	_, cuts := c.product.(pieces.Product)
	return cuts && len(c.sides) == 0 && !slices.ContainsFunc(c.stages, func(s stage) bool {
		_, byRow := s.transform.(pieces.Transform)
		return !byRow
	})
}

func (p *piecewise) Pieces(ctx ingestor.Context, item ingestor.Item) iter.Seq2[pieces.Piece, error] {
	return func(yield func(pieces.Piece, error) bool) {
		for piece, err := range p.product.(pieces.Product).Pieces(ctx, item) {
			if !yield(func() (pieces.Rows, error) { return p.transform(piece) }, err) {
				return
			}
		}
	}
}

func (p *piecewise) transform(piece pieces.Piece) (pieces.Rows, error) {
	rows, err := piece()
	if err != nil || rows.NumCols() == 0 {
		return rows, err
	}
	for _, s := range p.stages {
		if !s.takes(p.label) {
			continue
		}
		if rows, err = s.transform.(pieces.Transform).TransformRows(rows); err != nil {
			return rows, fmt.Errorf("transform %s: %w", s.name, err)
		}
	}
	return rows, nil
}

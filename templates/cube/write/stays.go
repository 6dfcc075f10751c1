package write

import (
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/model"
)

// stay is stored values that stay unless they are cleared.
type stay struct {
	model.StepRange
	part  ingestor.Region
	shift int
}

// stays lists them, with an index of their parts.
type stays struct {
	parts model.BoxIndex
	// latest has, for each of parts, its last place in all.
	latest []int
	all    []stay
}

// extend joins neighbours, so that a stored chunk is decoded once, or not at all.
func (s *stays) extend(next stay) {
	for number := range s.parts.Meeting(next.part) {
		if earlier := &s.all[s.latest[number]]; earlier.part.Equal(next.part) {
			if earlier.To == next.From && earlier.shift == next.shift {
				earlier.To = next.To
			} else {
				s.latest[number], s.all = len(s.all), append(s.all, next)
			}
			return
		}
	}
	s.parts.Add(next.part)
	s.latest, s.all = append(s.latest, len(s.all)), append(s.all, next)
}

func (w *arrayWriter) stayingPieces(staying stays, steps model.StepRange) (pieces []chunkwriter.Piece) {
	var cleared model.BoxIndex
	for clear := range w.clears.within(steps) {
		cleared.Add(w.Box(clear.Part, clear.Steps))
	}
	for _, stays := range staying.all {
		for _, box := range cleared.Outside(w.Box(stays.part, stays.StepRange)) {
			pieces = append(pieces, w.storedPiece(box, stays.shift))
		}
	}
	return pieces
}

package change

import (
	"slices"

	"github.com/firecube/firecube/templates/cube/model"
)

// RowMove says that some whole rows of an array's objects keep their content, and only get other positions.
type RowMove struct {
	// Steps are where they come to lie. The step i was the stored step i+Shift.
	Steps model.StepRange
	Shift int
}

// MovedRows returns, in order, the rows of an array that late steps displace and that nothing else changes.
func (s *Set) MovedRows(a *Array) (moves []RowMove) {
	if a.Level != nil { // a level of a pyramid is written again wherever the finest is
		return s.MovedRows(s.Array(a.Level.Finest.Path))
	}
	if !a.Timed() || a.Before == nil || a.Role.IsDerived() || s.Rebuilds(a.Path) || a.Outgrows(a.Before) {
		return nil
	}
	first, displaces := s.FirstMoved(a.Axis)
	if !displaces {
		return nil
	}
	after, before, size := s.After.Timelines[a.Axis], s.Before.Timeline(a.Axis), a.RowSteps()
	touched := a.touchedRows()
	for row := first / size; row*size < after.Len(); row++ {
		steps := model.StepRange{From: row * size, To: min((row+1)*size, after.Len())}
		stretches := after.Stretches(steps, before)
		shift := stretches[0].Shift()
		differs := func(stretch model.Stretch) bool { return stretch.IsNew() || stretch.Shift() != shift }
		if touched[row] || shift == 0 || shift%size != 0 || slices.ContainsFunc(stretches, differs) {
			continue
		}
		if last := len(moves) - 1; last >= 0 && moves[last].Steps.To == steps.From && moves[last].Shift == shift {
			moves[last].Steps.To = steps.To
		} else {
			moves = append(moves, RowMove{steps, shift})
		}
	}
	return moves
}

// touchedRows returns the rows in which a value is written, cleared or repaired.
func (a *Array) touchedRows() map[int]bool {
	ranges := slices.Clone(a.Repairs)
	for _, write := range a.Writes {
		ranges = append(ranges, write.Steps)
	}
	for _, clear := range a.Clears {
		ranges = append(ranges, clear.Steps)
	}
	rows := map[int]bool{}
	for _, steps := range model.JoinRanges(ranges) {
		for row := steps.From / a.RowSteps(); row*a.RowSteps() < steps.To; row++ {
			rows[row] = true
		}
	}
	return rows
}

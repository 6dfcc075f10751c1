package write

import (
	"iter"
	"sort"

	"github.com/firecube/firecube/templates/cube/model"
)

// index finds the members of a list that touch a range of steps. The list is in the order of their first steps.
type index[T any] struct {
	members []T
	stepsOf func(T) model.StepRange
	// reach is, for each member, the end of it or of one before it that goes further.
	reach []int
}

func newIndex[T any](members []T, stepsOf func(T) model.StepRange) index[T] {
	reach, furthest := make([]int, len(members)), 0
	for i, member := range members {
		furthest = max(furthest, stepsOf(member).To)
		reach[i] = furthest
	}
	return index[T]{members, stepsOf, reach}
}

func (x index[T]) within(steps model.StepRange) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, member := range x.members[sort.SearchInts(x.reach, steps.From+1):] {
			own := x.stepsOf(member)
			if own.From >= steps.To || own.To > steps.From && !yield(member) {
				return
			}
		}
	}
}

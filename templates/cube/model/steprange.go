package model

import "slices"

// StepRange is a half-open range of positions along time.
type StepRange struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Len counts the steps.
func (r StepRange) Len() int { return max(r.To-r.From, 0) }

// Intersect returns the steps that are in both ranges.
func (r StepRange) Intersect(other StepRange) StepRange {
	return StepRange{max(r.From, other.From), min(r.To, other.To)}
}

// JoinRanges sorts ranges, and joins those that meet.
func JoinRanges(ranges []StepRange) []StepRange {
	slices.SortFunc(ranges, func(a, b StepRange) int { return a.From - b.From })
	var joined []StepRange
	for _, next := range ranges {
		if last := len(joined) - 1; last >= 0 && joined[last].To >= next.From {
			joined[last].To = max(joined[last].To, next.To)
		} else if next.Len() > 0 {
			joined = append(joined, next)
		}
	}
	return joined
}

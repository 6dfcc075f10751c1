package change

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/halving"
	"github.com/firecube/firecube/templates/cube/model"
)

// WithLevels returns the set with the changes of a pyramid's levels. Their writes and clears say
// where the values change. The writer makes those values from the finer level, and not from a Source.
func (s *Set) WithLevels() *Set {
	if s.After.Pyramid == nil {
		return s
	}
	whole := *s
	whole.Before, whole.After, whole.Arrays = s.Before.WithLevels(), s.After.WithLevels(), nil
	for _, a := range whole.After.Arrays {
		if a.Level == nil {
			whole.Arrays = append(whole.Arrays, s.Array(a.Path))
			continue
		}
		finest := s.Array(a.Level.Finest.Path)
		level := &Array{Array: a, Pads: finest.Pads, Repairs: finest.Repairs}
		if finest.Before != nil && !s.Rebuilds(finest.Path) {
			level.Before = whole.Before.Array(a.Path)
		}
		level.Writes, level.Clears = slices.Clone(finest.Writes), slices.Clone(finest.Clears)
		for i, write := range finest.Writes {
			level.Writes[i].Part = coarsePart(a, write.Part)
		}
		for i, clear := range finest.Clears {
			level.Clears[i].Part = coarsePart(a, clear.Part)
		}
		whole.Arrays = append(whole.Arrays, level)
	}
	return &whole
}

func coarsePart(a *model.Array, part ingestor.Region) ingestor.Region {
	return a.PartOf(halving.Box(a.Box(part, model.StepRange{}), a.Level.Halved, a.Level.Factor()))
}

package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
)

// namedArrays is how many arrays a sentence spells out.
const namedArrays = 6

// Effects says in sentences what the set does to stored data. An append has none.
func (s *Set) Effects() (effects []string) {
	for axis := range s.Before.Axes {
		if replaced := s.describeClears(axis, Clear.replaces); replaced != "" {
			effects = append(effects, "Replaces "+replaced+".")
		}
		if merged := s.describeClears(axis, func(c Clear) bool { return c.Merged }); merged != "" {
			effects = append(effects, "Merges overlapping values into "+merged+".")
		}
		if withdrawn := s.describeClears(axis, func(c Clear) bool { return c.Withdrawn }); withdrawn != "" {
			effects = append(effects, "Withdraws "+withdrawn+", to read as missing.")
		}
		if position, moves := s.FirstMoved(axis); moves {
			moved := model.StepRange{From: position, To: s.Before.Lengths[axis]}
			effects = append(effects, "Moves "+describeSteps(s.Before, axis, moved)+" to make room for late ones.")
		}
	}
	var replaced, widened, timed, merged, withdrawn []string
	for _, old := range s.Before.Arrays {
		switch a := s.Array(old.Path); {
		case a == nil: // a coordinate that is renamed, or that goes with the data that is replaced
		case a.Private:
		case a.Before == nil || !a.Timed() && a.ReplacesParts():
			replaced = append(replaced, old.Path)
		case a.Timed() && !old.Timed():
			timed = append(timed, old.Path)
		case a.Form() != old.Form():
			widened = append(widened, fmt.Sprintf("%s (%s to %s)", a.Path, old.Zarr.Type, a.Zarr.Type))
		}
	}
	for _, a := range s.Arrays {
		if !a.Timed() && !slices.Contains(replaced, a.Path) && slices.ContainsFunc(a.Writes, Write.takesInStored) {
			merged = append(merged, a.Path)
		}
		if !a.Private && len(a.WithdrawnParts()) > 0 {
			withdrawn = append(withdrawn, a.Path)
		}
	}
	for _, effect := range []struct {
		format string
		paths  []string
	}{
		{"Replaces %s.", replaced}, {"Merges overlapping values into %s.", merged},
		{"Withdraws parts of %s, to read as missing.", withdrawn},
		{"Widens %s.", widened}, {"Gives %s a time dimension.", timed},
	} {
		if len(effect.paths) > 0 {
			effects = append(effects, fmt.Sprintf(effect.format, ListOf(effect.paths, namedArrays)))
		}
	}
	return effects
}

// ReplacesParts reports whether a static array gets other values for what it has stored.
func (a *Array) ReplacesParts() bool {
	return a.Before != nil && slices.ContainsFunc(a.Writes, func(w Write) bool {
		meets := func(p model.Part) bool { return model.Meet(p.Box, w.Part) }
		return !w.Repeats && w.Layers == nil && w.Fold == nil && slices.ContainsFunc(a.Before.Parts, meets)
	})
}

// WithdrawnParts returns what a static array has stored and no longer has.
func (a *Array) WithdrawnParts() []ingestor.Region {
	if a.Before == nil || a.Timed() || len(a.Writes) == 0 {
		return nil
	}
	return model.Subtract(a.Before.StoredBoxes(), a.StoredBoxes()...)
}

func (w Write) takesInStored() bool {
	return slices.ContainsFunc(w.Layers, func(layer Layer) bool { return layer.Source == nil })
}

func (c Clear) replaces() bool { return !c.Withdrawn && !c.Merged }

func (s *Set) describeClears(axis int, selects func(Clear) bool) string {
	var paths []string
	var ranges []model.StepRange
	for _, a := range s.Arrays {
		known := len(ranges)
		for _, clear := range a.Clears {
			if a.Axis == axis && !a.Private && selects(clear) {
				ranges = append(ranges, clear.Steps)
			}
		}
		if len(ranges) > known {
			paths = append(paths, a.Path)
		}
	}
	ranges = model.JoinRanges(ranges)
	if len(ranges) == 0 {
		return ""
	}
	return ListOf(paths, namedArrays) + " at " + describeSteps(s.After, axis, ranges...)
}

// describeSteps counts the steps of some ranges, which are in order, and names the first and the last.
func describeSteps(cube *model.Cube, axis int, ranges ...model.StepRange) string {
	count := 0
	for _, steps := range ranges {
		count += steps.Len()
	}
	spell := func(step int) string { return cube.Axes[axis].Calendar.Format(cube.Timelines[axis].At(step).Time) }
	first, last := spell(ranges[0].From), spell(ranges[len(ranges)-1].To-1)
	if count == 1 {
		return "1 step (" + first + ")"
	}
	return fmt.Sprintf("%d steps (%s to %s)", count, first, last)
}

// ListOf spells out some names, and counts the rest if there are more than a number.
func ListOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

package sink

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// Intent is what a change set may write, besides the objects that it moves or rebuilds.
type Intent struct {
	// Steps are by axis.
	Steps [][]model.StepRange `json:"steps,omitempty"`
	// Arrays are the paths of new arrays.
	Arrays []string `json:"arrays,omitempty"`
	// Grown has the new shape of a step, for each array that grows along another dimension than time.
	Grown map[string][]int `json:"grown,omitempty"`
	// Parts has, for each array that is written only in part, the part of its steps that encloses the writes.
	Parts map[string]ingestor.Region `json:"parts,omitempty"`
	// Unwritten are the arrays along time that are not written at all.
	Unwritten []string      `json:"unwritten,omitempty"`
	Awaited   model.Awaited `json:"awaited,omitzero"`
}

// PartOf returns the part of a stored array's steps that may be written.
func (i Intent) PartOf(a *model.Array) ingestor.Region {
	whole := a.WholeStep()
	part, narrowed := i.Parts[a.Path]
	if narrowed && len(part.Start) == len(whole.Start) && len(part.Shape) == len(whole.Shape) {
		return part
	}
	if grown := i.Grown[a.Path]; len(grown) == len(whole.Shape) {
		return ingestor.Whole(grown)
	}
	return whole
}

// StepsOf returns the steps of a stored array that may be written.
func (i Intent) StepsOf(a *model.Array) []model.StepRange {
	if !a.Timed() || a.Axis >= len(i.Steps) || slices.Contains(i.Unwritten, a.Path) {
		return nil
	}
	return i.Steps[a.Axis]
}

// BoxesOf returns the boxes of a stored array that may be written.
func (i Intent) BoxesOf(a *model.Array) (boxes []ingestor.Region) {
	for _, steps := range i.StepsOf(a) {
		boxes = append(boxes, a.Box(i.PartOf(a), steps))
	}
	return boxes
}

// narrow notes what a change set leaves alone of a stored array, so that a rollback does too.
func (i *Intent) narrow(set *change.Set, a *change.Array) {
	if _, moves := set.FirstMoved(a.Axis); moves || a.CoversEveryStep() || len(a.Repairs) > 0 || set.Rebuilds(a.Path) {
		return
	}
	if len(a.Writes) == 0 {
		i.Unwritten = append(i.Unwritten, a.Path)
		return
	}
	hull := ingestor.Region{Start: slices.Clone(a.Writes[0].Part.Start), Shape: slices.Clone(a.Writes[0].Part.Shape)}
	for _, write := range a.Writes {
		for d, start := range write.Part.Start {
			end := max(hull.Start[d]+hull.Shape[d], start+write.Part.Shape[d])
			hull.Start[d] = min(hull.Start[d], start)
			hull.Shape[d] = end - hull.Start[d]
		}
	}
	if !hull.Equal(a.WholeStep()) {
		i.Parts[a.Path] = hull
	}
}

func intentOf(set *change.Set) Intent {
	declared := Intent{
		Steps: make([][]model.StepRange, len(set.Before.Axes)),
		Grown: map[string][]int{}, Parts: map[string]ingestor.Region{},
	}
	for _, a := range set.Arrays {
		if a.Timed() && a.Outgrows(a.Before) {
			declared.Grown[a.Path] = a.WholeStep().Shape
		}
		if set.Before.Array(a.Path) == nil {
			declared.Arrays = append(declared.Arrays, a.Path)
		} else if a.Timed() && a.Axis < len(declared.Steps) {
			for _, write := range a.Writes {
				declared.Steps[a.Axis] = append(declared.Steps[a.Axis], write.Steps)
			}
			declared.Steps[a.Axis] = model.JoinRanges(append(declared.Steps[a.Axis], a.Repairs...))
			declared.narrow(set, a)
		}
	}
	for axis, length := range set.Before.Lengths {
		added := model.StepRange{From: length, To: set.After.Lengths[axis]}
		declared.Steps[axis] = model.JoinRanges(append(declared.Steps[axis], added))
	}
	if len(set.Before.Axes) > 0 { // in a new cube nothing is published that an item could be late for
		declared.Awaited = set.Awaited
	}
	return declared
}

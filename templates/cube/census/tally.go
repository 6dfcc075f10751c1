package census

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
)

// tally is the count of one variable so far.
type tally struct {
	Variable
	cube  *model.Cube
	array *model.Array
	// holes are the listed ones, by their positions.
	holes map[string]*Hole
	// steps has the latest steps of each, the latest first.
	steps map[*Hole][]model.StepRange
	// filled adds up the shares of the steps.
	filled float64
}

// verdict is what a kind of step has of a variable.
type verdict struct {
	present  float64
	complete bool
	// hole is nil if the list has no room for it.
	hole *Hole
}

// judge takes the parts of the variable that a step's holders have. They may overlap.
func (t *tally) judge(parts []ingestor.Region) verdict {
	var area model.BoxIndex
	whole := t.array.WholeStep()
	for _, part := range parts {
		part = t.withPadding(part)
		if part.Len() > 0 {
			area.Cover(part)
		}
	}
	held := model.Volume(area.Boxes)
	if held == whole.Len() {
		return verdict{present: 1, complete: true}
	}
	present, lacks := float64(held)/float64(whole.Len()), lacksOf(area.Boxes, whole.Shape)
	key := fmt.Sprint(held, lacks)
	if t.holes[key] == nil && len(t.Holes) < Listed {
		t.holes[key] = &Hole{Present: present, Dims: t.label(lacks)}
		t.Holes = append(t.Holes, t.holes[key])
	}
	return verdict{present: present, hole: t.holes[key]}
}

// withPadding extends a part over the dimensions of the option pad. An item that is shorter there lacks nothing.
func (t *tally) withPadding(part ingestor.Region) ingestor.Region {
	if len(t.cube.Growth.Pad) == 0 {
		return part
	}
	padded := ingestor.Region{Start: slices.Clone(part.Start), Shape: slices.Clone(part.Shape)}
	for d, dim := range model.WithoutTime(t.array.Zarr.Dims, t.array.Along) {
		if slices.Contains(t.cube.Growth.Pad, dim) {
			padded.Start[d], padded.Shape[d] = 0, t.array.WholeStep().Shape[d]
		}
	}
	return padded
}

// add counts some steps, which come before all that have been added.
func (t *tally) add(found verdict, steps model.StepRange) {
	t.filled += found.present * float64(steps.Len())
	t.addToProfile(found.present, steps)
	if found.complete {
		return
	}
	if found.hole == nil {
		t.UnlistedSteps += steps.Len()
		return
	}
	found.hole.Times.Count += steps.Len()
	later := t.steps[found.hole]
	if last := len(later) - 1; last >= 0 && later[last].From == steps.To {
		later[last].From = steps.From
	} else if len(later) < Listed {
		t.steps[found.hole] = append(later, steps)
	}
}

func (t *tally) addToProfile(present float64, steps model.StepRange) {
	length, bins := t.cube.Lengths[t.array.Axis], len(t.Profile)
	firstOf := func(bin int) int { return ingestor.CeilDiv(bin*length, bins) }
	for bin := steps.From * bins / length; firstOf(bin) < steps.To; bin++ {
		inBin := model.StepRange{From: firstOf(bin), To: firstOf(bin + 1)}
		t.Profile[bin] += present * float64(inBin.Intersect(steps).Len()) / float64(inBin.Len())
	}
}

// finish spells the times of the holes.
func (t *tally) finish() {
	steps, spell := t.cube.Timeline(t.array.Axis), t.cube.Axes[t.array.Axis].Calendar.Format
	t.Present = t.filled / float64(steps.Len())
	for hole, ranges := range t.steps {
		for _, r := range slices.Backward(ranges) {
			span := Span{spell(steps.At(r.From).Time), spell(steps.At(r.To - 1).Time), r.Len()}
			hole.Times.List = append(hole.Times.List, span)
		}
	}
}

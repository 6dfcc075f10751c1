// Package census counts what a cube has of each variable, and says which labels it lacks at which times.
// It needs only the model, so a value counts as present wherever an item holds it, even if it is a missing one.
package census

import (
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
)

const (
	// Listed is the most holes of a variable, and the most spans of times or labels in each.
	Listed = 100
	// profileLength is the most shares in a Profile.
	profileLength = 200
	// rememberedSteps is how many kinds of step are worked out only once.
	rememberedSteps = 1024
)

// Variable is what a cube has of one data variable.
type Variable struct {
	// Present is the share of its values that items hold, from 0 to 1.
	Present float64 `json:"present"`
	// Holes are in order of their last times, the latest first.
	Holes []*Hole `json:"missing,omitempty"`
	// UnlistedSteps counts the incomplete steps whose holes are not among those.
	UnlistedSteps int `json:"unlisted_steps,omitempty"`
	// Profile has the share that is present in each of some equal parts of the time axis.
	Profile []float64 `json:"-"`
}

// Hole is what a variable lacks, in the same way, at some steps. That of a static variable has no times.
type Hole struct {
	// Times has the latest of the steps.
	Times Spans `json:"times,omitzero"`
	// Present is the share of one such step that is there.
	Present float64 `json:"present"`
	// Dims are those whose labels say where the hole is. There is none if nothing is present.
	Dims []Dim `json:"dimensions,omitempty"`
}

// Dim has the labels of one dimension at which a step lacks values.
type Dim struct {
	Name  string `json:"name"`
	Units string `json:"units,omitempty"`
	// ByPosition says that the log has no labels for the dimension, so that positions stand for them.
	ByPosition bool `json:"by_position,omitempty"`
	// Wholly are the labels that have no value at all.
	Wholly Spans `json:"wholly,omitzero"`
	// Partly are those that lack more than the wholly missing labels of other dimensions account for.
	Partly Spans `json:"partly,omitzero"`
}

// Spans are some labels or times.
type Spans struct {
	// Count includes those that the list has no room for.
	Count int    `json:"count"`
	List  []Span `json:"spans"`
}

// Span is all of a dimension's labels from one to another. Each is a number, a text or a time in ISO 8601.
type Span struct {
	First any `json:"first"`
	Last  any `json:"last"`
	Count int `json:"count"`
}

// Of returns the cube's data variables by their paths. It leaves out those that another tool added.
func Of(cube *model.Cube) map[string]*Variable {
	variables, byAxis := map[string]*Variable{}, make([][]*tally, len(cube.Axes))
	for _, a := range cube.Arrays {
		if a.Role != intake.Data || a.Foreign || a.Private || ingestor.Whole(cube.Shaped(a).Shape).Len() == 0 {
			continue
		}
		t := &tally{cube: cube, array: a, holes: map[string]*Hole{}, steps: map[*Hole][]model.StepRange{}}
		variables[a.Path] = &t.Variable
		if a.Timed() {
			t.Profile = make([]float64, min(cube.Lengths[a.Axis], profileLength))
			byAxis[a.Axis] = append(byAxis[a.Axis], t)
			continue
		}
		t.Present = t.judge(a.StoredBoxes()).present
	}
	for axis, tallies := range byAxis {
		countAxis(cube.Timeline(axis), tallies)
	}
	return variables
}

// countAxis goes back from the latest step, since the latest holes matter most.
func countAxis(steps model.Timeline, tallies []*tally) {
	known := map[string][]verdict{}
	for _, alike := range slices.Backward(alikeSteps(steps)) {
		verdicts, found := known[alike.key]
		if !found {
			parts := partsByArray(steps.At(alike.From).Holders())
			for _, t := range tallies {
				verdicts = append(verdicts, t.judge(parts[t.array.Path]))
			}
			if len(known) < rememberedSteps {
				known[alike.key] = verdicts
			}
		}
		for i, t := range tallies {
			t.add(verdicts[i], alike.StepRange)
		}
	}
	for _, t := range tallies {
		t.finish()
	}
}

func partsByArray(holders []*model.Holder) map[string][]ingestor.Region {
	parts := map[string][]ingestor.Region{}
	for _, holder := range holders {
		for path := range holder.Paths() {
			parts[path] = append(parts[path], holder.Parts(path)...)
		}
	}
	return parts
}

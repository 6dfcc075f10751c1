package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// namedItems is how many items an error spells out.
const namedItems = 20

// oneBatch is a batch size that takes in all members of some archives, however many are to be restored.
const oneBatch = 100_000

// earlierVersion follows the URI of an item that no longer has the steps in question.
const earlierVersion = " (an earlier version)"

// Restorers returns the URIs of the items to ingest again, in one run, to restore the object at a position of an array.
func Restorers(stored *sink.Stored, a *model.Array, position []int) []string {
	a, box := a.Finest(a.Zarr.ObjectAt(position))
	if !a.Timed() {
		return earliestWith(stored, a.Path)
	}
	var uris []string
	for step := range stored.Timelines[a.Axis].Distinct(stored.StepsOf(a, box)) {
		for _, holder := range step.Holders() {
			switch {
			case !a.CoversEveryStep() && !holder.Meets(a.Path, a.PartOf(box)):
			case holder.Origin != model.Detached:
				uris = append(uris, holder.URI)
			case !a.Role.IsDerived():
				uris = append(uris, holder.URI+earlierVersion)
			}
		}
	}
	slices.Sort(uris)
	return slices.Compact(uris)
}

// earliestWith returns the first items that have a static array.
func earliestWith(stored *sink.Stored, path string) (uris []string) {
	if len(stored.Axes) == 0 {
		return slices.Sorted(maps.Keys(stored.State.Items))
	}
	for _, steps := range stored.Timelines {
		for step := range steps.Distinct(steps.Whole()) {
			for _, holder := range step.Holders() {
				if holder.Has(path) && holder.Origin == model.Current {
					uris = append(uris, holder.URI)
				}
			}
			if uris != nil {
				return uris
			}
		}
	}
	return anyItem(stored.State) // the cube made the array up, and any forced run writes it again
}

// anyItem returns one item to ingest again, for what any run mends.
func anyItem(state *chunkmanager.State) []string {
	for _, uri := range slices.Backward(slices.Sorted(maps.Keys(state.Items))) {
		if uri != model.AdoptedURI && !state.Items[uri].Planned {
			return []string{uri}
		}
	}
	return nil
}

// timesAt describes the steps that the object at a position of an array spans.
func timesAt(cube *model.Cube, a *model.Array, position []int) string {
	if !a.Timed() {
		return ""
	}
	steps := cube.StepsOf(a, a.Zarr.ObjectAt(position))
	spell := func(step int) string { return cube.Axes[a.Axis].Calendar.Format(cube.Timelines[a.Axis].At(step).Time) }
	switch steps.Len() {
	case 0:
		return ""
	case 1:
		return spell(steps.From)
	}
	return spell(steps.From) + " to " + spell(steps.To-1)
}

// inputsOf replaces the members of an archive, among some sorted URIs, by the archive. Only that can be an input.
func inputsOf(uris []string) []string {
	inputs := make([]string, len(uris))
	for i, uri := range uris {
		inputs[i], _, _ = strings.Cut(uri, "!/")
	}
	return slices.Compact(inputs)
}

// AdviseRestoring says how to ingest some items again.
func AdviseRestoring(uris []string) string {
	if slices.ContainsFunc(uris, func(uri string) bool { return strings.HasSuffix(uri, earlierVersion) }) {
		return "some of those steps came from a file that has rolled on since, and only a copy of the cube has them; " +
			"to give them up, run `firecube chunks delete-span --time-range` over the times that " +
			"`firecube zarr validate` lists, and then ingest with --resume"
	}
	names, batchSize := inputsOf(uris), len(uris)
	if !slices.Equal(names, uris) {
		batchSize = oneBatch
	}
	flags := "--force-reingest"
	if adopted := slices.Index(names, model.AdoptedURI); adopted >= 0 {
		names[adopted] = "the files that hold the adopted steps at those times"
	} else if batchSize > 1 { // a batch that ends within a damaged chunk would have to read the rest of it
		flags += fmt.Sprintf(" --pipeline-batch-size %d", batchSize)
	}
	if len(names) > namedItems {
		rest := fmt.Sprintf("and %d more that `firecube zarr validate` lists", len(names)-namedItems)
		names = append(names[:namedItems], rest)
	}
	return "ingest these again, in one run with " + flags + ": " + strings.Join(names, ", ")
}

package cli

import (
	"slices"

	"github.com/firecube/firecube/templates/cube/model"
)

// placement is where some items lie on one time axis of a cube, by Python Firecube's names.
type placement struct {
	Group  string   `json:"group"`
	Dim    string   `json:"time_dim_name"`
	Arrays []string `json:"arrays"`
	// Ranges include both ends. Aligned says that they begin and end with chunks, or with the axis.
	Ranges  [][2]int `json:"time_index_ranges"`
	Aligned bool     `json:"aligned"`
	TimeMin string   `json:"time_min"`
	TimeMax string   `json:"time_max"`
}

// placements sorts a cube's steps by the label of the items that hold them, and leaves out the label "".
func placements(cube *model.Cube, labelOf func(uri string) string) map[string][]placement {
	all := map[string][]placement{}
	for number, axis := range cube.Axes {
		steps := cube.Timelines[number]
		arrays, chunks := arraysAlong(cube, number)
		splits := func(step int) bool {
			return step < steps.Len() && slices.ContainsFunc(chunks, func(size int) bool { return step%size != 0 })
		}
		spell := func(step int) string { return axis.Calendar.Format(steps.At(step).Time) }
		for label, ranges := range rangesByLabel(steps, labelOf) {
			all[label] = append(all[label], placement{
				Group: "/" + axis.Group, Dim: axis.Dim, Arrays: arrays, Ranges: ranges,
				Aligned: !slices.ContainsFunc(ranges, func(r [2]int) bool { return splits(r[0]) || splits(r[1]+1) }),
				TimeMin: spell(ranges[0][0]), TimeMax: spell(ranges[len(ranges)-1][1]),
			})
		}
	}
	return all
}

func rangesByLabel(steps model.Timeline, labelOf func(uri string) string) map[string][][2]int {
	ranges := map[string][][2]int{}
	for i, step := range steps.All() {
		for _, holder := range step.Holders() {
			label := labelOf(holder.URI)
			if own := ranges[label]; len(own) > 0 && own[len(own)-1][1] >= i-1 {
				own[len(own)-1][1] = i
			} else if label != "" {
				ranges[label] = append(own, [2]int{i, i})
			}
		}
	}
	return ranges
}

// arraysAlong returns the data arrays of an axis, and their chunk sizes along it.
func arraysAlong(cube *model.Cube, axis int) (names []string, chunks []int) {
	names, times := []string{}, cube.TimeArray(axis)
	for _, a := range cube.Arrays {
		if a.Axis == axis && a != times && !a.Private {
			names, chunks = append(names, a.Path), append(chunks, a.Zarr.Chunks[a.Along])
		}
	}
	slices.Sort(names)
	slices.Sort(chunks)
	return names, slices.Compact(chunks)
}

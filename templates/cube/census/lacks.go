package census

import (
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/model"
)

// positions is a range along any dimension.
type positions = model.StepRange

// lack is the positions along one dimension at which a step has no values, or only some.
type lack struct{ wholly, partly []positions }

// band is consecutive positions of a dimension that each have the same number of values.
type band struct {
	positions
	values int
}

// lacksOf returns a lack for each dimension of a step that has some disjoint boxes, or nil if it has none.
func lacksOf(boxes []ingestor.Region, shape []int) []lack {
	if len(boxes) == 0 {
		return nil
	}
	lacks, bands := make([]lack, len(shape)), make([][]band, len(shape))
	// remaining is the shape of the step without the labels that are wholly missing.
	remaining := slices.Clone(shape)
	for d, length := range shape {
		bands[d] = bandsAlong(boxes, d, length)
		lacks[d].wholly = pick(bands[d], func(values int) bool { return values == 0 })
		remaining[d] -= count(lacks[d].wholly)
	}
	for d, length := range remaining {
		full := ingestor.Whole(remaining).Len() / length
		partly := pick(bands[d], func(values int) bool { return 0 < values && values < full })
		// A missing member is missing at every latitude, so the latitudes would not say where the hole is.
		if count(partly) < length {
			lacks[d].partly = partly
		}
	}
	return lacks
}

func bandsAlong(boxes []ingestor.Region, d, length int) []band {
	changes := map[int]int{0: 0, length: 0}
	for _, box := range boxes {
		values := box.Len() / box.Shape[d]
		changes[box.Start[d]] += values
		changes[box.Start[d]+box.Shape[d]] -= values
	}
	edges := slices.Sorted(maps.Keys(changes))
	bands, values := make([]band, len(edges)-1), 0
	for i := range bands {
		values += changes[edges[i]]
		bands[i] = band{positions{From: edges[i], To: edges[i+1]}, values}
	}
	return bands
}

func pick(bands []band, wanted func(values int) bool) []positions {
	var picked []positions
	for _, b := range bands {
		if wanted(b.values) {
			picked = append(picked, b.positions)
		}
	}
	return model.JoinRanges(picked)
}

func count(ranges []positions) (total int) {
	for _, r := range ranges {
		total += r.Len()
	}
	return total
}

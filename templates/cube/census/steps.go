package census

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/firecube/firecube/templates/cube/model"
)

// alike is consecutive steps whose holders have the same footprints.
type alike struct {
	model.StepRange
	// key is the same for all steps with those footprints.
	key string
}

func alikeSteps(steps model.Timeline) []alike {
	var all []alike
	for _, stretch := range steps.Stretches(steps.Whole(), model.Timeline{}) {
		key := keyOf(stretch.Now.Holders())
		if last := len(all) - 1; last >= 0 && all[last].key == key {
			all[last].To = stretch.To
		} else {
			all = append(all, alike{stretch.StepRange, key})
		}
	}
	return all
}

func keyOf(holders []*model.Holder) string {
	ids := make([]string, len(holders))
	for i, holder := range holders {
		ids[i] = holder.ID()
	}
	slices.Sort(ids)
	sum := xxh3.HashString128(strings.Join(ids, " ")).Bytes()
	return string(sum[:])
}

package adopt

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// shareOut says who holds what, and returns the cube. The log's items keep what is left of
// theirs. One record of its own holds the steps that are new, and any gap that now has values.
func (a *Adoption) shareOut(logged *model.Cube, layout model.Layout, times []timeline.Times) (*model.Cube, error) {
	found := &model.Cube{Edits: logged.Edits}
	found.SetLayout(layout)
	if err := a.keepItems(logged, found, times); err != nil {
		return nil, err
	}
	added := model.Holding{Holder: adoptedHolder(wholeFootprint(layout)), Times: make([]timeline.Times, len(times))}
	for axis := range times {
		vacant, err := a.store.vacancies(layout, axis, times[axis])
		if err != nil {
			return nil, err
		}
		added.Times[axis] = times[axis].Without(vacant.Has).Without(logged.Timeline(axis).Has)
	}
	a.count(layout, added.Times)
	a.addAdopted(added)
	filled, err := a.filledGaps(a.cubeOf(found, logged, times), len(logged.Axes) > 0)
	if err != nil {
		return nil, err
	}
	a.addAdopted(filled...)
	return a.cubeOf(found, logged, times), nil
}

func adoptedHolder(parts map[string][]ingestor.Region) *model.Holder {
	return &model.Holder{URI: adoptedItem.URI, Name: adoptedItem.Name, Footprint: model.NewFootprint(parts)}
}

func wholeFootprint(layout model.Layout) map[string][]ingestor.Region {
	parts := map[string][]ingestor.Region{}
	for _, array := range layout.Arrays {
		if !array.Foreign {
			parts[array.Path] = []ingestor.Region{array.WholeStep()}
		}
	}
	return parts
}

// keepItems records the log's items again, without the steps and the arrays that are gone.
// A resume then takes the steps anew.
func (a *Adoption) keepItems(logged, found *model.Cube, times []timeline.Times) error {
	records := model.NewRecords(a.store.job.State(), logged)
	remains := func(path string) bool {
		old, now := logged.Array(path), found.Array(path)
		return old != nil && now != nil && old.WholeStep().Equal(now.WholeStep())
	}
	onAxis := func(axis int, time cf.Time) bool { return times[axis].Has(time) }
	narrowed := map[*model.Footprint]*model.Footprint{}
	for _, uri := range slices.Sorted(maps.Keys(records.State.Items)) {
		holdings, err := records.Holdings(uri)
		if err != nil {
			return err
		}
		item := change.Item{Record: *records.State.Items[uri]}
		for _, holding := range holdings {
			if narrowed[holding.Footprint] == nil {
				narrowed[holding.Footprint] = holding.Footprint.Only(remains)
			}
			holding.Footprint = narrowed[holding.Footprint]
			if holding.Origin != model.Current {
				holding = holding.Only(onAxis)
			}
			item.Holdings = append(item.Holdings, holding)
		}
		for number, axis := range logged.Axes {
			gone := axis.Missing(item.Holdings.On(number), func(time cf.Time) bool { return !onAxis(number, time) })
			item.Record.Missing = slices.Concat(item.Record.Missing, gone)
		}
		a.items = append(a.items, item)
	}
	return nil
}

// addAdopted adds to what the record of adopted steps holds. It has no file, so nothing of it is ever Missing.
func (a *Adoption) addAdopted(holdings ...model.Holding) {
	at := slices.IndexFunc(a.items, func(item change.Item) bool { return item.Record.URI == model.AdoptedURI })
	if at < 0 {
		at, a.items = len(a.items), append(a.items, change.Item{Record: chunkmanager.Record(adoptedItem)})
	}
	for i := range holdings {
		if len(a.items[at].Record.Missing) > 0 {
			holdings[i] = holdings[i].As(model.Retained)
		}
	}
	a.items[at].Holdings = append(a.items[at].Holdings, holdings...).Merged()
}

// cubeOf returns the found cube with the holders so far.
func (a *Adoption) cubeOf(found, logged *model.Cube, times []timeline.Times) *model.Cube {
	edits := make([]model.TimelineEdits, len(times))
	for axis := range edits {
		for _, item := range a.items {
			for _, holding := range found.WithoutMissing(item.Holdings, item.Record.Missing) {
				edits[axis].Join(holding.Holder, holding.On(axis))
			}
		}
		edits[axis].Leave("", times[axis]) // a step that nobody holds becomes a slot
		wasSlot := func(time cf.Time) bool { return logged.Timeline(axis).StepOf(time).Slot }
		edits[axis].Reserve(times[axis].Only(wasSlot))
	}
	cube, _ := found.Next(found.Layout, edits)
	return cube
}

// filledGaps finds the values that are stored where no item holds any. In a cube
// that firecube wrote, they were filled in. Elsewhere they contradict the presence array.
func (a *Adoption) filledGaps(cube *model.Cube, fillingIn bool) (filled model.Holdings, err error) {
	for _, array := range cube.Arrays {
		if !array.Timed() || array.Role.IsDerived() || array.Foreign || array.StandIn {
			continue
		}
		steps := cube.Timelines[array.Axis]
		for _, stretch := range steps.Stretches(steps.Whole(), model.Timeline{}) {
			gaps := array.GapsIn(stretch.Now)
			times, err := a.store.filledTimes(array, gaps, steps, stretch.StepRange)
			switch {
			case err != nil:
				return nil, err
			case len(times) > 0 && !fillingIn:
				return nil, copyInstead(fmt.Errorf("%s holds values at deleted steps", array.Path))
			case len(times) > 0:
				holding := model.Holding{Holder: adoptedHolder(map[string][]ingestor.Region{array.Path: gaps})}
				holding.Times = append(make([]timeline.Times, array.Axis), times)
				filled = append(filled, holding)
			}
		}
	}
	return filled, nil
}

// filledTimes returns the times among some steps at which some parts of an array have values.
func (f *foreign) filledTimes(
	a *model.Array, parts []ingestor.Region, line model.Timeline, steps model.StepRange,
) (times timeline.Times, err error) {
	for _, part := range parts {
		if empty, err := f.isEmpty(a.Path, a.Box(part, steps)); err != nil {
			return nil, err
		} else if empty {
			continue
		}
		if steps.Len() == 1 {
			return timeline.Times{line.At(steps.From).Time}, nil
		}
		middle := steps.From + steps.Len()/2
		for _, half := range []model.StepRange{{From: steps.From, To: middle}, {From: middle, To: steps.To}} {
			more, err := f.filledTimes(a, parts, line, half)
			if err != nil {
				return nil, err
			}
			times = append(times, more...)
		}
		return times, nil
	}
	return nil, nil
}

// vacancies returns the times of an axis that its presence array marks as holding no data.
func (f *foreign) vacancies(layout model.Layout, axis int, times timeline.Times) (vacant timeline.Times, err error) {
	isPresence := func(a *model.Array) bool { return a.Role == intake.Presence && a.Axis == axis }
	at := slices.IndexFunc(layout.Arrays, isPresence)
	if at < 0 {
		return nil, nil
	}
	path, states := layout.Arrays[at].Path, make([]byte, len(times))
	reader, err := zarr.NewReader(f.job.Context, f.store, path, f.Arrays[path])
	if err == nil {
		err = reader.Read(ingestor.Whole([]int{len(states)}), states)
	}
	for step, state := range states {
		if state == model.StepDeleted || state == model.StepFailed {
			vacant = append(vacant, times[step])
		}
	}
	return vacant, err
}

package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/model"
)

// SlotScope checks a worker's range, and says from the log which items have steps in it.
func (t *Template) SlotScope(job *contract.Job) (func(*chunkmanager.Item) chunkmanager.Scope, error) {
	cube, err := model.Load(job.State())
	if err != nil {
		return nil, err
	}
	share, err := cube.ShareOf(job.Slots)
	if err != nil {
		return nil, err
	}
	records := model.NewRecords(job.State(), cube)
	return func(record *chunkmanager.Item) chunkmanager.Scope {
		holdings, _ := records.Holdings(record.URI) // Load has read them all
		current, _ := holdings.Split(model.Current)
		scope := chunkmanager.Elsewhere
		for _, time := range current.Only(share.Has).On(share.Axis) {
			if cube.Axes[share.Axis].Lacks(record.Missing, time) {
				return chunkmanager.Due
			}
			scope = chunkmanager.Stored
		}
		return scope
	}, nil
}

// SlotGroup is how far the slots of one time axis are filled. Its ranges are half-open.
type SlotGroup struct {
	// Name is the group's path, and "/" for the root.
	Name       string   `json:"name"`
	TotalSlots int      `json:"total_slots"`
	SlotSize   int      `json:"slot_size"`
	Covered    [][2]int `json:"covered_ranges"`
	Remaining  [][2]int `json:"remaining_ranges"`
	// Blocked are the ranges of the workers that have started and not ended.
	Blocked [][2]int `json:"blocked_ranges"`
	// Work has a range of SlotSize slots, or fewer at the end, for each worker that is needed.
	Work [][2]int `json:"-"`
}

// SlotQuery says how to cut a cube into ranges.
type SlotQuery struct {
	// Size is the slots of a range, or 0 for the fewest that split no chunk.
	Size int
	// All lists the ranges that have no work too.
	All bool
	// Complete says that the log knows every input, so that a slot which no item is for is no work.
	Complete bool
}

// Slots says from the log which ranges of a preallocated cube still have work.
func Slots(state *chunkmanager.State, query SlotQuery) ([]SlotGroup, error) {
	cube, err := model.Load(state)
	if err != nil {
		return nil, err
	}
	if len(cube.Axes) == 0 {
		return nil, model.ErrNoSlots
	}
	var groups []SlotGroup
	for number, axis := range cube.Axes {
		unit := cube.SlotUnit(number)
		if query.Size%unit != 0 {
			return nil, fmt.Errorf("--slot-size %d splits a chunk or shard, which span %d steps; the nearest valid size is %d",
				query.Size, unit, max((query.Size+unit/2)/unit, 1)*unit)
		}
		due := dueSteps(cube, state, number, query)
		group := SlotGroup{
			Name: axis.SlotGroup(), TotalSlots: len(due), SlotSize: max(unit, query.Size),
			Covered: rangesWhere(due, false), Remaining: rangesWhere(due, true), Blocked: [][2]int{},
		}
		for from := 0; from < len(due); from += group.SlotSize {
			if to := min(from+group.SlotSize, len(due)); slices.Contains(due[from:to], true) {
				group.Work = append(group.Work, [2]int{from, to})
			}
		}
		for _, claim := range state.Claims() {
			if claim.Slots != nil && (claim.Slots.Group == "" || claim.Slots.Group == group.Name) {
				group.Blocked = append(group.Blocked, [2]int{int(claim.Slots.Start), int(claim.Slots.End)})
			}
		}
		groups = append(groups, group)
	}
	return groups, nil
}

func dueSteps(cube *model.Cube, state *chunkmanager.State, axis int, query SlotQuery) []bool {
	steps, records := cube.Timelines[axis], model.NewRecords(state, cube)
	due := make([]bool, steps.Len())
	for i, step := range steps.All() {
		due[i] = query.All || step.Vacant() && !query.Complete
	}
	for uri, record := range state.Items {
		holdings, _ := records.Holdings(uri) // Load has read them all
		// A worker may have had the item under another path.
		sameName := func(h *model.Holder) bool { return h.Name == record.Name && h.URI != uri }
		for _, time := range holdings.On(axis) {
			if at, found := steps.Find(time); found && cube.Axes[axis].Lacks(record.Missing, time) {
				due[at] = due[at] || !slices.ContainsFunc(steps.At(at).Holders(), sameName)
			}
		}
	}
	return due
}

func rangesWhere(flags []bool, value bool) [][2]int {
	ranges := [][2]int{}
	for i, flag := range flags {
		switch last := len(ranges) - 1; {
		case flag != value:
		case last >= 0 && ranges[last][1] == i:
			ranges[last][1]++
		default:
			ranges = append(ranges, [2]int{i, i + 1})
		}
	}
	return ranges
}

package plan

import (
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/model"
)

// cheapValues is the size of an array that may be written again each time that its axis shrinks.
const cheapValues = 4 << 20

// age makes a handover of an item that loses its old steps. Its record stays, and does not ask for them again.
func (d *deletion) age(h handover, deleted model.Holdings) handover {
	record, until := *h.stored, cf.Missing
	for axis := range d.before.Axes {
		until = contract.Later(until, deleted.On(axis).Last())
	}
	h.recorded = h.recorded.Only(d.outside).Merged()
	h.after = d.before.WithoutMissing(h.recorded, h.missing)
	record.Aged = chunkmanager.Aged{
		Until: d.before.Axes[0].Calendar.Format(until), Wholly: !slices.ContainsFunc(h.after, hasSteps),
	}
	record.Fingerprints = nil // they vouch for steps that the cube no longer has
	h.stored, h.kept = &record, h.after
	return h
}

// shrink takes the steps before the cutoff off the axes of a cube that is being built.
// Only a cube with snapshots can lose positions, since no reader of it is misled.
func (d *deletion) shrink(after *model.Cube, changed []model.StepRange) {
	after.Axes = slices.Clone(after.Axes)
	for axis, steps := range after.Timelines {
		old, _ := steps.Find(*d.Cutoff)
		old = min(old, steps.Len()-1) // readers make little sense of an axis with no step
		old -= old % shrinkingUnit(after, axis)
		if old <= 0 {
			continue
		}
		steps = steps.From(old)
		after.Timelines[axis], after.Lengths[axis] = steps, steps.Len()
		changed[axis] = steps.Whole()
		if grid := after.Axes[axis].Grid; grid != nil && grid.First != nil {
			open := *grid // its start follows the data from now on, so that a longer keep_last can extend it
			open.First, after.Axes[axis].Grid = nil, &open
		}
	}
}

// shrinkingUnit is the number of steps by which large arrays move without a chunk being copied.
func shrinkingUnit(cube *model.Cube, axis int) int {
	isCostly := func(a *model.Array) bool {
		return a.Axis == axis && (a.Refers || a.WholeStep().Len()*cube.Lengths[axis] > cheapValues)
	}
	costly := model.Layout{Arrays: slices.DeleteFunc(slices.Clone(cube.Arrays), func(a *model.Array) bool {
		return !isCostly(a)
	})}
	return costly.SlotUnit(axis)
}

package write

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/formula"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
)

// checkFollowed refuses an item that brings only some inputs of a result which another item made from its own.
// The cube has no copies of those, so the result would turn missing, or go on showing the earlier values.
func (c *computation) checkFollowed(copied *change.Array) error {
	input, _ := computed.InputIn(copied.Attrs())
	if input.Expression == "" || !copied.Timed() || !c.result.Timed() {
		return nil
	}
	root, err := formula.Parse(input.Expression)
	if err != nil {
		return err
	}
	names, keeps := formula.Names(root), c.job.OnOverlap == contract.OverlapKeep
	var name string
	for number, one := range names {
		if computed.InputName(number) == input.Name {
			name = one
		}
	}
	group, _ := zarr.Split(c.result.Path)
	for _, write := range copied.Writes {
		if write.Source == nil || write.Header == nil {
			continue
		}
		box := c.boxOf(copied, write)
		for _, maker := range c.makersIn(box) {
			changesNothing := !input.Leads && (keeps || maker.Has(zarr.Join(group, name)))
			if changesNothing || !keeps && len(c.inputs) == len(names) && c.writesAllInputs(box) {
				continue
			}
			return contract.Blame(*write.Header.Item, fmt.Errorf("it has %s where %s was derived from the values in %s; "+
				"leave it out, or correct all inputs of %[2]s in one run with --on-overlap replace",
				name, input.Result, maker.URI))
		}
	}
	return nil
}

// boxOf returns the box of the result that a write of an input spans.
func (c *computation) boxOf(input *change.Array, write change.Write) ingestor.Region {
	return project(input.Box(write.Part, write.Steps), input.Zarr, c.set.After.Shaped(c.result.Array))
}

func (c *computation) writesAllInputs(box ingestor.Region) bool {
	for _, input := range c.inputs {
		unwritten := []ingestor.Region{box}
		for _, write := range input.Writes {
			unwritten = model.Subtract(unwritten, c.boxOf(input, write))
		}
		if len(unwritten) > 0 {
			return false
		}
	}
	return true
}

// makersIn returns the items that have made the result in a box by themselves.
func (c *computation) makersIn(box ingestor.Region) (makers []*model.Holder) {
	for _, stretch := range c.set.After.Timelines[c.result.Axis].Stretches(c.result.StepsOf(box), model.Timeline{}) {
		meets := func(part ingestor.Region) bool { return c.result.Box(part, stretch.StepRange).Intersect(box).Len() > 0 }
		for _, holder := range stretch.Now.Holders() {
			hasCopies := c.leader != nil && holder.Has(c.leader.Path)
			if !hasCopies && slices.ContainsFunc(holder.Parts(c.result.Path), meets) {
				makers = append(makers, holder)
			}
		}
	}
	return makers
}

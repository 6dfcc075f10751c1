package write

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/computed"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// computation is an array that the cube works out from private inputs, as package computed describes.
type computation struct {
	job     *contract.Job
	set     *change.Set
	sources Sources
	result  *change.Array
	// inputs are by their names. The leading one describes the computation.
	inputs  map[string]*change.Array
	leader  *change.Array
	leading computed.Input
}

// withComputed returns the set with the values of its computed arrays, wherever a placeholder
// is written or an input changes. So a result is the same whichever of its inputs comes last.
func withComputed(job *contract.Job, set *change.Set, sources Sources) (*change.Set, error) {
	amended := *set
	amended.Arrays, amended.Changed = slices.Clone(set.Arrays), slices.Clone(set.Changed)
	byResult := map[string]*computation{}
	for _, a := range set.Arrays {
		input, isInput := computed.InputIn(a.Attrs())
		if !a.Private || !isInput {
			continue
		}
		path, _ := zarr.Split(a.Path)
		if byResult[path] == nil {
			byResult[path] = &computation{job: job, set: &amended, sources: sources, inputs: map[string]*change.Array{}}
		}
		c := byResult[path]
		c.inputs[input.Name] = a
		if input.Leads {
			c.leader, c.leading = a, input
		}
	}
	for number, a := range set.Arrays {
		c := byResult[a.Path]
		if c == nil {
			continue
		}
		c.result = new(*a)
		for _, input := range c.inputs {
			if err := c.checkFollowed(input); err != nil {
				return nil, err
			}
		}
		if c.leader == nil {
			continue
		}
		if err := c.amend(); err != nil {
			return nil, fmt.Errorf("%s: %w", a.Path, err)
		}
		amended.Arrays[number] = c.result
	}
	return &amended, nil
}

// amend gives the result its writes.
func (c *computation) amend() error {
	values, err := c.values()
	if err != nil {
		return err
	}
	result := c.result
	mapping := model.WithoutTime(view.Identity(len(result.Zarr.Dims)), result.Along)
	source := &change.Source{Made: values, Form: result.Form(), Mapping: mapping}
	writeOf := func(box ingestor.Region) change.Write {
		sameStep := view.Dim{Source: result.Along}
		return change.Write{Steps: result.StepsOf(box), Part: result.PartOf(box), Source: source, Time: sameStep}
	}
	var written model.BoxIndex
	result.Writes, result.Clears = slices.Clone(result.Writes), slices.Clone(result.Clears)
	for i, write := range result.Writes {
		box := result.Box(write.Part, write.Steps)
		written.Add(box)
		if write.Variable != nil && write.Variable.Placeholder {
			result.Writes[i] = writeOf(box)
		}
	}
	for _, changed := range c.changedBoxes() {
		for _, held := range c.heldWithin(result, changed, c.leader.Path) {
			for _, box := range written.Cover(held) {
				write := writeOf(box)
				result.Writes = append(result.Writes, write)
				result.Clears = append(result.Clears, change.Clear{Steps: write.Steps, Part: write.Part, Merged: true})
				c.widenChange(write.Steps)
			}
		}
	}
	result.Sort()
	return nil
}

func (c *computation) widenChange(steps model.StepRange) {
	if !c.result.Timed() {
		return
	}
	changed := &c.set.Changed[c.result.Axis]
	if changed.Len() == 0 {
		*changed = steps
	}
	changed.From, changed.To = min(changed.From, steps.From), max(changed.To, steps.To)
}

// changedBoxes returns those of the result whose inputs change. An amount that is stored stays when the
// total before it is deleted, since it is still right.
func (c *computation) changedBoxes() (boxes []ingestor.Region) {
	shaped := c.set.After.Shaped(c.result.Array)
	whole, runsAlong := ingestor.Whole(shaped.Shape), c.runsAlong()
	if runsAlong != model.Static && runsAlong == c.result.Along && c.spacingChanges() {
		return []ingestor.Region{whole}
	}
	for _, name := range slices.Sorted(maps.Keys(c.inputs)) {
		input := c.inputs[name]
		add := func(part ingestor.Region, steps model.StepRange) {
			box := project(input.Box(part, steps), input.Zarr, shaped)
			if runsAlong != model.Static {
				box.Shape[runsAlong]++
			}
			boxes = append(boxes, box.Intersect(whole))
		}
		for _, write := range input.Writes {
			if !write.Repeats {
				add(write.Part, write.Steps)
			}
		}
		for _, clear := range input.Clears {
			if clear.Withdrawn && runsAlong == model.Static {
				add(clear.Part, clear.Steps)
			}
		}
	}
	return boxes
}

// project returns the box of one array that a box of another spans.
// It is whole along the dimensions that the other lacks.
func project(box ingestor.Region, from, to *zarr.Array) ingestor.Region {
	projected := ingestor.Whole(slices.Clone(to.Shape))
	for i, dim := range from.Dims {
		if d := slices.Index(to.Dims, dim); d >= 0 {
			projected.Start[d], projected.Shape[d] = box.Start[i], box.Shape[i]
		}
	}
	return projected
}

// runsAlong is the result's dimension along which totals run, or Static for a formula.
func (c *computation) runsAlong() int {
	switch totals := c.leading.Totals; {
	case totals == nil:
		return model.Static
	case totals.Along == "":
		return c.result.Along
	default:
		return slices.Index(c.result.Zarr.Dims, totals.Along)
	}
}

// spacingChanges reports whether the axis gains closer times, which show that other steps lack their predecessors.
func (c *computation) spacingChanges() bool {
	before, after := c.set.Before.Timeline(c.result.Axis), c.set.After.Timeline(c.result.Axis)
	grows := before.Len() > 0 && after.Len() > before.Len()
	return grows && computed.Spacing(before.Times()) != computed.Spacing(after.Times())
}

// heldWithin returns the parts of a box of an array that some items hold. Those items must hold another array too.
func (c *computation) heldWithin(a *change.Array, box ingestor.Region, other string) (held []ingestor.Region) {
	add := func(parts []ingestor.Region, steps model.StepRange) {
		for _, part := range parts {
			if within := a.Box(part, steps).Intersect(box); within.Len() > 0 {
				held = append(held, within)
			}
		}
	}
	if !a.Timed() {
		add(a.StoredBoxes(), model.StepRange{})
		return held
	}
	lacksOther := func(h *model.Holder) bool { return !h.Has(other) }
	for _, stretch := range c.set.After.Timelines[a.Axis].Stretches(a.StepsOf(box), model.Timeline{}) {
		add(model.PartsOf(slices.DeleteFunc(slices.Clone(stretch.Now.Holders()), lacksOther), a.Path), stretch.StepRange)
	}
	return held
}

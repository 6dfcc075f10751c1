package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/growth"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/view"
)

// moving lists the lines on which stored labels get other positions.
func (l lines) moving() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(path string) bool { return !l[path].Moves() })
}

// moves returns where a stored part of an array's steps comes to lie. Each mapping leads back to the stored array.
func (l lines) moves(a *model.Array, part ingestor.Region) []supply {
	whole := supply{part: part, mapping: model.WithoutTime(view.Identity(len(a.Zarr.Shape)), a.Along)}
	runs := make([][]growth.Run, len(part.Shape))
	for d, line := range l.of(a) {
		if line != nil && line.Moves() {
			runs[d] = line.RunsOfStored(part.Start[d], part.Shape[d])
		}
	}
	return spread(whole, runs)
}

func (l lines) moveValuesOf(a *model.Array) bool {
	return slices.ContainsFunc(l.of(a), func(line *growth.Line) bool { return line != nil && line.Moves() })
}

// makeRoom plans a first commit that moves stored values for late labels, and has the items planned against its result.
func (p *planner) makeRoom() (err error) {
	moving := p.lines.moving()
	if len(moving) == 0 {
		return nil
	}
	if !p.mayMoveLabels() {
		return fmt.Errorf("making room along %s would move the cube's values under an open client; "+
			"while no client has the cube open, run `ingest` with --on-late insert", moving[0])
	}
	stored, moved := p.Cube, p.Records.Moved(p.lines.footprintMover(p.Cube))
	if p.room, err = p.moveValues(moved); err != nil {
		return err
	}
	p.Cube, _ = p.room.After.Next(p.room.After.Layout, nil)
	for _, old := range stored.Arrays {
		p.Cube.SetArray(p.Cube.Array(old.Path).MovedFrom(old, p.lines.mappingTo(old)))
	}
	p.Records, p.movedAlong = moved, moving
	p.lines = maps.Clone(p.lines)
	for path, line := range p.lines {
		p.lines[path] = line.AsStored()
	}
	return nil
}

// footprintMover returns the function that gives a footprint in a stored cube its new positions.
func (l lines) footprintMover(stored *model.Cube) func(*model.Footprint) *model.Footprint {
	return func(footprint *model.Footprint) *model.Footprint {
		parts := map[string][]ingestor.Region{}
		for path := range footprint.Paths() {
			parts[path] = footprint.Parts(path)
			if stored.Array(path) != nil {
				parts[path] = l.movedBoxes(stored.Array(path), parts[path]...)
			}
		}
		return model.NewFootprint(parts)
	}
}

func (l lines) movedBoxes(a *model.Array, parts ...ingestor.Region) (boxes []ingestor.Region) {
	if !l.moveValuesOf(a) {
		return parts
	}
	for _, part := range parts {
		for _, move := range l.moves(a, part) {
			boxes = append(boxes, move.part)
		}
	}
	return boxes
}

// mappingTo shows a stored array at the new positions.
func (l lines) mappingTo(stored *model.Array) view.Mapping {
	mapping := view.Identity(len(stored.Zarr.Shape))
	step := model.WithoutTime(view.Identity(len(mapping)), stored.Along)
	for d, line := range l.of(stored) {
		if line != nil && line.Moves() {
			mapping[step[d].Source].Order = line.NearestStored()
		}
	}
	return mapping
}

// moveValues returns the change set that gives the cube the new lines, and changes nothing else.
func (p *planner) moveValues(moved *model.Records) (*change.Set, error) {
	d := &draft{before: p.Cube}
	for _, uri := range slices.Sorted(maps.Keys(p.Records.State.Items)) {
		h := handoverOf(p.Records.State.Items[uri])
		var err error
		if h.before, err = p.Records.Held(uri); err != nil {
			return nil, err
		}
		if h.recorded, err = moved.Holdings(uri); err != nil {
			return nil, err
		}
		h.after = p.Cube.WithoutMissing(h.recorded, h.missing)
		d.handovers = append(d.handovers, h)
	}
	itemless := p.withoutItems()
	if err := itemless.begin(); err != nil {
		return nil, err
	}
	after, changed := d.cube(itemless.outline())
	statics, err := itemless.realize(after)
	if err != nil {
		return nil, err
	}
	d.provideForGaps(after, changed, nil, p.Stored)
	set := change.Unchanged(p.Cube, after)
	set.Items = d.records()
	if set.Receipts, err = movedReceipts(moved); err != nil {
		return nil, err
	}
	for axis, length := range after.Lengths {
		set.Changed[axis].To = length
	}
	for _, a := range set.Arrays {
		old := a.Before
		a.Writes = statics[a.Path]
		if old == nil || !p.lines.moveValuesOf(old) {
			continue
		}
		a.Before, a.Pads = nil, false
		if a.Writes == nil {
			a.Writes = p.copies(old)
		}
	}
	return set, nil
}

func (p *planner) withoutItems() *planner {
	options := Options{TimeFrom: p.Cube.TimeFrom, Growth: p.Growth, Combine: p.Cube.Combine}
	itemless := newPlanner(&Request{Options: options, Cube: p.Cube, Records: p.Records, Stored: p.Stored})
	itemless.lines = p.lines
	return itemless
}

// copies returns the writes that bring all stored values of an array to their new positions.
func (p *planner) copies(a *model.Array) (writes []change.Write) {
	values := p.Stored.Variable(a)
	add := func(steps model.StepRange, parts []ingestor.Region) {
		if a.Foreign {
			parts = []ingestor.Region{a.WholeStep()}
		}
		for _, part := range parts {
			for _, move := range p.lines.moves(a, part) {
				source := &change.Source{Made: values, Form: a.Form(), Mapping: move.mapping}
				sameStep := view.Dim{Source: a.Along}
				writes = append(writes, change.Write{Steps: steps, Part: move.part, Source: source, Time: sameStep})
			}
		}
	}
	if !a.Timed() {
		add(model.StepRange{}, a.StoredBoxes())
		return writes
	}
	steps := p.Cube.Timeline(a.Axis)
	for _, stretch := range steps.Stretches(steps.Whole(), model.Timeline{}) {
		add(stretch.StepRange, model.PartsOf(stretch.Now.Holders(), a.Path))
	}
	return writes
}

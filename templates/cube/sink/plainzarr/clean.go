package plainzarr

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/write"
)

// intent is what a change set may write in place before its commit.
type intent struct {
	// Steps are by axis.
	Steps [][]model.StepRange `json:"steps,omitempty"`
	// Arrays are the paths of new arrays.
	Arrays []string `json:"arrays,omitempty"`
	// Grown has the new shape of a step, for each array that grows along another dimension than time.
	Grown map[string][]int `json:"grown,omitempty"`
	// Parts has, for each array that is written only in part, the part of its steps that encloses the writes.
	Parts map[string]ingestor.Region `json:"parts,omitempty"`
	// Unwritten are the arrays along time that are not written at all.
	Unwritten []string      `json:"unwritten,omitempty"`
	Awaited   model.Awaited `json:"awaited,omitzero"`
}

// partOf returns the part of a stored array's steps that may be written.
func (i intent) partOf(a *model.Array) ingestor.Region {
	whole := a.WholeStep()
	if part, narrowed := i.Parts[a.Path]; narrowed && len(part.Start) == len(whole.Start) && len(part.Shape) == len(whole.Shape) {
		return part
	}
	if grown := i.Grown[a.Path]; len(grown) == len(whole.Shape) {
		return ingestor.Whole(grown)
	}
	return whole
}

// stepsOf returns the steps of a stored array that may be written.
func (i intent) stepsOf(a *model.Array) []model.StepRange {
	if !a.Timed() || a.Axis >= len(i.Steps) || slices.Contains(i.Unwritten, a.Path) {
		return nil
	}
	return i.Steps[a.Axis]
}

func (i intent) boxesOf(a *model.Array) (boxes []ingestor.Region) {
	for _, steps := range i.stepsOf(a) {
		boxes = append(boxes, a.Box(i.partOf(a), steps))
	}
	return boxes
}

// narrow notes what a change set leaves alone of a stored array, so that a rollback does too.
func (i *intent) narrow(set *change.Set, a *change.Array) {
	if _, moves := set.FirstMoved(a.Axis); moves || a.CoversEveryStep() || len(a.Repairs) > 0 || set.Rebuilds(a.Path) {
		return
	}
	if len(a.Writes) == 0 {
		i.Unwritten = append(i.Unwritten, a.Path)
		return
	}
	hull := ingestor.Region{Start: slices.Clone(a.Writes[0].Part.Start), Shape: slices.Clone(a.Writes[0].Part.Shape)}
	for _, write := range a.Writes {
		for d, start := range write.Part.Start {
			end := max(hull.Start[d]+hull.Shape[d], start+write.Part.Shape[d])
			hull.Start[d] = min(hull.Start[d], start)
			hull.Shape[d] = end - hull.Start[d]
		}
	}
	if !hull.Equal(a.WholeStep()) {
		i.Parts[a.Path] = hull
	}
}

func intentOf(set *change.Set) intent {
	declared := intent{
		Steps: make([][]model.StepRange, len(set.Before.Axes)), Grown: map[string][]int{}, Parts: map[string]ingestor.Region{},
	}
	for _, a := range set.Arrays {
		if a.Timed() && a.Outgrows(a.Before) {
			declared.Grown[a.Path] = a.WholeStep().Shape
		}
		if set.Before.Array(a.Path) == nil {
			declared.Arrays = append(declared.Arrays, a.Path)
		} else if a.Timed() && a.Axis < len(declared.Steps) {
			for _, write := range a.Writes {
				declared.Steps[a.Axis] = append(declared.Steps[a.Axis], write.Steps)
			}
			declared.Steps[a.Axis] = model.JoinRanges(append(declared.Steps[a.Axis], a.Repairs...))
			declared.narrow(set, a)
		}
	}
	for axis, length := range set.Before.Lengths {
		added := model.StepRange{From: length, To: set.After.Lengths[axis]}
		declared.Steps[axis] = model.JoinRanges(append(declared.Steps[axis], added))
	}
	if len(set.Before.Axes) > 0 { // in a new cube nothing is published that an item could be late for
		declared.Awaited = set.Awaited
	}
	return declared
}

// cleaner undoes what a run wrote in place and did not commit.
type cleaner struct {
	*Stored
	job *contract.Job
	run *chunkmanager.Run
	// digests are those of objects that come out in other bytes than they had.
	digests DigestList
	// part is that of the steps which are being restored.
	part ingestor.Region
}

// Clean removes the chunks that a run wrote and did not commit, and rebuilds those that it added to
// from their committed steps. It returns the times that the run had planned.
func (p *Publisher) Clean(
	job *contract.Job, run *chunkmanager.Run, left chunkmanager.RunRecord,
) (planned model.Awaited, err error) {
	p.known = nil
	if len(left.Intents) == 0 {
		return planned, nil
	}
	cube, err := model.Load(run.State())
	if err != nil {
		return planned, err
	}
	c := &cleaner{Stored: Open(job.Context, run.Store(), run.State(), cube), job: job, run: run}
	c.unverified = true
	for _, document := range left.Intents {
		var declared intent
		if err := json.Unmarshal(document, &declared); err != nil {
			return planned, fmt.Errorf("the log's record of run %s is damaged: %w", left.ID, err)
		}
		if err := c.undo(declared); err != nil {
			return planned, err
		}
		if !declared.Awaited.IsEmpty() {
			planned = declared.Awaited
		}
	}
	return planned, c.finish()
}

func (c *cleaner) undo(declared intent) error {
	if err := c.removeNewArrays(declared.Arrays); err != nil {
		return err
	}
	for _, a := range c.Arrays {
		if a.Role == intake.Time && c.run.Slots() != nil {
			continue
		}
		if err := c.restore(a, declared); err != nil {
			return err
		}
	}
	return c.run.Writer().Flush(c.ctx)
}

func (c *cleaner) removeNewArrays(paths []string) error {
	for _, path := range paths {
		if c.Array(path) != nil {
			continue
		}
		var keys []string
		for object, err := range c.Stored.Store.List(c.ctx, path) {
			if err != nil {
				return err
			}
			keys = append(keys, object.Key)
		}
		if err := c.remove(keys); err != nil {
			return err
		}
	}
	return nil
}

func (c *cleaner) remove(keys []string) error {
	for _, key := range keys {
		if err := c.run.Writer().Delete(c.ctx, key); err != nil {
			return err
		}
	}
	return nil
}

// restore makes the objects of an array that an intent names what the log says.
func (c *cleaner) restore(a *model.Array, declared intent) error {
	ranges := declared.stepsOf(a)
	c.part = declared.partOf(a)
	var unexpected []string
	for _, written := range declared.boxesOf(a) {
		for position, box := range written.Chunks(a.Zarr.ObjectShape()) {
			if !c.Expects(a, position) && (!a.Foreign || !c.Covers(a, box)) {
				unexpected = append(unexpected, a.Zarr.Key(a.Path, position))
			}
		}
	}
	slices.Sort(unexpected)
	if err := c.remove(slices.Compact(unexpected)); err != nil || a.Foreign || len(ranges) == 0 {
		return err
	}
	set := change.Unchanged(c.Cube, c.Cube)
	set.Changed[a.Axis] = model.StepRange{From: ranges[0].From, To: ranges[len(ranges)-1].To}
	set.Array(a.Path).Repairs = ranges
	// A damaged chunk cannot be rebuilt, and must not stop the run that comes to replace it.
	if _, err := write.Encode(c.job, set, write.Sources{Stored: c.Stored}, c); !model.IsDamage(err) {
		return err
	}
	return nil
}

// Store puts a rebuilt object in its place, if it is what the log says. One that this
// version encoded must come out the same, or else it was damaged before, and stays so.
func (c *cleaner) Store(a *change.Array, object chunkwriter.Object, content [][]byte) error {
	written := model.Meet(a.PartOf(a.Zarr.ObjectAt(object.Position)), c.part)
	if len(content) == 0 || !written || !c.Expects(a.Array, object.Position) {
		return nil
	}
	if hasDigests(a.Array) {
		logged, err := c.Stored.digests.find(a.Array, object.Position)
		if err != nil {
			return err
		}
		rebuilt, err := DigestOf(c.ctx, a.Array, object.Position, Content(content))
		switch reproducible := digestsValues(a.Array) || logged.encoder == encoderOf(c.run); {
		case err != nil:
			return err
		case logged.digest == 0 || logged.digest == rebuilt:
		case reproducible:
			return nil
		default:
			c.digests.Add(a.Array, object.Position, rebuilt)
		}
	}
	return put(c.Stored, c.run, a.Zarr.Key(a.Path, object.Position), content)
}

// finish removes the digests of what was undone, and logs those that have changed.
func (c *cleaner) finish() error {
	if c.run.Slots() == nil { // a worker does not see the summaries of other workers' lists
		keys, err := unnamedLists(c.ctx, c.run)
		if err == nil {
			err = c.remove(keys)
		}
		if err != nil {
			return err
		}
	}
	documents := model.Documents{}
	if err := c.digests.store(c.ctx, c.run, encoderOf(c.run), documents); err != nil || len(documents) == 0 {
		return err
	}
	return c.run.Note(c.ctx, chunkmanager.Commit{Documents: documents})
}

package plainzarr

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/write"
)

// cleaner undoes what a run wrote in place and did not commit.
type cleaner struct {
	*sink.Stored
	ctx context.Context
	job *contract.Job
	run *chunkmanager.Run
	// digests are those of objects that come out in other bytes than they had.
	digests sink.DigestList
	// declared is the intent that is being undone.
	declared sink.Intent
}

// Clean removes the chunks that a run wrote and did not commit, and rebuilds those that it added to
// from their committed steps. It returns the times that the run had planned.
func (f *Format) Clean(
	job *contract.Job, run *chunkmanager.Run, left chunkmanager.RunRecord,
) (planned model.Awaited, err error) {
	f.known = nil
	if len(left.Intents) == 0 {
		return planned, nil
	}
	cube, err := model.Load(run.State())
	if err != nil {
		return planned, err
	}
	stored := sink.OpenUnverified(job.Context, viewOf(run.Store()), run.State(), cube)
	c := &cleaner{Stored: stored, ctx: job.Context, job: job, run: run}
	for _, document := range left.Intents {
		var declared sink.Intent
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

func (c *cleaner) undo(declared sink.Intent) error {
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
func (c *cleaner) restore(a *model.Array, declared sink.Intent) error {
	ranges := declared.StepsOf(a)
	c.declared = declared
	var unexpected []string
	for _, written := range declared.BoxesOf(a) {
		for position, box := range written.Chunks(a.Zarr.ObjectShape()) {
			if !c.Expects(a, position) && (!a.Foreign || !c.Covers(a, box)) {
				unexpected = append(unexpected, a.Zarr.Key(a.Path, position))
			}
		}
	}
	slices.Sort(unexpected)
	// The levels of a pyramid are rebuilt with the finest.
	if err := c.remove(slices.Compact(unexpected)); err != nil || a.Foreign || a.Level != nil || len(ranges) == 0 {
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

// Store puts a rebuilt object in its place, if it is what the log says.
func (c *cleaner) Store(a *change.Array, object chunkwriter.Object, content [][]byte) error {
	written := model.Meet(a.PartOf(a.Zarr.ObjectAt(object.Position)), c.declared.PartOf(a.Array))
	if len(content) == 0 || !written || !c.Expects(a.Array, object.Position) {
		return nil
	}
	if sound, err := c.AcceptRebuilt(c.run, a.Array, object.Position, content, &c.digests); !sound {
		return err
	}
	return storage.PutParts(c.ctx, c.run.Writer(), a.Zarr.Key(a.Path, object.Position), content)
}

// finish removes the digests of what was undone, and logs those that have changed.
func (c *cleaner) finish() error {
	if c.run.Slots() == nil { // a worker does not see the summaries of other workers' lists
		keys, err := sink.UnnamedLists(c.ctx, c.run)
		if err == nil {
			err = c.remove(keys)
		}
		if err != nil {
			return err
		}
	}
	return c.digests.Log(c.ctx, c.run)
}

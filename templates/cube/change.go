package cube

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// remoteReaders is how many stored chunks each worker may be waiting for, to hide a store's latency.
const remoteReaders = 8

// change takes the store from one cube to the next. What readers can see is
// staged and moved into place after the commit; the rest is written in place.
type change struct {
	job    *contract.Job
	before *stored
	after  *cube
	// spans are where each timeline differs.
	spans []timeline.Span
	// fresh are the holders whose values are in items; those of all others are stored.
	fresh   map[*timeline.Holder]*entry
	entries []*entry
	// stale are the URIs of stored items that give way to fresh ones.
	stale map[string]bool
	// statics say where the values of static arrays are, if not all in the store.
	statics map[int][]reference
	// restart says that no array before has to do with any after.
	restart bool
	// redo has every object of the spans written again from its stored values.
	redo bool

	run *chunkmanager.Run
	// mu guards what the writer's workers report.
	mu      sync.Mutex
	rewrite chunkmanager.Rewrite
	hiding  hiding
	blanks  blankChanges
}

func newChange(job *contract.Job, before *cube, target layout, edits []timeline.Edits) *change {
	c := &change{job: job, before: &stored{cube: before, ctx: job.Context, store: job.Store, state: job.State()}}
	c.after, c.spans = before.edited(target, edits)
	return c
}

// old returns the stored array that an array's values come from, or nil.
func (c *change) old(id int) *array {
	if id < len(c.before.Arrays) && !c.restart {
		return c.before.Arrays[id]
	}
	return nil
}

// rebuilds reports whether none of a stored array's objects can stay.
func (c *change) rebuilds(id int) bool {
	return c.restart || !c.after.Arrays[id].keepsObjectsOf(c.before.Arrays[id])
}

// write stores the chunks, and returns the commit without its item records.
func (c *change) write(run *chunkmanager.Run) (commit chunkmanager.Commit, err error) {
	base := c.before
	if c.restart {
		base = &stored{cube: &cube{}}
	}
	c.after.provideForGaps(base, c.spans, c.entries)
	if err := c.declare(run); err != nil {
		return commit, err
	}
	if commit.Bytes, err = c.writeChunks(run, c.jobs()); err != nil {
		return commit, err
	}
	commit.Documents = map[string]json.RawMessage{}
	if run.Slots() == nil {
		if commit.Documents, err = c.after.documents(c.before.state); err != nil {
			return commit, err
		}
	}
	if err := c.blanks.record(c.before, commit.Documents); err != nil {
		return commit, err
	}
	commit.Rewrite, err = c.finishRewrite()
	return commit, err
}

func (c *change) jobs() []chunkwriter.Job {
	var jobs []chunkwriter.Job
	for id := range c.after.Arrays {
		jobs = append(jobs, c.source(id).writing())
	}
	return jobs
}

func (c *change) writeChunks(run *chunkmanager.Run, jobs []chunkwriter.Job) (int64, error) {
	c.run = run
	writer := chunkwriter.Writer{Out: run.Writer(), Workers: c.job.Workers, Memory: int(c.job.MemoryLimit), Workspace: c.job.Workspace}
	writer.Scattered = len(c.entries) == 1 && len(c.entries[0].Item.Members) > 0
	if len(c.before.Arrays) > 0 && !isLocal(c.before.store) {
		writer.Workers *= remoteReaders
	} else if len(c.entries) > 0 && c.entries[0].Elsewhere {
		writer.Workers *= 2 // one chunk is encoded while a plugin reads the next
	}
	return writer.Write(c.before.ctx, jobs)
}

// place returns the key that an object is written to.
func (c *change) place(a *array, o chunkwriter.Object) string {
	key := a.Zarr.Key(a.Path, o.Position)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blanks.note(c.before, a, o.Position, false)
	if o.Change != chunkwriter.Replaced {
		return key
	}
	move := chunkmanager.Move{From: c.run.StagingKey(), To: key}
	c.rewrite.Moves = append(c.rewrite.Moves, move)
	return move.From
}

// omit removes what an object's key held, now that it has nothing to store.
func (c *change) omit(id int, o chunkwriter.Object) error {
	a := c.after.Arrays[id]
	key := a.Zarr.Key(a.Path, o.Position)
	stored := c.old(id) != nil && !c.rebuilds(id) && c.before.expects(id, o.Position)
	if stored && o.Change != chunkwriter.Replaced {
		if err := c.run.Writer().Delete(c.before.ctx, key); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blanks.note(c.before, a, o.Position, o.Covered)
	if stored && o.Change == chunkwriter.Replaced {
		c.rewrite.Deletes = append(c.rewrite.Deletes, key)
	}
	return nil
}

// finishRewrite adds what is left of rebuilt arrays, and returns nil if readers see no object change.
func (c *change) finishRewrite() (*chunkmanager.Rewrite, error) {
	moved := make(map[string]bool, len(c.rewrite.Moves))
	for _, move := range c.rewrite.Moves {
		moved[move.To] = true
	}
	for id, old := range c.before.Arrays {
		if c.rebuilds(id) {
			c.hiding.Arrays = append(c.hiding.Arrays, old.Path)
			c.rewrite.Deletes = append(c.rewrite.Deletes, slices.DeleteFunc(c.before.keys(id), func(key string) bool { return moved[key] })...)
		}
	}
	for group := range c.before.Groups {
		if _, stays := c.after.Groups[group]; !stays && group != "" {
			c.rewrite.Deletes = append(c.rewrite.Deletes, zarr.GroupKeys(c.before.Options.Version(), group)...)
		}
	}
	if len(c.rewrite.Moves)+len(c.rewrite.Deletes)+len(c.hiding.Arrays) == 0 {
		return nil, nil
	}
	var err error
	c.rewrite.Hide, err = json.Marshal(c.hiding)
	return &c.rewrite, err
}

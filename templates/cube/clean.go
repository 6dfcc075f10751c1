package cube

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/chunkwriter"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
)

// intent is what a change may write in place before its commit.
type intent struct {
	// Steps are by axis.
	Steps [][]timeline.Span `json:"steps,omitempty"`
	// Arrays are the paths of new arrays.
	Arrays []string `json:"arrays,omitempty"`
}

func (c *change) declare(run *chunkmanager.Run) error {
	var declared intent
	for id, a := range c.after.Arrays {
		if c.old(id) == nil && !c.restart {
			declared.Arrays = append(declared.Arrays, a.Path)
		}
	}
	isFresh := func(h *timeline.Holder) bool { return c.fresh[h] != nil }
	for x, before := range c.before.steps {
		var spans []timeline.Span
		for _, steps := range c.after.line(x).Runs(c.spans[x], before) {
			if steps.From >= len(before) || steps.Was == steps.From && slices.ContainsFunc(steps.Crew.Holders(), isFresh) {
				spans = timeline.Extend(spans, steps.Span)
			}
		}
		declared.Steps = append(declared.Steps, spans)
	}
	document, err := json.Marshal(declared)
	if err != nil {
		return err
	}
	return run.Declare(c.before.ctx, document)
}

// Clean removes the chunks that a run wrote and did not commit, and rebuilds
// those that it added to from their committed steps.
func (t *Template) Clean(job *contract.Job, run *chunkmanager.Run, left chunkmanager.RunRecord) error {
	t.published = nil
	if len(left.Intents) == 0 {
		return nil
	}
	c, err := load(run.State())
	if err != nil {
		return err
	}
	current := &stored{cube: c, ctx: job.Context, store: run.Store(), state: run.State()}
	for _, document := range left.Intents {
		var declared intent
		if err := json.Unmarshal(document, &declared); err != nil {
			return fmt.Errorf("the log's record of run %s is damaged: %w", left.ID, err)
		}
		if err := current.removeArrays(run, declared.Arrays); err != nil {
			return err
		}
		for x, spans := range declared.Steps[:min(len(declared.Steps), len(c.Axes))] {
			for _, span := range spans {
				if err := current.restore(job, run, x, span); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *stored) removeArrays(run *chunkmanager.Run, paths []string) error {
	var keys []string
	for _, path := range paths {
		if s.find(path) != nil {
			continue
		}
		for object, err := range s.store.List(s.ctx, path) {
			if err != nil {
				return err
			}
			keys = append(keys, object.Key)
		}
	}
	return s.remove(run, keys)
}

func (s *stored) remove(run *chunkmanager.Run, keys []string) error {
	for _, key := range keys {
		if err := run.Writer().Delete(s.ctx, key); err != nil {
			return err
		}
	}
	return run.Writer().Flush(s.ctx)
}

// restore makes the objects of a span of steps what the log says.
func (s *stored) restore(limits *contract.Job, run *chunkmanager.Run, axis int, span timeline.Span) error {
	job := &contract.Job{Workers: limits.Workers, MemoryLimit: limits.MemoryLimit, Workspace: limits.Workspace}
	c := &change{job: job, before: s, after: s.cube, spans: make([]timeline.Span, len(s.Axes)), redo: true}
	c.spans[axis] = span
	var keys []string
	var jobs []chunkwriter.Job
	for id, a := range s.Arrays {
		if a.Axis != axis || a.Role == intake.Time && run.Slots() != nil {
			continue
		}
		for position := range a.across(a.step(), span.From, span.To).Chunks(a.Zarr.ObjectShape()) {
			if !s.expects(id, position) {
				keys = append(keys, a.Zarr.Key(a.Path, position))
			}
		}
		jobs = append(jobs, c.source(id).writing())
	}
	if err := s.remove(run, keys); err != nil {
		return err
	}
	// A damaged chunk cannot be rebuilt, and must not stop the run that comes to replace it.
	if _, err := c.writeChunks(run, jobs); err != nil && !isDamage(err) {
		return err
	}
	return run.Writer().Flush(s.ctx)
}

package table

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
)

// While parts are replaced, the files that a reader lists would lack rows. So each folder
// that loses a part first gets a barrier: a file that readers take for a part, and fail on.

const (
	barrierName = "unfinished-change-%07d.parquet"
	barrierText = "firecube is replacing parts of this table. This file keeps readers from missing rows.\n" +
		"Read the table again in a moment. If the run has died, `firecube parquet repair` finishes its work.\n"
)

// barriers returns the keys of the barriers that the change needs. They have a number
// of their own, so that one change never removes another's.
func (c *change) barriers(kept map[*partFile]bool) (keys []string) {
	for _, p := range c.before.parts {
		if !kept[p] && p.Rows > 0 {
			keys = append(keys, path.Join(path.Dir(p.Key), fmt.Sprintf(barrierName, c.next.Part)))
		}
	}
	if len(keys) > 0 {
		c.next.Part++
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func barrierNumber(key string) (number int64, isBarrier bool) {
	_, err := fmt.Sscanf(path.Base(key), "unfinished-change-%d.parquet", &number)
	return number, err == nil
}

func eachBarrier(ctx context.Context, list json.RawMessage, do func(key string) error) error {
	if len(list) == 0 {
		return nil
	}
	var keys []string
	if err := json.Unmarshal(list, &keys); err != nil {
		return fmt.Errorf("the log's list of barriers is damaged: %w", err)
	}
	return contract.Parallel(ctx, partsAhead, len(keys), func(_, i int) error { return do(keys[i]) })
}

// Hide puts up a change's barriers.
func (*Template) Hide(ctx context.Context, run *chunkmanager.Run, barriers json.RawMessage) error {
	return eachBarrier(ctx, barriers, func(key string) error { return run.Writer().Put(ctx, key, []byte(barrierText)) })
}

// Publish takes down the barriers of the change that has just been applied, or makes a Delta commit.
func (t *Template) Publish(ctx context.Context, run *chunkmanager.Run) error {
	if t.isDelta() {
		return t.publishDelta(ctx, run)
	}
	owner := unfinishedRun(run.State())
	if owner == nil {
		return nil
	}
	return eachBarrier(ctx, owner.Pending.Hide, func(key string) error { return run.Writer().Delete(ctx, key) })
}

// unfinishedRun returns the run whose commit may not have been applied in full, or nil.
func unfinishedRun(state *chunkmanager.State) *chunkmanager.RunRecord {
	if i := slices.IndexFunc(state.Runs, func(run chunkmanager.RunRecord) bool { return run.Pending != nil }); i >= 0 {
		return &state.Runs[i]
	}
	return nil
}

// removeLateBarriers looks for a barrier that a failed request put up after all, once its change was
// over. That takes a run that failed, so any other resume with nothing new lists nothing.
func removeLateBarriers(job *contract.Job) error {
	const failedAndRecovering = 2
	runs := job.State().Runs
	hasFailed := func(run chunkmanager.RunRecord) bool {
		return run.Status == chunkmanager.Failed || run.Status == chunkmanager.Abandoned
	}
	if !slices.ContainsFunc(runs[max(0, len(runs)-failedAndRecovering):], hasFailed) {
		return nil
	}
	stored, err := load(job.State())
	if err != nil {
		return err
	}
	damages, err := compareListing(job, stored)
	if err != nil {
		return err
	}
	return removeStrayBarriers(job, stored, damages)
}

// removeStrayBarriers needs no claim, since no run puts up the barriers of a finished change again.
func removeStrayBarriers(job *contract.Job, stored *contents, damages []Damage) error {
	if job.Context.Run().DryRun || unfinishedRun(job.State()) != nil {
		return nil
	}
	for _, damage := range damages {
		if number, isBarrier := barrierNumber(damage.Path); isBarrier && number < stored.next.Part {
			if err := job.Store.Delete(job.Context, damage.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

package cube

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/write"
)

// Preallocate reads every item's header and creates the whole cube but for the
// values of its steps, so that slot workers can fill it. It calls begin, to claim
// the product, only if something is to change. It returns the slots of each group.
func (t *Template) Preallocate(
	job *contract.Job, items []ingestor.Item, begin func() (*chunkmanager.Run, error),
) (map[string]int, error) {
	var run *chunkmanager.Run
	for {
		version := job.State().Version
		stored, set, err := t.allocation(job, items)
		if err != nil {
			return nil, err
		}
		counts := map[string]int{}
		for number, axis := range set.After.Axes {
			counts[axis.SlotGroup()] = set.After.Lengths[number]
		}
		if changes, err := changesLog(job, set); !changes || job.Context.Run().DryRun {
			return counts, err
		}
		if run == nil {
			if run, err = begin(); err != nil {
				return nil, err
			}
			if job.State().Version != version { // another run got in between
				continue
			}
		}
		commit, err := t.apply(job, run, stored, set)
		if err != nil {
			return nil, explainDamage(err)
		}
		return counts, run.Commit(context.WithoutCancel(job.Context), commit)
	}
}

func (t *Template) allocation(job *contract.Job, items []ingestor.Item) (*sink.Stored, *change.Set, error) {
	made, err := t.plan(job, items, true)
	switch {
	case err != nil:
		return nil, nil, err
	case len(made.Held) > 0: // workers could not take it either
		return nil, nil, made.Held[0]
	case made.Outcome == nil:
		return nil, nil, errors.New("no item is left to make slots for")
	}
	stored, err := t.open(job, t.run.cube)
	if err != nil {
		return nil, nil, err
	}
	return stored, made.Allocation(stored.Cube, stored), nil
}

// changesLog reports whether a change set says anything that the log does not.
func changesLog(job *contract.Job, set *change.Set) (bool, error) {
	commit, err := write.Describe(job, set)
	isNew := func(record chunkmanager.Item) bool { return !reflect.DeepEqual(job.State().Items[record.URI], &record) }
	return err == nil && (len(commit.Documents) > 0 || slices.ContainsFunc(commit.Items, isNew)), err
}

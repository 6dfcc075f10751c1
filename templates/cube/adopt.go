package cube

import (
	"fmt"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/adopt"
	"github.com/firecube/firecube/templates/cube/audit"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/sink/icechunk"
)

// Adopt checks the cube in the job's store, its chunks within the budget of t.Scope,
// and records it under the claim that begin takes. With a nil begin it only checks.
// home may be empty. The result is nil if the log records the cube as it is already.
func (t *Template) Adopt(
	job *contract.Job, home string, begin func() (*chunkmanager.Run, error),
) (*adopt.Adoption, error) {
	state := job.State()
	if state.Format == "" {
		isRepository, err := icechunk.IsRepository(job.Context, job.Store)
		if err != nil {
			return nil, err
		}
		t.isIcechunk.Store(isRepository)
	}
	logged, version := &model.Cube{}, state.Version
	if state.Format != "" && !state.Adopting {
		var err error
		if logged, err = t.changedByOthers(job, begin); logged == nil {
			return nil, err
		}
	}
	view, err := t.sink().View(job.Context, job.Store, state)
	if err != nil {
		return nil, err
	}
	logged.Options.Snapshots = t.isIcechunk.Load()
	options := adopt.Options{Time: t.TimeOptions, Home: home, Scope: t.Scope, Format: t.sink(), View: view}
	adoption, err := adopt.Examine(job, logged, options)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be adopted: %w", job.Store.URI(), err)
	}
	if begin == nil {
		return adoption, nil
	}
	run, err := begin()
	if err != nil || run.State().Version != version { // another run may have got in between
		return nil, err
	}
	return adoption, adoption.Commit(run)
}

// changedByOthers returns the log's cube if the store has another, and nil if there is nothing to take in.
func (t *Template) changedByOthers(job *contract.Job, begin func() (*chunkmanager.Run, error)) (*model.Cube, error) {
	state := job.State()
	if contract.PlainFormat(state.Format) != Format {
		return nil, fmt.Errorf("%s holds %s output, and is no Zarr cube", job.Store.URI(), state.Format)
	}
	unfinished := slices.Concat(state.Claims(), state.Unsettled())
	if slices.ContainsFunc(unfinished, func(run chunkmanager.RunRecord) bool { return run.Adopt && run.Commits > 0 }) {
		if begin == nil {
			return nil, nil
		}
		_, err := begin() // that finishes the adoption, which died after its commit
		return nil, err
	}
	ingesting := slices.ContainsFunc(unfinished, func(run chunkmanager.RunRecord) bool { return !run.Adopt })
	survey, err := t.sink().Inspect(job.Context, job.Store, state, ingesting)
	if err != nil || len(survey.Conflicts) == 0 && ingesting {
		return nil, err
	}
	if survey.Unpublished { // the log has items whose values adopting would not find
		return nil, survey.Err()
	}
	stored, err := openSurveyed(job.Context, survey)
	if err != nil {
		return nil, err
	}
	if len(survey.Conflicts) == 0 {
		if changed, err := t.hasOtherChunks(job, stored, survey); !changed {
			return nil, err
		}
	}
	// The log's arrays keep their places, by which the records of format 1 name them.
	stored.Edits = survey.Cube.Edits
	stored.SetLayout(survey.Cube.Layout)
	return stored.Cube, nil
}

// hasOtherChunks reports whether the chunks differ from the log's. Chunks that have
// gone while the metadata still shows their steps were lost, and that is refused.
func (t *Template) hasOtherChunks(job *contract.Job, stored *sink.Stored, survey *sink.Survey) (bool, error) {
	check := audit.New(job, stored, t.Scope)
	if err := check.CheckChunks(); err != nil {
		return false, err
	}
	report := check.Report()
	isLost := func(p audit.Problem) bool { return p.Problem == sink.ErrMissing.Error() }
	if len(survey.Behind) == 0 && slices.ContainsFunc(report.Problems, isLost) {
		return false, report.Verdict(job.Context, t.Scope)
	}
	return !report.Valid, nil
}

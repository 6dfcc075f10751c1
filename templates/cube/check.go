package cube

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/templates/cube/audit"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/sink"
)

// Reconcile compares the published metadata with the log. It refuses what the log cannot take on,
// and returns the commit that takes on the edits of other tools or publishes stale metadata again.
func (t *Template) Reconcile(job *contract.Job) (*chunkmanager.Commit, error) {
	survey, err := t.sink().Inspect(job.Context, job.Store, job.State(), false)
	if err != nil {
		return nil, err
	}
	if err := survey.Err(); err != nil || job.Slots != nil { // a slot worker publishes nothing
		return nil, err
	}
	isPublished := t.sink().Saw(survey)
	documents, err := survey.Documents()
	if err != nil {
		return nil, err
	}
	// A forced run may have come to replace lost chunks, and publishes when it has.
	t.unverified = nil
	if len(documents) == 0 && (isPublished || job.Force) {
		t.unverified = survey
		return nil, nil
	}
	if job.Force && len(survey.Behind) == 0 { // the commit brings no chunk into view
		t.unverified = survey
	} else {
		if err := checkUnverified(job.Context, survey, waysOutOfLoss, nil); err != nil {
			return nil, err
		}
		survey.Doubted = nil
	}
	commit := &chunkmanager.Commit{Documents: documents}
	return commit, t.sink().Republish(survey, commit)
}

const waysOutOfLoss = "remove the whole folder to start again, take it as it is with `firecube zarr adopt -p`"

// checkUnverified verifies the chunks that publishing would bring into view, since lost ones would show
// as fill values. That notices `rm -r cube.zarr/*`, which leaves the hidden log, and a copy made in part.
// waysOut are those other than ingesting items again. Lost chunks pass if the forced items bring them all back.
func checkUnverified(ctx context.Context, survey *sink.Survey, waysOut string, forced []ingestor.Item) error {
	if survey == nil || len(survey.Behind) == 0 && survey.Doubted == nil {
		return nil
	}
	stored, err := openSurveyed(ctx, survey)
	if err != nil {
		return err
	}
	report, err := audit.Unverified(ctx, stored, survey)
	if err != nil || report.Valid || report.IsMendedBy(forced) {
		return err
	}
	if survey.Doubted != nil {
		return explainOthersValues(survey, report)
	}
	return fmt.Errorf("%s lacks what its log records (%s), as if it was emptied, shortened or copied in part; %s, or %s",
		report.Product, report.Summary(), waysOut, audit.AdviseRestoring(report.Items))
}

func explainOthersValues(survey *sink.Survey, report *audit.Report) error {
	waysOut := survey.Undo(report.Problems[0].Key)
	if len(report.Items) > 0 && len(report.Extra) == 0 {
		waysOut += ", or " + audit.AdviseRestoring(report.Items)
	}
	return fmt.Errorf("%s has other values than its log records (%s); if another tool wrote them on purpose, "+
		"keep them with `firecube zarr adopt -p`; if not, %s", report.Product, report.Summary(), waysOut)
}

const copyAgain = "copy it again while no run is writing it"

// CheckBeforePublishing refuses to show what a dead run committed, unless its chunks are there.
func (t *Template) CheckBeforePublishing(ctx context.Context, store storage.Store, state *chunkmanager.State) error {
	survey, err := t.sink().Inspect(ctx, store, state, true)
	if err != nil {
		return err
	}
	if len(survey.Lost) > 0 {
		return fmt.Errorf("%s lacks chunks of its last commit, such as %s; %s, or %s",
			store.URI(), survey.Lost[0], copyAgain, t.Restoring(state, survey.Lost))
	}
	return checkUnverified(ctx, survey, copyAgain, nil)
}

// CheckBeforeRecovery refuses to clean up after a dead run in a cube that has moved on since,
// and returns the documents that keep what other tools have edited.
func (t *Template) CheckBeforeRecovery(
	ctx context.Context, store storage.Store, state *chunkmanager.State,
) (model.Documents, error) {
	survey, err := t.sink().Inspect(ctx, store, state, true)
	if err != nil {
		return nil, err
	}
	if err := survey.Err(); err != nil {
		return nil, err
	}
	return survey.Documents()
}

// Restoring says which items bring back the objects at some keys.
func (t *Template) Restoring(state *chunkmanager.State, keys []string) string {
	stored, err := Describe(state)
	if err != nil {
		return err.Error()
	}
	var uris []string
	for _, key := range keys {
		for _, a := range stored.Arrays {
			if position, isChunk := a.Zarr.Position(a.Path, key); isChunk && strings.HasPrefix(key, a.Path+"/") {
				uris = append(uris, audit.Restorers(stored, a, position)...)
			}
		}
	}
	slices.Sort(uris)
	return audit.AdviseRestoring(slices.Compact(uris))
}

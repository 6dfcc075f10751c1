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
	"github.com/firecube/firecube/templates/cube/sink/plainzarr"
)

// Reconcile compares the published metadata with the log. It refuses what the log cannot take on,
// and returns the commit that takes on the edits of other tools or publishes stale metadata again.
func (t *Template) Reconcile(job *contract.Job) (*chunkmanager.Commit, error) {
	survey, err := plainzarr.Inspect(job.Context, job.Store, job.State(), false)
	if err != nil {
		return nil, err
	}
	if err := survey.Err(); err != nil || job.Slots != nil { // a slot worker publishes nothing
		return nil, err
	}
	t.publisher.Saw(survey)
	documents, err := survey.Documents()
	if err != nil {
		return nil, err
	}
	// A forced run may have come to replace lost chunks, and publishes when it has.
	if t.behind = nil; len(documents) == 0 && (len(survey.Stale) == 0 || job.Force) {
		t.behind = survey.Behind
		return nil, nil
	}
	if err := checkUnpublished(job.Context, job.Store, job.State(), survey.Behind, waysOutOfLoss, nil); err != nil {
		return nil, err
	}
	return &chunkmanager.Commit{Documents: documents}, nil
}

const waysOutOfLoss = "remove the whole folder to start again, take it as it is with `firecube zarr adopt -p`"

// checkUnpublished verifies the chunks that publishing would bring into view, since lost ones would show
// as fill values. That notices `rm -r cube.zarr/*`, which leaves the hidden log, and a copy made in part.
// waysOut are those other than ingesting items again. Lost chunks pass if the forced items bring them all back.
func checkUnpublished(
	ctx context.Context, store storage.Store, state *chunkmanager.State,
	shown map[string]int, waysOut string, forced []ingestor.Item,
) error {
	if len(shown) == 0 {
		return nil
	}
	cube, err := model.Load(state)
	if err != nil {
		return err
	}
	report, err := audit.Unpublished(ctx, plainzarr.Open(ctx, store, state, cube), shown)
	if err != nil || report.Valid || report.IsMendedBy(forced) {
		return err
	}
	return fmt.Errorf("%s lacks what its log records (%s), as if it was emptied, shortened or copied in part; %s, or %s",
		store.URI(), report.Summary(), waysOut, audit.AdviseRestoring(report.Items))
}

// CheckBeforePublishing refuses to show what a dead run committed, unless its chunks are there.
func (t *Template) CheckBeforePublishing(ctx context.Context, store storage.Store, state *chunkmanager.State) error {
	survey, err := plainzarr.Inspect(ctx, store, state, true)
	if err != nil {
		return err
	}
	return checkUnpublished(ctx, store, state, survey.Behind, "copy it again while no run is writing it", nil)
}

// CheckBeforeRecovery refuses to clean up after a dead run in a cube that has moved on since,
// and returns the documents that keep what other tools have edited.
func (t *Template) CheckBeforeRecovery(
	ctx context.Context, store storage.Store, state *chunkmanager.State,
) (model.Documents, error) {
	survey, err := plainzarr.Inspect(ctx, store, state, true)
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

// Describe reads a cube from the log alone. Its values cannot be read.
func Describe(state *chunkmanager.State) (*plainzarr.Stored, error) {
	cube, err := model.Load(state)
	if err != nil {
		return nil, err
	}
	return plainzarr.Open(context.Background(), nil, state, cube), nil
}

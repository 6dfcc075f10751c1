package cube

import (
	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/templates/cube/audit"
	"github.com/firecube/firecube/templates/cube/model"
)

// Validation is the options for checking a cube at the end of a run.
type Validation struct {
	ValidateZarr bool `option:"validate_zarr" help:"Check the cube after the last batch, as zarr validate does."`
	audit.Scope
}

// Finish validates the cube, if that was asked for.
func (t *Template) Finish(job *contract.Job) error {
	if !t.ValidateZarr {
		return nil
	}
	report, err := t.Audit(job, t.Scope)
	if err != nil {
		return err
	}
	return report.Verdict(job.Context, t.Scope)
}

// Audit compares a stored cube with its log. A slot worker's job covers its own slots.
func (t *Template) Audit(job *contract.Job, scope audit.Scope) (*audit.Report, error) {
	survey, err := t.sink().Inspect(job.Context, job.Store, job.State(), false)
	if err != nil {
		return nil, err
	}
	stored, err := openSurveyed(job.Context, survey)
	if err != nil {
		return nil, err
	}
	share, err := stored.ShareOf(job.Slots)
	if err != nil {
		return nil, err
	}
	check := audit.New(job, stored, scope)
	if share != nil {
		check.Skips = func(a *model.Array, position []int) bool {
			if !a.Timed() {
				return false
			}
			step := position[a.Along] * a.RowSteps()
			return a.Axis != share.Axis || step < share.From || step >= share.To
		}
	}
	check.CheckMetadata(survey)
	if err := check.CheckChunks(); err != nil {
		return nil, err
	}
	report := check.Report()
	if !report.Valid {
		return report, nil
	}
	return report, chunkmanager.CheckLog(job.Context, job.Store)
}

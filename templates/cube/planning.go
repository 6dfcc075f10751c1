package cube

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
	"github.com/firecube/firecube/templates/cube/sink"
)

// Plan reads the items' headers, fits them to the cube and cuts them into batches.
func (t *Template) Plan(job *contract.Job, items []ingestor.Item) (*contract.Plan, error) {
	made, err := t.plan(job, items, false)
	if err != nil || made.Outcome == nil {
		return &contract.Plan{}, err
	}
	outcome := made.Outcome
	report := &contract.Plan{TimeMin: outcome.Extent.TimeMin, TimeMax: outcome.Extent.TimeMax, Effects: made.Effects}
	for _, batch := range made.Batches {
		planned := contract.PlannedBatch{Items: batch.Items(), Bytes: batch.Bytes(), Work: batch}
		report.Batches = append(report.Batches, planned)
	}
	for _, a := range outcome.After.WithLevels().Arrays {
		if a.Private {
			continue
		}
		shaped := outcome.After.Shaped(a)
		report.Variables = append(report.Variables, contract.PlannedVariable{
			Name: a.Path, Type: string(shaped.Type), Dims: shaped.Dims, Shape: shaped.Shape, Chunks: shaped.Chunks,
		})
	}
	return report, nil
}

// Reshapes reports whether the run gives a cube time_step, or an option for growth, that it does not have yet.
func (t *Template) Reshapes(job *contract.Job) bool {
	if t.TimeStep.IsZero() && t.Equal(GrowthOptions{}) || job.Slots != nil {
		return false
	}
	outline, err := model.Outline(job.State())
	if err != nil || len(outline.Arrays) == 0 {
		return false
	}
	isIrregular := func(axis model.Axis) bool { return axis.Grid == nil }
	gainsStep := !t.TimeStep.IsZero() && slices.ContainsFunc(outline.Axes, isIrregular)
	return gainsStep || !t.AddedTo(outline.Growth).Equal(outline.Growth)
}

func (t *Template) plan(job *contract.Job, items []ingestor.Item, preallocate bool) (*plan.Plan, error) {
	request, err := t.request(job, items, preallocate)
	if err != nil {
		return nil, explainDamage(err)
	}
	made, err := plan.Make(request)
	if err != nil {
		return nil, explainDamage(err)
	}
	for _, held := range made.Held {
		job.Hold(held.Item, held.Err)
	}
	for _, item := range made.Deferred {
		job.Defer(item)
	}
	for _, path := range made.Lacking {
		if a := made.Outcome.After.Array(path); a != nil && a.Private {
			continue
		}
		job.Context.Logger().Warn("some items lack a variable, whose values are missing at their steps", "variable", path)
	}
	for _, path := range made.Unbinned {
		job.Context.Logger().Warn("a variable of texts or times cannot be combined, and is left out", "variable", path)
	}
	for _, path := range made.Widened {
		_, name := zarr.Split(path)
		job.Context.Logger().Warn("an integer variable has gaps and no fill value, so it is stored as float64; "+
			fmt.Sprintf("a new cube keeps its type with --fill-values %s=VALUE", name), "variable", path)
	}
	return made, nil
}

// request gathers what the planner needs: the cube from the log, and the items' headers.
func (t *Template) request(job *contract.Job, items []ingestor.Item, preallocate bool) (request plan.Request, err error) {
	if err := t.beginRun(job); err != nil {
		return request, err
	}
	stored, err := t.load(job)
	if err != nil {
		return request, err
	}
	if err := t.admit(job, stored, items); err != nil {
		return request, err
	}
	if t.HasPyramid() && !model.Exists(job.State()) {
		stored.Home = model.FinestLevel
	}
	reader := t.run.reader
	t.run.cube = stored.Cube
	reader.Home, reader.Options.TimeFrom = stored.Home, cmp.Or(t.TimeFrom, stored.TimeFrom)
	reader.Cube = stored.ForIntake(t.ValidRange, t.AddedTo(stored.Growth))
	reader.Cube.Virtual = t.Refers(job.State())
	request = plan.Request{
		Options: plan.Options{
			Run: t.run.id, Layout: t.Options, Slots: t.WithSchema(reader.Schema), TimeFrom: reader.Options.TimeFrom,
			Force: job.Force, OnOverlap: job.OnOverlap, InsertLate: t.OnLate == insertLate, BatchSize: job.BatchSize,
			Preallocate: preallocate, Growth: reader.Cube.Growth, Direct: reader.Schema != nil, ValidRange: t.ValidRange,
			MasksStored: t.ValidRange == cf.MaskRange && !slices.Contains(job.Remembered, cf.RangeOption),
		},
		Cube: stored.Cube, Records: model.NewRecords(job.State(), stored.Cube),
		Items: reader, Stored: stored, Parallel: job.Parallel, Recall: t.recaller(job),
		Reject: func(item ingestor.Item, err error) error { return job.Reject(item, t.run.dated(item, err)) },
	}
	if err := t.applyCombining(&request.Options, stored.Cube); err != nil {
		return request, err
	}
	if request.Share, err = stored.ShareOf(job.Slots); err != nil {
		return request, err
	}
	wantsSlots := preallocate || t.SlotOptions != SlotOptions{} || !request.Combine.TimeBin.IsZero()
	alone := len(items) == 1 && len(stored.Axes) == 0 && !wantsSlots
	headers, err := t.scan(job, items, alone)
	if err != nil {
		return request, err
	}
	if request.Headers, err = t.admitTimeless(job, request.Records, stored.Cube, headers, wantsSlots); err != nil {
		return request, err
	}
	if err := leaveOutOld(job, &request); err != nil {
		return request, err
	}
	t.warnOfGrowth(job, stored.Growth, request.Headers)
	request.Skipped, request.Settling = t.run.badItems(job.State(), items), t.glance(job, job.Settling)
	if len(stored.Arrays) == 0 && len(request.Headers) > 0 {
		err = t.product.CheckNames()
	}
	return request, err
}

// admit checks the options and the items against an existing cube.
func (t *Template) admit(job *contract.Job, stored *sink.Stored, items []ingestor.Item) error {
	if !model.Exists(job.State()) {
		return nil
	}
	if err := t.Agree(stored.Options); err != nil {
		return err
	}
	for _, a := range stored.Arrays {
		if !a.Timed() || a.Role.IsDerived() || a.Foreign || a.Level != nil {
			continue
		}
		if err := t.AgreeWithArray(a.Path, a.Zarr, a.Along); err != nil {
			return err
		}
	}
	switch {
	case job.Slots != nil:
		return nil
	case job.Force:
		return checkUnverified(job.Context, t.unverified, waysOutOfLoss, items)
	}
	return stored.CheckTimes()
}

package cube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/audit"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// adoptedURI is that of the record which holds the steps of an adopted cube.
const adoptedURI = "adopted:"

// Adoption is what was found in a cube of another tool's.
type Adoption struct {
	// Extent counts its steps.
	chunkmanager.Extent
	// Home is the group that later items go into.
	Home string `json:"group"`
	// Rewritten are the time coordinates whose units are too coarse to stay.
	Rewritten []string `json:"rewritten"`
	// Checked counts the chunks or shards that were verified.
	Checked int64 `json:"chunks_processed"`

	store  *foreign
	found  *cube
	target layout
	// documents list the objects that are absent.
	documents map[string]json.RawMessage
	record    chunkmanager.Item
}

// Adopt checks the cube in the job's store, its chunks within the budget of t.Scope,
// and records it under the claim that begin takes. With a nil begin it only checks.
// home may be empty. The result is nil if the log has recorded the cube already.
func (t *Template) Adopt(job *contract.Job, home string, begin func() (*chunkmanager.Run, error)) (*Adoption, error) {
	if state := job.State(); state.Format != "" && !state.Adopting {
		return nil, finishAdoption(job, begin)
	}
	a, err := t.examine(job, home)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be adopted: %w", job.Store.URI(), err)
	}
	if begin == nil {
		return a, nil
	}
	run, err := begin()
	if err != nil || !run.State().Adopting { // another run may have got in between
		return nil, err
	}
	return a, a.commit(run)
}

// finishAdoption completes one that died after its commit.
func finishAdoption(job *contract.Job, begin func() (*chunkmanager.Run, error)) (err error) {
	state := job.State()
	adopts := func(run chunkmanager.RunRecord) bool { return run.Adopt }
	switch {
	case state.Format != Format:
		err = fmt.Errorf("%s holds %s output, and is no Zarr cube", job.Store.URI(), state.Format)
	case begin != nil && slices.ContainsFunc(slices.Concat(state.Claims(), state.Unsettled()), adopts):
		_, err = begin()
	}
	return err
}

func (t *Template) examine(job *contract.Job, home string) (*Adoption, error) {
	store, err := openForeign(job)
	if err != nil {
		return nil, err
	}
	reader := &intake.Reader{Job: job, Product: host.AbilitiesOf(store), Options: t.TimeOptions}
	defer reader.CloseAll()
	item := ingestor.Item{URI: adoptedURI, Name: "the adopted cube"}
	header, err := reader.Describe(item, false)
	if errors.Is(err, cf.ErrMissingTime) {
		return nil, errors.New("some of its steps have no time; give them one, or shorten the cube to those that have")
	} else if blamed, ok := errors.AsType[*ingestor.ItemError](err); ok {
		return nil, blamed.Err
	} else if err != nil {
		return nil, err
	}
	found, holding, err := foreignLayout(store.Hierarchy, header)
	if err != nil {
		return nil, err
	}
	if found.Home, err = found.chooseHome(home); err != nil {
		return nil, err
	}
	a := &Adoption{Home: found.Home, Rewritten: []string{}, store: store, record: chunkmanager.Record(item), documents: map[string]json.RawMessage{}}
	if err := a.takeSteps(found, holding); err != nil {
		return nil, err
	}
	a.refineTimes()
	if err := a.listAbsent(); err != nil {
		return nil, err
	}
	return a, a.check(t.Scope)
}

// takeSteps gives the holding the steps that hold data, and leaves the others vacant.
func (a *Adoption) takeSteps(found layout, holding timeline.Holding) (err error) {
	edits := make([]timeline.Edits, len(found.Axes))
	for x, axis := range found.Axes {
		vacant, err := a.store.vacancies(found, x, holding.On(x))
		if err != nil {
			return err
		}
		holding.Steps[x] = holding.On(x).Without(vacant.Has)
		edits[x].Add(timeline.Reserve, nil, vacant)
		edits[x].Add(timeline.Join, holding.Holder, holding.On(x))
		a.Add(extentOf(axis, holding.On(x)))
	}
	a.found, _ = (&cube{}).edited(found, edits)
	a.record.Detail, err = json.Marshal([]timeline.Holding{holding})
	return err
}

// check verifies the chunks, and that nothing is stored where the cube has no data.
func (a *Adoption) check(scope audit.Scope) error {
	job := a.store.job
	check := audit.New(job, audit.Subject{Expectation: describe(a.found, &chunkmanager.State{Documents: a.documents}), Hierarchy: a.store.Hierarchy}, scope)
	if err := check.CheckChunks(); err != nil {
		return err
	}
	report := check.Report()
	if a.Checked = report.Processed; !report.Valid {
		return fmt.Errorf("it is damaged (%s)", report.Summary())
	}
	for _, array := range a.found.Arrays {
		if !array.timed() || array.Role.IsDerived() {
			continue
		}
		steps := a.found.steps[array.Axis]
		empty := []timeline.Span{{From: len(steps), To: (len(steps) + array.row() - 1) / array.row() * array.row()}}
		for _, run := range steps.Runs(timeline.Span{To: len(steps)}, nil) {
			if run.Crew == nil {
				empty = append(empty, run.Span)
			}
		}
		for _, span := range empty {
			if err := a.store.checkEmpty(array.Path, array.across(array.step(), span.From, span.To)); err != nil {
				return err
			}
		}
	}
	return scope.Budget(job.Context, report)
}

// refineTimes gives the time coordinates units that are fine enough for any later item.
func (a *Adoption) refineTimes() {
	a.target = a.found.layout
	a.target.Arrays = slices.Clone(a.target.Arrays)
	for x, axis := range a.found.Axes {
		old := a.found.Arrays[axis.Array]
		step := clockStep(a.found.steps[x])
		if old.form.Counts(step) {
			continue
		}
		form := view.Clock(axis.Calendar, step)
		refined := *old
		refined.Zarr = &zarr.Array{Dims: old.Zarr.Dims, Shape: old.Zarr.Shape, Chunks: []int{chunking.TimeChunk}}
		a.target.Arrays[axis.Array] = refined.encoded(form, clockAttrs(form, old.Zarr.Type, ingestor.Attrs(old.Zarr.Attrs)), a.target.Options, false)
		a.Rewritten = append(a.Rewritten, old.Path)
	}
	// Bounds with no units of their own would follow the new ones.
	for id, bounds := range a.found.Arrays {
		if bounds.Role == intake.TimeBounds && !bounds.form.IsTime() {
			times, dated := a.found.Arrays[a.found.Axes[bounds.Axis].Array].Zarr, *bounds.Zarr
			dated.Attrs = zarr.Attrs{"units": times.Attrs["units"], "calendar": string(a.found.Axes[bounds.Axis].Calendar)}
			maps.Copy(dated.Attrs, bounds.Zarr.Attrs)
			a.found.Arrays[id].Zarr, a.found.Arrays[id].form = &dated, view.StoredForm(&dated)
		}
	}
}

// listAbsent records the objects that the other tool left out as blank.
func (a *Adoption) listAbsent() error {
	var absent blankChanges
	nothing := &stored{state: &chunkmanager.State{}}
	for _, array := range a.found.Arrays {
		for position := range ingestor.Whole(a.found.shaped(array).Shape).Chunks(array.Zarr.ObjectShape()) {
			_, stored := a.store.sizes[array.Zarr.Key(array.Path, position)]
			absent.note(nothing, array, position, !stored)
		}
	}
	return absent.record(nothing, a.documents)
}

func (a *Adoption) commit(run *chunkmanager.Run) error {
	c := newChange(a.store.job, a.found, a.target, make([]timeline.Edits, len(a.target.Axes)))
	c.before.state = &chunkmanager.State{Documents: a.documents}
	commit, err := c.write(run)
	if err != nil {
		return err
	}
	for name, document := range a.documents {
		if commit.Documents[name] == nil {
			commit.Documents[name] = document
		}
	}
	if outdated := a.store.outdated(); len(outdated) > 0 {
		commit.Rewrite = cmp.Or(commit.Rewrite, &chunkmanager.Rewrite{Hide: json.RawMessage("{}")})
		commit.Rewrite.Deletes = append(commit.Rewrite.Deletes, outdated...)
	}
	a.record.Run, a.record.Batch = run.ID(), "adopted"
	commit.Batch, commit.Items, commit.Extent = a.record.Batch, []chunkmanager.Item{a.record}, a.Extent
	return run.Commit(context.WithoutCancel(a.store.job.Context), commit)
}

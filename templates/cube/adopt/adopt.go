// Package adopt records in the log a cube that another tool wrote or changed, as it is in the store.
package adopt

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
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/audit"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
	"github.com/firecube/firecube/templates/cube/sink"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
	"github.com/firecube/firecube/templates/cube/write"
)

// Options say how to read the cube.
type Options struct {
	Time cf.TimeOptions
	// Home is the group that later items go into. It may be empty.
	Home string
	// Scope is the budget for checking chunks.
	Scope audit.Scope
	// Format is how the cube is kept, and View where it is read.
	Format sink.Format
	View   sink.View
}

// Adoption is what was found in the store.
type Adoption struct {
	// Extent counts the steps that the log did not have.
	chunkmanager.Extent
	// Home is the group that later items go into.
	Home string `json:"group"`
	// Rewritten are the time coordinates whose units are too coarse to stay.
	Rewritten []string `json:"rewritten"`
	// Checked counts the chunks or shards that were verified.
	Checked int64 `json:"chunks_processed"`

	store  *foreign
	format sink.Format
	// found is the cube as it is, and documents say which of its objects are absent.
	found     *sink.Stored
	documents model.Documents
	digests   *sink.DigestList
	items     []change.Item
	target    model.Layout
	// shortened are the arrays whose last chunks still hold values past the end.
	shortened []string
}

// Examine checks the cube in the job's store. logged is what the log has of it, with the
// edits that a survey found. It is empty for a cube that firecube never wrote.
func Examine(job *contract.Job, logged *model.Cube, options Options) (*Adoption, error) {
	if logged.Pyramid != nil {
		return nil, errors.New("the levels of a pyramid would not follow another tool's change; make a new one with " +
			"`firecube ingest zarr -i CUBE -t NEW --group 0 --pyramid " + logged.Options.Pyramid + "`")
	}
	if logged.Combine.Combines() {
		return nil, copyInstead(errors.New("its counts and sums would not follow another tool's change"))
	}
	store, err := openForeign(job, options.View.Zarr, logged)
	if err != nil {
		return nil, err
	}
	if len(logged.Axes) > 0 {
		options.Time.TimeDim = cmp.Or(options.Time.TimeDim, logged.Axes[0].Dim)
	}
	layout, times, err := store.describe(logged, options.Time)
	if err != nil {
		return nil, err
	}
	if options.Home != "" || len(logged.Axes) == 0 {
		if layout.Home, err = chooseHome(layout, options.Home); err != nil {
			return nil, err
		}
	}
	a := &Adoption{
		Home: layout.Home, Rewritten: []string{}, store: store, format: options.Format, digests: &sink.DigestList{},
	}
	found, err := a.shareOut(logged, layout, times)
	if err != nil {
		return nil, err
	}
	a.refineTimes(found)
	if a.documents, err = sink.Open(job.Context, options.View, job.State(), found).AsFound(store.has); err != nil {
		return nil, err
	}
	a.found = sink.Open(job.Context, options.View, job.State().WithDocuments(a.documents), found)
	if err := a.check(options.Scope); err != nil {
		return nil, err
	}
	// In a cube of our own such values are steps that the user cut off. In another's, nothing is known of them.
	if len(a.shortened) > 0 && len(logged.Axes) == 0 {
		return nil, copyInstead(fmt.Errorf("%s holds values past its end", a.shortened[0]))
	}
	return a, nil
}

// check verifies the chunks, and looks for values past the cube's end.
func (a *Adoption) check(scope audit.Scope) error {
	job := a.store.job
	check := audit.New(job, a.found, scope)
	check.Found = a.digests
	// A chunk of fill values may stand at a vacant step. That was checked when the steps were shared out.
	check.Skips = func(array *model.Array, position []int) bool {
		return array.Timed() && a.found.StepsOf(array, array.Zarr.ObjectAt(position)).Len() > 0 &&
			!a.found.Expects(array, position)
	}
	if err := check.CheckChunks(); err != nil {
		return err
	}
	report := check.Report()
	a.Checked = report.Processed
	if !report.Valid {
		return fmt.Errorf("it is damaged (%s)", report.Summary())
	}
	for _, array := range a.found.Arrays {
		if !array.Timed() || array.Role.IsDerived() {
			continue
		}
		length, row := a.found.Lengths[array.Axis], array.RowSteps()
		pastEnd := model.StepRange{From: length, To: ingestor.CeilDiv(length, row) * row}
		if empty, err := a.store.isEmpty(array.Path, array.Box(array.WholeStep(), pastEnd)); err != nil {
			return err
		} else if !empty {
			a.shortened = append(a.shortened, array.Path)
		}
	}
	return scope.Budget(job.Context, report)
}

// refineTimes gives the time coordinates units that are fine enough for any later item.
func (a *Adoption) refineTimes(found *model.Cube) {
	for _, bounds := range found.Arrays { // bounds with no units of their own would follow the new ones
		if bounds.Role == intake.TimeBounds && !bounds.Form().IsTime() {
			dated := ingestor.Attrs{
				"units":    found.TimeArray(bounds.Axis).Attrs()["units"],
				"calendar": string(found.Axes[bounds.Axis].Calendar),
			}
			maps.Copy(dated, bounds.Attrs())
			found.SetArray(bounds.WithAttrs(dated))
		}
	}
	target, _ := found.Next(found.Layout, nil)
	for number, axis := range found.Axes {
		old, precision := found.TimeArray(number), found.Timelines[number].Precision()
		if old.Form().Counts(precision) {
			continue
		}
		form := view.Clock(axis.Calendar, precision)
		refined := old.WithZarr(&zarr.Array{Dims: old.Zarr.Dims, Shape: old.Zarr.Shape, Chunks: []int{chunking.TimeChunk}})
		refined = refined.Encoded(form, model.TimeAttrs(form, old.Zarr.Type, old.Attrs()), found.Options, false)
		if slices.Equal(old.Zarr.Chunks, refined.Zarr.Chunks) {
			refined = refined.Succeeding(old)
		}
		target.SetArray(refined)
		a.Rewritten = append(a.Rewritten, old.Path)
	}
	a.target = target.Layout
}

// Commit records the cube under a claim.
func (a *Adoption) Commit(run *chunkmanager.Run) error {
	job := a.store.job
	target, _ := a.found.Next(a.target, nil)
	set := change.Unchanged(a.found.Cube, target)
	set.Items, set.Extent = a.items, a.Extent
	a.clearPastEnd(set)
	const batch = "adopted"
	for i := range set.Items {
		if record := &set.Items[i].Record; record.URI == model.AdoptedURI {
			record.Run, record.Batch = run.ID(), batch
		}
	}
	writer := a.format.NewWriter(job.Context, a.found, run, sink.Purpose{Adopted: a.digests})
	commit, err := write.Apply(job, set, write.Sources{Stored: a.found}, writer)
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
	commit.Batch = batch
	return run.Commit(context.WithoutCancel(job.Context), commit)
}

// clearPastEnd has the last chunks of shortened arrays written again, or else
// the values that were cut off would come back when the axis grows.
func (a *Adoption) clearPastEnd(set *change.Set) {
	for _, path := range a.shortened {
		array := set.Array(path)
		length := a.found.Lengths[array.Axis]
		last := model.StepRange{From: length - 1, To: length}
		set.Changed[array.Axis], array.Repairs = last, []model.StepRange{last}
	}
}

var errNoAxis = errors.New("it has no time axis to append along; name its dimension with --time-dim")

func (a *Adoption) count(layout model.Layout, added []timeline.Times) {
	for number, axis := range layout.Axes {
		a.Add(plan.ExtentOf(axis, added[number]))
	}
}

package cube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates"
	"github.com/firecube/firecube/templates/cube/audit"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// AdoptedURI is that of the record which holds the steps of an adopted cube.
const AdoptedURI = "adopted:"

// Adoption is a cube of another tool's, checked and ready to be recorded.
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

// Adopt checks the cube in the job's store, its chunks within the budget of
// t.Scope. The option time_dim applies. home may be empty. It writes nothing.
func (t *Template) Adopt(job *templates.Job, home string) (*Adoption, error) {
	store, err := openForeign(job)
	if err != nil {
		return nil, err
	}
	reader := &intake.Reader{Job: job, Product: store, Options: t.TimeOptions}
	defer reader.CloseAll()
	item := ingestor.Item{URI: AdoptedURI, Name: "the adopted cube"}
	header, err := reader.Describe(item, false)
	if blamed, ok := errors.AsType[*ingestor.ItemError](err); ok {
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

// chooseHome finds where a file's root goes in a cube that has its data in a group.
func (l *layout) chooseHome(given string) (string, error) {
	var groups []string
	for _, axis := range l.Axes {
		groups = append(groups, axis.Group)
	}
	switch named := strings.Trim(given, "/"); {
	case given != "" && !slices.Contains(groups, named):
		return "", fmt.Errorf("there is no group '%s' with a time axis%s", given, ingestor.DidYouMean(named, groups))
	case given != "":
		return named, nil
	case slices.ContainsFunc(l.Arrays, func(a *array) bool { return !strings.Contains(a.Path, "/") }):
		return "", nil
	case len(groups) == 1:
		return groups[0], nil
	case slices.Contains(groups, pythonGroup):
		return pythonGroup, nil
	}
	return "", nil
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

// foreignLayout keeps every array as it is stored.
func foreignLayout(h *zarr.Hierarchy, header *intake.Header) (layout, timeline.Holding, error) {
	found := layout{Options: chunking.Options{ZarrFormat: h.Format}, Groups: h.Groups}
	holding := timeline.Holding{Holder: &timeline.Holder{URI: AdoptedURI, Name: header.Item.Name, Arrays: timeline.Numbers{0, len(header.Variables)}}}
	if len(header.Axes) == 0 {
		return found, holding, errors.New("it has no time axis to append along; name its dimension with --time-dim")
	}
	for _, own := range header.Axes {
		if own.Index != nil {
			return found, holding, copyInstead(fmt.Errorf("the times along %s do not ascend", own.Dim))
		}
		found.Axes, holding.Steps = append(found.Axes, axis{Group: own.Group, Dim: own.Dim, Calendar: own.Calendar}), append(holding.Steps, own.Times)
	}
	for id, v := range header.Variables {
		a, err := foreignArray(*h.Arrays[v.Path], v)
		if err != nil {
			return found, holding, copyInstead(err)
		}
		if v.Role == intake.Time {
			found.Axes[v.Axis].Array = id
		}
		if a.Zarr.Shards != nil {
			found.Options.Sharding = new(true)
		}
		found.Arrays = append(found.Arrays, a)
	}
	return found, holding, nil
}

func foreignArray(stored zarr.Array, v *intake.Variable) (*array, error) {
	a := &array{Path: v.Path, Zarr: &stored, Role: v.Role, Axis: static, Along: v.Along, form: view.StoredForm(&stored)}
	switch unit, _ := stored.TimeUnit(); {
	case v.Along != static && v.Role != intake.Time && unit != "" && a.form.Units.Step == 0:
		return nil, fmt.Errorf("%s is stored as NumPy's %s, which cannot be appended to", v.Path, stored.NumPy)
	case v.Along != static:
		a.Axis, stored.Shape = v.Axis, withTime(withoutTime(stored.Shape, v.Along), v.Along, 0)
	case v.Timed:
		return nil, fmt.Errorf("%s has no time dimension", v.Path)
	default:
		a.Parts = []part{{ingestor.Whole(stored.Shape), digestOf(v)}}
	}
	if _, name := zarr.Split(v.Path); name == presenceName && a.timed() && len(stored.Shape) == 1 && stored.Type == ingestor.Uint8 {
		a.Role = intake.Presence
	}
	return a, nil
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
	c := &change{before: &stored{state: &chunkmanager.State{}}}
	for _, array := range a.found.Arrays {
		for position := range ingestor.Whole(a.found.shaped(array).Shape).Chunks(array.Zarr.ObjectShape()) {
			c.noteBlank(array, position, !a.store.keys[array.Zarr.Key(array.Path, position)])
		}
	}
	return c.recordBlanks(a.documents)
}

// Commit records the cube, under the claim of Maintenance.Adopt.
func (a *Adoption) Commit(run *chunkmanager.Run) error {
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

package cube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates"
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
	// Rewritten are the time coordinates whose units are too coarse to stay.
	Rewritten []string

	job    *templates.Job
	found  *cube
	target layout
	// documents list the objects that are absent.
	documents map[string]json.RawMessage
	record    chunkmanager.Item
}

// Adopt checks the cube that a hierarchy describes, in the job's store. has says
// whether the store has a key. The option time_dim applies. It writes nothing.
func (t *Template) Adopt(job *templates.Job, h *zarr.Hierarchy, has func(key string) bool) (*Adoption, error) {
	reader := &intake.Reader{Job: job, Product: foreign{h, job}, Options: t.TimeOptions}
	defer reader.CloseAll()
	item := ingestor.Item{URI: AdoptedURI, Name: "the adopted cube"}
	header, err := reader.Describe(item, false)
	if err != nil {
		return nil, err
	}
	found, holding, err := foreignLayout(h, header)
	if err != nil {
		return nil, err
	}
	a := &Adoption{job: job, record: chunkmanager.Record(item), documents: map[string]json.RawMessage{}}
	edits := make([]timeline.Edits, len(found.Axes))
	for x, axis := range found.Axes {
		edits[x].Add(timeline.Join, holding.Holder, holding.On(x))
		a.Add(extentOf(axis, holding.On(x)))
	}
	a.found, _ = (&cube{}).edited(found, edits)
	if a.record.Detail, err = json.Marshal([]timeline.Holding{holding}); err != nil {
		return nil, err
	}
	a.refineTimes()
	if _, err := (&cube{layout: a.target, extent: a.found.extent}).hierarchy(hiding{}).Documents(); err != nil {
		return nil, err
	}
	return a, a.listAbsent(has)
}

// foreignLayout keeps every array as it is stored.
func foreignLayout(h *zarr.Hierarchy, header *intake.Header) (layout, timeline.Holding, error) {
	found := layout{Options: chunking.Options{ZarrFormat: h.Format}, Groups: h.Groups}
	holding := timeline.Holding{Holder: &timeline.Holder{URI: AdoptedURI, Name: header.Item.Name, Arrays: timeline.Numbers{0, len(header.Variables)}}}
	if len(header.Axes) == 0 {
		return found, holding, errors.New("it has no time axis to append along; name one with --option time_dim")
	}
	for _, own := range header.Axes {
		if own.Index != nil {
			return found, holding, fmt.Errorf("the times along %s do not ascend; copy the cube into a new one with `firecube ingest zarr`", own.Dim)
		}
		found.Axes, holding.Steps = append(found.Axes, axis{Group: own.Group, Dim: own.Dim, Calendar: own.Calendar}), append(holding.Steps, own.Times)
	}
	for id, v := range header.Variables {
		described := *h.Arrays[v.Path]
		a := &array{Path: v.Path, Zarr: &described, Role: v.Role, Axis: static, Along: v.Along, form: view.StoredForm(&described)}
		switch {
		case v.Along != static:
			a.Axis, described.Shape = v.Axis, withTime(withoutTime(described.Shape, v.Along), v.Along, 0)
		case v.Timed:
			return found, holding, fmt.Errorf("its time is a scalar, so %s has no time dimension; copy the cube into a new one with `firecube ingest zarr`", v.Path)
		default:
			a.Parts = []part{{ingestor.Whole(described.Shape), digestOf(v)}}
		}
		if v.Role == intake.Time {
			found.Axes[v.Axis].Array = id
		}
		if described.Shards != nil {
			found.Options.Sharding = new(true)
		}
		found.Arrays = append(found.Arrays, a)
	}
	return found, holding, nil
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
func (a *Adoption) listAbsent(has func(key string) bool) error {
	c := &change{before: &stored{state: &chunkmanager.State{}}}
	for _, array := range a.found.Arrays {
		for position := range ingestor.Whole(a.found.shaped(array).Shape).Chunks(array.Zarr.ObjectShape()) {
			c.noteBlank(array, position, !has(array.Zarr.Key(array.Path, position)))
		}
	}
	return c.recordBlanks(a.documents)
}

// Commit records the cube, under the claim of Maintenance.Adopt.
func (a *Adoption) Commit(run *chunkmanager.Run) error {
	c := newChange(a.job, a.found, a.target, make([]timeline.Edits, len(a.target.Axes)))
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
	a.record.Run, a.record.Batch = run.ID(), "adopted"
	commit.Batch, commit.Items, commit.Extent = a.record.Batch, []chunkmanager.Item{a.record}, a.Extent
	return run.Commit(context.WithoutCancel(a.job.Context), commit)
}

// foreign shows a stored hierarchy as a product's one dataset.
type foreign struct {
	*zarr.Hierarchy
	job *templates.Job
}

func (f foreign) Dataset(ctx ingestor.Context, _ ingestor.Item) (*ingestor.Dataset, error) {
	groups := map[string]*ingestor.Dataset{"": {Attrs: ingestor.Attrs(f.Groups[""])}}
	var group func(path string) *ingestor.Dataset
	group = func(path string) *ingestor.Dataset {
		if parent, name := zarr.Split(path); groups[path] == nil {
			groups[path] = &ingestor.Dataset{Name: name, Attrs: ingestor.Attrs(f.Groups[path])}
			group(parent).Groups = append(group(parent).Groups, groups[path])
		}
		return groups[path]
	}
	for _, path := range slices.Sorted(maps.Keys(f.Arrays)) {
		a := f.Arrays[path]
		reader, err := zarr.NewReader(ctx, f.job.Store, path, a)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(a.Dims) != len(a.Shape) || slices.Contains(a.Dims, "") {
			return nil, fmt.Errorf("%s does not name its dimensions", path)
		}
		parent, name := zarr.Split(path)
		v := &ingestor.Variable{Name: name, Dims: a.Dims, Shape: a.Shape, Chunks: a.Chunks, Type: a.Type, Attrs: ingestor.Attrs(a.Attrs), Data: reader, Text: reader}
		if form := view.StoredForm(a); form.IsTime() && a.NumPy != "" {
			v.Attrs = form.Attrs(a.Type, v.Attrs)
		}
		group(parent).Variables = append(group(parent).Variables, v)
	}
	return groups[""], nil
}

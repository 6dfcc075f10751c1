package cube

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube/chunking"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

const (
	// Python Firecube renews a claim in this folder for as long as it writes.
	pythonClaims = chunkmanager.Folder + "/claims/"
	pythonLease  = 2 * time.Minute
	// pythonGroup is where it puts data unless a plugin names another group.
	pythonGroup = "default"
)

// foreign is a store that another tool wrote. It is a product with one dataset.
type foreign struct {
	*zarr.Hierarchy
	job   *contract.Job
	sizes map[string]int64
}

// openForeign lists a store, and refuses arrays that could not be kept up.
func openForeign(job *contract.Job) (*foreign, error) {
	f := &foreign{job: job, sizes: map[string]int64{}}
	for object, err := range job.Store.List(job.Context, "") {
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(object.Key, pythonClaims) && time.Since(object.ModTime) < pythonLease:
			return nil, errors.New("a run of Python Firecube holds a claim on it; wait until that has ended")
		case !strings.HasPrefix(object.Key, chunkmanager.Folder+"/"):
			f.sizes[object.Key] = object.Size
		}
	}
	var err error
	if f.Hierarchy, err = zarr.Load(job.Context, job.Store, f.sizes); err != nil {
		return nil, err
	}
	if len(f.Unreadable) > 0 {
		path := slices.Min(slices.Collect(maps.Keys(f.Unreadable)))
		return nil, fmt.Errorf("%s: %w", path, f.Unreadable[path])
	}
	if f.Arrays[""] != nil {
		return nil, errors.New("it is a single array; name the group that holds it")
	}
	for _, path := range slices.Sorted(maps.Keys(f.Arrays)) {
		if err := checkForeign(f.Arrays[path]); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	_, err = f.Documents()
	return f, errors.Join(err, f.checkLengths())
}

// checkLengths finds an append that was interrupted between two arrays.
func (f *foreign) checkLengths() error {
	type use struct {
		path   string
		length int
	}
	first := map[dimension]use{}
	for _, path := range slices.Sorted(maps.Keys(f.Arrays)) {
		group, _ := zarr.Split(path)
		for d, name := range f.Arrays[path].Dims {
			own := use{path, f.Arrays[path].Shape[d]}
			if other, known := first[dimension{group, name}]; !known {
				first[dimension{group, name}] = own
			} else if other.length != own.length {
				return fmt.Errorf("%s has %d values along %s, but %s has %d; resize the arrays to the length that all have data for",
					path, own.length, name, other.path, other.length)
			}
		}
	}
	return nil
}

func checkForeign(a *zarr.Array) error {
	chain, err := a.Chain()
	if err != nil {
		return err
	}
	switch {
	case len(a.Dims) != len(a.Shape) || slices.Contains(a.Dims, ""):
		return copyInstead(errors.New("it does not name its dimensions"))
	case chain.CanEncode() != nil:
		return copyInstead(chain.CanEncode())
	}
	return a.CheckCount()
}

func copyInstead(cause error) error {
	return fmt.Errorf("%w; copy the cube into a new one with `firecube ingest zarr`", cause)
}

func (f *foreign) Dataset(ctx ingestor.Context, _ ingestor.Item) (*ingestor.Dataset, error) {
	return f.Hierarchy.Dataset(ctx, f.job.Store), nil
}

// outdated returns the metadata that no run here writes, such as a group's own
// .zmetadata. Readers of it would never see the cube grow.
func (f *foreign) outdated() []string {
	documents, _ := f.Documents() // it has succeeded before
	kept := map[string]bool{}
	for _, document := range documents {
		kept[document.Key] = true
	}
	var keys []string
	for key := range f.sizes {
		node, _ := zarr.Split(key)
		if _, isGroup := f.Groups[node]; zarr.IsMetadata(key) && !kept[key] && (isGroup || f.Arrays[node] != nil) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// checkEmpty refuses values in a box where the cube is to have none: they would
// show through once it grows there.
func (f *foreign) checkEmpty(path string, box ingestor.Region) error {
	a := f.Arrays[path]
	reader, err := zarr.NewReader(f.job.Context, f.job.Store, path, a)
	if err != nil {
		return err
	}
	for _, chunk := range box.Chunks(a.Chunks) {
		part := chunk.Intersect(box)
		values, texts := make([]byte, part.Len()*a.Type.Size()), []string(nil)
		if a.Type == ingestor.String {
			texts = make([]string, part.Len())
			err = reader.ReadText(part, texts)
		} else {
			err = reader.Read(part, values)
		}
		if err != nil {
			return err
		}
		if len(values) > 0 && !a.IsFill(values) || slices.ContainsFunc(texts, func(text string) bool { return text != string(a.Fill) }) {
			return copyInstead(fmt.Errorf("%s holds values past its end or at deleted steps", path))
		}
	}
	return nil
}

// vacancies returns the times of an axis that its presence array marks as holding no data.
func (f *foreign) vacancies(found layout, axis int, times timeline.Times) (vacant timeline.Times, err error) {
	i := slices.IndexFunc(found.Arrays, func(a *array) bool { return a.Role == intake.Presence && a.Axis == axis })
	if i < 0 {
		return nil, nil
	}
	path, states := found.Arrays[i].Path, make([]byte, len(times))
	reader, err := zarr.NewReader(f.job.Context, f.job.Store, path, f.Arrays[path])
	if err == nil {
		err = reader.Read(ingestor.Whole([]int{len(states)}), states)
	}
	for step, state := range states {
		if state == stepDeleted || state == stepFailed {
			vacant = append(vacant, times[step])
		}
	}
	return vacant, err
}

// foreignLayout keeps every array as it is stored.
func foreignLayout(h *zarr.Hierarchy, header *intake.Header) (layout, timeline.Holding, error) {
	found := layout{Options: chunking.Options{ZarrFormat: h.Format}, Groups: h.Groups}
	holding := timeline.Holding{Holder: &timeline.Holder{URI: adoptedURI, Name: header.Item.Name, Arrays: timeline.Numbers{0, len(header.Variables)}}}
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

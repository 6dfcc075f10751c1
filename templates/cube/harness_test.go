package cube_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/engine"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/storage"
	"github.com/firecube/firecube/storage/icechunk"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/storage/zarr"
	"github.com/firecube/firecube/templates/cube"
	"github.com/firecube/firecube/templates/cube/audit"
)

type (
	attrs   = ingestor.Attrs
	options = map[string]any
)

var nan = math.NaN()

// file is an item in memory. Another file of the same name is a changed item.
type file struct {
	ingestor.Item
	*ingestor.Dataset
	opens *atomic.Int64
}

var versions atomic.Int64

func newFile(name string, variables ...*ingestor.Variable) file {
	item := ingestor.Item{URI: "test:" + name, Name: name, Size: versions.Add(1)}
	return file{item, &ingestor.Dataset{Variables: variables}, &atomic.Int64{}}
}

func (f file) with(global attrs, groups ...*ingestor.Dataset) file {
	f.Attrs, f.Groups = global, groups
	return f
}

// variable takes its dimensions as in "time=2 x=3".
func variable[T ingestor.Number](name, dimensions string, a attrs, values ...T) *ingestor.Variable {
	dims, shape := parseDims(dimensions)
	return ingestor.NewVariable(name, dims, shape, values, a)
}

func text(name, dimensions string, values ...string) *ingestor.Variable {
	dims, shape := parseDims(dimensions)
	return ingestor.NewTextVariable(name, dims, shape, values, nil)
}

func parseDims(dimensions string) (dims []string, shape []int) {
	for dimension := range strings.FieldsSeq(dimensions) {
		name, size, _ := strings.Cut(dimension, "=")
		dims, shape = append(dims, name), append(shape, 0)
		_, _ = fmt.Sscan(size, &shape[len(shape)-1])
	}
	return dims, shape
}

// hours is a time coordinate that the cube reads back as the same numbers.
func hours(values ...float64) *ingestor.Variable {
	return variable("time", fmt.Sprint("time=", len(values)), attrs{"units": "hours since 1970-01-01"}, values...)
}

// series is a file with one variable v along time.
func series(name string, times []float64, values ...float32) file {
	return newFile(name, hours(times...), variable("v", fmt.Sprint("time=", len(times)), nil, values...))
}

type shelf []file

func (s shelf) Discover(ingestor.Context, []string) (items []ingestor.Item, _ error) {
	for _, f := range s {
		items = append(items, f.Item)
	}
	return items, nil
}

func (s shelf) Dataset(_ ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	at := slices.IndexFunc(s, func(f file) bool { return f.URI == item.URI })
	if at < 0 { // the advice on a collision looks for the stored item too
		return nil, fs.ErrNotExist
	}
	f := s[at]
	f.opens.Add(1)
	return f.Dataset, nil
}

func request(store storage.Store, given options, files ...file) (engine.Request, error) {
	product := new(shelf(files))
	r := engine.Request{Product: product, Template: cube.New(product), Store: store}
	if given[outputFormat] != nil {
		r.Template, given = cube.NewIcechunk(product), maps.Clone(given)
		delete(given, outputFormat)
	}
	return r, host.DecodeOptions("test", given, r.Template, &r.Options)
}

func ingest(store storage.Store, given options, files ...file) error {
	r, err := request(store, given, files...)
	if err != nil {
		return err
	}
	result, err := engine.Ingest(context.Background(), r)
	for _, failure := range result.Failed {
		if failure.Held {
			err = errors.Join(err, errors.New(failure.Error))
		}
	}
	return err
}

func deleteSpan(store storage.Store, what contract.Deletion) error {
	_, err := engine.Delete(context.Background(), engine.Request{Template: cube.New(nil), Store: store}, what)
	return err
}

func hour(n int) string { return cf.Standard.Format(cf.Time{Seconds: int64(n) * 3600}) }

func merged(all ...options) options {
	together := options{}
	for _, some := range all {
		maps.Copy(together, some)
	}
	return together
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got %v, want an error with %q", err, word)
		}
	}
}

func filled(t *testing.T, given options, files ...file) *memory.Store {
	t.Helper()
	store := memory.New()
	must(t, ingest(store, given, files...))
	return store
}

// decoded is an array as a reader sees it. Times are in hours since 1970.
type decoded struct {
	*zarr.Array
	values []float64
	texts  []string
}

type opened struct {
	*zarr.Hierarchy
	arrays map[string]decoded
	// snapshot is zero in a plain cube.
	snapshot icechunk.ID
}

func open(t *testing.T, store storage.Store) opened {
	t.Helper()
	if tip := tipOf(t, store); tip != nil {
		return openSnapshot(t, tip)
	}
	h, err := zarr.LoadConsolidated(t.Context(), store)
	must(t, err)
	return decode(t, store, h)
}

func decode(t *testing.T, store storage.Store, h *zarr.Hierarchy) opened {
	t.Helper()
	c := opened{Hierarchy: h, arrays: map[string]decoded{}}
	for path, a := range h.Arrays {
		reader, err := zarr.NewReader(t.Context(), store, path, a)
		must(t, err)
		d := decoded{Array: a}
		switch v := (&ingestor.Variable{Name: path, Shape: a.Shape, Type: a.Type, Attrs: attrs(a.Attrs), Data: reader, Text: reader}); {
		case a.Type == ingestor.String:
			d.texts, err = cf.ReadText(v)
		case cf.IsTime(v):
			d.values, err = readHours(v)
		default:
			d.values, err = cf.ReadFloats(v)
		}
		must(t, err)
		c.arrays[path] = d
	}
	return c
}

func readHours(v *ingestor.Variable) (values []float64, err error) {
	units, err := cf.UnitsOf(v.Attrs)
	if err != nil {
		return nil, err
	}
	times, err := units.ReadTimes(v)
	for _, time := range times {
		if values = append(values, (float64(time.Seconds)+float64(time.Nanos)/1e9)/3600); time == cf.Missing {
			values[len(values)-1] = nan
		}
	}
	return values, err
}

func sameValues(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}

func (c opened) expect(t *testing.T, want map[string][]float64) {
	t.Helper()
	for path, values := range want {
		if got := c.arrays[path].values; !sameValues(got, values) {
			t.Fatalf("%s is %v, want %v", path, got, values)
		}
	}
}

// objects returns what is stored beside the log, under the keys of plain Zarr.
func objects(t *testing.T, store storage.Store) map[string]string {
	t.Helper()
	if tip := tipOf(t, store); tip != nil {
		store = tip.Store(nil)
	}
	all := map[string]string{}
	for info, err := range store.List(t.Context(), "") {
		must(t, err)
		if !strings.HasPrefix(info.Key, chunkmanager.Folder+"/") {
			data, err := store.Get(t.Context(), info.Key)
			must(t, err)
			all[info.Key] = string(data)
		}
	}
	return all
}

func state(t *testing.T, store storage.Store) *chunkmanager.State {
	t.Helper()
	manager, err := chunkmanager.Open(t.Context(), store)
	must(t, err)
	return manager.State()
}

// agreesWithLog checks that the store has just the objects that the log expects.
func agreesWithLog(t *testing.T, store storage.Store) {
	t.Helper()
	d, err := cube.Describe(state(t, store))
	must(t, err)
	stored := objects(t, store)
	hierarchy := d.Hierarchy()
	hierarchy.Unconsolidated = d.Options.Snapshots
	documents, err := hierarchy.Documents()
	must(t, err)
	for _, document := range documents {
		if stored[document.Key] != string(document.Data) {
			t.Fatalf("%s is\n%s\nbut the log says\n%s", document.Key, stored[document.Key], document.Data)
		}
		delete(stored, document.Key)
	}
	for _, a := range d.Arrays {
		for position := range d.Positions(a) {
			key := a.Zarr.Key(a.Path, position)
			if _, there := stored[key]; there != d.Expects(a, position) && !a.Foreign {
				t.Fatalf("%s is stored: %t, against the log", key, there)
			}
			delete(stored, key)
		}
	}
	report, err := validate(store, audit.Scope{})
	if must(t, err); !report.Valid {
		t.Fatalf("validation finds %s", report.Summary())
	}
	// A static array that gains time may leave its chunks for the readers that have it open.
	maps.DeleteFunc(stored, func(key, _ string) bool {
		path, _, _ := strings.Cut(key, "/")
		return d.Array(path) != nil && d.Array(path).Zarr.Keys == zarr.KeysV3Dots && !strings.Contains(key, ".")
	})
	if len(stored) > 0 {
		t.Fatalf("left over: %v", slices.Sorted(maps.Keys(stored)))
	}
}

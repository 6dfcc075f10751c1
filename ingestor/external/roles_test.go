package external_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/engine/contract"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/host"
	"github.com/firecube/firecube/ingestor/ingestortest"
	"github.com/firecube/firecube/products/formats/hdf5"
	"github.com/firecube/firecube/products/netcdf"
)

const sample = "../../testdata/samples/netcdf/sst_20240101.nc"

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestProductGivesTheSameImportedOrNot(t *testing.T) {
	for name, options := range map[string]map[string]any{
		"moody": {"sizes": "3,4", "wait": "2m"}, "piped_netcdf": {"drop_variables": "wind_speed"}, "swapped": nil, "rows": nil, "tiles": nil,
	} {
		t.Run(name, func(t *testing.T) {
			want, err := ingestortest.Read(fixtures[name].New(), sample, options)
			check(t, err)
			product, ctx := start(t, name, options)
			got, err := ctx.Read(product, sample)
			check(t, err)
			same(t, want, got)
			discovers := host.AbilitiesOf(fixtures[name].New()).Discover != nil
			if ok := host.AbilitiesOf(product).Discover != nil; ok != discovers {
				t.Errorf("is a Discoverer: %v, want %v", ok, discovers)
			}
		})
	}
}

func TestFastPathsCrossThePipe(t *testing.T) {
	piped, ctx := start(t, "piped_netcdf", nil)
	imported := fixtures["piped_netcdf"].New()
	check(t, host.DecodeOptions("netcdf", nil, imported))
	item, err := ingestortest.Item(sample)
	check(t, err)
	var chunks [2][]any
	for i, product := range []any{imported, piped} {
		data, err := host.Read(ctx, product, item)
		check(t, err)
		v := data.Dataset.Variable("sst")
		planes := make([]byte, ingestor.Whole(v.Chunks).Len()*v.Type.Size())
		chunk, err := host.ReadChunk(v.Data, []int{0, 0, 0}, ingestor.BytePlanes, planes)
		done := chunk.Bytes != nil
		check(t, err)
		chunk, err = host.ReadChunk(v.Data, []int{0, 0, 0}, ingestor.Deflated, []byte("head"))
		stream, shuffled := chunk.Bytes, chunk.Shuffled
		check(t, errors.Join(err, data.Close()))
		if !done || stream == nil {
			t.Fatal("a fast path was refused")
		}
		chunks[i] = []any{planes, stream, shuffled}
	}
	same(t, chunks[0], chunks[1])
}

func TestHostReadsWhatAPluginLeftUntouched(t *testing.T) {
	product, ctx := start(t, "swapped", nil)
	item, err := ingestortest.Item(sample)
	check(t, err)
	data, err := host.Read(ctx, product, item)
	check(t, err)
	defer data.Close()
	for name, want := range map[string]bool{"wind_speed": true, "sst": false} {
		if _, inHost := data.Dataset.Variable(name).Data.(*hdf5.Dataset); inHost != want {
			t.Errorf("the host reads %s: %v", name, inHost)
		}
	}
}

func TestPluginIsAskedOnceForAnUntouchedFile(t *testing.T) {
	product, ctx := start(t, "counted", nil)
	for range 2 {
		content, err := ctx.Read(product, sample)
		check(t, err)
		want, err := ingestortest.Read(new(counted), sample, nil)
		check(t, err)
		same(t, want, content)
	}
}

func TestPluginIsAskedOnceForASmallFile(t *testing.T) {
	for size, wantCalls := range map[int]int32{100: 1, 100_000: 2} {
		product, ctx := start(t, "verbatim", nil)
		path := filepath.Join(t.TempDir(), "bytes")
		check(t, os.WriteFile(path, bytes.Repeat([]byte{7}, size), 0o600))
		_, err := ctx.Read(product, path)
		check(t, err)
		again, err := ctx.Read(product, path)
		check(t, err)
		same(t, slices.Repeat([]float64{7}, size), again.Arrays["v"].Values)
		same(t, wantCalls, again.Attrs["calls"])
	}
}

func TestMoreDatasetsWaitThanHaveDescriptors(t *testing.T) {
	piped, ctx := start(t, "piped_netcdf", nil)
	item, err := ingestortest.Item(sample)
	check(t, err)
	waiting := make([]ingestor.Data, 200)
	for i := range waiting {
		waiting[i], err = host.Read(ctx, piped, item)
		check(t, err)
	}
	want, err := ingestortest.Read(new(netcdf.Product), sample, nil)
	check(t, err)
	for _, data := range waiting {
		got, err := ingestortest.Load(data)
		check(t, err)
		same(t, want, got)
	}
}

func TestConcurrentReadsKeepTheirOwnValues(t *testing.T) {
	product, ctx := start(t, "moody", nil)
	data, err := host.Read(ctx, product, ingestor.Item{Name: "large"})
	check(t, err)
	defer data.Close()
	v := data.Dataset.Variable("v")
	check(t, contract.Parallel(ctx, 24, v.Shape[0], func(_, row int) error {
		values := make([]byte, v.Shape[1]*v.Type.Size())
		err := v.Data.Read(ingestor.Region{Start: []int{row, 0}, Shape: []int{1, v.Shape[1]}}, values)
		if err == nil && bytes.Count(values, []byte{byte(row)}) != len(values) {
			err = fmt.Errorf("row %d has another's values", row)
		}
		return err
	}))
}

func TestFailureNamesThePluginAndTheNextItemIsRead(t *testing.T) {
	for name, parts := range map[string][]string{
		"fail":  {"the server refused ***"},
		"panic": {"out of ideas", "fixture_test.go"},
		"exit":  {"exit status 3", "last words"},
		"hang":  {"FIRECUBE_PLUGIN_TIMEOUT"},
		"shape": {"variable v: [2 2] is no shape for the dimensions [y]"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "hang" {
				t.Setenv("FIRECUBE_PLUGIN_TIMEOUT", "2s")
				parts = append(parts, "(*moody).Dataset")
			}
			product, ctx := start(t, "moody", map[string]any{"token": "hunter2"})
			_, err := host.Read(ctx, product, ingestor.Item{Name: name})
			wantError(t, err, append(parts, "plugin 'moody'")...)
			if err != nil && strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the secret is in: %v", err)
			}
			_, err = ctx.Read(product, sample)
			check(t, err)
		})
	}
}

func TestInterruptedRunDoesNotWaitForAHungPlugin(t *testing.T) {
	product, _ := start(t, "moody", nil)
	ctx := ingestortest.NewContext(nil)
	var cancel func()
	ctx.Context, cancel = context.WithCancel(t.Context())
	check(t, host.AbilitiesOf(product).Start(ctx))
	cancel()
	if _, err := host.Read(ctx, product, ingestor.Item{Name: "hang"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestContextReachesTheHost(t *testing.T) {
	path := filepath.Join(t.TempDir(), "context")
	check(t, os.WriteFile(path, []byte("content"), 0o600))
	product, ctx := start(t, "moody", map[string]any{"token": "hunter2"})
	content, err := ctx.Read(product, path)
	check(t, errors.Join(err, product.(interface{ Close() error }).Close()))
	same(t, "content", content.Arrays["v"].Attrs["text"])
	same(t, map[string]float64{"looks": 2}, ctx.Counters)
	same(t, []string{"look"}, ctx.Spans)
	if log := ctx.Log.String(); !strings.Contains(log, "level=WARN msg=looking run=test token=***") || strings.Contains(log, "hunter2") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestAbsentFileIsKnownAsSuchAcrossThePipe(t *testing.T) {
	product, ctx := start(t, "moody", nil)
	data, err := host.Read(ctx, product, ingestor.Item{Name: "sidecar"})
	check(t, err)
	defer data.Close()
	same(t, true, data.Dataset.Variable("v").Attrs["absent"])
}

func TestEachWorkerGetsAProcess(t *testing.T) {
	product, ctx := start(t, "moody", nil)
	ctx.RunInfo.Workers = 3
	processes := map[any]bool{}
	for range 7 {
		data, err := host.Read(ctx, product, ingestor.Item{Name: "pid"})
		check(t, err)
		defer data.Close()
		processes[data.Dataset.Variable("v").Attrs["pid"]] = true
	}
	same(t, 3, len(processes))
}

func TestSettingsAreCheckedBeforeARun(t *testing.T) {
	install(t, "moody", "rows")
	for _, test := range []struct{ plugin, key, value, want string }{
		{"moody", "tokne", "x", "'tokne' is not a setting of 'moody'; did you mean 'token'?"},
		{"moody", "wait", "-1s", "wait must not be negative"},
		{"rows", "anything", "x", ""},
	} {
		plugin, err := external.Resolve(test.plugin)
		check(t, err)
		instance := plugin.New()
		if err := host.DecodeOptions(test.plugin, map[string]any{test.key: test.value}, instance); test.want == "" {
			check(t, err)
		} else {
			wantError(t, err, test.want)
		}
		check(t, instance.(interface{ Close() error }).Close())
	}
}

func TestTransformReadsFromTheHost(t *testing.T) {
	transform, ctx := start(t, "negate", nil)
	v := ingestor.NewVariable("v", []string{"y", "x"}, []int{1, 2}, []int8{1, -2}, ingestor.Attrs{"_FillValue": int8(2)})
	table, err := rows{}.Table(ctx, ingestor.Item{})
	check(t, err)
	in := map[string]ingestor.Data{"data": {Dataset: &ingestor.Dataset{Variables: []*ingestor.Variable{v}}}, "table": {Table: table}}
	out, err := host.AbilitiesOf(transform).Transform(ctx, in)
	check(t, err)
	if kept := out["data"].Dataset.Variable("v").Data; !cmp.Equal(kept, v.Data, cmp.Exporter(func(reflect.Type) bool { return true })) {
		t.Errorf("an untouched variable is read through the plugin, by a %T", kept)
	}
	arrays, err := ingestortest.Load(out["data"])
	check(t, err)
	same(t, []float64{-1, math.NaN()}, arrays.Arrays["opposite"].Values)
	passed, err := ingestortest.Load(out["table"])
	check(t, err)
	same(t, 4, len(passed.Rows))
}

func TestWriterReadsItemsAndBlamesOne(t *testing.T) {
	writer, ctx := start(t, "summer", nil)
	read := func(item ingestor.Item) (ingestor.Data, error) {
		if item.URI == "bad" {
			return ingestor.Data{}, errors.New("unreadable")
		}
		return host.Read(ctx, rows{}, item)
	}
	result, err := host.AbilitiesOf(writer).Write(ctx, ingestor.Batch{ID: "b1", Items: []ingestor.Item{{URI: "a"}, {URI: "b"}}}, read)
	check(t, err)
	same(t, []any{int64(8), "b1"}, []any{result.Rows, result.Outputs.Primary})

	_, err = host.AbilitiesOf(writer).Write(ctx, ingestor.Batch{Items: []ingestor.Item{{URI: "a"}, {URI: "bad"}}}, read)
	if blamed, ok := errors.AsType[*ingestor.ItemError](err); !ok || blamed.Item.URI != "bad" {
		t.Errorf("got %v", err)
	}
}

func TestHookFiltersItems(t *testing.T) {
	hook, ctx := start(t, "hook", nil)
	items := []ingestor.Item{{URI: "a"}, {URI: "b"}}
	kept, err := host.AbilitiesOf(hook).Hook(ctx, ingestor.Event{Stage: ingestor.AfterDiscovery, Items: items})
	check(t, err)
	same(t, items[1:], kept)
}

func TestMarkStoreKeepsItsState(t *testing.T) {
	store, ctx := start(t, "store", nil)
	check(t, host.AbilitiesOf(store).SaveMark(ctx, "2024"))
	mark, err := host.AbilitiesOf(store).LoadMark(ctx)
	check(t, err)
	same(t, "2024", mark)
}

package external_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/external"
	"github.com/firecube/firecube/ingestor/external/serve"
	"github.com/firecube/firecube/ingestor/ingestortest"
	"github.com/firecube/firecube/products/netcdf"
)

// The test binary is every plugin too, under the name that it is started by.
func TestMain(m *testing.M) {
	if os.Getenv("FIRECUBE_PLUGIN_PROTOCOL") != "" {
		fmt.Println("printed before serving")
		for name, plugin := range fixtures {
			plugin.Name = name
			ingestor.Register(plugin)
		}
		serve.Main()
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func fixture[T any](kind ingestor.Kind) ingestor.Plugin {
	return ingestor.Plugin{Kind: kind, Summary: "A fixture", New: func() any { return new(T) }}
}

var fixtures = map[string]ingestor.Plugin{
	"moody": fixture[moody](ingestor.KindProduct), "piped_netcdf": fixture[pipedNetCDF](ingestor.KindProduct),
	"counted": fixture[counted](ingestor.KindProduct), "swapped": fixture[swapped](ingestor.KindProduct),
	"rows": fixture[rows](ingestor.KindProduct), "tiles": fixture[tiles](ingestor.KindProduct),
	"negate": fixture[negate](ingestor.KindTransform), "summer": fixture[summer](ingestor.KindWriter),
	"hook": fixture[follower](ingestor.KindHook), "store": fixture[follower](ingestor.KindMarkStore),
	"confused": fixture[follower](ingestor.KindWriter), "verbatim": fixture[verbatim](ingestor.KindProduct),
}

// install makes a folder of plugins the only place where any is found.
func install(t *testing.T, names ...string) (folder string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and a shell")
	}
	self, err := os.Executable()
	check(t, err)
	folder = t.TempDir()
	for _, name := range names {
		check(t, os.Symlink(self, filepath.Join(folder, "firecube-plugin-"+name)))
	}
	t.Setenv("FIRECUBE_PLUGIN_PATH", folder)
	for _, variable := range []string{"PATH", "VIRTUAL_ENV", "FIRECUBE_PYTHON"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	return folder
}

func start(t *testing.T, name string, options map[string]any) (any, *ingestortest.Context) {
	t.Helper()
	install(t, name)
	plugin, err := external.Resolve(name)
	check(t, err)
	instance := plugin.New()
	t.Cleanup(func() { check(t, instance.(io.Closer).Close()) })
	ctx, err := ingestortest.Start(instance, options)
	check(t, err)
	return instance, ctx
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("want an error with %q, got: %v", part, err)
		}
	}
}

// moody does what an item's name says.
type moody struct {
	Token string        `option:"token" secret:"true"`
	Sizes []int         `option:"sizes" default:"1,2"`
	Wait  time.Duration `option:"wait" default:"1.5s"`
}

func (m *moody) Validate() error {
	if m.Wait < 0 {
		return errors.New("wait must not be negative")
	}
	return nil
}

func (m *moody) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	fmt.Println("reading with", m.Token)
	v := ingestor.NewVariable("v", []string{"y", "x"}, []int{2, 2}, []int16{1, 2, 3, 4}, ingestor.Attrs{
		"fill": float32(math.Inf(1)), "range": []uint8{0, 255}, "words": []string{"a"}, "settings": fmt.Sprint(m.Sizes, m.Wait),
	})
	switch item.Name {
	case "fail":
		return nil, fmt.Errorf("the server refused %s", m.Token)
	case "panic":
		panic("out of ideas")
	case "exit":
		fmt.Fprintln(os.Stderr, "last words")
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "shape":
		v.Dims = v.Dims[:1]
	case "large": // each row holds its own number
		v.Shape, v.Data = []int{256, 100_000}, ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
			copy(dst, bytes.Repeat([]byte{byte(region.Start[0])}, len(dst)))
			return nil
		})
	case "sidecar":
		_, err := ctx.Open(ingestor.Item{URI: "file:///no/such/sidecar"})
		v.Attrs["absent"] = errors.Is(err, fs.ErrNotExist)
	case "pid":
		v.Attrs["pid"] = os.Getpid()
	case "context":
		defer ctx.Telemetry().Span("look")()
		ctx.Telemetry().Count("looks", 2)
		ctx.Logger().With("run", ctx.Run().ID).Warn("looking", "token", m.Token)
		file, err := ctx.Open(item)
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
		v.Attrs["text"] = string(text)
		if err = errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
	names := ingestor.NewTextVariable("names", []string{"x"}, []int{2}, []string{"é", ""}, nil)
	return &ingestor.Dataset{Variables: []*ingestor.Variable{v}, Groups: []*ingestor.Dataset{{Name: "g", Variables: []*ingestor.Variable{names}}}}, nil
}

// pipedNetCDF hides from the host that it could read the values itself.
type pipedNetCDF struct{ netcdf.Product }

func (p *pipedNetCDF) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	return p.Product.Dataset(struct{ ingestor.Context }{ctx}, item)
}

// swapped leaves most values as they are in the file, under other names, and zeroes one variable.
type swapped struct{ netcdf.Product }

func (s *swapped) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	dataset, err := s.Product.Dataset(ctx, item)
	if err == nil {
		sst, wind := dataset.Variable("sst"), dataset.Variable("wind_speed")
		sst.Name, wind.Name = wind.Name, sst.Name
		wind.Data = ingestor.ReaderFunc(func(_ ingestor.Region, dst []byte) error { clear(dst); return nil })
	}
	return dataset, err
}

// counted says how often it has been asked.
type counted struct {
	netcdf.Product
	calls int32
}

func (c *counted) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	dataset, err := c.Product.Dataset(ctx, item)
	if c.calls++; err == nil {
		dataset.Attrs["calls"] = c.calls
	}
	return dataset, err
}

// verbatim gives a file's bytes as a row of values, and says how often it has been asked.
type verbatim struct{ calls int32 }

func (v *verbatim) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	file, err := ctx.Open(item)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	values := make([]uint8, file.Size())
	_, err = file.ReadAt(values, 0)
	v.calls++
	row := ingestor.NewVariable("v", []string{"y", "x"}, []int{1, len(values)}, values, nil)
	return &ingestor.Dataset{Attrs: ingestor.Attrs{"calls": v.calls}, Variables: []*ingestor.Variable{row}}, err
}

type rows struct{}

func (rows) Discover(_ ingestor.Context, inputs []string) ([]ingestor.Item, error) {
	return []ingestor.Item{{URI: inputs[0] + "/1", Name: "1"}}, nil
}

func (rows) Table(ingestor.Context, ingestor.Item) (array.RecordReader, error) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewBufferString(`[{"n": 1}, {"n": null}]`))
	if err != nil {
		return nil, err
	}
	return array.NewRecordReader(schema, []arrow.RecordBatch{batch, batch})
}

type tiles struct{}

func (tiles) Schema(ingestor.Context) (*ingestor.Schema, error) {
	return &ingestor.Schema{Arrays: []ingestor.Array{{Name: "v", Dims: []string{"x"}, Shape: []int{3}, Type: ingestor.Int8, Attrs: ingestor.Attrs{"scale_factor": 0.5}}}}, nil
}

func (tiles) Time(ingestor.Context, ingestor.Item) (time.Time, error) { return time.Unix(90, 5), nil }

func (tiles) Writes(ingestor.Context, ingestor.Item) ([]ingestor.Write, error) {
	values := ingestor.NewVariable("v", []string{"x"}, []int{2}, []int8{4, 6}, nil)
	return []ingestor.Write{{Array: "v", Region: &ingestor.Region{Start: []int{1}, Shape: []int{2}}, Data: values.Data}}, nil
}

// negate adds the opposite of an int8 variable.
type negate struct{}

func (negate) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	if dataset := in["data"].Dataset; dataset != nil {
		source := dataset.Variables[0]
		opposite := *source
		opposite.Name, opposite.Data = "opposite", ingestor.ReaderFunc(func(region ingestor.Region, dst []byte) error {
			err := source.Data.Read(region, dst)
			for i := range dst {
				dst[i] = -dst[i]
			}
			return err
		})
		dataset.Variables = append(dataset.Variables, &opposite)
	}
	return in, nil
}

// summer counts the rows of a batch.
type summer struct{}

func (summer) Write(_ ingestor.Context, batch ingestor.Batch, read func(ingestor.Item) (ingestor.Data, error)) (result ingestor.PipelineResult, err error) {
	for _, item := range batch.Items {
		data, err := read(item)
		if err != nil {
			return result, &ingestor.ItemError{Item: item, Err: err}
		}
		content, err := ingestortest.Load(data)
		if err != nil {
			return result, err
		}
		result.Rows += int64(len(content.Rows))
	}
	result.Outputs.Primary = batch.ID
	return result, nil
}

type follower struct{ mark string }

func (f *follower) Hook(_ ingestor.Context, event ingestor.Event) ([]ingestor.Item, error) {
	return event.Items[1:], nil
}

func (f *follower) LoadMark(ingestor.Context) (string, error) { return f.mark, nil }

func (f *follower) SaveMark(_ ingestor.Context, mark string) error {
	f.mark = mark
	return nil
}

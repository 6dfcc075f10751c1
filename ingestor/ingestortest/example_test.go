package ingestortest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
)

// sizes is a product whose one variable is the size of its item.
type sizes struct {
	Scale float64 `option:"scale" default:"1" help:"What one byte counts as."`
}

func (s *sizes) Dataset(ctx ingestor.Context, item ingestor.Item) (*ingestor.Dataset, error) {
	ctx.Telemetry().Count("items_seen", 1)
	return &ingestor.Dataset{Variables: []*ingestor.Variable{
		ingestor.NewVariable("time", []string{"time"}, []int{1}, []int32{36}, ingestor.Attrs{"units": "hours since 2024-01-01"}),
		ingestor.NewVariable("size", []string{"time"}, []int{1}, []int64{item.Size}, ingestor.Attrs{"scale_factor": s.Scale}),
	}}, nil
}

func ExampleRead() {
	content, err := ingestortest.Read(new(sizes), "testdata/five.txt", map[string]any{"scale": 8})
	if err != nil {
		panic(err)
	}
	fmt.Println(content.Times, content.Arrays["size"].Values)
	// Output: [2024-01-02T12:00:00] [40]
}

func ExampleStart() {
	_, err := ingestortest.Start(new(sizes), map[string]any{"scael": 8})
	fmt.Println(err)
	// Output: 'scael' is not a setting of 'the plugin'; did you mean 'scale'?
}

func ExampleContext() {
	product := new(sizes)
	ctx, _ := ingestortest.Start(product, nil)
	for _, path := range []string{"testdata/five.txt", "testdata"} {
		if _, err := ctx.Read(product, path); err != nil {
			panic(err)
		}
	}
	fmt.Println(ctx.Counters)
	// Output: map[items_seen:2]
}

// titled is a transform that gives each dataset its name as a title.
type titled struct{}

func (titled) Transform(_ ingestor.Context, in map[string]ingestor.Data) (map[string]ingestor.Data, error) {
	for name, data := range in {
		data.Dataset.Attrs = ingestor.Attrs{"title": name}
	}
	return in, nil
}

func ExampleTransform() {
	content, err := ingestortest.Transform(titled{}, ingestor.Data{Dataset: &ingestor.Dataset{}}, nil)
	fmt.Println(content.Attrs, err)
	// Output: map[title:data] <nil>
}

func TestLoadRefusesShapesThatDisagree(t *testing.T) {
	pair := ingestor.NewVariable("pair", []string{"x"}, []int{2}, []int8{1, 2}, nil)
	for want, other := range map[string]*ingestor.Variable{
		"size 1, and 2 in another": ingestor.NewVariable("v", []string{"x"}, []int{1}, []int8{1}, nil),
		"no shape for":             ingestor.NewVariable("v", nil, []int{1}, []int8{1}, nil),
		"needs 2":                  ingestor.NewVariable("v", []string{"x"}, []int{2}, []int8{1}, nil),
	} {
		_, err := ingestortest.Load(ingestor.Data{Dataset: &ingestor.Dataset{Variables: []*ingestor.Variable{pair, other}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

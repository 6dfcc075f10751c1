package grib

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
	gribfile "github.com/firecube/firecube/products/formats/grib"
)

const samples = "../../testdata/samples/grib/"

// run groups files as a run does, and loads each item.
func run(t *testing.T, options map[string]any, paths ...string) ([]*ingestortest.Content, error) {
	return resume(t, new(Product), nil, options, paths...)
}

// resume is run on a cube whose log holds a memory.
func resume(t *testing.T, product *Product, memory []byte, options map[string]any,
	paths ...string) ([]*ingestortest.Content, error) {
	ctx, err := ingestortest.Start(product, options)
	if err == nil {
		err = product.Recall(memory)
	}
	if err != nil {
		return nil, err
	}
	var items []ingestor.Item
	for _, path := range paths {
		item, err := ingestortest.Item(path)
		if err != nil {
			t.Fatal(err)
		}
		items = append(items, item)
	}
	if items, err = product.Group(ctx, items); err != nil {
		return nil, err
	}
	var contents []*ingestortest.Content
	for _, item := range items {
		dataset, err := product.Dataset(ctx, item)
		if err != nil {
			return nil, err
		}
		content, err := ingestortest.Load(ingestor.Data{Dataset: dataset})
		if err != nil {
			return nil, err
		}
		contents = append(contents, content)
	}
	return contents, nil
}

// summary gives an item's times, the dimensions of t and the first value of each of its fields.
func summary(content *ingestortest.Content) string {
	var firsts []float64
	for field := range slices.Chunk(content.Arrays["t"].Values, 9*13) {
		firsts = append(firsts, field[0])
	}
	dims := content.Arrays["t"].Dims
	return fmt.Sprint(content.Times, dims[:len(dims)-2], firsts)
}

func TestEachFileIsAnItem(t *testing.T) {
	paths, _ := filepath.Glob(samples + "forecast/*")
	paths = append(paths, write(t, "model.grib2.idx", []byte("1:0:d=2024013100:TMP")))
	for _, c := range []struct {
		options map[string]any
		want    string
	}{
		{
			map[string]any{"filter": "dataTime=0"},
			"[2024-01-31T00:00:00] [time step isobaricInhPa] [1050]; " +
				"[2024-01-31T00:00:00] [time step isobaricInhPa] [1056 706]",
		},
		{
			map[string]any{"filter": `{"step": [6], "level": 850}`, "time_axis": "valid"},
			"[2024-01-31T06:00:00] [time isobaricInhPa] [1056]; [2024-01-31T18:00:00] [time isobaricInhPa] [1068]",
		},
	} {
		contents, err := run(t, c.options, paths...)
		var got []string
		for _, content := range contents {
			got = append(got, summary(content))
		}
		if err != nil || strings.Join(got, "; ") != c.want {
			t.Errorf("with %v: got %v, %v", c.options, got, err)
		}
	}
}

func TestEveryScanningModeJoinsOneGrid(t *testing.T) {
	contents, err := run(t, nil, samples+"scanning.grib2")
	if err != nil {
		t.Fatal(err)
	}
	values := contents[0].Arrays["t"].Values
	if !slices.Equal(values, slices.Repeat(values[:9*13], 16)) {
		t.Error("the fields differ")
	}
}

func TestRefusals(t *testing.T) {
	first := samples + "forecast/model.t00z.f000"
	data, _ := os.ReadFile(first)
	if _, err := run(t, nil, write(t, "twice", slices.Concat(data, data))); err != nil {
		t.Errorf("a repeated field: %v", err)
	}
	changed := slices.Clone(data)
	changed[len(data)-10]++
	for want, c := range map[string]struct {
		filter string
		paths  []string
	}{
		"two fields with different values": {"", []string{write(t, "both", slices.Concat(data, changed))}},
		"no GRIB message":                  {"", []string{first, write(t, "failed.grb2", nil)}},
		"did you mean 'shortName'":         {"shortname=t", []string{first}},
		"no field matches":                 {"shortName=u", []string{first}},
	} {
		if _, err := run(t, map[string]any{"filter": c.filter}, c.paths...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAShortNameLeadsToItsVariable(t *testing.T) {
	var product Product
	product.Variables = []string{"2t"}
	fields := []field{{Field: &gribfile.Field{Parameter: &gribfile.Parameter{ShortName: "2t", Name: "t2m"}}}}
	err := product.explainShortName(ingestor.ErrNothingSelected, fields)
	if !errors.Is(err, ingestor.ErrNothingSelected) || !strings.Contains(err.Error(), "2t is named 't2m'") {
		t.Errorf("got %v", err)
	}
}

func write(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

package odim

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/ingestortest"
	"github.com/firecube/firecube/products/formats/netcdf4"
	"github.com/firecube/firecube/products/formats/rawdata"
)

// openSample returns a file of make_odim.py, whose images start with undetect, nodata and 2.
func openSample(t *testing.T, name string) *ingestor.Dataset {
	content, err := os.ReadFile("../../../testdata/samples/odim/" + name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := netcdf4.Open(rawdata.InMemory(content))
	if err != nil || !IsComposite(file) {
		t.Fatalf("%s is no composite: %v", name, err)
	}
	return file
}

func attrsAt(group *ingestor.Dataset, path string) ingestor.Attrs {
	for name := range strings.SplitSeq(path, "/") {
		group = group.Groups[slices.IndexFunc(group.Groups, func(g *ingestor.Dataset) bool { return g.Name == name })]
	}
	return group.Attrs
}

func load(file *ingestor.Dataset) (*ingestortest.Content, error) {
	composite, err := Composite(file)
	if err != nil {
		return nil, err
	}
	return ingestortest.Load(ingestor.Data{Dataset: composite})
}

func TestValuesGridAndTimeComeFromTheAttributes(t *testing.T) {
	nan := math.NaN()
	for name, images := range map[string]map[string][]float64{
		"bytes.h5":  {"DBZH": {nan, nan, -31}, "DBZH_undetect": {1, 0, 0}, "quality1": {0, 63.75, 0.5}, "RATE": {0, nan, 1.25}},
		"floats.h5": {"ACRR": {0, nan, 2}, "ACRR_undetect": {1, 0, 0}, "QIND": {nan, nan, 2}},
	} {
		got, err := load(openSample(t, name))
		if err != nil || !slices.Equal(got.Times, []string{"2024-01-01T00:15:00"}) {
			t.Fatalf("%s: got %v, %v", name, got, err)
		}
		images["x"], images["y"] = []float64{1000, 3000, 5000}, []float64{-1000, -3000, -5000}
		for variable, want := range images {
			values := got.Arrays[variable].Values
			if !cmp.Equal(values[:min(3, len(values))], want, cmpopts.EquateNaNs(), cmpopts.EquateApprox(0, 0.01)) {
				t.Errorf("%s: %s is %v, want %v first", name, variable, values, want)
			}
		}
	}
}

func TestImagesThatWouldCollideAreAllKept(t *testing.T) {
	for _, c := range []struct {
		group, key string
		value      any
		want       []string
	}{
		{"dataset2/what", "quantity", "ACRR", []string{"ACRR_dataset1_data1", "ACRR_dataset2_data1"}},
		{"dataset2/where", "xscale", 2100.0, []string{"dataset1_data1/ACRR", "dataset2_data1/QIND", "dataset2_data1/time"}},
	} {
		file := openSample(t, "floats.h5")
		attrsAt(file, c.group)[c.key] = c.value
		got, err := load(file)
		if err != nil || slices.ContainsFunc(c.want, func(name string) bool { return got.Arrays[name].Values == nil }) {
			t.Errorf("with another %s: got %v, %v", c.key, got, err)
		}
	}
}

func TestAttributesThatCannotBeRightAreRefused(t *testing.T) {
	for _, c := range []struct {
		group, key string
		value      any
		want       string
	}{
		{"what", "time", "", "not a time"},
		{"where", "projdef", "+proj=krovak", "krovak"},
		{"where", "xscale", 500.0, "24.0 pixels"},
		{"dataset1/data1/what", "gain", 0.0, "gain is 0"},
		{"dataset1/data1/what", "quantity", "x", "name of a coordinate"},
	} {
		file := openSample(t, "bytes.h5")
		attrsAt(file, c.group)[c.key] = c.value
		if _, err := load(file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.key, err, c.want)
		}
	}
}

func FuzzComposite(f *testing.F) {
	f.Add(uint8(1), "projdef", "+proj=stere +lat_0=90", "UL_lat", 60.0)
	f.Add(uint8(3), "quantity", "ACRR", "undetect", -1.0)
	f.Fuzz(func(t *testing.T, group uint8, textKey, text, numberKey string, number float64) {
		file := openSample(t, "bytes.h5")
		attrs := attrsAt(file, []string{"what", "where", "dataset1/what", "dataset1/data1/what"}[group%4])
		attrs[textKey], attrs[numberKey] = text, number
		if got, err := load(file); err == nil && len(got.Arrays) < 3 {
			t.Errorf("an image is missing from %v", got.Arrays)
		}
	})
}

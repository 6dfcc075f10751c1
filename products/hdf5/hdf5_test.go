package hdf5

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/ingestortest"
)

const samples = "../../testdata/samples/"

type options = map[string]any

// outline lists a file's arrays with their dimensions, or gives the error.
func outline(name string, given options) string {
	content, err := ingestortest.Read(new(Product), samples+name, given)
	if err != nil {
		return err.Error()
	}
	var arrays []string
	for _, name := range slices.Sorted(maps.Keys(content.Arrays)) {
		arrays = append(arrays, fmt.Sprint(name, content.Arrays[name].Dims))
	}
	return strings.Join(arrays, " ")
}

func TestOptionsSayWhatTheFileDoesNot(t *testing.T) {
	const links, layouts = "formats/links_latest.h5", "formats/layouts_latest.h5"
	for _, c := range []struct {
		file  string
		given options
		want  string
	}{
		{links, options{"datasets": "a/b/values,other=a/hard", "dims": "n"}, "other[n] values[n]"},
		{links, options{"variables": "a/b/values", "dims": "n"}, "a/b/values[n]"},
		{layouts, options{"datasets": "compact,holes", "dims": "y,x", "dataset_dims": `{"holes": ["n"]}`}, "compact[y x] holes[n]"},
		{"formats/shared_messages.h5", options{"datasets": "int8,values", "dims": "y,x"}, "int8[y x] values[x]"},
		{"odim/bytes.h5", options{"variables": "DBZH"}, "DBZH[y x] crs[] time[] x[x] y[y]"},
		{"odim/bytes.h5", options{"datasets": "raw=dataset1/data2/data", "dims": "row,column"}, "raw[row column]"},
	} {
		if got := outline(c.file, c.given); got != c.want {
			t.Errorf("%v: got %s, want %s", c.given, got, c.want)
		}
	}
}

func TestOptionsThatDoNotFitAreRefused(t *testing.T) {
	for want, given := range map[string]options{
		"would both be named 'data'":   {"datasets": "dataset1"},
		"no dataset has 3 dimensions":  {"dims": "t,y,x"},
		"did you mean 'DBZH'":          {"attributes": `{"DBZ": {"units": "1"}}`},
		"a name for each dimension":    {"dataset_dims": `{"DBZH": ["y"]}`},
		"tell them apart":              {"dataset_dims": `{"DBZH": ["x", "y"]}`},
		"needs a name without a slash": {"datasets": "a/b=dataset1/data1/data"},
		"give only one":                {"datasets": "data", "variables": "data"},
	} {
		if got := outline("odim/bytes.h5", given); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %q", given, got, want)
		}
	}
}

func TestGivenAttributesUnpackTheValues(t *testing.T) {
	given := options{"datasets": "rain=a/hard", "attributes": `{"rain": {"scale_factor": 0.5, "_FillValue": 7}}`}
	content, err := ingestortest.Read(new(Product), samples+"formats/links_latest.h5", given)
	if err != nil || fmt.Sprint(content.Arrays["rain"].Values) != "[0 NaN 7]" {
		t.Errorf("got %v, %v", content, err)
	}
}

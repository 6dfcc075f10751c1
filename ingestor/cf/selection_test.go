package cf_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/ingestor/ingestortest"
)

func selectable() *ingestor.Dataset {
	variable := func(name, dims string, attrs ingestor.Attrs) *ingestor.Variable {
		names := strings.Fields(dims)
		return ingestor.NewVariable(name, names, slices.Repeat([]int{1}, len(names)), []int8{0}, attrs)
	}
	broken := variable("bins", "", nil)
	broken.Unsupported = errors.New("it has a compound type")
	return &ingestor.Dataset{
		Attrs: ingestor.Attrs{"start": "2024-01-01"},
		Variables: []*ingestor.Variable{
			variable("x", "x", ingestor.Attrs{"bounds": "x_bounds"}), variable("x_bounds", "x two", nil),
			variable("crs", "", nil), variable("height", "", nil), variable("time", "", nil), variable("stamp", "", nil),
			variable("sst", "x", ingestor.Attrs{"grid_mapping": "crs: x", "coordinates": "height"}),
		},
		Groups: []*ingestor.Dataset{
			{Name: "inner", Variables: []*ingestor.Variable{variable("ice", "x", nil), variable("sst", "", nil)}},
			{Name: "binned", Variables: []*ingestor.Variable{broken}},
		},
	}
}

// selected lists what the options keep, or gives the error.
func selected(options map[string]any) string {
	selection := new(cf.Selection)
	if _, err := ingestortest.Start(selection, options); err != nil {
		return err.Error()
	}
	dataset, err := selection.Apply(selectable())
	if err != nil {
		return err.Error()
	}
	content, err := ingestortest.Load(ingestor.Data{Dataset: dataset})
	if err = errors.Join(err, selection.CheckNames()); err != nil {
		return err.Error()
	}
	return strings.Join(slices.Sorted(maps.Keys(content.Arrays)), " ")
}

func TestSelectionKeepsWhatItsVariablesNeed(t *testing.T) {
	for want, options := range map[string]map[string]any{
		"crs height sst time x x_bounds":                            {"variables": "/sst"},
		"crs inner/sst sst time x x_bounds":                         {"variables": "sst", "drop_variables": "height"},
		"inner/sst time":                                            {"variables": "inner/sst"},
		"ice sst time x x_bounds":                                   {"group": "inner"},
		"crs height sst stamp time x x_bounds":                      {"drop_variables": "inner,bins"},
		"variables: there is no variable 'ic'; did you mean 'ice'?": {"variables": "sst,ic"},
		"nothing is selected: variables: there is no variable 'sat'; did you mean 'sst'?":                               {"variables": "sat"},
		"drop_variables: there is no variable 'cr'; did you mean 'crs'?":                                                {"drop_variables": "bins,cr"},
		"group: there is no group 'iner'; did you mean '/inner'?":                                                       {"group": "iner"},
		"variable binned/bins cannot be stored: it has a compound type; leave it out with --drop-variables binned/bins": {},
	} {
		if got := selected(options); got != want {
			t.Errorf("%v: got %q, want %q", options, got, want)
		}
	}
}

func TestSelectionKeepsWhatTimeFromNames(t *testing.T) {
	for source, kept := range map[string]func(*ingestor.Dataset) bool{
		"variable:stamp":  func(d *ingestor.Dataset) bool { return d.Variable("stamp") != nil },
		"attribute:start": func(d *ingestor.Dataset) bool { return d.Attrs["start"] != nil },
	} {
		selection := &cf.Selection{Group: "inner"}
		err := selection.Start(ingestortest.NewContext(map[string]any{"time_from": source}))
		if dataset, applyErr := selection.Apply(selectable()); err != nil || applyErr != nil || !kept(dataset) {
			t.Errorf("%s was lost: %v, %v", source, err, applyErr)
		}
	}
}

func TestOneFileOfASeriesMayLackASelectedVariable(t *testing.T) {
	selection, lacking := &cf.Selection{Variables: []string{"sst", "ice"}}, selectable()
	lacking.Groups = nil
	_, first := selection.Apply(lacking)
	_, second := selection.Apply(selectable())
	if err := errors.Join(first, second, selection.CheckNames()); err != nil {
		t.Error(err)
	}
}

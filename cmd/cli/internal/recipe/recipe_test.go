package recipe

import (
	"encoding/json"
	"fmt"
	_ "github.com/firecube/firecube/templates/cube"
	_ "github.com/firecube/firecube/templates/custom"
	"strings"
	"testing"
)

const (
	input  = "inputs: {a: {format: netcdf, path: in}}\n"
	output = "outputs: {out: {format: zarr, path: out}}\n"
)

func faultsOf(text string) string {
	_, faults := parse([]byte(text))
	var lines []string
	for _, fault := range faults {
		lines = append(lines, fmt.Sprintf("%d %v", fault.Line, fault))
	}
	return strings.Join(lines, "\n")
}

func aliasBomb() string {
	text := "x-0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		text += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	return text
}

func entries(n int) (text string) {
	for i := range n {
		text += fmt.Sprintf("  in%d: {format: zarr, path: in%[1]d}\n", i)
	}
	return text
}

var faulty = [][2]string{
	{"", "1 the recipe has no inputs\n1 the recipe has no outputs"},
	{"- a", "1 want inputs and outputs"},
	{input + output + "transforms: []", "3 'transforms' is not a key of a recipe; did you mean 'transform'?"},
	{input + output + input, "3 'inputs' is given twice, first on line 1"},
	{input + output + "---\n" + input, "4 a second YAML document"},
	{"inputs:\n  format: netcdf\n" + output, "2 inputs: each of the inputs needs a name"},
	{"inputs:\n  a:\u00a0x\n  b: y", "2 this is not valid YAML: a no-break space"},
	{"inputs:\n\ta: 1", "2 this is not valid YAML: indent with spaces"},
	{"options:\n  path_pattern: {member}/*.nc", "2 this is not valid YAML: a pattern that starts with { or * needs quotes"},
	{"inputs:\n  a:\n    path: {{ env.HOME }}/x", "3 this is not valid YAML: a value that starts with {{ needs quotes"},
	{output + "inputs:\n  a:\n    format: netcdf\n    path: '{{ env.NOT_SET_HERE }}'", "5 the environment variable NOT_SET_HERE is not set"},
	{output + "inputs: {a: {format: netcdf, path: '{{ HOME }}'}}", "2 {{ HOME }} is not of the form"},
	{input + "outputs:\n  out:\n    mode: ovewrite", "3 outputs.out: 'format' is missing\n4 outputs.out: 'ovewrite' is not a mode"},
	{input + "outputs: {out: {format: zarr}}", "2 outputs.out: 'path' is missing"},
	{input + "outputs: {out: {format: zarr, path: x, from: b}}", "from: 'b' is no input"},
	{"inputs: {a: {format: x}, b: {format: x}}\noutputs: {a: {format: zarr, path: x}}", "1 inputs.b: no output takes this input"},
	{"inputs: {a: {format: x}, b: {format: x, side: true}}\n" + output, "inputs.b: a side input needs a transform"},
	{input + output + "transform:\n- select\n- type: subset\n  ranges: {}", "6 transform[1]: 'ranges' is not a key of a step"},
	{input + output + "transform: {type: select, on: aa}", "3 transform: on: 'aa' is neither an input nor an output; did you mean 'a'?"},
	{input + "outputs: {out: {format: zarr, path: x, replace_where: time > 3}}", "replace_where: want a range of times"},
	{input + "outputs: {out: {format: zarr, path: x, replace_where: [2024-02-01, 2024-01-01]}}", "ends before it starts"},
	{input + "outputs: {out: {format: zarr, path: x, replace_where: [01/02/2024, null]}}", "'01/02/2024' is not a time"},
	{"a: &a [*a]", "too deeply nested"},
	{"inputs:\n" + entries(300) + "outputs:\n" + strings.ReplaceAll(entries(300), "in", "out"), "pairs of an input and an output"},
	{aliasBomb(), "too large"},
	{strings.Repeat("#", maxSize+1), "too large"},
}

func TestFaultsComeWithTheirLines(t *testing.T) {
	for _, test := range faulty {
		if got := faultsOf(test[0]); !strings.Contains(got, test[1]) {
			t.Errorf("%.200q:\n got %s\nwant %s", test[0], got, test[1])
		}
	}
}

func mustParse(t *testing.T, text string) []Output {
	t.Helper()
	outputs, err := parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return outputs
}

func TestValuesStayAsTheyWereTyped(t *testing.T) {
	t.Setenv("TRICKY", "a: b\n{{ env.N }} # \"")
	t.Setenv("N", "16")
	outputs := mustParse(t, output+`
x-base: &base {format: netcdf, code: 1, kept: true}
inputs:
  a:
    <<: *base
    code: 007
    version: 1.10
    day: 2024-01-31
    country: no
    token: "x{{ env.TRICKY }}"
    sizes: {bare: {{ env.N }}, quoted: "{{env.N}}"}
`)
	got, _ := json.Marshal(outputs[0].Runs[0].Input.Params)
	want := `{"code":"007","country":"no","day":"2024-01-31","kept":true,"sizes":{"bare":16,"quoted":"16"},` +
		`"token":"xa: b\n{{ env.N }} # \"","version":1.10}`
	if string(got) != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestOutputsPairWithInputs(t *testing.T) {
	var got []string
	for _, output := range mustParse(t, `
inputs: {a: {format: x}, b: {format: x}, mask: {format: x, side: yes}}
transform: masking
outputs: {b: {format: w}, all: {format: w}, chosen: {format: w, from: [b, a]}, a: {format: w, from: b}}`) {
		for _, run := range output.Runs {
			got = append(got, fmt.Sprint(run.Input.Label, labels(run.Sides), ">", output.Name))
		}
	}
	if want := "[b[mask]>b a[mask]>all b[mask]>all b[mask]>chosen a[mask]>chosen b[mask]>a]"; fmt.Sprint(got) != want {
		t.Errorf(" got %v\nwant %s", got, want)
	}
}

func TestSpellingsOfATimeRange(t *testing.T) {
	for text, want := range map[string]string{
		"2024-01-01 06:00 / 2024-01-02":    "2024-01-01 06:00:2024-01-02",
		"[2024-02-30, null]":               "2024-02-30:",
		"[2023, 2024]":                     "2023:2024",
		"{end: 2024-1-2, start: 2024-1-1}": "2024-1-1:2024-1-2",
	} {
		if got := mustParse(t, input+"outputs:\n out:\n  format: zarr\n  path: x\n  replace_where: "+text)[0].Replace.String(); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(input + output + "transform: {type: select, params: {variables: [a]}}")
	for _, test := range faulty[:len(faulty)-3] {
		f.Add(test[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		outputs, faults := parse([]byte(text))
		for _, fault := range faults {
			if fault.Line < 1 {
				t.Errorf("a fault has no line: %v", fault)
			}
		}
		if faults == nil && (len(outputs) == 0 || len(outputs[0].Runs) == 0) {
			t.Error("a valid recipe does nothing")
		}
	})
}

package optionflag

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/firecube/firecube/ingestor/host"
)

type options struct {
	Step   string                     `option:"time_step"`
	Fast   bool                       `option:"fast"`
	Names  []string                   `option:"names"`
	Chunks map[string]int             `option:"chunks"`
	Texts  map[string]string          `option:"texts"`
	Fills  map[string]json.Number     `option:"fills"`
	Dims   map[string][]string        `option:"dims"`
	Open   map[string]any             `option:"open"`
	Raw    map[string]json.RawMessage `option:"raw"`
	Nested map[string]map[string]any  `option:"nested"`
	Made   map[string]made            `option:"made"`
}

type made map[string]string

func (made) MainKey() string { return "how" }

func (m *made) UnmarshalJSON(text []byte) error {
	var how string
	if json.Unmarshal(text, &how) != nil {
		return json.Unmarshal(text, (*map[string]string)(m))
	}
	*m = made{"how": how}
	return nil
}

func flagsInto(values map[string]any) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	for _, option := range host.DescribeOptions(&options{}) {
		flags.AddFlag(New(option, func(setting string) error {
			key, text, _ := strings.Cut(setting, "=")
			values[key] = text
			return nil
		}))
	}
	return flags
}

func parse(args ...string) (got options, err error) {
	values := map[string]any{}
	if err := flagsInto(values).Parse(args); err != nil {
		return got, err
	}
	return got, host.DecodeOptions("test", values, &got)
}

func TestFlagsSetOptions(t *testing.T) {
	for line, want := range map[string]options{
		"--time-step 1d --time-step 1d --fast": {Step: "1d", Fast: true},
		"--fast=no --names a,b --names c":      {Names: []string{"a", "b", "c"}},
		`--names ["a,b"] --chunks {"x":1}`:     {Names: []string{"a,b"}, Chunks: map[string]int{"x": 1}},
		"--chunks x=1,y=-1 --chunks z=3":       {Chunks: map[string]int{"x": 1, "y": -1, "z": 3}},
		"--texts a=1 --texts b=f(u,v=2)":       {Texts: map[string]string{"a": "1", "b": "f(u,v=2)"}},
		"--fills a=18446744073709551615":       {Fills: map[string]json.Number{"a": "18446744073709551615"}},
		"--dims a=y,1":                         {Dims: map[string][]string{"a": {"y", "1"}}},
		`--open a=1 --open b=007 --open c="1"`: {Open: map[string]any{"a": 1.0, "b": "007", "c": "1"}},
		"--raw a=x,y --raw b=1.10":             {Raw: map[string]json.RawMessage{"a": []byte(`"x,y"`), "b": []byte("1.10")}},
		`--nested a=x=1 --nested b:c={"y":2} --nested a=p:q=u=v`: {
			Nested: map[string]map[string]any{"a": {"x": 1.0, "p:q": "u=v"}, "b:c": {"y": 2.0}},
		},
		"--made a=u==1 --made a=units=1": {Made: map[string]made{"a": {"how": "u==1", "units": "1"}}},
		"--made a=u=1":                   {Made: map[string]made{"a": {"how": "u=1"}}},
		"--nested a=units=1 --nested a=range=0,1.5 --nested a=(x)==1,000": {
			Nested: map[string]map[string]any{"a": {"units": "1", "range": []any{0.0, 1.5}, "(x)": "=1,000"}},
		},
		"--raw units=null": {Raw: map[string]json.RawMessage{"units": []byte("null")}},
		"--texts none":     {},
	} {
		if got, err := parse(strings.Fields(line)...); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: %v %s", line, err, cmp.Diff(want, got))
		}
	}
}

func TestBadFlagsNameTheWayOut(t *testing.T) {
	for line, want := range map[string]string{
		"--time-step 1h --time-step 1d": "give the flag once",
		"--texts degC":                  "want KEY=VALUE",
		"--nested a=1":                  "want a=NAME=VALUE",
		"--nested a={} --nested a=x=1":  "each part as a=NAME=VALUE",
		"--chunks x=many":               "want a number for x",
		"--chunks x=1.5":                "want a whole number for x",
		`--names ["a"] --names b`:       "only once",
		`--texts a=b --texts {"":}`:     "only once",
	} {
		if _, err := parse(strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestErrorsStartWithTheFlagsThatWereTyped(t *testing.T) {
	flags := flagsInto(map[string]any{})
	flags.AddFlag(New(host.Option{Name: "hook.url", Type: "text"}, func(string) error { return nil }))
	if err := flags.Parse(strings.Fields("--time-step 1d --fast --names a --hook.url x")); err != nil {
		t.Fatal(err)
	}
	for message, want := range map[string]string{
		"a.nc: time_step=1d: too long":          "a.nc: --time-step 1d: too long",
		"names: time_step: bad\nfast=x: bad":    "--names: time_step: bad\nfast=x: bad",
		"fast=true: bad":                        "--fast=true: bad",
		"time_step=1d.nc: a file's name":        "time_step=1d.nc: a file's name",
		"url: want an address":                  "--hook.url: want an address",
		"'names' is not a setting of 'csv'":     "--names is not a setting of 'csv'",
		"chunks: its flag was not typed":        "chunks: its flag was not typed",
		"a.nc: time_step differs from the cube": "a.nc: time_step differs from the cube",
		"names.nc: 'names' is no column":        "names.nc: 'names' is no column",
	} {
		if got := Respell(message, "", flags); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFileNamedLikeAKeyKeepsItsName(t *testing.T) {
	flags := flagsInto(map[string]any{})
	if err := flags.Parse([]string{"--names", "a"}); err != nil {
		t.Fatal(err)
	}
	if got := Respell("names: it is empty", "names", flags); got != "names: it is empty" {
		t.Error(got)
	}
}

func FuzzRespellLeavesAloneWhatNamesNoFlag(f *testing.F) {
	f.Add("a.nc: names=a: bad\n'names' needs --fast")
	flags := flagsInto(map[string]any{})
	if err := flags.Parse([]string{"--names", "a"}); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if got := Respell(message, "", flags); got != message && !strings.Contains(message, "names") {
			t.Errorf("%q became %q", message, got)
		}
	})
}

func FuzzWordsMeanWhatTheOptionDoes(f *testing.F) {
	for _, seed := range []string{
		"true", "a,b", `{"a":"x=1,y"}`, `{"a":"1"}`, `{"a=b":"c"}`, `{"a":1,"b":2}`, `{"a":["y"]}`,
		`{"a":{"x":"1","y":2},"b":{}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, option := range host.DescribeOptions(&options{}) {
			_, _ = parse("--"+Name(option.Name), text) // No text may cause a panic.
			_, _ = parse("--"+Name(option.Name), text, "--"+Name(option.Name), "a="+text)
			var want options
			if host.DecodeOptions("test", map[string]any{option.Name: text}, &want) != nil {
				continue
			}
			words := Words(flagsInto(nil).Lookup(Name(option.Name)), option.Name, text)
			if got, err := parse(words...); err != nil || !cmp.Equal(got, want) {
				t.Errorf("%q: %v %s", words, err, cmp.Diff(want, got))
			}
		}
	})
}

package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/host"
)

var options = map[string]host.Option{
	"variables": {Type: "list", Shapes: host.ShapesSelection},
	"drop":      {Type: "list", Shapes: host.ShapesExclusion},
	"filter":    {Type: "text", Shapes: host.ShapesConditions},
	"bits":      {Type: "int", Shapes: host.ShapesValues, ZeroIsUnset: true},
	"types":     {Type: "map", Shapes: host.ShapesReading},
	"skip":      {Type: "int", Shapes: host.ShapesHint},
	"name":      {Type: "text", Shapes: host.ShapesName, Default: "band"},
}

type product struct{ chunkmanager.State }

func newProduct() *product {
	return &product{chunkmanager.State{Items: map[string]*chunkmanager.Item{}, Documents: map[string]json.RawMessage{}}}
}

// ingest takes items, options and "force", as the engine would. It returns the settings used and the items written.
func (p *product) ingest(command string) (used Set, written []ingestor.Item, err error) {
	run := Run{Set: Set{Values: map[string]Setting{}}, Given: map[string]bool{}, ByVariable: true}
	var listed []ingestor.Item
	for word := range strings.FieldsSeq(command) {
		switch key, value, isOption := strings.Cut(word, "="); {
		case word == "force":
			run.Forced = true
		case !isOption:
			listed = append(listed, ingestor.Item{URI: word, Name: word})
		default:
			run.Given[key], run.Values[key] = true, Setting{options[key].Shapes, options[key].Normalize(value)}
		}
	}
	maps.DeleteFunc(run.Values, func(_ string, s Setting) bool { return s.Value == "" })
	memory, _ := Recall(&p.State)
	completion, err := memory.Complete(run)
	if err != nil {
		return used, nil, err
	}
	maps.Copy(run.Values, completion.Values)
	review, commit := memory.Review(run), chunkmanager.Commit{Batch: "b"}
	for _, item := range listed {
		if record := p.Items[item.URI]; record == nil || run.Forced || review.Lacks(record) {
			written = append(written, item)
			commit.Items = append(commit.Items, chunkmanager.Item{URI: item.URI, Name: item.Name, Batch: "b"})
		}
	}
	if err := review.Check(&p.State, listed, written); err != nil {
		return used, nil, err
	}
	review.Stamp(&p.State, &commit)
	maps.Copy(p.Documents, commit.Documents)
	for _, record := range commit.Items {
		p.Items[record.URI] = &record
	}
	return run.Set, written, nil
}

func TestLastRunOfAHistory(t *testing.T) {
	for history, want := range map[string]string{
		"a bits=7; a b":                         "1 with --bits 7",
		"a; b bits=0":                           "1 with ",
		"a bits=7; b bits=9":                    "To go on as before, give --bits 7.",
		"a; b bits=9":                           "To go on as before, leave --bits out.",
		"a b bits=7; a force bits=9":            "b was ingested with --bits 7",
		"a b bits=7; a b force bits=9; c":       "1 with --bits 9",
		"a variables=t bits=7; a variables=u":   "1 with --bits 7 --variables u",
		"a variables=t; a variables=u; a b":     "1 with --variables t,u",
		"a drop=x,y; a drop=y; b":               "1 with --drop y",
		"a; b drop=x; a b c":                    "1 with ",
		"a variables=t; b drop=x; a b drop=x":   "0 with --drop x --variables t",
		"a filter=n=t,l=5; a filter=l=5,n=u; b": "1 with --filter l=5,n=t/u",
		"a filter=n=t,l=5; b filter=n=u,l=8; c": "and data that was read with",
		"a skip=2; b":                           "1 with --skip 2",
		"a skip=2; b skip=3; c":                 "1 with ",

		`a types={"x":"int"}; b types={"y":"text","x":"int"}; c`: "1 with --types x=int --types y=text",
		`a types={"x":"int"}; b types={"x":"text"}`:              `give --types x=int.`,

		"a name=red bits=7; b name=blue; c name=red":                        "1 with --bits 7 --name red",
		"a variables=t bits=7; a variables=u bits=9; b variables=t":         "1 with --bits 7 --variables t",
		"a variables=t bits=7; a variables=u bits=9; b":                     "and data that was read with",
		"a variables=g bits=7; a variables=g/t bits=9":                      "a was ingested with --bits 7",
		"a bits=7; a force variables=t bits=9; b variables=t":               "1 with --bits 9 --variables t",
		"a variables=t,u; a force variables=t bits=9; b variables=u bits=9": "a was ingested with no --bits",

		"a variables=t,u; a force variables=t bits=9; a force variables=u bits=9; b": "1 with --bits 9 --variables t,u",
	} {
		p, got, refused := newProduct(), "", false
		for command := range strings.SplitSeq(history, ";") {
			used, written, err := p.ingest(command)
			spelled := Completion{Values: used.Values}.Spell(func(host.Shapes) bool { return true })
			if got, refused = fmt.Sprintf("%d with %s", len(written), spelled), err != nil; refused {
				got = err.Error()
			}
		}
		if got != want && (!refused || !strings.Contains(got, want)) {
			t.Errorf("%s:\n got %s\nwant %s", history, got, want)
		}
	}
}

// Whatever runs are tried, all items hold a variable with one rounding,
// and a run that succeeds stores all that it names.
func TestRandomRunsNeverMixSettings(t *testing.T) {
	names := []string{"t", "u", "v"}
	for seed := range uint64(300) {
		random, p := rand.New(rand.NewPCG(seed, 0)), newProduct()
		some := func(all ...string) []string {
			return slices.DeleteFunc(slices.Clone(all), func(string) bool { return random.IntN(2) == 0 })
		}
		bits, commands := map[[2]string]string{}, ""
		for range 12 {
			items, asked := some("a", "b", "c"), some(names...)
			words := slices.Concat(items, some("force", fmt.Sprint("bits=", random.IntN(3))))
			if len(asked) > 0 {
				words = append(words, "variables="+strings.Join(asked, ","))
			}
			commands += strings.Join(words, " ") + "; "
			used, written, err := p.ingest(strings.Join(words, " "))
			if err != nil {
				continue
			}
			for _, name := range names {
				if !used.selection().covers(selection{{key: "variables"}: {name}}) {
					continue
				}
				for _, item := range written {
					bits[[2]string{item.URI, name}] = "bits " + used.Values["bits"].Value
				}
			}
			for _, name := range names {
				found := map[string]bool{}
				for _, item := range []string{"a", "b", "c"} {
					stored := bits[[2]string{item, name}]
					if stored == "" && slices.Contains(items, item) && slices.Contains(asked, name) {
						t.Fatalf("%s%s lacks %s", commands, item, name)
					}
					found[stored] = true
				}
				if delete(found, ""); len(found) > 1 {
					t.Fatalf("%s%s is stored with %v", commands, name, found)
				}
			}
		}
	}
}

func FuzzLoggedSettings(f *testing.F) {
	f.Add(`{"values":{"filter":{"shapes":"conditions","value":"n!=t,l=5/8"},"types":{"shapes":"reading","value":"{\"x\":[1]}"}}}`)
	f.Add(`{"values":{"variables":{"shapes":"selection","value":"[\"t\"]"}}}`)
	f.Fuzz(func(_ *testing.T, document string) {
		p := newProduct()
		p.Items["a"], p.Documents[documentPrefix+"1"] = &chunkmanager.Item{URI: "a", Settings: "1"}, []byte(document)
		if _, err := Recall(&p.State); err == nil {
			_, _, _ = p.ingest(`a b variables=u types={"x":2}`)
			_, _, _ = p.ingest("c")
		}
	})
}

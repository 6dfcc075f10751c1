package cube_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/storage/memory"
	"github.com/firecube/firecube/templates/cube/model"
)

// soundLog is the log of a cube with slots, in which the item "a" has lost a variable at one time to the item "b".
func soundLog(f *testing.F) *chunkmanager.State {
	store := memory.New()
	a := newFile("a", hours(0, 1, 3),
		variable("v", "time=3 x=2", nil, 1.0, 2, 3, 4, 5, 6), variable("w", "time=3", nil, 7.0, 8, 9))
	b := newFile("b", hours(1), variable("w", "time=1", nil, 10.0))
	for _, item := range []file{a, b} {
		if err := ingest(store, options{"time_step": "1h", "on_overlap": "replace"}, item); err != nil {
			f.Fatal(err)
		}
	}
	manager, err := chunkmanager.Open(f.Context(), store)
	if err != nil {
		f.Fatal(err)
	}
	return manager.State()
}

// An item's holdings are refused, or else they are written and read back unchanged.
func FuzzHoldings(f *testing.F) {
	const uri = "test:a"
	sound := soundLog(f)
	for _, item := range sound.Items {
		f.Add([]byte(item.Detail))
	}
	f.Add([]byte(`[{"arrays":[0,3],"steps":[[[0,0,2,3600000000000]]]}]`)) // format 1
	f.Add([]byte(`[{"arrays":[0,9],"boxes":{"1":[{"Start":[0],"Shape":[]}]},"steps":[]}]`))
	f.Add([]byte(`[{"footprint":"unknown","origin":"detached","steps":[[[0,0]],[[5,0]]]}]`))
	cube, err := model.Outline(sound)
	if err != nil {
		f.Fatal(err)
	}
	recording := func(detail []byte, documents model.Documents) *chunkmanager.State {
		state, item := sound.WithDocuments(documents), *sound.Items[uri]
		item.Detail = detail
		state.Items = maps.Clone(sound.Items)
		state.Items[uri] = &item
		return state
	}
	f.Fuzz(func(t *testing.T, detail []byte) {
		state := recording(detail, nil)
		_, _ = model.Load(state) // it must not panic
		records := model.NewRecords(state, cube)
		holdings, err := records.Holdings(uri)
		if err != nil {
			return
		}
		documents := model.Documents{}
		written, err := records.Detail(holdings, documents)
		must(t, err)
		again, err := model.NewRecords(recording(written, documents), cube).Holdings(uri)
		must(t, err)
		same := func(a, b model.Holding) bool {
			return a.ID() == b.ID() && a.Origin == b.Origin && slices.Equal(a.On(0), b.On(0))
		}
		if !slices.EqualFunc(holdings, again, same) {
			t.Fatalf("%s was written as %s, which reads as other holdings", detail, written)
		}
	})
}

// Whatever one of the log's documents holds, the cube is refused, or else it can be used and logged again.
func FuzzDocuments(f *testing.F) {
	sound := soundLog(f)
	for name, document := range sound.Documents {
		f.Add(name, []byte(document))
	}
	f.Fuzz(func(t *testing.T, name string, document []byte) {
		if !json.Valid(document) { // the entry that holds it would have been refused
			return
		}
		state := sound.WithDocuments(model.Documents{name: document})
		cube, err := model.Load(state)
		if err != nil {
			return
		}
		for number, axis := range cube.Axes {
			if axis.Grid != nil {
				axis.Grid.In(axis.Calendar).Has(cube.Start.Time) // it must not panic
			}
			if cube.Timelines[number].Len() != cube.Lengths[number] {
				t.Fatalf("%s has %d steps and a length of %d", axis.Dim, cube.Timelines[number].Len(), cube.Lengths[number])
			}
		}
		documents, err := cube.Documents(state)
		must(t, err)
		_, err = model.Load(state.WithDocuments(documents))
		must(t, err)
	})
}

func TestAGridWithNoStepIsDamage(t *testing.T) {
	logged := state(t, filled(t, options{"time_step": "1h"}, series("a", []float64{0}, 1)))
	layout := bytes.Replace(logged.Documents["cube/layout"], []byte(`"1h0m0s"`), []byte(`"0s"`), 1)
	_, err := model.Load(logged.WithDocuments(model.Documents{"cube/layout": layout}))
	refused(t, err, "damaged")
}

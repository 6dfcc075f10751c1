package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
	"github.com/firecube/firecube/ingestor"
	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/change"
	"github.com/firecube/firecube/templates/cube/intake"
	"github.com/firecube/firecube/templates/cube/model"
	"github.com/firecube/firecube/templates/cube/plan"
	"github.com/firecube/firecube/templates/cube/timeline"
	"github.com/firecube/firecube/templates/cube/view"
)

// bare is a reader of items that have no attributes. A plan for items that do not overlap reads no values.
type bare struct{ change.Reader }

func (bare) Attrs(_ *intake.Header, v *intake.Variable) (ingestor.Attrs, ingestor.DataType, error) {
	return nil, v.Form.Type, nil
}

func (bare) GroupAttrs(*intake.Header, string) (ingestor.Attrs, error) { return nil, nil }

// day is the header of an item with one step of a variable v.
func day(name string, number int64) *intake.Header {
	time := &intake.Variable{Dims: []string{"time"}, Shape: []int{1}}
	time.Path, time.Role, time.Timed, time.Form = "time", intake.Time, true, view.FormOf(ingestor.Int64, nil)
	v := &intake.Variable{Dims: []string{"time", "x"}, Shape: []int{1, 4}}
	v.Path, v.Timed, v.Form = "v", true, view.FormOf(ingestor.Float32, nil)
	steps := intake.Steps{Times: timeline.Times{{Seconds: number * 86400}}}
	return &intake.Header{
		Item:      &ingestor.Item{URI: name, Name: name},
		Structure: &intake.Structure{Groups: []string{""}, Variables: []*intake.Variable{time, v}},
		Axes:      []intake.Axis{{Dim: "time", Calendar: cf.Standard, Steps: steps}},
	}
}

func planFor(t *testing.T, cube *model.Cube, options plan.Options, headers ...*intake.Header) *plan.Plan {
	t.Helper()
	made, err := plan.Make(plan.Request{
		Options: options, Cube: cube, Records: model.NewRecords(&chunkmanager.State{}, cube), Headers: headers, Items: bare{},
		Reject:   func(_ ingestor.Item, err error) error { return err },
		Parallel: func(int, func(int, int) error) error { return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return made
}

func TestALateItemIsPlannedWithNoStore(t *testing.T) {
	cube := planFor(t, &model.Cube{}, plan.Options{}, day("third", 3), day("first", 1)).Outcome.After

	held := planFor(t, cube, plan.Options{}, day("second", 2), day("fourth", 4))
	if len(held.Held) != 1 || held.Held[0].Item.Name != "second" || !slices.Equal(held.Outcome.After.Lengths, []int{3}) {
		t.Fatalf("held %v, with the lengths %v", held.Held, held.Outcome.After.Lengths)
	}

	inserted := planFor(t, cube, plan.Options{InsertLate: true}, day("second", 2))
	set, err := inserted.Batches[0].Changes(cube, model.NewRecords(&chunkmanager.State{}, cube), nil)
	if err != nil {
		t.Fatal(err)
	}
	if writes := set.Array("v").Writes; len(writes) != 1 || writes[0].Steps != (model.StepRange{From: 1, To: 2}) {
		t.Fatalf("the writes are %+v", writes)
	}
	if effects := strings.Join(inserted.Effects, " "); !strings.HasPrefix(effects, "Moves 1 step (1970-01-04") {
		t.Fatalf("the effects are %q", effects)
	}
}

package flatten

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func stations(counts ...int32) *ingestor.Dataset {
	profile, obs := []string{"profile"}, []string{"obs"}
	return &ingestor.Dataset{Variables: []*ingestor.Variable{
		ingestor.NewTextVariable("name", []string{"station"}, []int{2}, []string{"a", "b"}, nil),
		ingestor.NewVariable("of", profile, []int{2}, []int32{1, 0}, ingestor.Attrs{"instance_dimension": "station"}),
		ingestor.NewVariable("count", profile, []int{2}, counts, ingestor.Attrs{"sample_dimension": "obs"}),
		ingestor.NewVariable("heat", obs, []int{4}, []int16{1, 2, 3, 99}, ingestor.Attrs{"valid_max": int16(9)}),
	}}
}

func TestObservationsGetTheirProfilesStation(t *testing.T) {
	masked := map[string]int{}
	records, err := Options{Masked: func(column string, cells int) { masked[column] += cells }}.Records(stations(2, 1))
	if err != nil || !records.Next() {
		t.Fatal(err)
	}
	defer records.Release()
	if names := fmt.Sprint(records.RecordBatch().Column(0)); names != `["b" "b" "a"]` || masked["heat"] != 1 {
		t.Errorf("the names are %s, and the masked cells %v", names, masked)
	}
}

func TestCountsBeyondTheSamplesAreRefused(t *testing.T) {
	if _, err := (Options{}).Records(stations(2, 3)); !strings.Contains(fmt.Sprint(err), "count holds 3 at index 1") {
		t.Error(err)
	}
}

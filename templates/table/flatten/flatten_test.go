package flatten

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func profiles() *ingestor.Dataset {
	return &ingestor.Dataset{Variables: []*ingestor.Variable{
		ingestor.NewTextVariable("ship", nil, nil, []string{"Argo"}, nil),
		ingestor.NewVariable("time", []string{"cast"}, []int{2}, []float64{0.5, math.NaN()}, ingestor.Attrs{"units": "days since 2024-01-01"}),
		ingestor.NewVariable("day", []string{"cast"}, []int{2}, []int32{59, 0}, ingestor.Attrs{"units": "days since 2023-01-01", "calendar": "360_day"}),
		ingestor.NewVariable("id", []string{"cast"}, []int{2}, []int64{1<<62 + 1, -1}, ingestor.Attrs{"_FillValue": int64(-1)}),
		ingestor.NewVariable("heat", []string{"level", "cast"}, []int{2, 2}, []int16{1, 2, 3, -9}, ingestor.Attrs{"scale_factor": 0.5, "_FillValue": int16(-9)}),
		ingestor.NewTextVariable("pilot", []string{"cast"}, []int{2}, []string{"none", "Ada"}, ingestor.Attrs{"_FillValue": "none"}),
		ingestor.NewVariable("steps", []string{"history"}, []int{1}, []int8{1}, nil),
	}}
}

func TestVariablesAreDecodedAndSpreadOverTheRows(t *testing.T) {
	dataset, closed := profiles(), false
	dataset.Release = func() error { closed = true; return nil }
	records, err := Options{RowDims: []string{"cast", "level"}}.Records(dataset)
	if err != nil || !records.Next() {
		t.Fatal(err)
	}
	var got []string
	for _, column := range records.RecordBatch().Columns() {
		var values []string
		for row := range column.Len() {
			values = append(values, column.ValueStr(row))
		}
		got = append(got, strings.Join(values, " "))
	}
	want := []string{
		"Argo Argo Argo Argo",
		"2024-01-01T12:00:00Z 2024-01-01T12:00:00Z (null) (null)",
		"2023-02-30T00:00:00 2023-02-30T00:00:00 2023-01-01T00:00:00 2023-01-01T00:00:00",
		"4611686018427387905 4611686018427387905 (null) (null)",
		"0.5 1.5 1 (null)",
		"(null) (null) Ada Ada",
	}
	if records.Release(); !slices.Equal(got, want) || !closed {
		t.Errorf("closed: %v, columns:\n%s", closed, strings.Join(got, "\n"))
	}
}

func TestUnclearRowsAreRefusedWithTheChoices(t *testing.T) {
	for dims, want := range map[string]string{
		"": "--row-dims level,cast or --row-dims history", "casts": "did you mean 'cast'", "level": "another dimension",
	} {
		if _, err := (Options{RowDims: strings.Fields(dims)}).Records(profiles()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("row_dims=%s gave %v", dims, err)
		}
	}
}

func TestRegionsCoverAnArrayInOrder(t *testing.T) {
	for _, limit := range []int{1, 3, 7, 20, 1000} {
		next := 0
		for region := range ingestor.Slabs([]int{3, 4, 5}, limit) {
			if start := region.Start[0]*20 + region.Start[1]*5 + region.Start[2]; start != next || region.Len() > limit {
				t.Fatalf("limit %d: %v follows %d elements", limit, region, next)
			}
			next += region.Len()
		}
		if next != 60 {
			t.Errorf("limit %d: %d elements", limit, next)
		}
	}
}

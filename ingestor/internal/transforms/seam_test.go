package transforms

import (
	"fmt"
	"testing"

	"github.com/firecube/firecube/ingestor"
)

func TestARangeAcrossTheSeamAscends(t *testing.T) {
	for _, c := range []struct {
		lons                 []float32
		within, want, wanted string
	}{
		{[]float32{0, 15, 30, 180, 330, 345}, "[-15, 30]", "[-15 0 15 30]", "[5 0 1 2]"},
		{[]float32{0, 15, 30, 180, 330, 345}, "[345, 15]", "[345 360 375]", "[5 0 1]"},
		{[]float32{-180, -170, 0, 170}, "[170, -170]", "[170 180 190]", "[3 0 1]"},
		{[]float32{0, 90, 180, 270, 360}, "[-90, 90]", "[-90 0 90]", "[3 0 1]"},
		{[]float32{270, 180, 90, 0}, "[-90, 90]", "[-90 0 90]", "[0 3 2]"},
		{[]float32{0.1, 180, 345.1}, "[-14.9, 0.1]", "[-14.9 0.1]", "[2 0]"},
		{[]float32{0, 15, 330, 345}, "[-30, -15]", "[330 345]", "[2 3]"},
	} {
		count, dims := len(c.lons), []string{"lon"}
		var columns []int16
		var edges []float64
		for i, lon := range c.lons {
			columns, edges = append(columns, int16(i)), append(edges, float64(lon)-1, float64(lon)+1)
		}
		attrs := ingestor.Attrs{"bounds": "edges", "valid_range": []float32{-180, 360}}
		got, err := apply("subset", `{"ranges": {"lon": `+c.within+`}}`, ingestor.Data{Dataset: &ingestor.Dataset{
			Variables: []*ingestor.Variable{
				ingestor.NewVariable("lon", dims, []int{count}, c.lons, attrs),
				ingestor.NewVariable("edges", []string{"lon", "side"}, []int{count, 2}, edges, nil),
				ingestor.NewVariable("column", dims, []int{count}, columns, nil),
			},
		}})
		if err != nil {
			t.Fatal(err)
		}
		var lons []float32
		for i, lon := range got.Arrays["lon"].Values {
			if west := got.Arrays["edges"].Values[2*i]; !(lon-1.001 < west && west < lon-0.999) {
				t.Errorf("%s: the cell at %v begins at %v", c.within, lon, west)
			}
			lons = append(lons, float32(lon))
		}
		if columns := got.Arrays["column"].Values; fmt.Sprint(lons) != c.want || fmt.Sprint(columns) != c.wanted {
			t.Errorf("%s of %v: got %v from the columns %v", c.within, c.lons, lons, columns)
		}
	}
}

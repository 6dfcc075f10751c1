package page

import (
	"math"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/geo"
)

func TestAGraticuleGoesRoundAPoleAndAcrossTheDateLine(t *testing.T) {
	polar := geo.Projection{Inverse: func(x, y float64) (lon, lat float64) {
		return math.Atan2(x, -y) * 180 / math.Pi, 90 - math.Hypot(x, y)
	}}
	side := ruler{low: -20.1, high: 20.3}
	var labels []string
	for _, line := range drawGraticule(frame{Across: side, Up: side}, polar) {
		labels = append(labels, line.Label)
		lon, lat := polar.Inverse(side.low+line.Left*0.404, side.high-line.Top*0.404)
		onMeridian := ruler{kind: geo.Longitude}.spell(math.Round(lon)) == line.Label
		if onParallel := (ruler{kind: geo.Latitude}).spell(math.Round(lat)) == line.Label; !onMeridian && !onParallel {
			t.Errorf("%s is drawn at %.1f, %.1f", line.Label, lon, lat)
		}
	}
	want := []string{"180°", "120°W", "60°W", "0°", "60°E", "120°E", "65°N", "70°N", "75°N", "80°N", "85°N"}
	if !slices.Equal(labels, want) {
		t.Errorf("got %v, want %v", labels, want)
	}
}

func TestFlagsHaveTheMeaningsThatCFGivesThem(t *testing.T) {
	meanings := []string{"low_battery", "offline", "calibrating"}
	for name, c := range map[string]struct {
		declared, masks []float64
		value           float64
		want            []string
	}{
		"values": {[]float64{0, 1, 2}, nil, 1, []string{"offline"}},
		"masks":  {nil, []float64{1, 2, 4}, 5, []string{"low battery", "calibrating"}},
		"both":   {[]float64{1, 4, 8}, []float64{1, 12, 12}, 9, []string{"low battery", "calibrating"}},
	} {
		if got := meaningsOf(c.value, c.declared, c.masks, meanings); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

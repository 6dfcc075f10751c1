package growth

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestTextsAreAppendedInTheOrderOfTheirNumbers(t *testing.T) {
	var items []*Labels
	for _, name := range []string{"r10i1", "r2i1", "r1i2", "r1i1"} {
		items = append(items, &Labels{Order: Unordered, List: []Label{{Text: name, IsText: true}}})
	}
	line, err := Lay([]Label{{Text: "r9i1", IsText: true}}, items, nil)
	got, _ := json.Marshal(line.Labels)
	if want := `["r9i1","r1i1","r1i2","r2i1","r10i1"]`; err != nil || string(got) != want {
		t.Fatalf("got %s and %v, want %s", got, err, want)
	}
}

// The spacing of one tile, rounded to float32, is too coarse to place a distant tile by.
func TestTilesInSinglePrecisionArePlacedFarFromTheFirst(t *testing.T) {
	const tiles, width = 300, 40
	var items []*Labels
	for tile := range tiles {
		labels := &Labels{Order: Lattice, Single: true}
		for i := range width {
			labels.List = append(labels.List, Label{Number: float64(float32(100.005 + 0.01*float64(tile*width+i)))})
		}
		items = append(items, labels)
	}
	line, err := Lay(nil, items, nil)
	if err != nil || len(line.Labels) != tiles*width {
		t.Fatalf("%d labels and %v", len(line.Labels), err)
	}
	for tile, labels := range items {
		if place := line.Places[labels]; place.Err != nil || place.Runs[0].Start != tile*width {
			t.Fatalf("tile %d is at %+v", tile, place)
		}
	}
}

func FuzzGridBounds(f *testing.F) {
	for _, seed := range []string{"union", "0,1,2,3", "[-10.5; 40; 3e2; 50]", "3,2,1,0", "nan,0,1,1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, bounds string) {
		x, y, err := Options{GridBounds: bounds}.Windows()
		if err == nil && x != nil && (!(x.Min <= x.Max) || !(y.Min <= y.Max)) {
			t.Fatalf("%q gives %v and %v", bounds, x, y)
		}
	})
}

func FuzzLabels(f *testing.F) {
	f.Add([]byte(`[1, 2.5, "r1", "", null]`))
	f.Fuzz(func(t *testing.T, document []byte) {
		var labels, again []Label
		if json.Unmarshal(document, &labels) != nil {
			return
		}
		written, err := json.Marshal(labels)
		if err != nil || json.Unmarshal(written, &again) != nil || !slices.Equal(labels, again) {
			t.Fatalf("%s comes back as %s: %v", document, written, err)
		}
	})
}

package timeline

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/cf"
)

func TestEvenlySpacedTimesAreOneSeries(t *testing.T) {
	times := Times{{Seconds: -1, Nanos: 5e8}, {Seconds: 0}, {Seconds: 0, Nanos: 5e8}, {Seconds: 7}, {Seconds: 1 << 40}}
	text, err := json.Marshal(times)
	if want := "[[-1,500000000,3,500000000],[7,0],[1099511627776,0]]"; err != nil || string(text) != want {
		t.Fatalf("got %s (%v), want %s", text, err, want)
	}
	var back Times
	if err := json.Unmarshal(text, &back); err != nil || !slices.Equal(back, times) {
		t.Errorf("read back %v (%v)", back, err)
	}
}

func FuzzTimesComeBackFromTheirJSON(f *testing.F) {
	for _, seed := range []string{"[]", "[[7,0]]", "[[-1,500000000,3,500000000],[7,0]]", "[[1,0,2,0]]", "[[2,0],[1,0]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var times, back Times
		uncountable := func(time cf.Time) bool { return !Countable(time) || time == cf.Missing }
		if json.Unmarshal([]byte(text), &times) != nil || slices.ContainsFunc(times, uncountable) {
			return
		}
		spelled := Spell(slices.Values(times))
		if err := json.Unmarshal(spelled, &back); err != nil || !slices.Equal(back, times) {
			t.Fatalf("%s comes back as other times from %s: %v", text, spelled, err)
		}
	})
}

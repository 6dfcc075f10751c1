package timeline

import (
	"encoding/json"
	"slices"
	"testing"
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

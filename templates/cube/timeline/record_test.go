package timeline

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/firecube/firecube/chunkmanager"
)

func TestEvenlySpacedTimesAreOneRun(t *testing.T) {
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

func FuzzHoldings(f *testing.F) {
	f.Add([]byte(`[{"arrays":[0,3],"boxes":{"1":[{"start":[0],"shape":[2]}]},"steps":[[[0,0,3,1000]],[]]}]`))
	f.Add([]byte(`[null,{"arrays":[1],"steps":[[[0,0,99999999999,1]]]}]`))
	f.Fuzz(func(t *testing.T, detail []byte) {
		holdings, _ := Holdings(&chunkmanager.Item{Detail: detail})
		for _, holding := range holdings {
			if len(holding.On(0)) > 1000 {
				t.Skip("too slow to be worth it")
			}
			var edits Edits
			edits.Add(Join, holding.Holder, holding.On(0))
			steps, _ := Timeline{}.Apply(edits)
			for _, time := range holding.On(0) {
				if _, found := steps.Find(time); !found {
					t.Fatalf("%v is not on the timeline", time)
				}
			}
		}
	})
}

package cf

import (
	"slices"
	"testing"
)

func FuzzLists(f *testing.F) {
	for _, text := range []string{"0-48/6,72", `["1", "3-5"]`, "30m-2h/15m", "0-4294967295"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if steps, _ := ParseList(text, ParseForecastStep); len(steps) > MaxListed || !slices.IsSorted(steps) {
			t.Errorf("%q gives the steps %v", text, steps)
		}
		members, _ := ParseList(text, ParseMember)
		if len(members) > MaxListed || len(members) > 0 && members[0] < 0 {
			t.Errorf("%q gives the members %v", text, members)
		}
	})
}

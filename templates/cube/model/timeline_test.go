package model

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/firecube/firecube/ingestor/cf"
	"github.com/firecube/firecube/templates/cube/timeline"
)

func someTimes(random *rand.Rand) (times timeline.Times) {
	first, stride := random.Int64N(30), 1+random.Int64N(3)
	for i := range random.Int64N(12) {
		times = append(times, cf.Time{Seconds: first + i*stride})
	}
	return times
}

type plainStep struct {
	holders []*Holder
	slot    bool
}

// editAtRandom applies the same edits to a timeline, and one step at a time to a map.
func editAtRandom(random *rand.Rand, line Timeline, want map[cf.Time]plainStep) (Timeline, StepRange) {
	var edits TimelineEdits
	edited := map[cf.Time]bool{}
	each := func(times timeline.Times, edit func(*plainStep)) timeline.Times {
		for _, time := range times {
			step := want[time]
			edit(&step)
			want[time], edited[time] = step, true
		}
		return times
	}
	uri := func() string { return string(rune('a' + random.IntN(3))) }
	leaving := uri()
	edits.Leave(leaving, each(someTimes(random), func(s *plainStep) {
		s.holders = slices.DeleteFunc(s.holders, func(h *Holder) bool { return h.URI == leaving })
	}))
	for range random.IntN(3) {
		holder := &Holder{URI: uri()}
		edits.Join(holder, each(someTimes(random), func(s *plainStep) { s.holders = append(s.holders, holder) }))
	}
	edits.Reserve(each(someTimes(random), func(s *plainStep) { s.slot = true }))
	each(slices.Collect(maps.Keys(edited)), func(s *plainStep) { s.slot = s.slot || len(s.holders) == 0 })
	return line.Apply(edits)
}

func TestEditsAndStretchesAgreeWithSingleSteps(t *testing.T) {
	for seed := range uint64(500) {
		random, want := rand.New(rand.NewPCG(seed, 0)), map[cf.Time]plainStep{}
		var before Timeline
		for range 5 {
			after, changed := editAtRandom(random, before, want)
			if times := slices.SortedFunc(maps.Keys(want), cf.Time.Compare); !slices.Equal(after.Times(), times) {
				t.Fatalf("seed %d: the times are %v, want %v", seed, after.Times(), times)
			}
			for at, step := range after.All() {
				if plain := want[step.Time]; step.Slot != plain.slot || !slices.Equal(step.Holders(), plain.holders) {
					t.Fatalf("seed %d: step %d is %v, want %v", seed, at, step, plain)
				}
				if (at < changed.From || at >= changed.To) && step != before.At(at) {
					t.Fatalf("seed %d: step %d has changed outside %v", seed, at, changed)
				}
			}
			checkStretches(t, after, before)
			before = after
		}
	}
}

func checkStretches(t *testing.T, after, before Timeline) {
	t.Helper()
	at := 0
	for _, stretch := range after.Stretches(after.Whole(), before) {
		if stretch.From != at || stretch.From < before.Len() && stretch.To > before.Len() {
			t.Fatalf("the stretch %v does not begin at %d, or crosses %d", stretch, at, before.Len())
		}
		for ; at < stretch.To; at++ {
			now := after.At(at)
			was, found := before.Find(now.Time)
			samePlace := found != stretch.IsNew() && (!found || was == at+stretch.Shift())
			sameHolders := now.holders == stretch.Now.holders && before.StepOf(now.Time).holders == stretch.Then.holders
			if !samePlace || !sameHolders {
				t.Fatalf("step %d does not belong in %v", at, stretch)
			}
		}
	}
	if at != after.Len() {
		t.Fatalf("the stretches end at %d of %d steps", at, after.Len())
	}
}

func TestAnAppendCopiesNoStoredTime(t *testing.T) {
	times := timeline.Times{{Seconds: 1}, {Seconds: 2}, {Seconds: 3}}
	var first, second TimelineEdits
	first.Join(&Holder{URI: "a"}, times)
	second.Join(&Holder{URI: "b"}, timeline.Times{{Seconds: 4}})
	stored, _ := Timeline{}.Apply(first)
	appended, _ := stored.Apply(second)
	if len(appended.segments) != 2 || &appended.segments[0].times[0] != &times[0] {
		t.Errorf("the segments are %v, and the first should refer to the item's own times", appended.segments)
	}
}
